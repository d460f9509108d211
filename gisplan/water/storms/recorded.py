"""Storms from records: measured rain put on the game's clock, and rivers and tides beside it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gisplan.language.message import Message, message
from gisplan.rules.storm import Clock
from gisplan.sources.hydrographs import Hydrograph, InflowPoint
from gisplan.sources.rain.model import Rain
from gisplan.sources.records import one_event
from gisplan.sources.tables.times import Times
from gisplan.water.storms.storm import Inflow, Series, Storm
from gisplan.water.storms.turns import per_turn_mm, turn_ends_min, turns_for


def recorded_storm(rain: Rain, name: str, clock: Clock) -> Storm:
    """The record starts at the opening. A step's depth is shared among the turns that it spans."""
    edges_min = rain.edges_min - rain.edges_min[0]
    ends_min = turn_ends_min(edges_min[-1], clock, name)
    fallen_mm = np.cumsum(np.insert(rain.mm, 0, 0, axis=0), axis=0)
    step = np.clip(np.searchsorted(edges_min, ends_min) - 1, 0, len(rain.mm) - 1)
    share = np.clip((ends_min - edges_min[step]) / np.diff(edges_min)[step], 0, 1)
    rain_mm = per_turn_mm(fallen_mm[step] + share[:, None] * rain.mm[step])
    title, end_min = message("rain.title", file=name), float(edges_min[-1])
    return Storm(title, clock.turn_min, rain_mm, assumptions=rain.notes, rain_ends_min=end_min)


def with_rivers(
    storm: Storm,
    inflows: Sequence[InflowPoint],
    level: Hydrograph | None,
    clock: Clock,
    rain: Rain | None = None,
) -> Storm:
    """Add inflows and a level, and turns enough for them. Dated records of one event keep their
    timing. The opening is the start of the rain, unless a record is over by then."""
    records = [point.flow_m3_s for point in inflows] + ([level] if level else [])
    opening_min, notes = _opening(records, rain, clock)
    if rain and rain.dated and opening_min is not None:
        storm = _delayed(storm, round((rain.edges_min[0] - opening_min) / clock.turn_min))
    series = [_from_opening(record, opening_min) for record in records]
    last_min = max((float(each.minutes[-1]) for each in series), default=0.0)
    turns = max(storm.turns, turns_for(last_min, clock, "The inflow or level"))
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
    end_min = turns * clock.turn_min
    if any(len(s.values) > 1 and s.minutes[-1] < end_min and s.values[-1] for s in series):
        notes.append(message("storm.last_held"))
    return replace(
        with_turns(storm, turns),
        inflows=placed,
        level_m=series[-1] if level else None,
        assumptions=(*storm.assumptions, *notes),
    )


def with_turns(storm: Storm, turns: int) -> Storm:
    """The same storm over more turns, which are dry, or cut short."""
    rain_mm = storm.rain_over(turns)[: turns + 1]
    cut = (message("storm.cut_short"),) if storm.rain_mm[turns + 1 :].any() else ()
    return replace(storm, rain_mm=rain_mm, assumptions=(*storm.assumptions, *cut))


def _opening(
    records: Sequence[Hydrograph], rain: Rain | None, clock: Clock
) -> tuple[float | None, list[Message]]:
    """The date of the opening, or None if each record starts then."""
    varying = [record.times for record in records if len(record.values) > 1]
    dated = [Times(rain.edges_min, True, rain.dating)] if rain and rain.dated else []
    dated += [times for times in varying if times.dated]
    spans = [(float(times.minutes[0]), float(times.minutes[-1])) for times in dated]
    several = len(varying) + bool(rain) > 1
    if not any(t.dated for t in varying) or not one_event(spans) or (several and len(dated) == 1):
        return None, [message("storm.dates_ignored")] if several else []
    opening_min = min(spans)[0]
    if rain and rain.dated:
        rain_min = spans[0][0]
        early_min = rain_min - min([rain_min, *(start for start, end in spans if end <= rain_min)])
        opening_min = rain_min - np.ceil(early_min / clock.turn_min) * clock.turn_min
    return opening_min, [message("storm.opening", when=dated[0].shown(opening_min))]


def _delayed(storm: Storm, turns: int) -> Storm:
    """The same rain, after some dry turns."""
    ends_min = storm.rain_ends_min and storm.rain_ends_min + turns * storm.turn_min
    rain_mm = np.pad(storm.rain_mm, ((turns, 0), (0, 0)))
    return replace(storm, rain_mm=rain_mm, rain_ends_min=ends_min)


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
