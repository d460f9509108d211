"""Storms from records: measured rain, and rivers and tides beside it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gisplan.language.message import Message, message
from gisplan.sources.hydrographs import Hydrograph, InflowPoint
from gisplan.sources.rain.model import Rain
from gisplan.sources.records import one_event
from gisplan.sources.tables.times import Times
from gisplan.water.storms.clock import NO_CLOCK, Clock
from gisplan.water.storms.steps import check_duration, rain_steps_min
from gisplan.water.storms.storm import Inflow, Series, Storm, in_steps


def recorded_storm(rain: Rain, name: str) -> Storm:
    """The record starts at the opening. A dry spell takes one step, however long it is."""
    edges_min = (rain.edges_min - rain.edges_min[0]).astype(float)
    check_duration(edges_min[-1], name)
    minutes = rain_steps_min(edges_min)
    rain_mm = in_steps(np.insert(rain.mm, 0, 0, axis=0), edges_min, minutes)
    wet = np.asarray(rain_mm.any(axis=1))
    kept = wet | np.append(wet[1:], True) | (minutes == 0)
    title = message("rain.title", file=name)
    clock = (
        Clock.of(Times(rain.edges_min, True, rain.dating), rain.edges_min[0])
        if rain.dated
        else NO_CLOCK
    )
    return Storm(title, minutes[kept], rain_mm[kept], assumptions=rain.notes, clock=clock)


def with_rivers(
    storm: Storm,
    inflows: Sequence[InflowPoint],
    level: Hydrograph | None,
    rain: Rain | None = None,
) -> Storm:
    """Add inflows and a level. Dated records of one event keep their
    timing. The opening is the start of the rain, unless a record is over by then."""
    records = [point.flow_m3_s for point in inflows] + ([level] if level else [])
    opening_min, clock, notes = _opening(records, rain)
    if rain and rain.dated and opening_min is not None:
        storm = _delayed(storm, float(rain.edges_min[0] - opening_min))
    series = [_from_opening(record, opening_min) for record in records]
    last_min = max((float(each.minutes[-1]) for each in series), default=0.0)
    check_duration(last_min, "The inflow or level")
    notes += [note for record in records for note in record.notes]
    placed = tuple(
        Inflow(point.name, point.x, point.y, point.radius_m, flow)
        for point, flow in zip(inflows, series, strict=False)
    )
    if placed:
        peak = max(inflow.flow_m3_s.values.max() for inflow in placed)
        notes.append(message("storm.inflows", count=len(placed), peak=peak))
    if level:
        notes.append(message("storm.level_datum", peak_m=series[-1].values.max()))
    if any(_starts_late(record, opening_min) for record in records):
        notes.append(message("storm.first_held"))
    if any(len(one.values) > 1 and one.values[-1] for one in series):
        notes.append(message("storm.last_lasts"))
    return replace(
        storm,
        inflows=placed,
        clock=clock or storm.clock,
        level_m=series[-1] if level else None,
        assumptions=(*storm.assumptions, *notes),
    )


def _opening(
    records: Sequence[Hydrograph], rain: Rain | None
) -> tuple[float | None, Clock | None, list[Message]]:
    """The date of the opening and its clock, or None if each record starts then."""
    varying = [record.times for record in records if len(record.values) > 1]
    dated = [Times(rain.edges_min, True, rain.dating)] if rain and rain.dated else []
    dated += [times for times in varying if times.dated]
    spans = [(float(times.minutes[0]), float(times.minutes[-1])) for times in dated]
    several = len(varying) + bool(rain) > 1
    if not any(t.dated for t in varying) or not one_event(spans) or (several and len(dated) == 1):
        return None, None, [message("storm.dates_ignored")] if several else []
    opening_min = min(spans)[0]
    if rain and rain.dated:
        rain_min = spans[0][0]
        opening_min = min([rain_min, *(start for start, end in spans if end <= rain_min)])
    note = message("storm.opening", when=dated[0].shown(opening_min))
    return opening_min, Clock.of(dated[0], opening_min), [note]


def _delayed(storm: Storm, dry_min: float) -> Storm:
    """The same rain, after a dry spell."""
    if not dry_min:
        return storm
    minutes, rain_mm = np.insert(storm.minutes + dry_min, 0, 0), np.insert(storm.rain_mm, 0, 0, 0)
    return replace(storm, minutes=minutes, rain_mm=rain_mm)


def _starts_late(record: Hydrograph, opening_min: float | None) -> bool:
    """Whether a first value other than zero has to stand for the time before it."""
    start_min = opening_min if record.times.dated else 0
    if start_min is None or len(record.values) == 1:
        return False
    return bool(record.times.minutes[0] > start_min and record.values[0])


def _from_opening(record: Hydrograph, opening_min: float | None) -> Series:
    minutes = record.times.minutes
    if len(minutes) == 1:
        return Series(np.zeros(1), record.values)
    if record.times.dated:
        minutes = minutes - (minutes[0] if opening_min is None else opening_min)
    kept = np.insert(minutes[minutes > 0], 0, 0)
    return Series(kept, np.interp(kept, minutes, record.values))
