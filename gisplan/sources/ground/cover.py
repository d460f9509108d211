"""Read land cover, from a raster of codes or from polygons, into a few classes."""

import math
import re
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
import shapely
from rasterio.features import rasterize
from rasterio.transform import from_bounds

from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.sources.files.source import RASTER_SETTINGS, TABLE_SETTINGS, Given, Source, opened
from gisplan.sources.files.text import meanings, plain
from gisplan.sources.geometry.crs import DEGREES, Bounds, project_bounds, sides_m
from gisplan.sources.geometry.vectors import is_vector, read_vector
from gisplan.sources.grids import rasters
from gisplan.sources.grids.rasters import Raster
from gisplan.sources.tables.numbers import BLANKS, is_nodata
from gisplan.sources.tables.spreadsheets import is_table
from gisplan.sources.tables.table import Table

ReadCover = Callable[[Bounds], Raster]  # the codes of COVERS over a box in degrees

# A district keeps each class under its code in ESA's WorldCover.
COVERS = {
    "trees": 10, "shrub": 20, "grass": 30, "crops": 40,
    "built": 50, "bare": 60, "water": 80, "wetland": 90,
}  # fmt: skip
UNKNOWN = "unknown"


CORINE = meanings(
    built="111 112 121 122 123 124 133",
    bare="131 132 331 332 333 334 335",
    grass="141 142 231 321",
    crops="211 212 213 221 222 223 241 242 243 244",
    trees="311 312 313",
    shrub="322 323 324",
    wetland="411 412 421 422 423",
    water="511 512 521 522 523",
)
LEGENDS = {
    "worldcover": meanings(
        trees="10", shrub="20", grass="30 100", crops="40", built="50", bare="60 70", water="80",
        wetland="90 95",
    ),
    "corine": CORINE | meanings(unknown="990 995 999"),
    "nlcd": meanings(
        water="11", bare="12 31", built="22 23 24", trees="41 42 43", shrub="51 52",
        grass="21 71 72 73 74 81", crops="82", wetland="90 95",
    ),
    "urban_atlas": meanings(
        built="11100 11210 11220 11230 11240 11300 12100 12210 12220 12230 12300 12400 13300",
        bare="13100 33000", grass="13400 14100 14200 23000 32000", trees="31000",
        crops="21000 22000 24000 25000", wetland="40000", water="50000", unknown="91000 92000",
    ),
    "corine_grid": {str(n): CORINE[code] for n, code in enumerate(sorted(CORINE), 1)}
    | meanings(unknown="48"),
    "esri": meanings(
        water="1", trees="2", wetland="4", crops="5", built="7", bare="8 9", grass="11",
        unknown="10",
    ),
}  # fmt: skip
# Anyone's own classes may be numbered 1, 2, 3, so such a legend is used only if it is named.
NAMED_ONLY = ("corine_grid", "esri")
WORDS = meanings(
    trees="tree forest wood woodland foret bois floresta mata bosque wald bos",
    shrub="shrub shrubland scrub bush heath lande broussaille arbusto matorral",
    grass="grass grassland meadow pasture park lawn prairie herbe pelouse parc pastagem pasto",
    crops="crop cropland farmland arable agriculture agricultural orchard vineyard culture "
    "agricole agricultura lavoura cultivo",
    built="built urban paved impervious sealed asphalt concrete road building residential "
    "commercial industrial developed bati urbain urbano urbana",
    bare="bare barren sand rock snow ice nu sable roche",
    water="water lake river sea eau lac agua",
    wetland="wetland marsh swamp mangrove bog marais humide banhado humedal",
)
CLASS_HEADER = re.compile(r"cover|land_?use|class|code|clc|lulc|type|kind|occup|uso|^dn$|^value$")
SETTINGS = (*RASTER_SETTINGS, *TABLE_SETTINGS, "class", "legend", "classes")
ENOUGH_CELLS, FINEST_CELL_M = 4_000_000, 2
MOST_CLASSES = 200


def read_land_cover(given: Given, bounds: Bounds) -> Raster:
    """The codes of COVERS over `bounds`, and NaN where the file says nothing."""
    cell_m = max(math.sqrt(math.prod(sides_m(bounds)) / ENOUGH_CELLS), FINEST_CELL_M)
    with opened(given, *SETTINGS, folder=True) as source:
        drawn = is_vector(source) or is_table(source)
        cover = (_from_polygons if drawn else _from_raster)(source, bounds, cell_m)
    if np.isnan(cover.values).all():
        raise InputError(f"{source} has no land cover in the area. Give a file that covers it.")
    return cover


def _from_raster(source: Source, bounds: Bounds, cell_m: float) -> Raster:
    with rasters.open_raster(source) as dataset:
        crs, window = rasters.placed_window(source, dataset, bounds)
        own_m = rasters.cell_size_m(dataset.window_transform(window), crs)
        stored, grid = rasters.thinned(
            dataset, rasters.only_band(source, dataset), window, crs, cell_m
        )
    values = stored.astype(np.float32).filled(np.nan)
    values[is_nodata(source, values)] = np.nan
    index, codes = pd.factorize(values.ravel(), sort=True)
    if len(codes) > MOST_CLASSES or (codes % 1).any():
        raise InputError(
            f"{source} holds measurements or a picture, not classes. Give a raster with a whole "
            "number for each class of land cover."
        )
    covers, legend = _covers(source, [f"{code:.0f}" for code in codes])
    values, grid = rasters.north_up(covers[index].reshape(values.shape), grid)
    wanted = shapely.box(*project_bounds(bounds, DEGREES, crs)).area / abs(grid.determinant)
    line = source.understood(legend, _shares(values, max(wanted, 1)))
    return Raster(values, grid, crs.to_wkt(), own_m, (line,))


def _from_polygons(source: Source, bounds: Bounds, cell_m: float) -> Raster:
    """Land cover as a raster. Where polygons overlap, the smaller lies on top."""
    table = read_vector(source, bounds, "polygons")
    shapes = table.geometry.to_numpy()
    if not (shapely.area(shapes) > 0).any():
        raise InputError(f"{source} has no polygons. Give land cover as polygons or as a raster.")
    header = _class_column(table)
    near = np.flatnonzero(
        (shapely.area(shapes) > 0) & table.geometry.intersects(shapely.box(*bounds))
    )
    near = near[np.argsort(-shapely.area(shapes[near]), kind="stable")]
    index, labels = pd.factorize(np.array(table.labels(header), object)[near])
    covers, legend = _covers(source, list(labels))
    columns, rows = (math.ceil(side / cell_m) for side in sides_m(bounds))
    grid = from_bounds(*bounds, columns, rows)
    values = np.full((rows, columns), np.nan, np.float32)
    if len(near):
        rasterize(zip(shapes[near], covers[index], strict=True), out=values, transform=grid)
    line = source.understood(
        message("read.column", name=header), legend, _shares(values, values.size)
    )
    return Raster(values, grid, DEGREES, cell_m, (line,))


def _class_column(table: Table) -> str:
    """The column whose values are known classes, else one that is named as classes are."""

    def known(header: str) -> bool:
        labels = set(table.labels(header)) - {""}
        fitting = (labels <= LEGENDS[name].keys() for name in LEGENDS if name not in NAMED_ONLY)
        return bool(labels) and (any(fitting) or all(map(_by_word, labels)))

    named = [header for header in table.headers if CLASS_HEADER.search(plain(header))]
    likely = [*filter(known, named)] or [*filter(known, table.headers)] or named or table.headers
    return table.choose("class", "Which column is the land cover?", likely)


def _covers(source: Source, labels: Sequence[str]) -> tuple[np.ndarray, Message | None]:
    """The code in COVERS of each label, then a NaN for index -1; and the legend that was used."""
    found: dict[str, str | None] = {label: _by_word(label) for label in labels}
    found |= {label: UNKNOWN for label in labels if label.lower() in (*BLANKS, "0")}
    own = _own_classes(source)
    found |= {label: own[plain(label)] for label in labels if plain(label) in own}
    left = [label for label in labels if not found[label]]
    legend = source.choice("legend", *LEGENDS)
    if left and not legend:
        legend = _fitting_legend(source, left)
    found |= {label: LEGENDS.get(legend, {}).get(label) for label in left}
    if left := [label for label in left if not found[label]]:
        example = ",".join(
            f"{label}:{cover}" for label, cover in zip(left, ("trees", "built"), strict=False)
        )
        raise InputError(
            f"{source} has land cover of unknown meaning: {', '.join(left[:20])}. Say what each "
            f"is, as in {source.spelled(classes=example)}, using {', '.join(COVERS)} or {UNKNOWN}. "
            f"Or name its ::legend: {', '.join(LEGENDS)}."
        )
    codes = [COVERS.get(found[label] or "", np.nan) for label in labels]
    said = message("read.legend", name=legend) if legend else None
    return np.array([*codes, np.nan], np.float32), said


def _fitting_legend(source: Source, codes: Sequence[str]) -> str:
    readings = {
        ", ".join(f"{code} is {legend[code]}" for code in codes[:6]): name
        for name, legend in LEGENDS.items()
        if set(codes) <= legend.keys() and name not in NAMED_ONLY
    }
    fitting = {name: meaning for meaning, name in readings.items()}
    return source.decide("legend", "Whose codes are these?", fitting) if fitting else ""


def _own_classes(source: Source) -> dict[str, str]:
    """What `::classes=1:trees,2:built` says."""
    pairs = [pair.rpartition(":") for pair in (source.get("classes") or "").split(",") if pair]
    own = {plain(label): _by_word(cover) or plain(cover) for label, _, cover in pairs}
    if "" in own or not set(own.values()) <= {*COVERS, UNKNOWN}:
        raise InputError(
            f"{source}: write ::classes as in ::classes=1:trees,2:built, using "
            f"{', '.join(COVERS)} or {UNKNOWN}."
        )
    return own


def _by_word(label: str) -> str | None:
    """The class that a label's words agree on.

    >>> _by_word("Forêt de feuillus"), _by_word("Built-up"), _by_word("Urban park")
    ('trees', 'built', None)
    """
    words = plain(label).split("_")
    covers = {WORDS.get(word) or WORDS.get(word.removesuffix("s")) for word in words} - {None}
    return covers.pop() if len(covers) == 1 and {"non", "not", "no"}.isdisjoint(words) else None


def _shares(values: np.ndarray, cells: float) -> Message:
    """The line on how much is known, built and wooded. `cells` is the size of the whole area."""
    known = values[~np.isnan(values)]
    built, trees = (np.sum(known == COVERS[c]) / max(known.size, 1) for c in ("built", "trees"))
    return message("read.cover", known=min(known.size / cells, 1), built=built, trees=trees)
