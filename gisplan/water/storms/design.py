"""Storms made to order: a design storm of a return period, and steady rain."""

from dataclasses import replace

import numpy as np

from gisplan.arrays import FloatArray
from gisplan.district.model import District
from gisplan.language.message import message
from gisplan.rules.ruleset import Rules
from gisplan.rules.storm import DesignStorm
from gisplan.water.area import Area, area_of
from gisplan.water.storms.idf import idf_assumptions, idf_depth_mm
from gisplan.water.storms.steps import USUAL_STEP_MIN, check_duration, rain_steps_min
from gisplan.water.storms.storm import Storm, in_steps

CURVE_POINTS = 721


def design_storm(
    district: District | Area,
    rules: Rules,
    return_period_y: float,
    *,
    duration_min: float | None = None,
    depth_mm: float | None = None,
    heading_deg: float | None = None,
    offset_share: float | None = None,
    peak_share: float | None = None,
    speed_km_h: float | None = None,
) -> Storm:
    """A Chicago hyetograph, later along the cell's track and weaker away from it.

    The keywords replace the figures of `rules.storm`; `depth_mm` replaces the total on the track.
    """
    changes = {
        "duration_min": duration_min,
        "heading_deg": heading_deg,
        "offset_share": offset_share,
        "peak_share": peak_share,
        "speed_km_h": speed_km_h,
    }
    shape = rules.storm.model_copy(update={k: v for k, v in changes.items() if v is not None})
    area = area_of(district)
    durations_min = np.linspace(0, shape.duration_min, CURVE_POINTS)
    depths_mm = idf_depth_mm(area.idf, rules, return_period_y, durations_min)
    if depth_mm is not None:
        depths_mm = depths_mm * depth_mm / depths_mm[-1]
    minutes, fallen_mm = chicago(durations_min, depths_mm, shape.peak_share)
    onset_min, strength = _passage(area.centres_m, shape)
    ends_min = np.arange(0.0, onset_min.max() + shape.duration_min + USUAL_STEP_MIN, USUAL_STEP_MIN)
    so_far_mm = np.interp(ends_min[:, None] - onset_min, minutes, fallen_mm) * strength
    cell = message(
        "storm.cell",
        hours=shape.duration_min / 60,
        track_mm=depths_mm[-1],
        least_mm=depths_mm[-1] * strength.min(),
    )
    storm = Storm(
        title=message("storm.design", count=return_period_y),
        minutes=ends_min,
        rain_mm=np.diff(so_far_mm, axis=0, prepend=0).clip(0).astype(np.float32),
        return_period_y=return_period_y,
        assumptions=(*idf_assumptions(area.idf, return_period_y, shape.duration_min), cell),
    )
    return in_climate(storm, rules)


def in_climate(storm: Storm, rules: Rules) -> Storm:
    """With the rain that the ruleset, or `--climate`, adds to every storm."""
    if not (percent := rules.storm.climate_percent):
        return storm
    return replace(
        storm.scaled(1 + percent / 100),
        title=message("storm.in_climate", storm=storm.title, percent=percent),
        assumptions=(*storm.assumptions, message("storm.climate", percent=percent)),
    )


def steady_storm(district: District | Area, rules: Rules, depth_mm: float, minutes: float) -> Storm:
    """The same rain everywhere, from minute 0."""
    check_duration(minutes, "The storm")
    whole_min = np.array([0.0, minutes])
    ends_min = rain_steps_min(whole_min)
    rain_mm = in_steps(np.array([[0], [depth_mm]]), whole_min, ends_min)
    if minutes % 30 == 0 and minutes >= 60:
        title = message("storm.steady_hours", mm=depth_mm, hours=minutes / 60)
    else:
        title = message("storm.steady_minutes", mm=depth_mm, minutes=minutes)
    columns = len(area_of(district).shapes)
    return in_climate(Storm(title, ends_min, np.repeat(rain_mm, columns, axis=1)), rules)


def chicago(
    durations_min: FloatArray, depths_mm: FloatArray, peak_share: float
) -> tuple[FloatArray, FloatArray]:
    """Minutes and the rain fallen by then, such that every window around the peak holds the
    curve's depth for its duration (Keifer and Chu, 1957). Durations rise from zero.

    >>> minutes, fallen = chicago(np.array([0, 20, 60]), np.array([0, 30, 40]), 0.5)
    >>> minutes.tolist(), fallen.tolist()
    ([0.0, 20.0, 30.0, 40.0, 60.0], [0.0, 5.0, 20.0, 35.0, 40.0])
    """

    def around_peak(values: FloatArray) -> FloatArray:
        before = peak_share * (values[-1] - values[::-1])
        return np.concatenate([before, before[-1] + (1 - peak_share) * values[1:]])

    return around_peak(durations_min), around_peak(depths_mm)


def _passage(centres_m: FloatArray, shape: DesignStorm) -> tuple[FloatArray, FloatArray]:
    """When the rain starts at each place, and its share of the rain on the track."""
    east, north = np.sin(np.radians(shape.heading_deg)), np.cos(np.radians(shape.heading_deg))
    from_centre_km = (centres_m - centres_m.mean(axis=0)) / 1000
    along_km, right_km = from_centre_km @ [east, north], from_centre_km @ [north, -east]
    delay_min = 60 * along_km / shape.speed_km_h
    off_track_km = right_km - shape.offset_share * np.abs(right_km).max()
    core = np.exp(-0.5 * (off_track_km / shape.core_km) ** 2)
    onset_min = delay_min + max(shape.arrival_min, -delay_min.min())
    return onset_min, shape.fringe_share + (1 - shape.fringe_share) * core
