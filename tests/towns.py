"""Small made-up towns, written as ordinary source files and built by the real pipeline.

Places are in metres east (x) and north (y) of the town's centre. Streets form a square grid:
"Street 1", "Street 2", ... run west to east, from the south, and "Avenue 1", ... run south to
north, from the west. The middle avenue is the primary road "Main Avenue", at x = 40.
"""

from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.sax.saxutils import quoteattr

import h3
import numpy as np
import pandas as pd
import rasterio
from affine import Affine
from pyproj import Transformer

from gisplan.district.assemble import assemble
from gisplan.rules.ruleset import Rules
from gisplan.workflows.building.inputs import gather
from gisplan.workflows.building.request import BuildRequest

CENTRE = h3.latlng_to_cell(47.0, 3.0, 9)
CRS = "EPSG:32631"
MAIN_X, BARRIER_Y = 40, 100
TERRAINS = {
    "flat": lambda x, y: 50 + 0 * x,
    "slope": lambda x, y: 50 + 0.01 * x,
    "valley": lambda x, y: 50 + 0.02 * np.abs(y - BARRIER_Y) + 0.002 * x,
    "bowl": lambda x, y: 50 + 0.01 * np.hypot(x, y),
    "hill": lambda x, y: 80 - 0.02 * np.hypot(x, y),
}
_TO_DEGREES = Transformer.from_crs(CRS, 4326, always_xy=True)
_ORIGIN = _TO_DEGREES.transform(*h3.cell_to_latlng(CENTRE)[::-1], direction="INVERSE")


def lon_lat(x, y):
    """Degrees of a place given in metres from the centre."""
    return _TO_DEGREES.transform(_ORIGIN[0] + x, _ORIGIN[1] + y)


def hex_at(district, x, y):
    """The row of the hex that holds a place."""
    cell = h3.latlng_to_cell(*lon_lat(x, y)[::-1], district.resolution)
    return district.hexes["h3"].tolist().index(cell)


def make_town(*, rules=None, resolution=9, **options):
    """A District, not yet resolved. Takes the options of `write_town`."""
    with TemporaryDirectory() as folder:
        files = write_town(Path(folder), **options)
        return build_from(files, rules=rules, resolution=resolution)


@cache
def shared_town(**options):
    """`make_town`, built once for each set of (hashable) options. Do not change what it returns."""
    return make_town(**options)


def with_no_road_out(district):
    """The same district, in which only a shelter is safety."""
    return replace(district, streets=district.streets.assign(exit=False))


def build_from(files, rules=None, **request):
    """A District from `write_town`'s files and any other fields of a BuildRequest."""
    fields = files | {"dem": [files["dem"]], "offline": True} | request
    return assemble(gather(BuildRequest("town", **fields), "town"), rules or Rules())


def flags(files):
    """`write_town`'s files as options of `gisplan build`."""
    return ["--offline", *(f"--{flag}={path}" for flag, path in files.items())]


def write_town(
    folder,
    *,
    rings=3,
    terrain="slope",
    barrier=None,
    crossing=True,
    people=500,
    fabric=None,
    sites=None,
    block_m=120,
    dem_cell_m=30,
    ways=(),
    grid=True,
):
    """Write a town's sources, and return their paths by the name of their `build` option.

    rings: of hexes around the centre (2 gives 19 hexes, 3 gives 37, 4 gives 61).
    terrain: a key of TERRAINS, or a function of arrays x and y that gives heights in metres.
    barrier: "river" or "railway", along y = 100. Only Main Avenue crosses it, by "Town Bridge" or
        "Town Underpass", and not even that if `crossing` is false.
    people: in each hex, or a function of the x and y of a hex's centre.
    fabric: for every hex; None leaves it to be inferred.
    sites: rows of (kind, name, capacity or None, x, y); kinds left out are assumed.
    ways: more OSM ways, as (tags, [(x, y), ...]). Ways that share a point are joined there.
    grid: false leaves out the street grid, so that `ways` are all there is.
    """
    folder.mkdir(parents=True, exist_ok=True)
    half_m = 330 * rings + 500
    files = {"osm": "streets.osm", "dem": "elevation.tif", "population": "population.csv"}
    files = {flag: folder / name for flag, name in files.items()}
    streets = _street_grid(half_m, block_m, barrier, crossing) if grid else []
    _write_osm(files["osm"], [*streets, *_barrier(half_m, barrier), *ways])
    _write_dem(files["dem"], half_m + 150, dem_cell_m, TERRAINS.get(terrain, terrain))
    _write_population(files["population"], rings, people, fabric)
    if sites:
        rows = [(kind, name, places, *lon_lat(x, y)) for kind, name, places, x, y in sites]
        files["sites"] = folder / "sites.csv"
        table = pd.DataFrame(rows, columns=["kind", "name", "capacity", "lon", "lat"])
        table.astype({"capacity": "Int64"}).to_csv(files["sites"], index=False)
    return files


def rectangle(x, y, width, height):
    """The closed outline of a building or a zone, from its south-west corner."""
    return [(x, y), (x + width, y), (x + width, y + height), (x, y + height), (x, y)]


def _street_grid(half_m, block_m, barrier, crossing):
    steps = np.arange(-(half_m // block_m), half_m // block_m + 1) * block_m
    xs, ys = (steps + MAIN_X).tolist(), (steps + BARRIER_Y - block_m // 2).tolist()
    south, north = [y for y in ys if y < BARRIER_Y], [y for y in ys if y > BARRIER_Y]
    for number, y in enumerate(ys, 1):
        yield {"highway": "residential", "name": f"Street {number}"}, [(x, y) for x in xs]
    for number, x in enumerate(xs, 1):
        main = {"highway": "primary", "name": "Main Avenue"}
        tags = main if x == MAIN_X else {"highway": "residential", "name": f"Avenue {number}"}
        for stretch in (south, north) if barrier else (ys,):
            yield tags, [(x, y) for y in stretch]
    if barrier and crossing:
        bridge = {"name": "Town Bridge", "bridge": "yes", "layer": "1"}
        underpass = {"name": "Town Underpass", "tunnel": "yes", "layer": "-1"}
        tags = main | (bridge if barrier == "river" else underpass)
        yield tags, [(MAIN_X, south[-1]), (MAIN_X, north[0])]


def _barrier(half_m, barrier):
    line = [(-half_m - 100, BARRIER_Y), (half_m + 100, BARRIER_Y)]
    if barrier == "railway":
        yield {"railway": "rail", "name": "Town Line"}, line
    elif barrier == "river":
        yield {"waterway": "river", "name": "Town River"}, line
        banks = rectangle(-half_m - 100, BARRIER_Y - 25, 2 * half_m + 200, 50)
        yield {"natural": "water", "water": "river", "name": "Town River"}, banks


def _write_osm(path, ways):
    ids = {point: None for _, points in ways for point in points}
    ids = {point: number for number, point in enumerate(ids, 1)}
    lons, lats = lon_lat(*np.array(list(ids), float).T)
    lines = ['<?xml version="1.0" encoding="UTF-8"?>', '<osm version="0.6">']
    for number, lon, lat in zip(ids.values(), lons, lats, strict=True):
        lines.append(f'<node id="{number}" lon="{lon:.7f}" lat="{lat:.7f}"/>')
    for number, (tags, points) in enumerate(ways, 1):
        lines += [f'<way id="{number}">', *(f'<nd ref="{ids[point]}"/>' for point in points)]
        lines += [*(f'<tag k="{k}" v={quoteattr(str(v))}/>' for k, v in tags.items()), "</way>"]
    path.write_text("\n".join([*lines, "</osm>"]), encoding="utf-8")


def _write_dem(path, half_m, cell_m, height):
    size = 2 * half_m // cell_m
    along = (np.arange(size) + 0.5) * cell_m - half_m
    transform = Affine(cell_m, 0, _ORIGIN[0] - half_m, 0, -cell_m, _ORIGIN[1] + half_m)
    shape = {"height": size, "width": size, "count": 1, "dtype": "float32"}
    with rasterio.open(path, "w", crs=CRS, transform=transform, **shape) as raster:
        raster.write(height(*np.meshgrid(along, -along)).astype("float32"), 1)


def _write_population(path, rings, people, fabric):
    table = pd.DataFrame({"h3": sorted(h3.grid_disk(CENTRE, rings)), "population": people})
    if callable(people):
        lats, lons = np.array([h3.cell_to_latlng(cell) for cell in table["h3"]]).T
        xs, ys = _TO_DEGREES.transform(lons, lats, direction="INVERSE")
        table["population"] = list(map(people, xs - _ORIGIN[0], ys - _ORIGIN[1]))
    (table.assign(fabric=fabric) if fabric else table).to_csv(path, index=False)
