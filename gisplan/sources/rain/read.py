"""Any rain file or folder, as the rain on each of a district's shapes."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from geopandas import GeoSeries

from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.sources.files.source import TABLE_SETTINGS, Given, opened
from gisplan.sources.grids.files import FRAME_SETTINGS, is_grid
from gisplan.sources.rain.gauges import read_gauges
from gisplan.sources.rain.gridded import read_grids
from gisplan.sources.rain.model import Rain, RainRequest
from gisplan.sources.tables.points import is_series_table
from gisplan.sources.tables.times import TIME_SETTINGS
from gisplan.sources.typed.quantities import parse_minutes

RAIN_SETTINGS = (
    *FRAME_SETTINGS,
    *TABLE_SETTINGS,
    *TIME_SETTINGS,
    "totals",
    "rain",
    "gauge",
    "repeats",
)
SHORTEST_STEP_MIN = 10 / 60
COARSE_STEP_MIN = 60
DRY_MM = 0.1


def read_rain(
    given: Given,
    shapes: GeoSeries,
    *,
    units: str | None = None,
    step: str | None = None,
    transpose: bool = False,
    check_minutes: Callable[[float], object] = lambda _: None,
) -> Rain:
    """Rain on each shape, with no gaps left. `shapes` are polygons in a metric CRS."""
    if transpose and shapes.crs is None:
        raise InputError("--transpose needs a DEM with a CRS. Add ::crs=EPSG:... after its name.")
    with opened(given, *RAIN_SETTINGS, folder=True) as source:
        step = source.get("step") or step
        step_min = None if step is None else parse_minutes(step, "--rain-step")
        if step_min is not None and step_min < SHORTEST_STEP_MIN:
            raise InputError(f"--rain-step is {step}. Give a step of 10s or more.")
        read = read_gauges if is_series_table(source) and not is_grid(source) else read_grids
        rain = read(RainRequest(source, units, step_min, transpose, check_minutes), shapes)
    return replace(rain, dated=rain.dated and not transpose, notes=(*_figures(rain), *rain.notes))


def _figures(rain: Rain) -> list[Message]:
    """What was read, for the user to hold against what they know of the storm."""
    totals_mm, minutes = rain.mm.sum(axis=0), np.diff(rain.edges_min)
    if totals_mm.max() < DRY_MM:
        return [message("rain.none")]
    said = [
        message("rain.read", mean=totals_mm.mean(), most=totals_mm.max(), minutes=minutes.sum())
    ]
    if np.median(minutes) >= COARSE_STEP_MIN:
        said.append(message("rain.coarse_step", hours=np.median(minutes) / 60))
    return said
