"""What puts water on the land or takes it off between blocks: inflows, pumps and gates.

The kernels draw water from an intake at every step. It reaches an outfall on land during the next
block, and counts as stored until then.
"""

import numpy as np

from gisplan.arrays import FloatArray, IntArray
from gisplan.water.solver import scheme
from gisplan.water.solver.activity import WHOLE_LINE, Activity
from gisplan.water.solver.basin import Basin
from gisplan.water.solver.strips import Strips
from gisplan.water.solver.structures import Gate, Pump
from gisplan.water.storms.storm import Series

GATE_M2_S = 2.0  # a gate's flow under about a metre of water, for a first choice of time step


class Forcing:
    """Feeds and draws water between blocks of steps.

    A feed is an inflow, or the outfall of a pump or gate. Inflows come first, gates last.
    """

    def __init__(self, basin: Basin, strips: Strips, activity: Activity) -> None:
        self._basin, self._strips, self._activity = basin, strips, activity
        self._area_m2 = basin.cell_m**2
        self._works: list[Pump | Gate] = [*basin.pumps, *basin.gates]
        self.inflow_m3 = self.outflow_m3 = 0.0
        self.taken_m3 = np.zeros(len(self._works))
        self.in_pipes_m3 = np.zeros(len(self._works))
        self._last_block_s = 0.0

        outfalls = np.array([work.outfall or (0, 0) for work in self._works], int).reshape(-1, 2)
        self._outfalls = outfalls[:, 0], outfalls[:, 1]
        given = np.array([work.outfall is not None for work in self._works], bool)
        self._on_land = given & basin.land[self._outfalls]
        self._in_level = given & (basin.raised is not None and basin.raised[self._outfalls])
        self._pump_m3_s = np.array([p.flow_m3_s for p in basin.pumps] + [0.0] * len(basin.gates))
        self._gate_m = np.array([0.0] * len(basin.pumps) + [gate.width_m for gate in basin.gates])

        cells = [np.c_[source.rows, source.columns] for source in basin.sources]
        cells += [cell[None][:kept] for cell, kept in zip(outfalls, self._on_land * 1, strict=True)]
        counts = np.array([len(feed) for feed in cells], int)
        self._feed_m2 = counts.clip(1) * self._area_m2
        rows, columns = np.concatenate([np.zeros((0, 2), int), *cells]).T
        self._feed = np.repeat(np.arange(len(cells)), counts)
        self._feed_lines = activity.line_of(rows, columns)
        held, item = strips.copies_of(rows)
        fed, self._fed_at = np.unique(
            strips.index(scheme.SOURCE, held, columns[item]), return_inverse=True
        )
        self._fed: IntArray = fed
        self._fed_by = self._feed[item]
        self._runoff_m_s = np.zeros(len(fed), np.float32)

    def note_runoff(self) -> None:
        """Remember the runoff just written, to which feeds are added."""
        self._runoff_m_s = self._strips.flat[self._fed]

    def start(self, start_s: float, end_s: float) -> float:
        """Get ready for that period. Returns the fastest that a feed may raise a cell, in m/s."""
        if not len(self._feed):
            return 0.0
        series = [source.flow_m3_s for source in self._basin.sources]
        self._times_s = times_s = corners_s(series, start_s, end_s)
        flows = [np.interp(times_s / 60, one.minutes, one.values) for one in series]
        self._flows_m3_s = flows_m3_s = np.reshape(flows, (len(series), len(times_s))).T
        parts_m3 = (flows_m3_s[1:] + flows_m3_s[:-1]) / 2 * np.diff(times_s)[:, None]
        self._totals_m3 = np.concatenate([flows_m3_s[:1] * 0, parts_m3.cumsum(axis=0)])
        self._given_m3 = self._totals_m3[0]
        most_m3_s = np.r_[
            flows_m3_s.max(axis=0), self._on_land * (self._pump_m3_s + GATE_M2_S * self._gate_m)
        ]
        self._flowing_lines = np.unique(self._feed_lines[most_m3_s[self._feed] > 0])
        rises_m_s = np.bincount(self._fed_at, (most_m3_s / self._feed_m2)[self._fed_by])
        return float(rises_m_s.max(initial=0))

    def wake(self) -> None:
        """Keep the water moving where it is fed or drawn."""
        if len(self._feed):
            self._activity.woken[self._flowing_lines] = WHOLE_LINE
        if self._works:
            intakes = self._strips.intakes
            wet = self._strips.flat[intakes.own_cells] > scheme.STILL_M
            lines = self._activity.line_of(intakes.rows[wet], intakes.columns[wet])
            self._activity.woken[lines] = WHOLE_LINE

    def before_block(self, start_s: float, seconds: float, level_m: float) -> None:
        """Set the rates of feeds, pumps and gates for a block."""
        if self._works:
            self._set_intakes(level_m)
        if not len(self._feed):
            return
        given_m3 = self._volumes_m3(start_s + seconds)
        volumes_m3, self._given_m3 = given_m3 - self._given_m3, given_m3
        self.inflow_m3 += float(volumes_m3.sum())
        if self._works:
            delivered_m3 = self.in_pipes_m3 * (seconds / max(seconds, self._last_block_s))
            self.in_pipes_m3 -= delivered_m3
            volumes_m3, self._last_block_s = np.concatenate([volumes_m3, delivered_m3]), seconds
        rises_m_s = (volumes_m3 / self._feed_m2)[self._fed_by] / seconds
        self._strips.flat[self._fed] = self._runoff_m_s + np.bincount(self._fed_at, rises_m_s)

    def after_block(self) -> None:
        """Count what the pumps and gates took."""
        if not self._works:
            return
        intakes = self._strips.intakes
        taken_m = intakes.records["taken_m"]
        work = self._strips.intake_works
        taken_m3 = np.bincount(work, taken_m[intakes.own], len(self._works)) * self._area_m2
        taken_m[:] = 0
        self.taken_m3 += taken_m3
        self.in_pipes_m3 += taken_m3 * self._on_land
        self.outflow_m3 += float(taken_m3[~self._on_land].sum())

    def _set_intakes(self, level_m: float) -> None:
        strips, intakes, work = self._strips, self._strips.intakes, self._strips.intake_works
        depth_m = strips.flat[intakes.own_cells] + np.float64(1e-9)
        share = depth_m / np.bincount(work, depth_m)[work]
        intakes.write("pump_m_s", self._pump_m3_s[work] * share / self._area_m2)
        rows, columns = self._outfalls
        outfalls = strips.index(scheme.DEPTH, strips.own_rows[rows], columns)
        on_land_m = strips.flat[outfalls].astype(float) + self._basin.bed_m[rows, columns]
        tail_m = np.where(self._on_land, on_land_m, np.where(self._in_level, level_m, -np.inf))
        intakes.write("tail_m", tail_m[work] - self._basin.bed_m[intakes.rows, intakes.columns])

    def _volumes_m3(self, until_s: float) -> FloatArray:
        """What each inflow has brought since the start of the period."""
        times_s, flows_m3_s = self._times_s, self._flows_m3_s
        at = min(int(times_s.searchsorted(until_s, "right")), len(times_s) - 1) - 1
        seconds = until_s - times_s[at]
        half = seconds / (times_s[at + 1] - times_s[at]) / 2
        mean_m3_s = flows_m3_s[at] * (1 - half) + flows_m3_s[at + 1] * half
        return np.asarray(self._totals_m3[at] + mean_m3_s * seconds)


def corners_s(series: list[Series], start_s: float, end_s: float) -> FloatArray:
    """The times between which all those series are straight, from one time to another."""
    times_s: list[FloatArray] = [np.array([start_s, end_s])]
    for one in series:
        first, end = np.searchsorted(one.minutes, [start_s / 60, end_s / 60])
        times_s.append((one.minutes[first:end].astype(float) * 60).clip(start_s, end_s))
    return np.unique(np.concatenate(times_s))
