"""What a district holds, and what was assumed."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gisplan.commands.printing.terminal import (
    print_assumptions,
    print_heading,
    print_list,
    print_table,
    print_written,
)
from gisplan.language.catalogue import Catalogue
from gisplan.workflows.results import Result

MOST_LISTED = 10


def print_built(result: Result, words: Catalogue) -> None:
    files = result.summary["files"]
    print_district(result.summary, words, files["map"])
    print_written(words, map(Path, files.values()))


def print_district(summary: Mapping[str, Any], words: Catalogue, page: str | None = None) -> None:
    """In full, or without the quarters and the lesser assumptions, which `page` then has."""

    def table(title: str, figures: Mapping[str, float]) -> None:
        rows = [(words(f"info.{key}"), words.number(value)) for key, value in figures.items()]
        print_table(words(f"info.{title}"), rows)

    heading = words(
        "info.heading",
        name=summary["name"],
        count=summary["hexes"],
        resolution=summary["resolution"],
    )
    print_heading(heading)
    table("people.title", {f"people.{key}": count for key, count in summary["people"].items()})
    table("board.title", _board_figures(summary))
    stranded = summary["without_route"]
    lines = [words("info.stranded", count=hex_["population"], **hex_) for hex_ in stranded]
    if len(lines) > MOST_LISTED + 1:
        lines[MOST_LISTED:] = [words("info.more", count=len(lines) - MOST_LISTED)]
    print_list(words("info.without_route"), lines)
    if page is None:
        rows = [(name, words.number(count)) for name, count in summary["quarters"].items()]
        print_table(words("info.quarters"), rows)
    print_list(words("info.origins"), summary["origins"].values())
    if page is None:
        print_list(words("terminal.assumptions"), summary["assumptions"])
    else:
        print_assumptions(words, summary, page)


def _board_figures(summary: Mapping[str, Any]) -> dict[str, float]:
    figures = {
        "active_hexes": summary["active_hexes"],
        "without_route": len(summary["without_route"]),
        "quarters": len(summary["quarters"]),
        "links": sum(summary["links"].values()) - summary["links"]["0"],
        "bridges": summary["bridges"],
        "underpasses": summary["underpasses"],
        "street_km": summary["street_km"],
        "shelters": summary["sites"].get("shelter", 0),
        "shelter_places": summary["shelter_places"],
        "terrain_cell_m": summary["terrain_cell_m"],
    }
    return {f"board.{key}": value for key, value in figures.items()}
