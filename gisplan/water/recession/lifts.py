"""Pumps and gates in a recession. Each is a drain on its intake, whose rate is set for a block."""

from collections import deque

import numpy as np

from gisplan.arrays import FloatArray, IntArray
from gisplan.water.recession.scheme import Cells, weir_m2_s
from gisplan.water.solver.basin import Basin

# A gate passes the least that it could in this many blocks. Opened by each ripple, and a block
# late, it would keep its pool rocking.
GATE_BLOCKS = 4


def flat(basin: Basin, rows: IntArray, columns: IntArray) -> IntArray:
    """Where those cells are, in a flat array over the grid and a ring around it."""
    return np.asarray((rows + 1) * (basin.land.shape[1] + 2) + columns + 1, np.int64)


class Lifts:
    """The pumps and gates that still work.

    One entry for each intake cell. Those that were ever to stop have stopped by now.
    """

    def __init__(self, basin: Basin) -> None:
        self._basin = basin
        pumps = [pump for pump in basin.pumps if pump.stops_min == np.inf]
        self._gates = [gate for gate in basin.gates if gate.stops_min == np.inf]
        pairs = [(c, p.outfall) for p in pumps for c in zip(p.rows, p.columns, strict=True)]
        pairs += [(gate.intake, gate.outfall) for gate in self._gates]
        self._pump = np.repeat(np.arange(len(pumps)), [len(pump.rows) for pump in pumps])
        stops = [pump.stops_min for pump in basin.pumps] + [gate.stops_min for gate in basin.gates]
        running = np.flatnonzero(np.isinf(stops))
        self._work = np.r_[running[self._pump], running[len(pumps) :]]
        self.lifted_m3 = np.zeros(len(stops))  # by each of the basin's pumps, then its gates
        self._pumps_m3_s = np.array([pump.flow_m3_s for pump in pumps])
        intakes = np.array([intake for intake, _ in pairs], int).reshape(-1, 2).T
        outfalls = np.array([outfall or intake for intake, outfall in pairs], int).reshape(-1, 2).T
        given = np.array([outfall is not None for _, outfall in pairs], bool)
        self._on_land = given & basin.land[*outfalls]
        self._backed = self._on_land | (
            given & (basin.raised is not None and basin.raised[*outfalls])
        )
        self._rise_m = basin.bed_m[*outfalls] - basin.bed_m[*intakes]
        self._level_m = basin.level_m.values[-1] - basin.bed_m[*intakes]
        self._running = basin.land[*intakes]
        self.cells = np.r_[
            flat(basin, *intakes), flat(basin, *np.where(self._on_land, outfalls, intakes))
        ]
        self.in_pipes_m, self._rates_m_s = np.zeros((2, len(pairs)))
        self._gated_m3_s: deque[FloatArray] = deque(maxlen=GATE_BLOCKS)

    def add_to(self, cells: Cells, listed: IntArray, steps: int, step_s: float) -> None:
        """Add to a block's drains, and feed it what the last block lifted. It holds `listed`."""
        if not len(self.cells):
            return
        order = np.argsort(listed)
        self._intakes, outfalls = np.split(
            order[np.searchsorted(listed, self.cells, sorter=order)], 2
        )
        depth_m, pumped = cells.depth_m[self._intakes] + 1e-9, len(self._pump)
        share = depth_m[:pumped] / np.bincount(self._pump, depth_m[:pumped])[self._pump]
        tail_m = np.where(self._on_land, self._rise_m + cells.depth_m[outfalls], self._level_m)
        tail_m = np.where(self._backed, tail_m, -np.inf)
        open_m3_s = [
            gate.width_m * weir_m2_s(depth_m[at], tail_m[at], gate.height_m)
            for at, gate in enumerate(self._gates, pumped)
        ]
        self._gated_m3_s.append(np.array(open_m3_s))
        gated_m3_s = np.min(self._gated_m3_s, axis=0)
        rates_m_s = np.r_[self._pumps_m3_s[self._pump] * share, gated_m3_s] / self._basin.cell_m**2
        # A rate answers to the depth that the last one left, so it goes only half of the way.
        before_m_s = self._rates_m_s if self._rates_m_s.any() else rates_m_s
        self._rates_m_s = (before_m_s + rates_m_s) / 2 * self._running * (rates_m_s > 0)
        self._taken_m, self._fed_m = self._rates_m_s * step_s, self.in_pipes_m / steps
        np.add.at(cells.drains_m, self._intakes, self._taken_m)
        np.add.at(cells.source_m, outfalls, self._fed_m)

    def settle(self, cells: Cells, steps: int) -> float:
        """Take what was lifted in those steps out of what drained; return what left the basin."""
        if not len(self.cells):
            return 0.0
        share = self._taken_m / cells.drains_m[self._intakes].clip(1e-30)
        lifted_m = cells.left_m[self._intakes] * share
        np.subtract.at(cells.left_m, self._intakes, lifted_m)
        np.add.at(self.lifted_m3, self._work, lifted_m * self._basin.cell_m**2)
        self.in_pipes_m += lifted_m * self._on_land - self._fed_m * steps
        return float(lifted_m[~self._on_land].sum())
