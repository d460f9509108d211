"""Where to put sites that nobody told us about.

The residents are split into as many equal zones as there are sites, by halving along the longer
side. Each site goes on a street near the middle of its zone: on ground that stands above its
surroundings, or, for a measuring station, in the deepest hollow.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame

from gisplan.arrays import FloatArray, IntArray
from gisplan.district.hexes.grid import HexGrid
from gisplan.district.streets.networks import at_grade, components
from gisplan.district.terrain.ground import read_at, relief_m
from gisplan.district.terrain.model import Terrain

RAISED_ABOVE_SHARE = 0.7


def scaled_count(reference_count: int, residents: float, reference_population: int) -> int:
    """How many sites a population has, at the reference board's rate: at least one, if any.

    >>> scaled_count(18, 812_935, 437_000), scaled_count(2, 5000, 437_000)
    (33, 1)
    """
    return max(min(reference_count, 1), round(reference_count * residents / reference_population))


def find_plots(streets: GeoDataFrame, terrain: Terrain, grid: HexGrid) -> pd.DataFrame:
    """The middle of every street at grade in a main walking network, with its ground."""
    usable = streets[streets["main_walk"] & at_grade(streets)]
    points = shapely.line_interpolate_point(usable.geometry.to_numpy(), 0.5, normalized=True)
    x_m, y_m = grid.to_metres(shapely.get_coordinates(points)).T
    return pd.DataFrame(usable[["hex", "name", "people", "main_drive"]]).assign(
        point=points,
        x_m=x_m,
        y_m=y_m,
        height_m=read_at(terrain, terrain.ground_m, points),
        relief_m=read_at(terrain, relief_m(terrain), points),
    )


def place(kind: str, count: int, plots: pd.DataFrame, links: GeoDataFrame) -> list[int]:
    """The street rows for `count` sites of a kind; fewer only if the streets run out."""
    mode = "drive" if kind in ("police", "depot") else "walk"
    open_links = links[links[mode]]
    size = max(links["b"].to_numpy().max(initial=0), plots["hex"].max()) + 1
    island = components(open_links["a"].to_numpy(), open_links["b"].to_numpy(), size)[plots["hex"]]
    # An island too small to earn a site of its own must show up as having no route.
    people = np.bincount(island, plots["people"] + 1e-6)
    plots = plots[people[island] >= min(people.max(), people.sum() / max(count, 1) / 2)]
    if mode == "drive" and plots["main_drive"].any():
        plots = plots[plots["main_drive"]]
    xy_m, weight = plots[["x_m", "y_m"]].to_numpy(), plots["people"].to_numpy() + 1e-6
    zones = _zones(np.arange(len(plots)), xy_m, weight, min(count, len(plots)))
    ground = plots[["relief_m", "height_m"]].to_numpy()
    chosen = [zone[_choose(kind, xy_m[zone], weight[zone], *ground[zone].T)] for zone in zones]
    return list(plots.index[chosen])


def _zones(rows: IntArray, xy_m: FloatArray, weight: FloatArray, count: int) -> Iterator[IntArray]:
    if count <= 1:
        if count == 1:
            yield rows
        return
    rows = rows[np.argsort(xy_m[rows, xy_m[rows].std(axis=0).argmax()], kind="stable")]
    first, running = count // 2, weight[rows].cumsum()
    cut = int(np.searchsorted(running, running[-1] * first / count))
    cut = min(max(cut, first), len(rows) - (count - first))
    yield from _zones(rows[:cut], xy_m, weight, first)
    yield from _zones(rows[cut:], xy_m, weight, count - first)


def _choose(
    kind: str, xy_m: FloatArray, weight: FloatArray, relief_m: FloatArray, height_m: FloatArray
) -> int:
    """The best plot of a zone. Unknown ground (NaN) passes no test and sorts last."""
    away_m = np.linalg.norm(xy_m - np.average(xy_m, axis=0, weights=weight), axis=1)
    if kind == "station":
        return int(np.lexsort([away_m, relief_m, away_m > np.median(away_m)])[0])
    raised = relief_m >= np.quantile(np.nan_to_num(relief_m), RAISED_ABOVE_SHARE)
    high = height_m >= np.median(np.nan_to_num(height_m, nan=-1e9))
    return int(np.lexsort([away_m, ~high, ~raised, ~(relief_m >= 0)])[0])
