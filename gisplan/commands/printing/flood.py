"""The result of a flood episode or season."""

from collections.abc import Iterator, Mapping
from typing import Any

from gisplan.commands.printing import terminal
from gisplan.commands.printing.water import print_defences
from gisplan.language.catalogue import Catalogue
from gisplan.workflows.results import Result

REFUSALS_SHOWN = 10
SEASON_COLUMNS = ("storm", "start", "threatened", "saved", "needless", "score", "trust", "works")


def print_run(result: Result, words: Catalogue) -> None:
    summary = result.summary
    heading = {key: summary[key] for key in ("district", "storm", "player", "turns")}
    terminal.print_heading(words("run.heading", seed=str(summary["seed"]), **heading))
    scored = summary["score"]["total"] is not None
    people = {k: count for k, count in summary["people"].items() if scored or k != "victims"}
    rows = [(words(f"run.people.{key}"), words.number(count)) for key, count in people.items()]
    terminal.print_table(words("run.people.title"), rows)
    if not people["threatened"]:
        terminal.print_line(words("run.nobody_threatened"))
    print_defences(summary, words)
    title = words("run.score.title" if scored else "run.score.unscored")
    terminal.print_table(title, _score_rows(summary, words))
    refused = [f"{entry['order']}: {entry['reason']}" for entry in summary["refused_orders"]]
    terminal.print_list(words("run.refused", count=len(refused)), refused[:REFUSALS_SHOWN])
    _print_ending(result, words)


def print_season(result: Result, words: Catalogue) -> None:
    summary = result.summary
    rows = []
    for number, episode in enumerate(summary["episodes"], 1):
        people, total = episode["people"], episode["score"]["total"]
        counts = [words.number(people[key]) for key in ("threatened", "saved", "needless")]
        score = words("run.not_applicable") if total is None else words.number(total)
        storm = words("run.season.years", count=episode["return_period_y"])
        tail = str(episode["credibility"]), str(len(episode["bought"]))
        rows.append((str(number), storm, episode["start"], *counts, score, *tail))
    heading = {key: str(summary[key]) for key in ("district", "player", "seed")}
    header = [words(f"run.season.{column}") for column in SEASON_COLUMNS]
    terminal.print_table(words("run.season.heading", **heading), rows, ["", *header])
    _print_ending(result, words)


def _print_ending(result: Result, words: Catalogue) -> None:
    if recount := result.summary.get("recount"):
        terminal.print_line(f"\n{recount}")
    terminal.print_ending(words, result.summary, result.folder)


def _share(ratio: float | None, words: Catalogue) -> str:
    return words("run.not_applicable") if ratio is None else words("run.share", share=ratio)


def _score_rows(summary: Mapping[str, Any], words: Catalogue) -> Iterator[tuple[str, str]]:
    score = summary["score"]
    if score["total"] is not None:
        for term, points in score["points"].items():
            yield words(f"run.score.{term}"), words.number(points, "+#,##0;-#,##0")
        yield words("run.score.total"), words.number(score["total"])
        yield words("run.score.bound"), words.number(score["bound"])
    for ratio in ("recall", "precision"):
        yield words(f"run.score.{ratio}"), _share(score[ratio], words)
