"""Saved games of format 1, which kept water only at the ends of turns and did not keep a count."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from gisplan.arrays import FloatArray
from gisplan.district.model import District
from gisplan.water.depths.readings import Readings, terrain_probes
from gisplan.water.depths.series import DepthSeries
from gisplan.water.rasters import DepthSpool, Rasters


def water_by_turn(
    arrays: dict[str, np.ndarray],
    district: District,
    minutes: FloatArray,
    solved: bool,
    timed: bool,
) -> tuple[Readings, Rasters | None]:
    """The saved depths as readings. Water that was not `solved` came from someone else's maps."""
    rasters = None
    if "depth_m" in arrays:
        frames = DepthSpool()
        for minute, depth_m in zip(minutes, arrays["depth_m"], strict=True):
            frames.add(minute, depth_m)
        rasters = Rasters(minutes, frames, arrays["peak_depth_m"])
    if not solved or rasters is None:
        moments = len(minutes) if timed else 2  # a map with no times has no duration
        street_m = arrays["street_ground_m"][:moments]
        return Readings.by_street(district, minutes[:moments], street_m, timed), rasters
    probes = terrain_probes(district, ~np.isnan(rasters.peak_depth_m))
    watched_m = np.array([probes.read(depth_m) for depth_m in arrays["depth_m"]])
    return Readings(probes, DepthSeries.compact(minutes, watched_m)), rasters


def figures_in_summary(file: Path) -> dict[str, Any]:
    """The people and the score of a finished game, from the `summary.json` beside its save."""
    try:
        summary = json.loads(file.read_text("utf-8"))
        return dict(summary["people"] | summary["score"])
    except (OSError, ValueError, LookupError, TypeError):
        return {}
