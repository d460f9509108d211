"""What drawn works do to a district: its defences, its ground, and the height of roads and homes.

A drawn shelter becomes a site, in `resolve`.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame, GeoSeries

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.district.hexes.grid import HexGrid
from gisplan.district.model import District
from gisplan.district.terrain.model import Terrain
from gisplan.errors import InputError
from gisplan.rules.works import Work, Works
from gisplan.sources.geometry.crs import DEGREES, METRES_PER_DEGREE

ALONG_M = 20  # a street is raised if most of it is this near the line that was drawn
SHAPES = "point", "line", "polygon"
DIMENSIONS = {
    "wall": 1, "dike": 1, "raised_road": 1, "basin": 2, "raised_homes": 2, "pump": 0, "shelter": 0,
}  # fmt: skip


def shape_of(work: Work) -> Any:
    """In degrees; None if the work was not drawn, or its text is no shape."""
    return shapely.from_wkt(work.shape, on_invalid="ignore")


def check_drawn(district: District, works: Works) -> None:
    """Refuse a drawn work that could have no effect where it is."""
    for work in works:
        if work.shape is not None and (fault := _fault(work, district)):
            raise InputError(f"The {work.kind.replace('_', ' ')} {work.place!r} {fault}")


def with_defences(district: District, works: Works) -> District:
    """With the walls, dikes and pumps among its defences. Doing it twice adds nothing."""
    new = [work for work in works if work.kind in ("wall", "dike", "pump")]
    if not new:
        return district
    old = district.defences[district.defences["source"] != "works"]
    rows = pd.DataFrame([work.model_dump() | {"name": work.place} for work in new])
    rows = rows.reindex(columns=old.columns.drop("geometry")).assign(source="works")
    added = GeoDataFrame(rows, geometry=list(map(shape_of, new)), crs=DEGREES)
    return replace(district, defences=pd.concat([old, added], ignore_index=True))


def with_basins(district: District, works: Works) -> District:
    """Each basin holds its area times its depth below its lowest ground, whatever the cell size.

    Only the solver's bed is dug, so what a basin holds is not counted as a flood.
    """
    terrain = district.terrain
    for work in works:
        if work.kind == "basin":
            cells, bed_m = _land_under(work, terrain), terrain.bed_m.copy()
            depth_m = size_of(work, district) / (cells.sum() * terrain.cell_m**2)
            bed_m[cells] = bed_m[cells].min() - depth_m
            terrain = replace(terrain, bed_m=bed_m)
    return district if terrain is district.terrain else replace(district, terrain=terrain)


def raised_streets_m(district: District, works: Works) -> FloatArray:
    """By street: how far works lift it above the ground. Water still passes under it."""
    raised_m = np.zeros(len(district.streets), np.float32)
    for work in works:
        if work.kind == "raised_road":
            np.maximum.at(raised_m, _streets_along(work, district), work.height_m or 0)
    return raised_m


def raised_homes_m(district: District, works: Works) -> FloatArray:
    """By home: how far works lift it."""
    raised_m = np.zeros(len(district.homes), np.float32)
    for work in works:
        if work.kind == "raised_homes":
            np.maximum.at(raised_m, homes_within(work, district), work.height_m or 0)
    return raised_m


def size_of(work: Work, district: District) -> float:
    """The metres of a line, the cubic metres of a basin, or the number of homes that are raised."""
    if work.kind == "raised_homes":
        return len(homes_within(work, district))
    shape = _in_metres(shape_of(work), district.terrain).iloc[0]
    return float(shape.area * work.depth_m if work.depth_m else shape.length)


def _fault(work: Work, district: District) -> str | None:
    shape, terrain = shape_of(work), district.terrain
    wanted = DIMENSIONS[work.kind]
    if shape is None or shapely.get_dimensions(shape) != wanted or not shape.is_valid:
        return f"is not drawn as a {SHAPES[wanted]}. Draw it as one."
    grid, name = HexGrid(district.hexes["h3"].tolist()), district.name
    near = shapely.box(*grid.bounds).buffer(1).contains(shape)  # further off, it may not project
    if not near or not _cells_under(work, terrain).any():
        return f"lies off the district {name}. Check its place and its CRS."
    if work.kind == "shelter" and grid.locate([shape])[0] < 0:
        return f"lies in no hex of {name}. Move it into the district."
    if work.kind in ("basin", "pump") and not _land_under(work, terrain).any():
        return "is in open water, or where the DEM has no heights. Move it onto land."
    if work.kind == "raised_road" and not len(_streets_along(work, district)):
        return f"follows no street of {name}. Draw it along one, within {ALONG_M} m."
    if work.kind == "raised_homes" and not len(homes_within(work, district)):
        return f"hold no home of {name}. Draw the area round some of the layer homes."
    if work.crest_m is not None:
        lowest_m = np.fmin.reduce(terrain.raw_m[_cells_under(work, terrain)])
        if work.crest_m <= lowest_m:
            return (
                f"has crest_m {work.crest_m:g}, and the ground under it is {lowest_m:.1f} m or "
                "higher. Give the level of its top on the DEM's datum, or height_m in its place."
            )
    return None


def _in_metres(shapes: Any, terrain: Terrain) -> GeoSeries:
    return GeoSeries(shapes, crs=DEGREES).to_crs(terrain.crs)


def _cells_under(work: Work, terrain: Terrain) -> BoolArray:
    """The cells inside a polygon or, for a thin one or another shape, those that it touches."""
    grid = terrain.grid
    shapes = _in_metres(shape_of(work), terrain)
    if work.kind == "pump":  # it may stand on a quay, which the DEM puts in the water
        shapes = shapes.buffer(terrain.cell_m)
    inside = grid.cover(shapes)
    return inside if inside.any() else grid.cover(shapes, touched=True)


def _land_under(work: Work, terrain: Terrain) -> BoolArray:
    return _cells_under(work, terrain) & ~terrain.open_water & ~np.isnan(terrain.bed_m)


def _streets_along(work: Work, district: District) -> IntArray:
    shape, terrain, streets = shape_of(work), district.terrain, district.streets
    near = streets.sindex.query(shape, "dwithin", distance=10 * ALONG_M / METRES_PER_DEGREE)
    lines = _in_metres(streets.geometry.to_numpy()[near], terrain)
    beside = lines.intersection(_in_metres(shape, terrain).buffer(ALONG_M).iloc[0])
    return np.asarray(near[beside.length > lines.length / 2])


def homes_within(work: Work, district: District) -> IntArray:
    return np.asarray(district.homes.sindex.query(shape_of(work), "intersects"))
