"""Where water enters and leaves a terrain: its edges, its open water, inflows and a level."""

from collections.abc import Collection
from dataclasses import replace
from functools import reduce

import numpy as np
from scipy import ndimage

from gisplan.arrays import BoolArray, FloatArray
from gisplan.district.open_water import AROUND
from gisplan.district.terrain import Terrain
from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.sources.rasters import apply
from gisplan.water.basin import EDGES, Basin, Spring, outer_ring, outfall_bed
from gisplan.water.storm import Inflow, Series, Storm

LEVEL_RANGE_M = 30  # a level further than this from the shore is in other units or on another datum
RISE_MIN = 30
MIN_PROTECTED_M2 = 20_000
FREEBOARD_M = 0.01
DYKE_STEP_M = 0.25  # between the levels at which dykes are looked for
SAME_SURFACE_M = 1.0
LEAST_ARM_SHARE = 0.05  # of the largest water, for nodata at the edge to be an arm of it
EDGE_CELLS = 10  # an inflow this near an open edge may run out of it
SEALED_ROUND_INFLOW_M = 500
MAX_RISE_M_S = 50  # of the cells under an inflow; more is a mistake in its units or its radius


def make_basin(
    terrain: Terrain,
    storm: Storm,
    manning_n: FloatArray | float,
    closed: Collection[str] = (),
    as_it_is: bool = False,
) -> tuple[Basin, list[Message]]:
    """The basin for a storm, and what was assumed. `as_it_is` keeps edges open beside inflows."""
    unknown = np.isnan(terrain.bed_m)
    springs = tuple(_place(inflow, terrain) for inflow in storm.inflows)
    fed = np.zeros(unknown.shape, bool)
    for spring in springs:
        fed[spring.rows, spring.columns] = True
    carrying = _bodies_at(terrain.open_water & ~unknown, fed)
    notes = [message("water.river_solved")] if carrying.any() and storm.level_m is None else []
    water, sealed = terrain.open_water & ~carrying, fed
    if springs and not as_it_is:
        sealed = ndimage.distance_transform_edt(~fed) * terrain.cell_m <= SEALED_ROUND_INFLOW_M
    if as_it_is:
        notes += _inflows_at_edges(fed, closed)
    bed_m, raised, level_m = terrain.bed_m, None, None
    if storm.level_m is not None:
        top_m = float(storm.level_m.values.max())
        raised = _main_water(terrain, top_m)
        if (raised & fed).any():
            raise InputError(
                "An inflow lies in the water that --level holds, where it can have no effect. "
                "Move the point onto land, or give only one of --inflow and --level."
            )
        level_m, level_notes = _from_the_shore(storm.level_m, terrain, raised)
        notes += level_notes
        if (count := ndimage.label(raised, AROUND)[1]) > 1:
            notes.append(message("water.level_bodies", count=count))
        bed_m = _keep_dykes(terrain, raised, level_m)
        reached = _bodies_at(raised | (bed_m < top_m), raised, corners=False)
        # Drowned ground goes on past the edge, and a lake that is overtopped swallows nothing.
        wetted = reached | (ndimage.binary_dilation(reached) & unknown)
        water = raised | (water & ~_bodies_at(water & ~raised, wetted))
        sealed = sealed | wetted
    land = ~unknown & ~water & (sealed | ~outer_ring(unknown.shape, closed))
    outlets = ~land & (water | ~(sealed | _beyond(unknown & ~water, closed)))
    if not land.any():
        raise InputError("The terrain has no land to flood. Give a larger DEM with known heights.")
    bed_m = outfall_bed(bed_m, land, unknown | water)
    basin = Basin(bed_m, terrain.cell_m, land, outlets, manning_n, springs=springs, raised=raised)
    return replace(basin, level_m=level_m or basin.level_m), notes


def _place(inflow: Inflow, terrain: Terrain) -> Spring:
    """The cells within an inflow's radius, and always the one that holds it. Never a roof."""
    column, row = apply(~terrain.transform, inflow.x, inflow.y)
    rows, columns = np.ogrid[: terrain.bed_m.shape[0], : terrain.bed_m.shape[1]]
    distance = np.hypot(rows + 0.5 - row, columns + 0.5 - column)
    reach = max(inflow.radius_m / terrain.cell_m, 0.71)
    usable = (distance <= reach) & ~np.isnan(terrain.bed_m)
    if terrain.buildings is not None and (usable & ~terrain.buildings).any():
        usable &= ~terrain.buildings
    if not usable.any():
        raise InputError(f"The inflow {inflow.name!r} is off the terrain. Move it onto the DEM.")
    if inflow.radius_m < 0.71 * terrain.cell_m:
        nearest = np.argmin(np.where(usable, distance, np.inf))
        usable = np.arange(usable.size).reshape(usable.shape) == nearest
    area_m2, peak_m3_s = usable.sum() * terrain.cell_m**2, inflow.flow_m3_s.values.max()
    if peak_m3_s / area_m2 > MAX_RISE_M_S:
        raise InputError(
            f"The inflow {inflow.name!r} puts {peak_m3_s:,.0f} m3/s onto {area_m2:,.0f} m2. "
            "Check that its flow is in m3/s, or give it a larger radius_m."
        )
    wet_rows, wet_columns = np.nonzero(usable)
    return Spring(wet_rows, wet_columns, inflow.flow_m3_s)


def _bodies_at(cells: BoolArray, seeds: BoolArray, corners: bool = True) -> BoolArray:
    """The connected groups of `cells` that hold a seed."""
    if not (cells & seeds).any():
        return np.zeros(cells.shape, bool)
    bodies, _ = ndimage.label(cells, AROUND if corners else None)
    return np.isin(bodies, np.unique(bodies[cells & seeds]))


def _inflows_at_edges(fed: BoolArray, closed: Collection[str]) -> list[Message]:
    near = ndimage.maximum_filter(fed, 2 * EDGE_CELLS + 1)
    return [
        message("water.inflow_at_edge", edge=message(f"water.edge.{edge}"), option=edge)
        for edge, cells in EDGES.items()
        if edge not in closed and near[cells].any()
    ]


def _beyond(unknown: BoolArray, closed: Collection[str]) -> BoolArray:
    """Where a DEM stops short of the grid, the cells between it and a closed edge."""
    if not closed:
        return np.zeros(unknown.shape, bool)
    rows, columns = np.meshgrid(*map(np.arange, unknown.shape), indexing="ij")
    away = {"north": rows, "east": np.flip(columns), "south": np.flip(rows), "west": columns}
    nearest = np.minimum.reduce(list(away.values()))
    behind = np.any([away[edge] == nearest for edge in closed], axis=0)
    return np.asarray(behind & _bodies_at(unknown, nearest == 0))


def _main_water(terrain: Terrain, top_m: float) -> BoolArray:
    """The largest body of open water, and those that may join it past the DEM's edge.

    One at the edge and under the level comes before a larger one, which may be a reservoir. A
    lake with another surface is not the same water, and nor is a small hole in the DEM.
    """
    bodies, count = ndimage.label(terrain.open_water, AROUND)
    if not count:
        raise InputError(
            "--level has nothing to raise: the terrain has no sea, lake or large river. "
            "In a bare DEM, mark the water as nodata; for a small river, use --inflow."
        )
    labels, unknown = np.arange(1, count + 1), np.isnan(terrain.raw_m)
    cells = np.bincount(bodies.ravel())[1:]
    # Bathymetry counts as sea level, and nodata as the lowest ground beside it.
    known_m = np.where(unknown, np.float32(np.inf), terrain.raw_m)
    shore_m = ndimage.minimum(ndimage.minimum_filter(known_m, 3), bodies, labels)
    surface_m = ndimage.median(known_m, bodies, labels)
    blank = np.isinf(surface_m)
    surface_m = np.where(blank, shore_m, surface_m)
    outside = _bodies_at(unknown & ~terrain.open_water, outer_ring(unknown.shape))
    at_edge = np.isin(labels, bodies[ndimage.binary_dilation(outside, border_value=1)])
    at_edge &= ~blank | (cells >= LEAST_ARM_SHARE * cells.max())
    main = int(np.argmax(cells + cells.max() * (at_edge & (surface_m < top_m))))
    same = np.abs(surface_m.clip(0) - max(surface_m[main], 0)) <= SAME_SURFACE_M
    arms = at_edge & (same | blank | blank[main])
    return np.isin(bodies, labels[arms | (labels == labels[main])])


def _from_the_shore(
    level_m: Series, terrain: Terrain, raised: BoolArray
) -> tuple[Series, list[Message]]:
    """A level checked against the shore. One that starts above it is brought up gently.

    Let go at once, it would run inland as from a broken dam, and over ground that it cannot reach.
    """
    shore = ndimage.binary_dilation(raised) & ~raised & ~np.isnan(terrain.ground_m)
    if not shore.any():
        raise InputError("--level has no shore to flood. Give a DEM that reaches the water.")
    shore_m, top_m = float(terrain.ground_m[shore].min()), float(level_m.values.max())
    if abs(top_m - shore_m) > LEVEL_RANGE_M:
        raise InputError(
            f"--level reaches {top_m:g} m, but the shore starts at {shore_m:.1f} m in the DEM. "
            "Give the level in metres, on the DEM's datum."
        )
    if top_m <= shore_m:
        return level_m, [message("water.level_too_low", level_m=top_m, shore_m=shore_m)]
    above_m = np.interp(0, level_m.minutes, level_m.values) - shore_m
    if above_m <= 0:
        return level_m, []
    minutes = np.union1d(level_m.minutes.clip(0), np.arange(RISE_MIN + 1))
    to_come = (1 + np.cos(np.pi * np.minimum(minutes / RISE_MIN, 1))) / 2
    values = np.interp(minutes, level_m.minutes, level_m.values) - above_m * to_come
    return Series(minutes, values), [message("water.level_rises", minutes=RISE_MIN)]


def _keep_dykes(terrain: Terrain, raised: BoolArray, level_m: Series) -> FloatArray:
    """The bed, with what conditioning cut put back wherever it holds the rising level back.

    A dyke that is overtopped in the end still decides when the land behind it floods.
    """
    if not (terrain.bed_m < terrain.raw_m).any():
        return terrain.bed_m
    top_m = level_m.values.max()
    levels_m = np.arange(top_m, level_m.values.min(), -DYKE_STEP_M)
    beds_m = (_dykes_at(terrain, raised, float(each_m)) for each_m in levels_m[1:])
    return reduce(np.maximum, beds_m, _dykes_at(terrain, raised, float(top_m)))


def _dykes_at(terrain: Terrain, raised: BoolArray, level_m: float) -> FloatArray:
    low = (terrain.raw_m < level_m) & ~raised
    if terrain.channels is not None:
        low |= terrain.channels & (terrain.bed_m < level_m)
    hollows, _ = ndimage.label(low & ~_bodies_at(low | raised, raised, corners=False))
    large = np.bincount(hollows.ravel()) * terrain.cell_m**2 >= MIN_PROTECTED_M2
    protected = large[hollows] & (hollows > 0)
    cut = terrain.bed_m < np.minimum(terrain.raw_m, level_m + FREEBOARD_M)
    dykes = ndimage.binary_dilation(protected) & ~protected & cut
    return np.where(dykes, np.minimum(terrain.raw_m, level_m + FREEBOARD_M), terrain.bed_m)
