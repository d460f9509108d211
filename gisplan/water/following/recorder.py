"""What is kept of a flood as it goes by. However long it lasts, that takes bounded memory."""

from dataclasses import dataclass

import numpy as np

from gisplan.arrays import FloatArray, IntArray
from gisplan.water.depths.series import DRY, FILM_M, UNKNOWN, DepthSeries
from gisplan.water.rasters import DepthSpool

MOST_MOMENTS = 300
SLOW_M2_S = 0.1  # a lesser flow endangers nobody, and is kept as none
LEAST_ERROR_M = 0.01

Sparse = tuple[IntArray, FloatArray]  # places, and their values; the rest are zero


@dataclass(eq=False)
class _Moment:
    minute: float
    depth_m: Sparse
    flow_m2_s: Sparse
    worth: float | None = None  # what is lost without it, until a neighbour goes


class Recorder:
    """Depth and flow at some places. Past `MOST_MOMENTS`, it forgets those that tell the least."""

    def __init__(self, places: int, keep_rasters: bool) -> None:
        self.frames = DepthSpool() if keep_rasters else None
        self._places = places
        self._moments: list[_Moment] = []
        self._known = np.zeros(places, bool)

    @property
    def minutes(self) -> FloatArray:
        return np.array([moment.minute for moment in self._moments], float)

    def add(self, minute: float, depth_m: FloatArray, flow_m2_s: FloatArray | None = None) -> None:
        """`depth_m` is NaN where it is unknown. `flow_m2_s` is depth times speed."""
        self._known |= ~np.isnan(depth_m)
        wet = np.flatnonzero(~(depth_m <= FILM_M / 5)).astype(np.int32)
        flow_m2_s = depth_m[:0] if flow_m2_s is None else flow_m2_s
        swift = np.flatnonzero(flow_m2_s > SLOW_M2_S).astype(np.int32)
        self._moments.append(_Moment(minute, (wet, depth_m[wet]), (swift, flow_m2_s[swift])))
        if len(self._moments) > MOST_MOMENTS:
            self._forget_one()

    def depths(self, peak_m: FloatArray) -> DepthSeries:
        """A peak that came between two moments is put at the deepest that was kept."""
        return self._levels([moment.depth_m for moment in self._moments], peak_m, FILM_M)

    def flows(self, peak_m2_s: FloatArray) -> DepthSeries:
        return self._levels([moment.flow_m2_s for moment in self._moments], peak_m2_s, SLOW_M2_S)

    def _levels(self, rows: list[Sparse], peak: FloatArray, least: float) -> DepthSeries:
        kept = peak > least
        for places, values in rows:
            kept[places[np.isnan(values)]] = True
        kept &= self._known
        column = np.where(kept, np.cumsum(kept) + UNKNOWN, np.where(self._known, DRY, UNKNOWN))
        table = np.zeros((len(rows), kept.sum() + 2), np.float32)
        most, when = np.zeros(table.shape[1], np.float32), np.full(table.shape[1], -1)
        for index, (places, values) in enumerate(rows):
            table[index, column[places]] = values
            when[table[index] > most] = index
            most = np.fmax(most, table[index])
        seen = kept & (when[column] >= 0)
        table[when[column[seen]], column[seen]] = np.fmax(peak[seen], most[column[seen]])
        table[:, DRY], table[:, UNKNOWN] = 0, np.nan
        return DepthSeries(self.minutes, table, column)

    def _forget_one(self) -> None:
        """The moment that a straight line between its neighbours stands for best (Visvalingam)."""
        moments = self._moments
        for before, moment, after in zip(moments, moments[1:], moments[2:], strict=False):
            if moment.worth is None:
                span_min = after.minute - before.minute
                share = (moment.minute - before.minute) / span_min
                error_m = np.zeros(self._places, np.float32)
                for each, weight in (before, 1 - share), (moment, -1), (after, share):
                    error_m[each.depth_m[0]] += np.float32(weight) * each.depth_m[1]
                worst_m = float(np.fmax.reduce(np.abs(error_m), initial=0))
                moment.worth = (worst_m + LEAST_ERROR_M) * span_min
        least = min(range(1, len(moments) - 1), key=lambda index: moments[index].worth or 0)
        del moments[least]
        moments[least - 1].worth = moments[least].worth = None
