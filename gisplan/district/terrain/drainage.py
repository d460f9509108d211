"""Where each cell drains to, and cuts through what blocks its way.

Priority-flood (Barnes et al. 2014) across cell faces, as water moves in the solver.
"""

import heapq
import math
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.storage.kernels import kernel

FALL_PER_CELL_M = 0.001


@dataclass(frozen=True, eq=False)
class Drainage:
    """A tree over the cells of a grid that is padded by one outlet cell all round."""

    order: IntArray  # land cells, each after the one that it drains to
    receiver: IntArray  # flat index, for every cell; -1 for an outlet
    shape: tuple[int, int]

    def breach(self, ground_m: FloatArray, floor_m: FloatArray) -> FloatArray:
        """Lower each cell, to `floor_m` at most, until it is no higher than what drains to it."""
        bed_m = _pad(ground_m)
        _carve(bed_m, _pad(floor_m), self.order, self.receiver)
        return bed_m.reshape(self.shape)[1:-1, 1:-1].copy()

    def fill(self, bed_m: FloatArray) -> FloatArray:
        """Raise each hollow to the level at which it spills."""
        level_m = _pad(bed_m)
        _fill(level_m, self.order, self.receiver)
        return level_m.reshape(self.shape)[1:-1, 1:-1]


@dataclass(frozen=True, eq=False)
class Flow:
    """Where each cell of a grid drains to, among its eight neighbours."""

    order: IntArray  # flat indexes of the cells that drain to another, each after that other
    receiver: IntArray  # flat index, for every cell; -1 for none
    step_m: FloatArray  # to the receiver

    def below(self, values: Any, otherwise: float) -> Any:
        """The value at each cell's receiver."""
        receiver = self.receiver.reshape(values.shape)
        return np.where(receiver >= 0, values.ravel()[receiver], otherwise)

    def upstream_sum(self, values: FloatArray) -> FloatArray:
        """The sum over each cell and all that drain through it."""
        order = self.order[::-1].copy()
        return _add_along(values.astype(float), order, self.receiver[order])

    def held(self, given: float, room: FloatArray) -> FloatArray:
        """What each cell keeps, when all are given that much and pass on what overflows `room`."""
        water = np.full(room.shape, float(given))
        _spill(water.ravel(), room.astype(float).ravel(), self.order, self.receiver)
        return np.asarray(np.minimum(water, room))

    def first_met(self, marked: BoolArray, stops: BoolArray | None = None) -> IntArray:
        """The flat index of the first marked cell on the way down, or -1 if none or a stop is."""
        going = ~(marked if stops is None else marked | stops).ravel()
        order, own = self.order[going[self.order]], np.arange(marked.size).reshape(marked.shape)
        found = _add_along(marked * (own + 1.0), self.receiver[order], order)
        return found.astype(np.int64) - 1


def steepest_drainage(drainage: Drainage, height_m: FloatArray, cell_m: float) -> Flow:
    """Each cell drains down its steepest slope, and a hollow or a flat over its lowest rim."""
    cells, width, padded_m = drainage.order, drainage.shape[1], _pad(height_m)
    rank = np.full(padded_m.size, cells.size)
    rank[cells] = np.arange(cells.size)
    receiver, steepest = drainage.receiver[cells], np.zeros(cells.size)
    step = np.ones(cells.size)
    for down, right in sorted(set(product((-1, 0, 1), repeat=2)) - {(0, 0)}):
        other, length = cells + down * width + right, math.hypot(down, right)
        slope = (padded_m[cells] - padded_m[other]) / length
        better = (slope > steepest) & (rank[other] < rank[cells])
        receiver[better], steepest[better], step[better] = other[better], slope[better], length
    unpadded = np.pad(np.arange(height_m.size).reshape(height_m.shape), 1, constant_values=-1)
    cells, receiver = unpadded.ravel()[cells], unpadded.ravel()[receiver]
    receivers, step_m = np.full(height_m.size, -1), np.full(height_m.size, float(cell_m))
    receivers[cells], step_m[cells] = receiver, step * cell_m
    return Flow(cells[receiver >= 0], receivers, step_m.reshape(height_m.shape))


def trace_drainage(height_m: FloatArray, outfall_m: FloatArray) -> Drainage:
    """Each cell's way out over the lowest barrier. NaN cells and the edge are outlets.

    A cell beside an outlet spills into it at `outfall_m`.
    """
    shape = height_m.shape[0] + 2, height_m.shape[1] + 2
    order, receiver = _flood(_pad(height_m), _pad(outfall_m), shape[1])
    return Drainage(order, receiver, shape)


def _pad(values: FloatArray) -> FloatArray:
    return np.pad(values.astype(np.float32), 1, constant_values=np.nan).ravel()


@kernel
def _flood(height_m: FloatArray, outfall_m: FloatArray, width: int) -> tuple[IntArray, IntArray]:
    # A key is the height in millimetres and then a ticket, so that flats drain by the shortest way.
    receiver = np.full(height_m.size, -1, np.int32)
    holder = np.empty(2 * height_m.size, np.int32)
    outlet = np.full(2 * height_m.size, -1, np.int32)
    order = np.empty(height_m.size, np.int32)
    done = np.zeros(height_m.size, np.bool_)
    queue = [0 for _ in range(0)]
    tickets = count = 0
    for cell in range(width, height_m.size - width):
        if np.isnan(height_m[cell]):
            continue
        for beside in (cell - width, cell - 1, cell + 1, cell + width):
            if np.isnan(height_m[beside]):
                holder[tickets], outlet[tickets] = cell, beside
                heapq.heappush(queue, int(outfall_m[cell] * 1000) << 32 | tickets)
                tickets += 1
                break
    while queue:
        ticket = heapq.heappop(queue) & 0xFFFFFFFF
        cell = holder[ticket]
        if done[cell]:
            continue
        if outlet[ticket] >= 0:
            receiver[cell] = outlet[ticket]
        done[cell], order[count] = True, cell
        count += 1
        for beside in (cell - width, cell - 1, cell + 1, cell + width):
            if receiver[beside] < 0 and not np.isnan(height_m[beside]):
                receiver[beside], holder[tickets] = cell, beside
                heapq.heappush(queue, int(height_m[beside] * 1000) << 32 | tickets)
                tickets += 1
    return order[:count], receiver


@kernel
def _carve(bed_m: FloatArray, floor_m: FloatArray, order: IntArray, receiver: IntArray) -> None:
    for cell in order[::-1]:
        below = receiver[cell]
        if bed_m[below] > bed_m[cell]:
            bed_m[below] = max(bed_m[cell] - FALL_PER_CELL_M, floor_m[below])


@kernel
def _fill(level_m: FloatArray, order: IntArray, receiver: IntArray) -> None:
    for cell in order:
        if level_m[receiver[cell]] > level_m[cell]:
            level_m[cell] = level_m[receiver[cell]]


@kernel
def _spill(water: FloatArray, room: FloatArray, order: IntArray, receiver: IntArray) -> None:
    for cell in order[::-1]:
        water[receiver[cell]] += max(water[cell] - room[cell], 0.0)


@kernel
def _add_along(values: FloatArray, origins: IntArray, targets: IntArray) -> FloatArray:
    flat = values.reshape(values.size)
    for step in range(origins.size):
        flat[targets[step]] += flat[origins[step]]
    return values
