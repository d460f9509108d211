"""Which parts of the grid to work on, so that dry land and still water cost nothing.

The unit is a line of 16 cells in a row. Before each block of steps, the lines near water that is
not still are set moving. The faces of all other lines are shut for the block, so no water is lost.
The choice is made for the whole grid at once, and so does not depend on the threads.
"""

import numpy as np

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.storage.kernels import inlined, kernel
from gisplan.water.solver.lanes import WIDTH
from gisplan.water.solver.scheme import Plan, Survey

# In a block of 16 steps a current crosses at most 4 cells, and a wave on standing water 12.
CURRENT_CELLS, WAVE_CELLS = 4, 12
WAVE_DEPTH_M = 0.05  # in less water than this, friction stops a wave
WHOLE_LINE = 2**WIDTH - 1


class Activity:
    """The state of each line. Line i of grid row r is at `r * lines + i` in the survey."""

    def __init__(self, land: BoolArray, worked: BoolArray, stride: int) -> None:
        self.lines = stride // WIDTH
        self._land, self._worked = self.bits(land), self.bits(worked) != 0
        size, rows = len(self._land), len(land)
        deepest_m, faces_m, speed_m_s = np.zeros((3, size), np.float32)
        self.survey = Survey(
            deepest_m, faces_m, speed_m_s, np.zeros(size, np.uint16), np.zeros(size, bool)
        )
        self.woken = np.zeros(size, np.uint16)  # cells that count as stirred for the next plan
        starts, spans = np.zeros((2, rows + 1), np.int64), np.zeros((2, size, 2), np.int64)
        moving = np.zeros((rows + 1, self.lines), np.float32)
        self.plan = Plan(moving, starts[0], spans[0], starts[1], spans[1])
        self.moving_lines = 0

    def bits(self, cells: BoolArray) -> IntArray:
        """A mask of the grid as one bit for each cell of each line."""
        padded = np.pad(cells, ((0, 0), (0, self.lines * WIDTH - cells.shape[1])))
        return np.packbits(padded, bitorder="little").view("<u2")

    def line_of(self, rows: IntArray, columns: IntArray) -> IntArray:
        return rows * self.lines + columns // WIDTH

    def choose(self, everything: bool) -> tuple[float, float, float]:
        """Make the next plan. Returns the survey's greatest depth, face sum and speed in it."""
        if everything:
            self.woken[:] = WHOLE_LINE
        self.moving_lines, deepest_m, faces_m, speed_m_s = _choose(
            self.survey, self._land, self._worked, self.woken, self.plan
        )
        return deepest_m, faces_m, speed_m_s


@inlined
def _near(stirred: IntArray, lines: int, cells: int) -> IntArray:
    """1 for each line with a stirred cell no more than that many rows and columns away."""
    size = len(stirred) - 2
    rows = np.zeros(size + 2 * cells * lines, np.uint8)
    beside, west, here, east = rows[cells * lines :], stirred, stirred[1:], stirred[2:]
    east_end, west_end = np.uint16(WHOLE_LINE << WIDTH - cells), np.uint16((1 << cells) - 1)
    for i in range(size):
        beside[i] = np.uint16(here[i] | west[i] & east_end | east[i] & west_end) != 0
    near = np.zeros(size, np.uint8)
    for shift in range(2 * cells + 1):
        row = rows[shift * lines :]
        for i in range(size):
            near[i] |= row[i]
    return near


@inlined
def _list_spans(chosen: IntArray, lines: int, starts: IntArray, spans: IntArray) -> None:
    count = 0
    for row in range(len(starts) - 1):
        flags, before = chosen[row * lines : (row + 1) * lines], 0
        for line in range(lines):
            if flags[line] != before:
                spans[count, before] = line
                count += before
                before = 1 - before
        if before:
            spans[count, 1] = lines
            count += 1
        starts[row + 1] = count


@kernel
def _choose(
    survey: Survey, land: IntArray, worked: BoolArray, woken: IntArray, plan: Plan
) -> tuple[int, float, float, float]:
    """Fill in `plan` and clear `woken`. A line that stops moving rests for a block first."""
    deepest_m, faces_m, speed_m_s, found, draining = survey
    size, lines = len(land), plan.moving.shape[1]
    padded = np.zeros(size + 2, np.uint16)
    stirred = padded[1:]
    for i in range(size):
        stirred[i] = found[i] & land[i] | woken[i]
    woken[:] = 0
    moving, by_wave = _near(padded, lines, CURRENT_CELLS), _near(padded, lines, WAVE_CELLS)
    resting = np.empty(size, np.uint8)
    flags: FloatArray = plan.moving.reshape(-1)
    for i in range(size):
        moving[i] = (moving[i] | by_wave[i] & (deepest_m[i] > np.float32(WAVE_DEPTH_M))) & worked[i]
    for i in range(size):
        resting[i] = (moving[i] == 0) & (draining[i] | (flags[i] != 0))
        flags[i] = moving[i]
    _list_spans(moving, lines, plan.moving_starts, plan.moving_spans)
    _list_spans(resting, lines, plan.resting_starts, plan.resting_spans)
    count, deepest, faces, speed = 0, 0.0, 0.0, 0.0
    for row in range(len(plan.moving_starts) - 1):
        for span in range(plan.moving_starts[row], plan.moving_starts[row + 1]):
            for line in range(plan.moving_spans[span, 0], plan.moving_spans[span, 1]):
                i = np.uint64(row * lines + line)
                count, deepest = count + 1, max(deepest, deepest_m[i])
                faces, speed = max(faces, faces_m[i]), max(speed, speed_m_s[i])
    return count, deepest, faces, speed
