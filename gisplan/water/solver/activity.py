"""Which parts of the grid to work on, so that dry land and still water cost nothing.

The unit is a line of 16 cells in a row. Before each block of steps, the lines near water that is
not still are set moving. The faces of all other lines are shut for the block, so no water is lost.
The time step is set by a few deep or fast lines. Those that could take twice as long are calm.
The choice is made for the whole grid at once, and so does not depend on the threads.
"""

import numpy as np

from gisplan.arrays import BoolArray, IntArray
from gisplan.storage.kernels import kernel
from gisplan.water.solver.lanes import WIDTH, aligned_zeros
from gisplan.water.solver.scheme import MOVING, QUICK, RESTING, Survey, WorkList

# In a block of 16 steps a current crosses at most 4 cells, and a wave on standing water 12.
CURRENT_CELLS, WAVE_CELLS = 4, 12
CREEP_CELLS = 0.25  # water that goes no further in a block needs only the next cell
WAVE_DEPTH_M = 0.05  # in less water than this, friction stops a wave
HEADROOM = 0.8  # of the depth that a calm line could bear, since it may rise within a plan
WESTMOST = 1  # the one cell of a line that has a face in the line before
WHOLE_LINE = 2**WIDTH - 1


class Activity:
    """The state of each line. Line i of grid row r is at `r * lines + i` in the survey."""

    def __init__(self, land: BoolArray, worked: BoolArray, lines: int) -> None:
        self.lines = lines
        self._land, self._worked = self.bits(land), self.bits(worked) != 0
        size, rows = len(self._land), len(land)
        deepest_m, faces_m, speed_m_s = np.zeros((3, size), np.float32)
        speeds = aligned_zeros((rows, lines, 3 * WIDTH)).reshape(-1)
        (spilling, flowing), draining = np.zeros((2, size), np.uint16), np.zeros(size, bool)
        self.survey = Survey(
            speeds, deepest_m, faces_m, speed_m_s, spilling, flowing, np.zeros(size), draining
        )
        self.woken = np.zeros(size, np.uint16)  # cells that count as spilling for the next plan
        starts, listed = np.zeros((3, rows + 1), np.uint32), np.zeros(2 * size + 1, np.uint32)
        moving, calm = np.zeros(size + lines, np.float32), np.zeros(size, np.uint8)
        self.plan = WorkList(moving, calm, starts, listed)
        self.moving_lines = 0

    def bits(self, cells: BoolArray) -> IntArray:
        """A mask of the grid as one bit for each cell of each line."""
        padded = np.pad(cells, ((0, 0), (0, self.lines * WIDTH - cells.shape[1])))
        return np.packbits(padded, bitorder="little").view("<u2")

    def line_of(self, rows: IntArray, columns: IntArray) -> IntArray:
        return rows * self.lines + columns // WIDTH

    def wake_all(self) -> None:
        self.woken[:] = WHOLE_LINE

    def choose(self, cells_per_m_s: float) -> tuple[float, float, float]:
        """Make the next plan, and return the greatest depth, face sum and speed of what moves.

        `cells_per_m_s` is how far a current of 1 m/s goes in a block.
        """
        self.moving_lines, self.stirs_a_pool, deepest_m, faces_m, speed_m_s = _choose(
            self.survey,
            self._land,
            self._worked,
            self.woken,
            self.plan,
            CREEP_CELLS / cells_per_m_s,
        )
        return deepest_m, faces_m, speed_m_s

    def calm_below(self, faces_m: float, speed_m_s: float) -> None:
        """Finish the plan: a line is calm if no water past those limits is near it."""
        _choose_calm(self.survey, self.plan, faces_m, speed_m_s)


@kernel
def _near(marked: IntArray, lines: int, cells: int) -> IntArray:
    """1 for each line with a marked cell no more than that many rows and columns away.

    `marked` has a spare line at each end.
    """
    size = len(marked) - 2
    rows = np.zeros(size + 2 * cells * lines, np.uint8)
    beside, west, here, east = rows[cells * lines :], marked, marked[1:], marked[2:]
    east_end, west_end = np.uint16(WHOLE_LINE << WIDTH - cells), np.uint16((1 << cells) - 1)
    for i in range(size):
        beside[i] = np.uint16(here[i] | west[i] & east_end | east[i] & west_end) != 0
    near = np.zeros(size, np.uint8)
    for shift in range(2 * cells + 1):
        row = rows[shift * lines :]
        for i in range(size):
            near[i] |= row[i]
    return near


@kernel
def _list_lines(chosen: IntArray, plan: WorkList, state: int) -> None:
    """List the chosen lines, after those of the state before."""
    _, _, starts, listed = plan
    lines = len(chosen) // (starts.shape[1] - 1)
    starts[state, 0] = starts[state - 1, -1] if state else 0
    count = np.uint64(starts[state, 0])
    for row in range(starts.shape[1] - 1):
        for line in range(row * lines, (row + 1) * lines):
            listed[count] = line
            count += np.uint64(chosen[np.uint64(line)])
        starts[state, row + 1] = count


@kernel
def _choose(
    survey: Survey,
    land: IntArray,
    worked: BoolArray,
    woken: IntArray,
    plan: WorkList,
    creep_m_s: float,
) -> tuple[int, bool, float, float, float]:
    """Fill in `plan` and clear `woken`. A line that stops moving rests for a block first."""
    _, deepest_m, faces_m, speed_m_s, uneven, flowing, _, draining = survey
    flags, _, starts, listed = plan
    size, lines = len(land), len(flags) - len(land)
    padded = np.zeros((3, size + 2), np.uint16)
    spilling, running, stirred = padded[0, 1:], padded[1, 1:], padded[2, 1:]
    for i in range(size):
        spilling[i], woken[i] = uneven[i] & land[i] | woken[i], 0
    for i in range(size):
        running[i] = spilling[i] * (speed_m_s[i] > np.float32(creep_m_s))
    for i in range(size):
        stirred[i] = spilling[i] | flowing[i] & land[i]
    moving, by_current = _near(padded[0], lines, 1), _near(padded[1], lines, CURRENT_CELLS)
    by_wave = _near(padded[2], lines, WAVE_CELLS)
    for i in range(size):
        waved = by_wave[i] & (deepest_m[i] > np.float32(WAVE_DEPTH_M))
        moving[i] = (moving[i] | by_current[i] | waved | (stirred[i] != 0)) & worked[i]
    resting, stirs = np.empty(size, np.uint8), False
    for i in range(size):
        stirs |= (moving[i] > flags[i]) & (deepest_m[i] > np.float32(WAVE_DEPTH_M))
        resting[i] = (moving[i] == 0) & (draining[i] | (flags[i] != 0))
        flags[i] = moving[i]
    _list_lines(moving, plan, MOVING)
    _list_lines(resting, plan, RESTING)
    count, deepest, faces, speed = int(starts[MOVING, -1]), 0.0, 0.0, 0.0
    for line in listed[:count]:
        deepest, faces = max(deepest, deepest_m[line]), max(faces, faces_m[line])
        speed = max(speed, speed_m_s[line])
    return count, stirs, deepest, faces, speed


@kernel
def _choose_calm(survey: Survey, plan: WorkList, most_m: float, most_m_s: float) -> None:
    flags, calm, _, _ = plan
    faces_m, speed_m_s = survey.faces_m, survey.speed_m_s
    size, lines = len(calm), len(flags) - len(calm)
    padded = np.zeros((2, size + 2), np.uint16)
    deep, fast = padded[0, 1:], padded[1, 1:]
    for i in range(size):
        deep[i] = WESTMOST * (faces_m[i] * flags[i] >= np.float32(HEADROOM * most_m))
    for i in range(size):
        fast[i] = WHOLE_LINE * (speed_m_s[i] * flags[i] >= np.float32(most_m_s))
    quick, by_current = _near(padded[0], lines, 1), _near(padded[1], lines, CURRENT_CELLS)
    for i in range(size):
        quick[i] = (quick[i] | by_current[i]) & (flags[i] != 0)
    for i in range(size):
        calm[i] = 1 - quick[i]
    _list_lines(quick, plan, QUICK)
