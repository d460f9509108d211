"""Official flood zones: polygons with a depth, a depth class, or neither."""

import re

import numpy as np
from rasterio.features import rasterize
from rasterio.transform import array_bounds

from gisplan.arrays import FloatArray
from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.sources.depths.model import (
    DEPTH,
    JUST_OVER_M,
    Canvas,
    DepthMaps,
    class_depth_m,
    typed_classes_m,
    typed_m,
)
from gisplan.sources.files.source import Given, Source
from gisplan.sources.files.text import words
from gisplan.sources.files.units import metres_in
from gisplan.sources.geometry.crs import DEGREES, project_bounds
from gisplan.sources.geometry.vectors import read_vector
from gisplan.sources.tables.numbers import BLANKS, is_number
from gisplan.sources.tables.table import Table, cell_text

DEPTH_WORDS = r"^prof(_|max|$)|hauteur|^ht?_?(max|min)|^h_eau|^h(_(c?m|ft))?$"
CLASS_WORDS = r"class|band|cat|code|hazard|risk|alea"
# A header that can only mean "does it flood?", which "flood_wall" or "flood_free" does not.
FLOODS = (
    r"((is|in|at|has|zone|zona|area)_?)*"
    r"(flood(s|ed|ing|able)?|fld|sfha|(in[ou]nd|alag|uberfl|submer)[a-z]*|wet|hazard|risk|alea)"
    r"(_?(prone|plain|zone|area|risk|hazard|status|flag|class|tf|yn|extent|\d+[a-z]*))*"
)
YES = r"y(es)?|t(rue)?|oui|vrai|si|sim|ja|1"
NO = (
    r"no?|false|non|faux|nao|nein|nee|none|nil|nul|outside"
    r"|(no|not_at|sans|sem|sin)_(risk|hazard|risque|alea|risco|riesgo)"
)
ROW_NUMBER = re.compile(r"(.*_)?([a-z]?id|objectid|index|num|number|no|nr|cat)(_.*)?")
SHORT_NO = r"f|0"  # these may as well be classes, unless the only other value is a yes
DRY = (
    r"dry|sec|seco|trocken|hors_d_eau|(no|not|non|nao|un|nicht)_?(flood|in[ou]nd|uberfl).*"
    r"|outside_(the_)?flood_?(plain|zone|area|extent)"
)
AREAS = ("Polygon", "MultiPolygon", "GeometryCollection")
NO_TOP = (99, 999, 9999, 99999)  # the upper bound of an open class
CELL_M = 5
DEEPEST_ZONE_M = 25


def read_zones(source: Source, canvas: Canvas, default_m: float) -> DepthMaps:
    """A flood map from polygons. The deepest counts where they overlap, and outside them is dry."""
    table = read_areas(source, canvas)
    header = _depth_header(table)
    flooded = flooded_zones(table, header)
    depths_m, units, notes = _depths_m(flooded, header, default_m)
    line = source.understood(
        message("grid.zones", count=len(flooded), dry=len(table) - len(flooded)),
        message("read.column", name=header) if header else None,
        message("read.units", units=units) if units else None,
        message("read.peak", amount=depths_m.max(), units="m"),
    )
    order = np.argsort(depths_m, kind="stable")
    shapes = zip(flooded.geometry.to_crs(canvas.crs).iloc[order], depths_m[order], strict=True)
    fine = canvas.finer(CELL_M)
    depth_m = rasterize(shapes, fine.shape, transform=fine.transform, dtype="float32")
    outside = () if source.get("within") else (message("depth.dry_outside"),)
    return DepthMaps(lambda _: depth_m, None, fine.transform, fine.crs, (line, *notes, *outside))


def read_areas(given: Given, canvas: Canvas) -> Table:
    """The polygons of a file, which must come near the canvas."""
    bounds = project_bounds(array_bounds(*canvas.shape, canvas.transform), canvas.crs, DEGREES)
    table = read_vector(given, near=bounds, shapes="polygons")
    table = table.take(np.asarray(table.geometry.geom_type.isin(AREAS)))
    if not len(table):
        raise InputError(f"{table.source} has no polygons. Give areas, not points or lines.")
    return table


def flooded_zones(table: Table, depth_header: str | None = None) -> Table:
    """The zones that no column marks as dry. A yes or no to something unclear is asked about."""
    source, unclear = table.source, {}
    chosen = [
        words(each.partition(":")[0]) for each in (source.get("only") or "").split(";") if each
    ]
    dry, sure = np.zeros(len(table), bool), bool(chosen or depth_header)
    for header, cells in table.cells.items():
        if cells.dtype.kind == "f" and (cells % 1 > 0).any():
            continue  # measurements
        texts, floods = cells.map(cell_text), re.fullmatch(FLOODS, words(header))
        said = texts.map({text: words(text) for text in set(texts)}).str
        yes, no, short = (said.fullmatch(form).to_numpy() for form in (YES, NO, SHORT_NO))
        flag = (yes | no | short | (texts == "")).all() and yes.any()
        no = no | (short & flag)
        marked = said.fullmatch(DRY).to_numpy() | (no & bool(floods))
        if words(header) == "fld_zone":  # FEMA also outlines the land outside the hazard
            marked = said.match("x|[bcd]$|area_not|0_2").to_numpy()
        if (floods or marked.any()) and words(header) in chosen:
            return table
        if not (header == depth_header and source.get("classes")):
            dry, sure = dry | marked, bool(sure or marked.any() or (floods and flag))
        if flag and no.any() and not ROW_NUMBER.fullmatch(words(header)):
            one, other = texts[yes].iloc[0], texts[no].iloc[0]
            unclear[f"{header}:{one}"] = f"{yes.sum()} of the {len(table)}"
            unclear[f"{header}:{other}"] = f"{no.sum()} of them"
            unclear[f"{header}:{one},{other}"] = "both kinds"
    if dry.all():
        raise InputError(f"{source} marks every zone as dry. Give zones that flood.")
    if unclear and not sure:
        source.ask("only", "Which zones flood?", unclear)
    return table.take(~dry)


def depth_columns(table: Table) -> list[str]:
    """The headers that may name a depth."""
    named = [
        header
        for header in table.headers
        if DEPTH.judge([header]) in range(len(DEPTH.patterns))
        or re.search(DEPTH_WORDS, words(header))
    ]
    named = [header for header in named if not words(header).endswith("unit")]
    return [header for header in named if "max" in header.lower()] or named


def _depth_header(table: Table) -> str | None:
    named = depth_columns(table)
    if table.source.get("depth", "classes"):
        classed = [header for header in table.headers if re.search(CLASS_WORDS, words(header))]
        named = named or classed or table.headers
    elif not named:
        return next((h for h in table.headers if all(map(_is_range, table.texts(h)))), None)
    return table.choose("depth", "Which column holds the depth?", named)


def _is_range(text: str) -> bool:
    return bool(re.search(r"\d ?(c?m|ft)\b", text) and re.search(r"[-<>+]|\d.* \d", text))


def _depths_m(
    table: Table, header: str | None, default_m: float
) -> tuple[FloatArray, str, list[Message]]:
    """Each zone's depth, the units of a column of numbers, and what was assumed."""
    source, notes = table.source, []
    depths_m, units = _column_m(table, header) if header else (np.full(len(table), np.nan), "")
    kinds = {h: count for h in table.headers if (count := len(set(table.texts(h)))) > 1}
    if header and not units:
        notes.append(message("depth.zone_classes", column=header))
    elif not header and kinds and not source.get("only"):
        unused = sorted(kinds, key=kinds.__getitem__)[:4]
        notes.append(message("depth.zones_alike", columns=", ".join(unused), column=unused[0]))
    if count := int(np.isnan(depths_m).sum()):
        default_m = typed_m(source, text) if (text := source.get("depth_m")) else default_m
        notes.append(message("depth.zone_default", count=count, depth_m=default_m))
    return np.where(np.isnan(depths_m), default_m, depths_m), units, notes


def _column_m(table: Table, header: str) -> tuple[FloatArray, str]:
    """Each zone's depth, NaN if blank; and the units, unless the column holds classes."""
    source, texts = table.source, table.labels(header)
    if isinstance(other := DEPTH.judge([header]), str) and not source.get("classes"):
        raise DEPTH.refusal(source, f"{other} in {header!r}")
    texts = ["" if text.lower() in BLANKS else text for text in texts]
    ranges = any(class_depth_m(text) is not None for text in texts if not is_number(text))
    numeric = not any(texts) or (any(map(is_number, texts)) and not ranges)
    coded = numeric and re.search(CLASS_WORDS, words(header)) and not source.get("units")
    if (
        source.get("classes")
        or coded
        or not (numeric or all(class_depth_m(t) is not None for t in texts if t))
    ):
        known = typed_classes_m(source, texts)
        return np.array([known.get(text) for text in texts], float), ""
    fema = "ft" if table.find("sfha tf", "fld zone") else ""
    unitless = not all(re.search(r"\d ?(c?m|ft)", text) for text in texts if text)
    units = table.length_unit(header, fema or ("" if unitless else "m"))
    scale = metres_in(units) or 1
    if numeric:
        depths_m = _numbers_m(table, header, scale)
    else:
        depths_m = np.array([class_depth_m(text, scale) for text in texts], float)
    if (depths_m > DEEPEST_ZONE_M).any():
        raise InputError(
            f"{source}: {header!r} reaches {np.nanmax(depths_m):,g} m, so it holds water levels or "
            "other units. Give depths above the ground, and their unit in the header or ::units."
        )
    return depths_m, units if numeric else ""


def _numbers_m(table: Table, header: str, scale: float) -> FloatArray:
    """A column of depths. One of maxima that leaves a class open takes its minimum's."""
    values = table.numbers(header)
    depths_m = np.where(values < 0, np.nan, values * scale)
    lower = re.sub("(?i)max", "min", header)
    if lower != header and (lower_header := table.find(lower)):
        topless = np.isnan(depths_m) | np.isin(values, NO_TOP)
        depths_m[topless] = table.numbers(lower_header)[topless] * scale + JUST_OVER_M
    return depths_m
