"""Write a run's pages, or the centre's own map of one turn."""

from pathlib import Path
from typing import Any

import numpy as np

from gisplan.arrays import IntArray
from gisplan.district.model import District
from gisplan.export.defences import defence_findings, defence_summary, with_fates
from gisplan.export.flood.closures import causes
from gisplan.export.flood.debrief import debrief_context, verdict_maps
from gisplan.export.flood.known import WORDING, board_data, known_turn
from gisplan.export.flood.run import Run
from gisplan.export.flood.truth import true_turn
from gisplan.export.frame.basemap import Basemap, district_basemap
from gisplan.export.frame.page import render_page, write_page
from gisplan.games.flood.board.counters import BLOCKING
from gisplan.games.flood.knowledge import Knowledge
from gisplan.games.flood.simulated import SimulatedEpisode
from gisplan.language.catalogue import Catalogue
from gisplan.sources.places.defences import LINE_KINDS

STYLES = ("export/flood/templates/flood.css",)
# The weight of each figure in choosing the turn that the index opens on.
TELLING = {"trapped": 3, "out": 2, "closed_km": 1}

Turn = dict[str, Any]


def write_run_pages(folder: Path, run: Run, words: Catalogue, turn_maps: bool = True) -> None:
    """`index.html`, and `turns/turn_00.html` onwards unless `turn_maps` is false."""
    episode = run.episode
    basemap = district_basemap(run.district, with_fates(run.district.defences, run.flood.defences))
    board = board_data(run.district, episode.board, basemap.projection, words) | {
        "focus": _focus(run),
        "advice": isinstance(episode, SimulatedEpisode),
    }
    assert run.flood.readings
    board["causes"] = causes(
        episode.hazard, run.flood.readings, run.depths, basemap.projection, words
    )
    turns = [
        known_turn(episode.knowledge(state.turn), words, routes=False)
        | {"truth": true_turn(run.district, run.depths, episode.world, state, words)}
        for state in episode.states
    ]
    names = [f"turn_{turn['turn']:02}.html" for turn in turns] if turn_maps else []
    frame = _frame(run, basemap, words)
    write_page(folder / "index.html", _index(run, board, turns, names, frame))
    for number, name in enumerate(names):
        beside = {"prev": number - 1, "index": None, "next": number + 1}
        links = {
            rel: "../index.html" if other is None else names[other]
            for rel, other in beside.items()
            if other is None or 0 <= other < len(names)
        }
        write_page(folder / "turns" / name, _turn_map(board, turns[number], links, frame))


def write_known_map(path: Path, district: District, knowledge: Knowledge, words: Catalogue) -> None:
    """The map of a game under way. It is given nothing secret, so it can give nothing away."""
    basemap, turn = district_basemap(district), known_turn(knowledge, words)
    headline = words("flood.known_headline", clock=turn["clock"])
    html = render_page(
        "export/flood/templates/turn.html",
        words,
        title=f"{district.name} · {headline}",
        basemap=basemap,
        script="export/flood/templates/turn.js",
        data={
            "board": board_data(district, knowledge.board, basemap.projection, words),
            "turn": turn,
        },
        wording=WORDING,
        styles=STYLES,
        district=district,
        advice=False,
        kicker=district.name,
        headline=headline,
        standfirst=words("flood.known_standfirst"),
        assumptions=[words(line) for line in district.assumptions],
        notices=[],
        links={},
    )
    write_page(path, html)


def _focus(run: Run) -> IntArray:
    """The hexes that the maps open on: all that were threatened, flooded or ordered out."""
    episode = run.episode
    shelters, last = episode.board.shelters, episode.states[-1]
    flooded = (episode.hazard.hex_class >= BLOCKING).any(axis=0) & (episode.board.present > 0)
    story = (episode.hazard.threatened > 0) | flooded | last.ordered_out
    return np.append(np.flatnonzero(story), shelters.hex[last.occupants > 0])


def _frame(run: Run, basemap: Basemap, words: Catalogue) -> dict[str, Any]:
    """The arguments that all of a run's pages give to `render_page`."""
    player = words(f"debrief.played_by.{run.player or 'person'}")
    clocks = [words(n) for n in run.flood.assumptions if n.key.startswith("storm.other_clock")]
    return {
        "words": words,
        "basemap": basemap,
        "wording": WORDING,
        "styles": STYLES,
        "district": run.district,
        "advice": isinstance(run.episode, SimulatedEpisode),
        "kicker": " · ".join([run.district.name, words(run.flood.storm.title), player]),
        "assumptions": run.assumptions,
        "notices": [*clocks, *([] if run.flood.timed else [words("flood.untimed")])],
    }


def _index(
    run: Run, board: dict[str, Any], turns: list[Turn], names: list[str], frame: dict[str, Any]
) -> str:
    words = frame["words"]
    context = debrief_context(run, turns, words)
    lines = [
        fate for fate in run.flood.defences if fate.kind in LINE_KINDS or fate.outcome == "failed"
    ]
    data = {
        "board": board,
        "turns": turns,
        "start": _telling_turn(turns),
        "rain_mm": run.rain_mm[: len(turns)],
        "pages": [f"turns/{name}" for name in names],
        "verdicts": verdict_maps(run, words),
    }
    return render_page(
        "export/flood/templates/index.html",
        title=f"{run.district.name} · {context['headline']}",
        script="export/flood/templates/index.js",
        data=data,
        turn_maps=bool(names),
        defences=defence_findings(defence_summary(lines, words, run.flood.storm.clock), words),
        **frame,
        **context,
    )


def _turn_map(
    board: dict[str, Any], turn: Turn, links: dict[str, str], frame: dict[str, Any]
) -> str:
    words, figures = frame["words"], _figures(turn)
    story = "_".join(kind for kind in ("trapped", "out") if figures[kind]) or "quiet"
    count = figures["trapped"] or figures["out"]
    headline = words(f"flood.headline.{story}", clock=turn["clock"], count=count, **figures)
    streets = "closed" if figures["closed_km"] else "open"
    return render_page(
        "export/flood/templates/turn.html",
        title=f"{frame['district'].name} · {headline}",
        script="export/flood/templates/turn.js",
        data={"board": board, "turn": turn},
        headline=headline,
        standfirst=words(f"flood.standfirst.{streets}", **figures),
        links=links,
        **frame,
    )


def _figures(turn: Turn) -> dict[str, float]:
    return {figure["kind"]: figure["value"] for figure in turn["truth"]["figures"]}


def _telling_turn(turns: list[Turn]) -> int:
    """The index opens where most people are trapped, with much water about and most people out."""
    figures = np.array([[_figures(turn)[kind] for kind in TELLING] for turn in turns], float)
    shares = figures / np.maximum(figures.max(axis=0), 1e-9)
    return int(np.argmax(shares @ list(TELLING.values())))
