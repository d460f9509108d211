"""A lesser flood of the same river, sea or map, to find the level that reaches each place."""

from dataclasses import replace

import numpy as np

from gisplan.water.depths.readings import Readings
from gisplan.water.storms.storm import Storm


def lower_storm(storm: Storm, share: float, lowest_m: float) -> Storm:
    """That share of each river's flow, and of the level's rise above `lowest_m`."""
    inflows = tuple(
        replace(each, flow_m3_s=replace(each.flow_m3_s, values=each.flow_m3_s.values * share))
        for each in storm.inflows
    )
    if level := storm.level_m:
        top_m = lowest_m + share * (level.values.max() - lowest_m)
        level = replace(level, values=np.minimum(level.values, top_m))
    return replace(storm, inflows=inflows, level_m=level)


def lower_map(readings: Readings, share: float) -> Readings:
    """The water lowered by the same everywhere, until the deepest home has that share of it."""
    drop_m = np.float32((1 - share) * np.nan_to_num(readings.homes.peak_m).max(initial=0))
    levels = readings.levels
    return replace(readings, levels=replace(levels, depth_m=(levels.depth_m - drop_m).clip(0)))
