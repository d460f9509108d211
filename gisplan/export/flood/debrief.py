"""The debrief's headline, charts and tables, ready for `index.html`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gisplan.arrays import BoolArray
from gisplan.export import palette
from gisplan.export.flood.closures import closed_streets
from gisplan.export.flood.known import time_at
from gisplan.export.flood.run import Run
from gisplan.export.frame.charts import (
    Bar,
    ChartSeries,
    area_chart,
    bar_chart,
    column_chart,
    line_chart,
)
from gisplan.games.flood.board.counters import BLOCKING, BOATS_ONLY
from gisplan.games.flood.orders.typed import in_own_words
from gisplan.games.flood.score import Score, saved_by_hex
from gisplan.games.flood.simulated import SimulatedEpisode
from gisplan.language.catalogue import Catalogue

SNAPSHOTS = 4


def debrief_context(run: Run, turns: Sequence[dict[str, Any]], words: Catalogue) -> dict[str, Any]:
    """`turns` is the map's data for each turn, so that the charts agree with the map."""
    episode, score = run.episode, run.episode.score
    clocks = [turn["clock"] for turn in turns]
    plans = {"this": score, **run.debrief.comparisons}
    sightings = _known_against_true(turns)
    return {
        "run": run,
        "score": score,
        "clocks": clocks,
        "headline": _headline(score, words),
        "plans": plans,
        "points_chart": _points_chart(score, words) if score.total is not None else None,
        "plan_charts": _plan_charts(plans, words),
        "forecast_chart": _verdict_chart(verdict_maps(run, words)["forecast"], words),
        "sightings": sightings,
        "sightings_chart": _sightings_chart(sightings, clocks, words),
        "snapshots": _snapshots(sightings["true"]),
        "storm_charts": _storm_charts(run, turns, words),
        "people_chart": _people_chart(run, clocks, words),
        "typed": [in_own_words(entry.text, words) for entry in episode.log],
        "ordered": _simulated_orders(run, words),
        "closures": closed_streets(run.district, run.depths, episode.board.rules),
    }


def _simulated_orders(run: Run, words: Catalogue) -> list[list[str]]:
    """Each time at which hexes were first ordered out, and those hexes."""
    if not isinstance(run.episode, SimulatedEpisode) or not run.flood.timed:
        return []
    board, minutes = run.episode.board, run.episode.simulated.ordered_min.round()
    rows = []
    for minute in np.unique(minutes[np.isfinite(minutes)]).astype(int).tolist():
        labels = [board.labels[row] for row in np.flatnonzero(minutes == minute)]
        rows.append([time_at(board, minute, words), words.number(minute), ", ".join(labels)])
    return rows


def verdict_maps(run: Run, words: Catalogue) -> dict[str, Any]:
    """Two maps of right, missed and needless hexes: for the orders, and for the forecast map."""
    hazard, last = run.episode.hazard, run.episode.states[-1]
    out = last.people.arrived
    at_stake = hazard.threatened > 0
    mostly_saved = 2 * saved_by_hex(run.episode.world, last) >= hazard.threatened
    board = run.episode.board
    forecast = _verdicts("forecast", at_stake, last.forecast & board.peopled, words)
    if (empty := last.forecast & ~board.peopled).any():
        forecast["hexes"][empty] = len(forecast["kinds"])
        forecast["kinds"].append({"id": "empty", "label": words("debrief.forecast.nobody")})
    return {
        "orders": _verdicts("orders", at_stake, np.where(at_stake, mostly_saved, out > 0), words),
        "forecast": forecast,
    }


def _verdicts(subject: str, needed: BoolArray, done: BoolArray, words: Catalogue) -> dict[str, Any]:
    kinds = {"right": needed & done, "missed": needed & ~done, "needless": ~needed & done}
    return {
        "kinds": [{"id": kind, "label": words(f"debrief.{subject}.{kind}")} for kind in kinds],
        "hexes": np.select(list(kinds.values()), range(len(kinds)), -1),
    }


def _verdict_chart(verdicts: dict[str, Any], words: Catalogue) -> str:
    bars = [
        Bar(kind["label"], int((verdicts["hexes"] == code).sum()), palette.VERDICT[kind["id"]])
        for code, kind in enumerate(verdicts["kinds"])
    ]
    return bar_chart(words, words("debrief.forecast.hexes"), bars)


def _headline(score: Score, words: Catalogue) -> str:
    if not score.threatened:
        return words("debrief.headline.no_threat")
    story = "none" if not score.saved else "all" if score.saved == score.threatened else "some"
    return words(f"debrief.headline.{story}", saved=score.saved, threatened=score.threatened)


def _points_chart(score: Score, words: Catalogue) -> str:
    terms = {
        "saved": (score.points_saved, score.saved),
        "left_behind": (0, score.left_behind),
        "needless": (score.points_needless, score.needless),
        "victims": (score.points_victims, score.victims),
        "capital": (score.points_capital, score.capital),
    }
    bars = [
        Bar(
            words(f"debrief.term.{term}", count=count),
            points or 0,
            palette.SAFE if points and points > 0 else palette.DANGER,
            text=words.number(points, "+#,##0;-#,##0") if points else "0",
        )
        for term, (points, count) in terms.items()
    ]
    return bar_chart(words, words("debrief.points"), bars)


def _plan_charts(plans: dict[str, Score], words: Catalogue) -> list[str]:
    def chart(measure: str, colour: str) -> str:
        bars = [
            Bar(
                words(f"debrief.plan.{name}"),
                getattr(score, measure),
                colour if name == "this" else palette.BASE["grid"],
            )
            for name, score in plans.items()
        ]
        return bar_chart(words, words(f"debrief.measure.{measure}"), bars)

    colours = {"saved": palette.SAFE, "needless": palette.ORDER["alerted"], "total": palette.INK}
    scored = plans["this"].total is not None
    return [chart(*pair) for pair in colours.items() if scored or pair[0] != "total"]


def _known_against_true(turns: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Each turn's count of hexes too deep to walk through: really, known to be, and wrongly so."""
    true, believed = (
        np.array([turn[side]["hex_class"] for turn in turns]) >= BLOCKING
        for side in ("truth", "known")
    )
    return {
        "true": true.sum(axis=1).tolist(),
        "known": (true & believed).sum(axis=1).tolist(),
        "wrong": (~true & believed).sum(axis=1).tolist(),
    }


def _sightings_chart(sightings: dict[str, Any], clocks: list[str], words: Catalogue) -> str:
    colours = {"true": palette.WATER[4], "known": palette.WATER[2], "wrong": palette.DANGER}
    series = [
        ChartSeries(words(f"debrief.known.{kind}"), sightings[kind], colour, dashed=kind == "wrong")
        for kind, colour in colours.items()
    ]
    return line_chart(words, words("debrief.known.chart"), clocks, series)


def _snapshots(flooded: list[int]) -> list[int]:
    """A few turns, from the first flooded hex to the last turn."""
    first = next((turn for turn, count in enumerate(flooded) if count), 0)
    return sorted({round(turn) for turn in np.linspace(first, len(flooded) - 1, SNAPSHOTS)})


def _storm_charts(run: Run, turns: Sequence[dict[str, Any]], words: Catalogue) -> list[str]:
    clocks, storm = [turn["clock"] for turn in turns], run.flood.storm
    rain = ChartSeries(words("debrief.rain"), run.rain_mm[: len(turns)], palette.WATER[2])
    roads = run.episode.board.links.road_class > 0

    def closed(kind: str, field: str, level: int) -> ChartSeries:
        counts = [(turn["truth"][field][roads] >= level).sum() for turn in turns]
        label = words(f"flood.key.closed.{kind}")
        return ChartSeries(label, counts, palette.BAR[kind], dashed=kind == "vehicles")

    def people(kind: str, colour: str) -> ChartSeries:
        counts = [turn["truth"][kind].sum() for turn in turns]
        return ChartSeries(words(f"flood.key.{kind}"), counts, colour, dashed=kind == "out")

    cuts = [
        closed("walkers", "walk_class", BLOCKING),
        closed("vehicles", "drive_class", BOATS_ONLY),
    ]
    race = [people("trapped", palette.DANGER), people("out", palette.SAFE)]
    charts: list[str] = [
        line_chart(words, words("debrief.cut_links"), clocks, cuts),
        line_chart(words, words("debrief.race"), clocks, race),
    ]
    if storm.rain_mm.any():
        title = words("debrief.rain_chart", minutes=run.episode.board.rules.clock.turn_min)
        charts.insert(0, column_chart(words, title, clocks, [rain]))
    return charts


def _people_chart(run: Run, clocks: list[str], words: Catalogue) -> str:
    states = run.episode.states
    concerned = (run.episode.hazard.threatened > 0) | states[-1].ordered_out
    title, rows = ("states", concerned) if concerned.any() else ("states_all", ~concerned)
    series = []
    for name in ("victims", "sheltered", "out_of_area", "walking", "upstairs", "exposed"):
        counts = [getattr(state.people, name)[rows].sum() for state in states]
        if any(counts):
            series.append(ChartSeries(words(f"debrief.state.{name}"), counts, palette.PEOPLE[name]))
    return area_chart(words, words(f"debrief.{title}"), clocks, series) if series else ""
