"""Banks that a DEM shows, such as dikes and embankments, kept as crests on the faces of cells.

Averaging, smoothing and breaching would all lower a thin bank, so it is found on the DEM's own
pixels. A bank is narrow, long and even, and stands clear of the ground around it. Roofs are not
long, trees are not even, and a hill is not narrow.
"""

import heapq
import math
from dataclasses import dataclass
from itertools import product

import numpy as np
import shapely
from geopandas import GeoSeries
from pyproj import Transformer
from scipy import ndimage, sparse
from scipy.sparse.csgraph import connected_components, dijkstra

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.district.terrain.grid import TerrainGrid
from gisplan.district.terrain.model import NEIGHBOURS
from gisplan.district.terrain.open_water import AROUND
from gisplan.sources.grids.rasters import Raster, apply
from gisplan.storage.kernels import kernel

WIDEST_M = 60  # or two terrain cells: a wider bank has a cell to itself, at its full height
LOWEST_M, HIGHEST_M = 0.4, 15.0  # above the ground on its higher side
SHORTEST_M, SHORTEST_PIXELS = 250, 15
UNEVENNESS = 0.3  # the largest step along its top, as a share of its height
CONTRAST = 5  # its height, over the mean height of the bumps around it
HILL_RATIO = 1.5  # a hill stands this much higher, or more, in a window twice as wide
MAPPED_WITHIN_M = 15
ISLAND_SHARE = 0.8  # of the cells around it that are open water
SHORTEST_LINE_CELLS = 5


@dataclass(frozen=True, eq=False)
class Banks:
    """On the terrain's grid, with NaN where there is no bank."""

    east_m: FloatArray  # the crest between a cell and the next to the east
    south_m: FloatArray
    top_m: FloatArray  # of a cell that lies wholly on a bank


def find_banks(
    dem: Raster,
    grid: TerrainGrid,
    buildings: GeoSeries | None = None,
    mapped: GeoSeries | None = None,
) -> Banks | None:
    """The banks of a DEM. One along a `mapped` line need not be long, on a fine DEM.

    A face's crest is the level at which water passes between the lowest pixels of its two cells.
    A cell that a bank cuts in two thus lies on one side of it, so no bearing leaves a leak.
    """
    on_bank = _bank_pixels(dem, grid.cell_m, buildings, mapped)
    if not on_bank.any():
        return None
    bank_m, half_cell = np.where(on_bank, dem.values, -np.inf), grid.cell_m / dem.cell_m / 2
    reach = max(round(half_cell), 1)
    # A cell has a height even if the DEM covers only a part of it, so a bank goes on past the DEM.
    centres = _centre_pixels(grid, dem)
    pixels = centres.clip(0, np.subtract(on_bank.shape, 1))
    near = np.asarray((np.abs(centres - pixels) <= 2 * reach).all(axis=-1))
    near[near] = ndimage.maximum_filter(on_bank, 8 * reach + 1)[*pixels[near].T]
    blank, own = np.isnan(dem.values), max(math.ceil(half_cell - 0.5), 0)
    pixels[near] = _lowest_pixels(np.where(blank, np.inf, bank_m), pixels[near], own)
    found_m = np.full((3, *grid.shape), np.nan, np.float32)
    for crest_m, (here, beside) in zip(found_m, NEIGHBOURS, strict=False):
        both = near[here] & near[beside]
        ends = pixels[here][both], pixels[beside][both]
        crest_m[here][both] = _passes_m(bank_m, blank, *ends, reach)
    found_m[2][near] = bank_m[*pixels[near].T]
    found_m[np.isinf(found_m)] = np.nan
    return Banks(*found_m) if np.isfinite(found_m[:2]).any() else None


def without_islands(banks: Banks, open_water: BoolArray) -> Banks | None:
    """The banks that have land beside them. A narrow wooded island holds nothing back."""
    crested = ndimage.binary_dilation(np.isfinite(banks.east_m) | np.isfinite(banks.south_m))
    bodies, count = ndimage.label(ndimage.binary_dilation(crested, AROUND, 3), AROUND)
    rim = ndimage.binary_dilation(crested, AROUND, 3) & ~ndimage.binary_dilation(crested, AROUND, 2)
    wet = ndimage.mean(open_water, bodies * rim, np.arange(count + 1)) > ISLAND_SHARE
    wet[0] = True
    if wet.all():
        return None
    return Banks(*(np.where(wet[bodies], np.float32(np.nan), m) for m in vars(banks).values()))


def _centre_pixels(grid: TerrainGrid, dem: Raster) -> IntArray:
    """(rows, columns, 2): the row and column of the DEM at each cell's centre."""
    rows, columns = np.indices(grid.shape) + 0.5
    x, y = apply(grid.transform, columns, rows)
    if dem.crs and dem.crs != grid.crs:
        x, y = Transformer.from_crs(grid.crs, dem.crs, always_xy=True).transform(x, y)
    return np.asarray(np.floor(np.stack(apply(~dem.transform, x, y)[::-1], axis=-1)), np.int64)


def bank_lines(east_m: FloatArray, south_m: FloatArray, grid: TerrainGrid) -> GeoSeries:
    """Lines along the crests, longest first: each is the longest way through what is left."""
    rows, columns = np.nonzero(np.isfinite(east_m))
    south = np.nonzero(np.isfinite(south_m))
    faces = np.r_[np.c_[columns + 1, rows + 0.5], np.c_[south[1] + 0.5, south[0] + 1]]
    crest_m = np.r_[east_m[rows, columns], south_m[south]]
    points = shapely.points(faces)
    a, b = shapely.STRtree(points).query(points, "dwithin", 1.5)
    top_m = crest_m.copy()
    np.maximum.at(top_m, a, crest_m[b])
    cost = np.hypot(*(faces[a] - faces[b]).T) * (1 + 20 * (top_m - crest_m))[b]
    graph = sparse.csr_array((cost, (a, b)), (len(faces),) * 2)
    width = 1.5 + WIDEST_M / 2 / grid.cell_m
    lines, waiting = [], [np.arange(len(faces))]
    while waiting:
        left = waiting.pop()
        count, part = connected_components(graph[left][:, left], directed=False)
        for members in (left[part == number] for number in range(count)):
            if len(members) < SHORTEST_LINE_CELLS:
                continue
            way = _longest_way(graph[members][:, members])
            line = shapely.simplify(shapely.LineString(faces[members[[*way, way[-1]]]]), 0.9)
            if line.length >= max(SHORTEST_LINE_CELLS, width):
                lines.append(line)
                waiting.append(members[~shapely.dwithin(line, points[members], width)])
    lines.sort(key=lambda line: -line.length)
    placed = GeoSeries(lines, crs=grid.crs or None)
    return placed.affine_transform(grid.transform.to_shapely())


def _longest_way(graph: sparse.csr_array) -> list[int]:
    """The cheapest way between the two nodes that are the most steps apart."""
    start = int(np.argmax(dijkstra(graph, indices=0, unweighted=True)))
    way = [int(np.argmax(dijkstra(graph, indices=start, unweighted=True)))]
    before = dijkstra(graph, indices=start, return_predecessors=True)[1]
    while way[-1] != start:
        way.append(before[way[-1]])
    return way


def _bank_pixels(
    dem: Raster, cell_m: float, buildings: GeoSeries | None, mapped: GeoSeries | None
) -> BoolArray:
    pixels = TerrainGrid(dem.crs or "", dem.transform, dem.values.shape)
    window = 2 * max(round(max(WIDEST_M, 2 * cell_m) / dem.cell_m / 2), 2) + 1
    rise_m = _rise_m(dem.values, window)
    bumps = rise_m >= LOWEST_M / 2
    if not bumps.any():
        return bumps
    bumps &= ~pixels.cover(buildings)
    narrow = bumps & (rise_m >= LOWEST_M) & (rise_m <= HIGHEST_M)
    narrow &= _rise_m(dem.values, 2 * window - 1) < HILL_RATIO * rise_m
    usual_m = ndimage.uniform_filter(rise_m, 5 * window)
    clear = narrow & (rise_m >= CONTRAST * usual_m)
    shortest = max(round(SHORTEST_M / dem.cell_m), SHORTEST_PIXELS)
    banks = _on_long_path(dem.values, rise_m, clear, shortest)
    if banks.any():
        # Once it is known for a bank, it is followed through town and wood.
        even = _on_long_path(dem.values, rise_m, narrow, shortest)
        banks = ndimage.binary_propagation(banks, AROUND, even)
    if mapped is not None and len(mapped) and dem.cell_m <= MAPPED_WITHIN_M:
        across = 2 * max(round(MAPPED_WITHIN_M / dem.cell_m), 1) + 1
        banks |= clear & ndimage.maximum_filter(pixels.cover(mapped, touched=True), across)
    if not banks.any():
        return banks
    # Its flanks belong to it, and so do the ends, bends and low spots that no long path takes.
    notable = bumps & (rise_m >= np.minimum(2 * usual_m, 2))
    banks = ndimage.binary_dilation(banks, AROUND, window, mask=notable)
    return np.asarray(ndimage.binary_dilation(banks, AROUND, max(window // 4, 1), mask=bumps))


def _rise_m(height_m: FloatArray, window: int) -> FloatArray:
    """Height above the ground that is left when all that is narrower than a window is cut off.

    Nodata may be the sea at a dike's foot, so it counts as the lowest ground near it.
    """
    unknown, known_m = np.isnan(height_m), np.nan_to_num(height_m, nan=np.inf)
    if unknown.any():
        known_m[unknown] = ndimage.minimum_filter(known_m, window)[unknown]
    lowest_m = ndimage.minimum_filter(np.pad(known_m, window, "reflect"), window)
    ground_m = ndimage.maximum_filter(lowest_m, window)[window:-window, window:-window]
    return np.where(unknown, np.float32(0), height_m - ground_m)


def _on_long_path(
    height_m: FloatArray, rise_m: FloatArray, allowed: BoolArray, shortest: int
) -> BoolArray:
    """The pixels on an even path of `shortest` pixels that keeps within a quarter of the compass.

    This is a path opening (Heijmans, Buckley and Talbot 2005), in four cones.
    """
    bodies, _ = ndimage.label(allowed, AROUND)
    found = np.zeros(allowed.shape, bool)
    rows, columns = np.nonzero(allowed & (np.bincount(bodies.ravel()) >= shortest)[bodies])
    if not rows.size:
        return found
    index = np.full(np.add(allowed.shape, 2), -1, np.int32)
    index[rows + 1, columns + 1] = np.arange(rows.size)
    top_m, tall_m = height_m[rows, columns], rise_m[rows, columns]
    steps = {}
    for i, j in set(product((-1, 0, 1), repeat=2)) - {(0, 0)}:
        other = index[rows + 1 + i, columns + 1 + j]
        even = np.abs(top_m[other] - top_m) <= UNEVENNESS * np.maximum(tall_m[other], tall_m)
        steps[i, j] = np.where(even, other, -1)
    for down, right in ((1, 0), (0, 1), (1, 1), (1, -1)):
        order, length = np.argsort(down * rows + right * columns), np.zeros(rows.size, np.int32)
        for sign in (1, -1):
            back = [other for (i, j), other in steps.items() if sign * (down * i + right * j) < 0]
            length += _path_lengths(order[::sign].copy(), np.column_stack(back))
        found[rows[length > shortest], columns[length > shortest]] = True
    return found


@kernel
def _path_lengths(order: IntArray, before: IntArray) -> IntArray:
    lengths = np.zeros(order.size + 1, np.int32)  # the last is for -1: nothing before
    for pixel in order:
        for other in before[pixel]:
            lengths[pixel] = max(lengths[pixel], lengths[other] + 1)
    return lengths[:-1]


def _lowest_pixels(bank_m: FloatArray, centres: IntArray, own: int) -> IntArray:
    """The lowest pixel within `own` of each centre; of equals, the nearest."""
    lowest, last = centres.copy(), np.subtract(bank_m.shape, 1)
    for step in sorted(product(range(-own, own + 1), repeat=2), key=lambda s: math.hypot(*s)):
        other = (centres + step).clip(0, last)
        lower = bank_m[*other.T] < bank_m[*lowest.T]
        lowest[lower] = other[lower]
    return lowest


@kernel
def _passes_m(
    bank_m: FloatArray, blank: BoolArray, starts: IntArray, ends: IntArray, reach: int
) -> FloatArray:
    """The highest point of the lowest way between two pixels, straying `reach` pixels at most.

    A way between known pixels keeps off `blank` ones, or it would go round a bank's clipped end.
    """
    levels_m = np.full(len(starts), -np.inf, np.float32)
    for pair in range(len(starts)):
        a, b = starts[pair], ends[pair]
        top, left = max(min(a[0], b[0]) - reach, 0), max(min(a[1], b[1]) - reach, 0)
        window_m = bank_m[top : max(a[0], b[0]) + reach + 1, left : max(a[1], b[1]) + reach + 1]
        seen = blank[top : top + len(window_m), left : left + len(window_m[0])].copy()
        if blank[a[0], a[1]] or blank[b[0], b[1]]:
            seen[:] = False
        queue = [(bank_m[a[0], a[1]], a[0] - top, a[1] - left)]
        while queue:
            level_m, r, c = heapq.heappop(queue)
            if r == b[0] - top and c == b[1] - left:
                levels_m[pair] = level_m
                break
            for i, j in ((r - 1, c), (r + 1, c), (r, c - 1), (r, c + 1)):
                if 0 <= i < len(seen) and 0 <= j < len(seen[0]) and not seen[i, j]:
                    seen[i, j] = True
                    heapq.heappush(queue, (max(level_m, window_m[i, j]), i, j))
    return levels_m
