"""Links: the real ways through from one hex's main street network to its neighbour's.

Two hexes are linked when a street crosses their shared edge, and it is joined to the main network
of each without leaving the pair and the two hexes that flank it.
"""

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame

from gisplan.arrays import BoolArray
from gisplan.district.hexgrid import HexGrid
from gisplan.district.networks import MODES, best_in_each, longest_pieces, pieces
from gisplan.district.passages import find_crossings, passages

# A link takes the name of the last structure that must be allowed before there is a way through.
STRUCTURES = ("road", "bridge", "underpass")


def make_links(streets: GeoDataFrame, grid: HexGrid) -> GeoDataFrame:
    """One row per shared edge, class 0 too."""
    crossings = find_crossings(streets, grid)
    count, link = len(grid.pairs), crossings["link"].to_numpy()
    through = {m: _ways_through(streets, grid, crossings, m, STRUCTURES) for m in MODES}
    passable = {m: np.bincount(link[through[m]], minlength=count) > 0 for m in MODES}
    # An expressway gives its class to every drivable link along it, not only to those at a ramp.
    beside = passable["drive"][link] & streets["drive"].to_numpy()[crossings["street_a"]]
    real = crossings[through["walk"] | beside]
    ends = streets.iloc[real["street_a"]]
    named = ends["name"].to_numpy() != ""
    best = best_in_each(real["link"].to_numpy(), ends["road_class"].to_numpy(), named)
    best_streets = ends.iloc[best].set_index(real["link"].to_numpy()[best])
    centres = grid.centres[grid.pairs]
    cells = np.array(grid.cells, dtype=object)[grid.pairs]
    table = {
        "h3_a": cells[:, 0],
        "h3_b": cells[:, 1],
        "a": grid.pairs[:, 0],
        "b": grid.pairs[:, 1],
        "link_class": best_streets["road_class"].reindex(range(count), fill_value=0).to_numpy(),
        "structure": _structures(streets, grid, crossings, passable),
        **passable,
        "length_m": np.linalg.norm(np.diff(grid.to_metres(centres), axis=1), axis=2)[:, 0].round(1),
        "name": best_streets["name"].reindex(range(count), fill_value="").to_numpy(),
    }
    return GeoDataFrame(table, geometry=shapely.linestrings(centres), crs=4326)


def _ways_through(
    streets: GeoDataFrame,
    grid: HexGrid,
    crossings: pd.DataFrame,
    mode: str,
    allowed: tuple[str, ...],
) -> BoolArray:
    """Which crossings join both main networks, using only the allowed structures."""
    piece = pieces(streets, (streets[mode] & streets["structure"].isin(allowed)).to_numpy())
    main = longest_pieces(streets, piece, streets[f"main_{mode}"].to_numpy(), len(grid))
    ways = passages(crossings, piece, grid)
    real = ways[(ways["a"] == main[ways["hex_a"]]) & (ways["b"] == main[ways["hex_b"]])]
    return np.isin(crossings.index, real["crossing"])


def _structures(
    streets: GeoDataFrame, grid: HexGrid, crossings: pd.DataFrame, passable: dict[str, BoolArray]
) -> list[str]:
    """What there is no way around: on foot, or by vehicle where walkers cannot pass."""
    link = crossings["link"].to_numpy()
    needed = np.zeros(len(grid.pairs), int)
    for mode in MODES[::-1]:
        needed[passable[mode]] = len(STRUCTURES) - 1
        for level in (1, 0):
            through = _ways_through(streets, grid, crossings, mode, STRUCTURES[: level + 1])
            needed[link[through & passable[mode][link]]] = level
    return [STRUCTURES[level] for level in needed]
