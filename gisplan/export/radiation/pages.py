"""The pages of a radiological game: a map for each round, and an index that steps through them."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from markupsafe import Markup

from gisplan.export import palette
from gisplan.export.frame.basemap import Basemap
from gisplan.export.frame.charts import ChartSeries, area_chart, line_chart
from gisplan.export.frame.page import render_page, write_page
from gisplan.export.radiation.picture import (
    PLAYER_COLOURS,
    board_name,
    board_picture,
    state_picture,
    verdict,
)
from gisplan.games.radiation.game import RadiationGame
from gisplan.games.radiation.ranking import standings, tie_break
from gisplan.games.radiation.state import RadiationState
from gisplan.language.catalogue import Catalogue

STYLES = ("export/radiation/radiation.css",)
COLUMNS = (
    "rank",
    "score",
    "saved",
    "healthy",
    "sick",
    "very_sick",
    "drivers_saved",
    "dead",
    "stranded",
)


def write_radiation_pages(
    folder: Path,
    game: RadiationGame,
    basemap: Basemap,
    words: Catalogue,
    assumptions: Sequence[str],
) -> None:
    """Write `index.html` and `turns/`."""
    board, kicker = game.board, title_of(game, words)
    pictures = [state_picture(board, state) for state in game.frames]
    labels = [_round_name(state, words) for state in game.frames]
    render = partial(
        render_page,
        words=words,
        basemap=basemap,
        script="export/radiation/rounds.js",
        wording=["radiation"],
        styles=STYLES,
        kicker=kicker,
        assumptions=assumptions,
        credits=basemap.credits,
    )
    data = {"board": board_picture(board)}
    for state, picture, label in zip(game.frames, pictures, labels, strict=True):
        html = render(
            "export/radiation/round.html",
            title=f"{label} · {kicker}",
            data=data | {"states": [picture]},
            headline=label,
            standfirst=_totals(game, state, words),
            links=_links(state.round, game.state.round, words),
        )
        write_page(folder / "turns" / _file(state.round), html)
    headline, standfirst = outcome(game, words)
    html = render(
        "export/radiation/index.html",
        title=kicker,
        data=data | {"states": pictures, "labels": labels, "start": len(labels) // 2},
        headline=headline,
        standfirst=standfirst,
        ranking=ranking_table(game, words),
        charts=_charts(game, words),
        log=[(state.round, line) for state in game.frames for line in _log(game, state, words)],
    )
    write_page(folder / "index.html", html)


def title_of(game: RadiationGame, words: Catalogue) -> str:
    return words("radiation.title", board=board_name(game.board))


def outcome(game: RadiationGame, words: Catalogue) -> tuple[str, str]:
    """Who won, and how the game ended; or how far it has got."""
    state, totals = game.state, _totals(game, game.state, words)
    if not state.ending:
        return words("radiation.verdict.unfinished", round=state.round), totals
    ending = words("radiation.index.ended", round=state.round, ending=state.ending)
    if health := tie_break(game.board, state):
        ending = f"{words(f'radiation.verdict.tie_break.{health}')} {ending}"
    return words(verdict(game.board, state)), f"{ending} {totals}"


def ranking_table(game: RadiationGame, words: Catalogue) -> tuple[list[str], list[list[str]]]:
    """Heads and rows, from the winner down."""
    board = game.board
    columns = (*COLUMNS, "counters", "stamina") if board.contamination else COLUMNS
    who = "radiation.player_in_team" if board.teams < len(board.seats) else "radiation.player"
    rows = [
        [
            f"{words(who, player=result.player, team=result.team)} "
            f"({words(f'radiation.seat.{game.seating[result.player - 1]}')})",
            *(str(getattr(result, name)) for name in columns),
        ]
        for result in sorted(standings(board, game.state), key=lambda result: result.rank)
    ]
    return ["", *(words(f"radiation.column.{name}") for name in columns)], rows


def _file(number: int) -> str:
    return f"turn_{number:02}.html"


def _round_name(state: RadiationState, words: Catalogue) -> str:
    return words("radiation.round" if state.round else "radiation.opening", round=state.round)


def _totals(game: RadiationGame, state: RadiationState, words: Catalogue) -> str:
    results = standings(game.board, state)
    sums = {name: sum(getattr(r, name) for r in results) for name in ("saved", "stranded", "dead")}
    return words("radiation.totals", **sums)


def _links(number: int, last: int, words: Catalogue) -> list[tuple[str, str]]:
    before = [(_file(number - 1), words("radiation.link.previous"))] if number else []
    after = [(_file(number + 1), words("radiation.link.next"))] if number < last else []
    return [*before, ("../index.html", words("radiation.link.index")), *after]


def _log(game: RadiationGame, state: RadiationState, words: Catalogue) -> list[str]:
    lines = [words(event) for event in (*state.events, state.ending) if event]
    if game.board.contamination:
        counts = ", ".join(str(service.counters) for service in state.services)
        lines.append(words("radiation.index.counters", counts=counts))
    return lines


def _charts(game: RadiationGame, words: Catalogue) -> list[Markup]:
    frames, board = game.frames, game.board
    steps = [str(state.round) for state in frames]
    results = [standings(board, state) for state in frames]

    def by_player(name: str) -> Markup:
        series = [
            ChartSeries(
                words("radiation.player", player=seat + 1),
                [getattr(result[seat], name) for result in results],
                PLAYER_COLOURS[seat],
            )
            for seat in board.seats
        ]
        return line_chart(words, words(f"radiation.chart.{name}"), steps, series)

    fates = {"saved": palette.SAFE, "stranded": palette.PEOPLE["upstairs"], "dead": palette.INK}
    people = [
        ChartSeries(
            words(f"radiation.column.{name}"),
            [sum(getattr(standing, name) for standing in result) for result in results],
            colour,
        )
        for name, colour in fates.items()
    ]
    tokens = [
        ChartSeries(words("radiation.chart.all"), [sum(s.tokens) for s in frames], palette.DANGER),
        ChartSeries(words("radiation.chart.worst"), [max(s.tokens) for s in frames], palette.INK),
    ]
    return [
        by_player("score"),
        area_chart(words, words("radiation.chart.people"), steps, people),
        line_chart(words, words("radiation.chart.tokens"), steps, tokens),
        *([by_player("counters")] if board.contamination else []),
    ]
