"""Where water enters and leaves a terrain: its edges, its open water, inflows and a level."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from scipy import ndimage

from gisplan.arrays import BoolArray, FloatArray
from gisplan.district.terrain.model import Terrain
from gisplan.district.terrain.open_water import AROUND
from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.sources.grids.rasters import apply
from gisplan.water.defences.structures import Structures
from gisplan.water.defences.walls import regions
from gisplan.water.setup.catchment import Upstream
from gisplan.water.setup.raised_level import from_the_shore, keep_dykes, main_water
from gisplan.water.solver.basin import EDGES, Basin, InflowCells, bodies_at, outer_ring, outfall_bed
from gisplan.water.storms.storm import Inflow, Series, Storm

EDGE_CELLS = 10  # an inflow this near an open edge may run out of it
SEALED_ROUND_INFLOW_M = 500
HALF_DIAGONAL = 0.71  # of a cell: no point is further from its own cell's centre
MAX_RISE_M_S = 50  # of the cells under an inflow; more is a mistake in its units or its radius


def make_basin(
    terrain: Terrain,
    storm: Storm,
    manning_n: FloatArray | float,
    closed: Collection[str] = (),
    as_it_is: bool = False,
    defences: Structures | None = None,
    upstream: Upstream | None = None,
) -> tuple[Basin, list[Message]]:
    """The basin for a storm, and what was assumed. `as_it_is` keeps edges open beside inflows."""
    unknown = np.isnan(terrain.bed_m)
    sources = tuple(_place(inflow, terrain) for inflow in storm.inflows)
    fed = fed_cells(terrain, storm)
    carrying = bodies_at(terrain.open_water & ~unknown, fed)
    notes = [message("water.river_solved")] if carrying.any() and storm.level_m is None else []
    # Where it is sealed, the edge of the grid lets nothing out.
    water, sealed = terrain.open_water & ~carrying, fed
    if sources and not as_it_is:
        sealed = ndimage.distance_transform_edt(~fed) * terrain.cell_m <= SEALED_ROUND_INFLOW_M
    if as_it_is:
        notes += _inflows_at_edges(fed, closed)
    if upstream:
        sources, sealed = sources + upstream.sources, sealed | upstream.edge
    cut_m = defences.bed_cut_m if defences else np.float32(np.inf)
    bed_m, raised, level_m = np.minimum(terrain.bed_m, cut_m), None, None
    if storm.level_m is not None:
        top_m = float(storm.level_m.values.max())
        raised, level_m, level_notes = _raised_water(terrain, storm.level_m, fed)
        notes += level_notes
        bed_m = np.minimum(keep_dykes(terrain, raised, level_m), cut_m)
        holding = defences.open_m >= top_m if defences else np.zeros(0, bool)
        pools = regions(raised | (bed_m < top_m), holding)
        reached = np.isin(pools, pools[raised])
        # Drowned ground goes on past the edge, and a lake that is overtopped swallows nothing.
        wetted = reached | (ndimage.binary_dilation(reached) & unknown)
        water = raised | (water & ~bodies_at(water & ~raised, wetted))
        sealed = sealed | wetted
    land = ~unknown & ~water & (sealed | ~outer_ring(unknown.shape, closed))
    outlets = ~land & (water | ~(sealed | _beyond(unknown & ~water, closed)))
    if not land.any():
        raise InputError("The terrain has no land to flood. Give a larger DEM with known heights.")
    bed_m = outfall_bed(bed_m, land, unknown | water)
    basin = Basin(bed_m, terrain.cell_m, land, outlets, manning_n, sources=sources, raised=raised)
    if defences:
        basin = defences.added_to(basin)
    return replace(basin, level_m=level_m or basin.level_m), notes


def fed_cells(terrain: Terrain, storm: Storm) -> BoolArray:
    """The cells under a storm's inflows."""
    fed = np.zeros(terrain.bed_m.shape, bool)
    for source in (_place(inflow, terrain) for inflow in storm.inflows):
        fed[source.rows, source.columns] = True
    return fed


def _raised_water(
    terrain: Terrain, level_m: Series, fed: BoolArray
) -> tuple[BoolArray, Series, list[Message]]:
    """The cells that a level holds, the level as it is applied, and what was assumed."""
    raised = main_water(terrain, float(level_m.values.max()))
    if (raised & fed).any():
        raise InputError(
            "An inflow lies in the water that --level holds, where it can have no effect. "
            "Move the point onto land, or give only one of --inflow and --level."
        )
    level_m, notes = from_the_shore(level_m, terrain, raised)
    if (count := ndimage.label(raised, AROUND)[1]) > 1:
        notes.append(message("water.level_bodies", count=count))
    return raised, level_m, notes


def _place(inflow: Inflow, terrain: Terrain) -> InflowCells:
    """The cells within an inflow's radius, and always the one that holds it. Never a roof."""
    column, row = apply(~terrain.transform, inflow.x, inflow.y)
    rows, columns = np.ogrid[: terrain.bed_m.shape[0], : terrain.bed_m.shape[1]]
    distance = np.hypot(rows + 0.5 - row, columns + 0.5 - column)
    reach = max(inflow.radius_m / terrain.cell_m, HALF_DIAGONAL)
    usable = (distance <= reach) & ~np.isnan(terrain.bed_m)
    if terrain.buildings is not None and (usable & ~terrain.buildings).any():
        usable &= ~terrain.buildings
    if not usable.any():
        raise InputError(f"The inflow {inflow.name!r} is off the terrain. Move it onto the DEM.")
    if inflow.radius_m < HALF_DIAGONAL * terrain.cell_m:
        nearest = np.argmin(np.where(usable, distance, np.inf))
        usable = np.arange(usable.size).reshape(usable.shape) == nearest
    area_m2, peak_m3_s = usable.sum() * terrain.cell_m**2, inflow.flow_m3_s.values.max()
    if peak_m3_s / area_m2 > MAX_RISE_M_S:
        raise InputError(
            f"The inflow {inflow.name!r} puts {peak_m3_s:,.0f} m3/s onto {area_m2:,.0f} m2. "
            "Check that its flow is in m3/s, or give it a larger radius_m."
        )
    wet_rows, wet_columns = np.nonzero(usable)
    return InflowCells(wet_rows, wet_columns, inflow.flow_m3_s)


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
    return np.asarray(behind & bodies_at(unknown, nearest == 0))
