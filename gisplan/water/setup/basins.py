"""A district as the solver takes it in one storm: with its defences, and its catchment's water."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import shapely
from geopandas import GeoDataFrame

from gisplan.arrays import FloatArray
from gisplan.district.defences import no_defences
from gisplan.district.model import District
from gisplan.district.terrain.grid import TerrainGrid
from gisplan.district.terrain.model import Terrain
from gisplan.district.terrain.open_water import unmapped_water
from gisplan.language.message import Message, message
from gisplan.rules.ruleset import Rules
from gisplan.water.defences.impounded import without_impounded
from gisplan.water.defences.structures import Structures, Threat, build_structures
from gisplan.water.defences.walls import make_walls, on_grid
from gisplan.water.setup.catchment import upstream_water
from gisplan.water.setup.raised_level import main_water
from gisplan.water.solver.basin import Basin
from gisplan.water.solver.boundaries import fed_cells, make_basin
from gisplan.water.storms.storm import Storm


def district_basin(
    district: District,
    storm: Storm,
    rules: Rules,
    manning_n: FloatArray | float,
    closed: Collection[str] = (),
) -> tuple[Basin, list[Message], Structures | None]:
    """The basin, what was assumed, and its defences if it has any."""
    terrain, notes = district.terrain, []
    if storm.level_m is not None and not terrain.open_water.any():
        terrain = _with_closed_lakes(district)
        notes += [message("defences.closed_lake")] if terrain.open_water.any() else []
    homes = shapely.get_coordinates(district.homes.geometry.to_numpy())
    terrain, built = _defended(terrain, district.defences, storm, homes)
    upstream = upstream_water(district.catchments, terrain, storm, rules)
    basin, basin_notes = make_basin(terrain, storm, manning_n, closed, False, built, upstream)
    return basin, [*basin_notes, *notes, *(built.notes if built else ())], built


def dem_basin(
    terrain: Terrain, storm: Storm, manning_n: FloatArray | float, closed: Collection[str] = ()
) -> tuple[Basin, list[Message]]:
    """A bare DEM as it is, with the crests of any banks that a new grid would have lowered."""
    terrain, built = _defended(terrain, no_defences(), storm, np.empty((0, 2)))
    return make_basin(terrain, storm, manning_n, closed, as_it_is=True, defences=built)


def _defended(
    terrain: Terrain, defences: GeoDataFrame, storm: Storm, homes: FloatArray
) -> tuple[Terrain, Structures | None]:
    if defences.empty and terrain.crest_east_m is None:
        return terrain, None
    level_m = None if storm.level_m is None else float(storm.level_m.values.max())
    placed = on_grid(defences, terrain)
    walls, notes = make_walls(placed, terrain)
    terrain = without_impounded(terrain, walls, level_m)
    water = terrain.open_water
    if water.any():
        water = main_water(terrain, np.inf if level_m is None else level_m)
    threat = Threat(water, -np.inf if level_m is None else level_m, fed_cells(terrain, storm))
    built = build_structures(placed, terrain, walls, storm.failures, threat, homes)
    built.notes += notes
    return terrain, built


def _with_closed_lakes(district: District) -> Terrain:
    """A level flat with no way out is a field, unless a level has nothing else to raise."""
    terrain = district.terrain
    grid = TerrainGrid(terrain.crs, terrain.transform, terrain.raw_m.shape)
    streets = district.streets.geometry[district.streets["structure"] != "bridge"]
    flats = unmapped_water(terrain.raw_m, grid.cover(streets, touched=True), terrain.cell_m)
    return replace(terrain, open_water=flats & (terrain.raw_m >= 0))
