"""Fill what a record lacks from what lies beside it, and say so. A gap is never dry by default."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from gisplan.arrays import BoolArray, FloatArray
from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.sources.files.source import Source
from gisplan.sources.rain.model import Rain
from gisplan.sources.tables.times import written

MOST_MISSING = 1 / 3


def fill_gaps(source: Source, rain: Rain, places_m: FloatArray, gauges: bool = False) -> Rain:
    """Take the nearest place at the same time if enough have data, else the times around.

    One gauge is enough to stand for the others; of a grid, half must have data.
    """
    choice = source.choice("gaps", "fill", "dry")
    missing, minutes = np.isnan(rain.mm), np.diff(rain.edges_min)
    if not missing.any():
        return rain
    if missing.all() and gauges:
        raise InputError(f"{source} has no reading of rain. Check its column and its dates.")
    if missing.all():
        raise InputError(
            f"{source} has no data over the district. Add --transpose to move its heaviest rain "
            "there, or give a file that covers it."
        )
    blank = missing.all(axis=1)
    share = float(np.average(blank if gauges else missing.mean(axis=1), weights=minutes))
    if share > MOST_MISSING and not choice:
        raise InputError(
            f"{source} has gaps: no data for {share:.0%} of the district and the storm's time. "
            f"Give it as {source.spelled(gaps='fill')} to fill them from the rain around, or with "
            "gaps=dry if no data means no rain."
        )
    if choice == "dry":
        said = message("rain.gaps_dry", share=np.average(missing.mean(axis=1), weights=minutes))
        return replace(rain, mm=np.nan_to_num(rain.mm), notes=(*rain.notes, said))
    mm = rain.mm.copy()
    _from_nearest(mm, places_m, np.where(gauges, ~blank, missing.mean(axis=1) <= 0.5))
    _from_times_around(mm, rain.edges_min)
    _from_nearest(mm, places_m, np.ones_like(blank))
    return replace(rain, mm=mm, notes=(*rain.notes, *_reported(rain, missing, gauges)))


def _reported(rain: Rain, missing: BoolArray, gauges: bool) -> list[Message]:
    blank, said = missing.all(axis=1), []
    if blank.any():
        first = written(rain.edges_min[np.argmax(blank)], rain.dated, rain.dating.zone)
        minutes = np.diff(rain.edges_min)[blank].sum()
        said.append(message("rain.gap_in_time", minutes=minutes, first=first))
    if count := int(missing[~blank].any(axis=0).sum()):
        key = "rain.gap_in_gauges" if gauges else "rain.gap_in_space"
        said.append(message(key, count=count, places=missing.shape[1]))
    return said


def _from_nearest(mm: FloatArray, places_m: FloatArray, steps: BoolArray) -> None:
    before, nearest = None, np.empty(0, int)
    for step in np.flatnonzero(steps & np.isnan(mm).any(axis=1)):
        missing = np.isnan(mm[step])
        if before is None or not np.array_equal(missing, before):
            nearest = KDTree(places_m[~missing]).query(places_m[missing])[1]
        mm[step, missing], before = mm[step, ~missing][nearest], missing


def _from_times_around(mm: FloatArray, edges_min: FloatArray) -> None:
    minutes = np.diff(edges_min)
    middles = edges_min[:-1] + minutes / 2
    for place in np.flatnonzero(np.isnan(mm).any(axis=0) & ~np.isnan(mm).all(axis=0)):
        known = ~np.isnan(mm[:, place])
        rates = np.interp(middles, middles[known], mm[known, place] / minutes[known])
        mm[:, place] = rates * minutes
