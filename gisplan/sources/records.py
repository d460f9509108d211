"""A storm's rain, inflows and level, read together so that they are on one clock."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from gisplan.sources.files.source import Given, Source, opened
from gisplan.sources.hydrographs import (
    INFLOW_SETTINGS,
    LEVEL_SETTINGS,
    TYPED_LEVEL,
    Hydrograph,
    InflowPoint,
    read_level,
)
from gisplan.sources.rain.model import Rain
from gisplan.sources.rain.read import RAIN_SETTINGS
from gisplan.sources.tables.stamps import DAY_MIN
from gisplan.sources.tables.times import Dating, written
from gisplan.sources.tables.zones import EXAMPLES

ONE_EVENT_MIN = 3 * DAY_MIN  # records with a longer gap between them are of different events


@dataclass(frozen=True)
class _Dated:
    source: Source
    dating: Dating
    span: tuple[float, float]


def read_records(
    rain: Given | None,
    inflow: Given | None,
    level: Given | None,
    read_rain: Callable[[Source], Rain],
    read_inflows: Callable[[Source], list[InflowPoint]],
) -> tuple[Rain | None, list[InflowPoint], Hydrograph | None]:
    """Read the rain, the inflows and the level.

    The questions of all three files come in one round, with those that only arise between
    them: the order of day and month, and the zone of a file that has none.
    """
    typed = read_level(level) if isinstance(level, str) and TYPED_LEVEL.fullmatch(level) else None
    files: list[tuple[Given | None, tuple[str, ...], Callable[[Source], Any]]] = [
        (rain, RAIN_SETTINGS, read_rain),
        (inflow, INFLOW_SETTINGS, read_inflows),
        (None if typed else level, LEVEL_SETTINGS, read_level),
    ]
    with ExitStack() as stack:
        sources = {
            n: stack.enter_context(opened(given, *known, folder=known is RAIN_SETTINGS))
            for n, (given, known, _) in enumerate(files)
            if given is not None
        }
        read = {n: files[n][2](source) for n, source in sources.items()}
        dated = {n: found for n in read if (found := _dated(sources[n], read[n]))}
        if order := _common_order(list(dated.values())):
            for n, record in dated.items():
                if len(record.dating.spans) > 1 and record.dating.order != order:
                    read[n] = files[n][2](sources[n].given(dates=order))
                    dated[n] = _dated(sources[n], read[n]) or record
        _ask_zones(list(dated.values()))
    return read.get(0), read.get(1, []), read.get(2, typed)


def one_event(spans: list[tuple[float, float]]) -> bool:
    """Whether records that cover those times overlap, or follow one another closely."""
    spans = sorted(spans)
    return all(
        start - max(end for _, end in spans[:n]) <= ONE_EVENT_MIN
        for n, (start, _) in enumerate(spans)
        if n
    )


def _dated(source: Source, record: Rain | Hydrograph | list[InflowPoint]) -> _Dated | None:
    if isinstance(record, Rain):
        span = record.edges_min[0], record.edges_min[-1]
        return _Dated(source, record.dating, span) if record.dated else None
    series = [point.flow_m3_s for point in record] if isinstance(record, list) else [record]
    times = [each.times for each in series if each.times.dated and len(each.values) > 1]
    if not times:
        return None
    span = min(each.minutes[0] for each in times), max(each.minutes[-1] for each in times)
    return _Dated(source, times[0].dating, span)


def _common_order(records: list[_Dated]) -> str | None:
    """For files whose dates read well either way, the one order that makes all one event."""
    guessed = [record for record in records if record.dating.guessed]
    if len(records) < 2 or not guessed:
        return None
    open_to_both = [record for record in guessed if len(record.dating.spans) > 1]
    settled = {r.dating.order for r in records if r not in open_to_both} - {""}
    fits = [
        order
        for order in ("dmy", "mdy")
        if one_event([record.dating.spans.get(order, record.span) for record in records])
    ]
    fits = [order for order in fits if order in settled] or fits
    if len(fits) == 1 or (fits and len(open_to_both) in (0, len(records))):
        return fits[0]
    for record in open_to_both or (guessed if len(settled) > 1 else ()):
        starts = {
            order: f"from {written(span[0], True)}" for order, span in record.dating.spans.items()
        }
        question = "Is the day or the month first in its dates? The other files do not settle it."
        record.source.ask("dates", question, {"dmy": "", "mdy": ""} | starts)
    return None


def _ask_zones(records: list[_Dated]) -> None:
    """Ask for a file's time zone if another file has one, or if the clocks go back in the storm."""
    if len(records) < 2 or not one_event([record.span for record in records]):
        return
    clocks = [str(record.dating.zone or record.dating.unknown_zone) for record in records]
    causes = [
        f"{record.source.path.name} is in {clock}"
        for record, clock in zip(records, clocks, strict=True)
        if clock and len(set(clocks)) > 1
    ]
    causes += ["the clocks go back during the storm" for r in records if r.dating.put_back]
    for record in records:
        if causes and not record.dating.zone:
            question = f"Its time zone is not known, and {causes[0]}. Which is it in?"
            record.source.ask("tz", question, EXAMPLES)
