"""Links: the real ways through from one hex's main street network to its neighbour's.

Two hexes are linked when a street crosses their shared edge, and it is joined to the main network
of each without leaving the pair and the two hexes that flank it.
"""

import numpy as np
import shapely
from geopandas import GeoDataFrame

from gisplan.arrays import BoolArray
from gisplan.district.hexes.grid import HexGrid
from gisplan.district.streets.networks import MODES, best_in_each, longest_parts, parts
from gisplan.district.streets.passages import Crossings, find_crossings, find_passages
from gisplan.sources.geometry.crs import DEGREES
from gisplan.sources.places.corrections import STRUCTURES


def make_links(streets: GeoDataFrame, grid: HexGrid) -> GeoDataFrame:
    """One row per shared edge, class 0 too."""
    crossings = find_crossings(streets, grid)
    count, link = len(grid.pairs), crossings.link
    through = {m: _passages_through(streets, grid, crossings, m, STRUCTURES) for m in MODES}
    passable = {m: np.bincount(link[through[m]], minlength=count) > 0 for m in MODES}
    roads = streets[["road_class", "name", "drive"]].iloc[crossings.streets[:, 0]].set_index(link)
    # An expressway gives its class to every drivable link along it, not only to those at a ramp.
    roads = roads[through["walk"] | (passable["drive"][link] & roads["drive"].to_numpy())]
    best = roads.iloc[
        best_in_each(roads.index.to_numpy(), roads["road_class"], roads["name"] != "")
    ]
    centres = grid.centres[grid.pairs]
    cells = np.array(grid.cells, dtype=object)[grid.pairs]
    table = {
        "h3_a": cells[:, 0],
        "h3_b": cells[:, 1],
        "a": grid.pairs[:, 0],
        "b": grid.pairs[:, 1],
        "link_class": best["road_class"].reindex(range(count), fill_value=0).to_numpy(),
        "structure": _structures(streets, grid, crossings, passable),
        **passable,
        "length_m": np.linalg.norm(np.diff(grid.to_metres(centres), axis=1), axis=2)[:, 0].round(1),
        "name": best["name"].reindex(range(count), fill_value="").to_numpy(),
    }
    return GeoDataFrame(table, geometry=shapely.linestrings(centres), crs=DEGREES)


def _passages_through(
    streets: GeoDataFrame,
    grid: HexGrid,
    crossings: Crossings,
    mode: str,
    allowed: tuple[str, ...],
) -> BoolArray:
    """Which crossings join both main networks, using only the allowed structures."""
    part = parts(streets, (streets[mode] & streets["structure"].isin(allowed)).to_numpy())
    main = longest_parts(streets, part, streets[f"main_{mode}"].to_numpy(), len(grid))
    passages = find_passages(crossings, part, grid)
    real = (passages.parts == main[grid.pairs[crossings.link[passages.crossing]]]).all(axis=1)
    return np.bincount(passages.crossing[real], minlength=len(crossings.link)) > 0


def _structures(
    streets: GeoDataFrame, grid: HexGrid, crossings: Crossings, passable: dict[str, BoolArray]
) -> list[str]:
    """Each link's unavoidable structure: on foot, or by vehicle where nobody can walk."""
    link = crossings.link
    needed = np.zeros(len(grid.pairs), int)
    if (streets["structure"] == STRUCTURES[0]).all():
        return [STRUCTURES[0]] * len(needed)
    for mode in MODES[::-1]:
        needed[passable[mode]] = len(STRUCTURES) - 1
        for level in (1, 0):
            through = _passages_through(streets, grid, crossings, mode, STRUCTURES[: level + 1])
            needed[link[through & passable[mode][link]]] = level
    return [STRUCTURES[level] for level in needed]
