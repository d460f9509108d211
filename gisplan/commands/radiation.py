"""`gisplan radiation`: the radiological evacuation game."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from gisplan.commands.options import Json, Lang, Out, RulesName, Seed
from gisplan.commands.serving import Host, NoBrowser, Port, print_how_to_resume, print_save_file

if TYPE_CHECKING:
    from gisplan.workflows.results import Result

app = Typer(no_args_is_help=True, rich_markup_mode=None)

Board = Annotated[
    str | None, Argument(metavar="[DISTRICT]", help="A built district. Default: the classic board.")
]
Players = Annotated[int | None, Option(metavar="N", help="Players, from 1 to 5. Default: 4.")]
Teams = Annotated[int | None, Option(metavar="N", help="Teams that the players form.")]
Contamination = Annotated[
    bool, Option("--contamination", help="Play with lingering contamination.")
]
Seats = Annotated[
    str,
    Option(
        metavar="NAME,...",
        help="Who takes each seat: good, random or, in play, human. The last name fills the rest.",
        show_default=False,
    ),
]
Sites = Annotated[Path | None, Option(metavar="FILE", help="Points with reactors and airfields.")]
Resume = Annotated[Path | None, Option(metavar="FILE", help="Go on from a game.json.")]
COLUMNS = ("rank", "score", "saved", "healthy", "drivers_saved", "dead", "stranded")


@app.callback()
def radiation() -> None:
    """A game: fly your people out before the reactors fail. Not a dispersion model.

    \b
    Examples:
      gisplan radiation run
      gisplan radiation play --players 3
    """


@app.command()
def run(
    district: Board = None,
    players: Players = None,
    teams: Teams = None,
    contamination: Contamination = False,
    seats: Seats = "",
    sites: Sites = None,
    rules: RulesName = None,
    seed: Seed = None,
    resume: Resume = None,
    out: Out = None,
    lang: Lang = "en",
    as_json: Json = False,
) -> None:
    """Play a game with automatic players, and write its maps and layers.

    \b
    Examples:
      gisplan radiation run --seats good,random --seed 3
      gisplan radiation run poa --players 4 --teams 2 --contamination
    """
    from gisplan.commands import terminal
    from gisplan.workflows.radiation import RadiationRequest, run_radiation

    request = RadiationRequest(district, players, teams, contamination, sites, rules, seed, resume)
    with terminal.showing_progress():
        result = run_radiation(request, _names(seats), out, lang)
    if as_json:
        terminal.print_json(result.summary)
    else:
        print_result(result, lang)


@app.command()
def play(
    district: Board = None,
    players: Players = None,
    teams: Teams = None,
    contamination: Contamination = False,
    seats: Seats = "",
    sites: Sites = None,
    rules: RulesName = None,
    seed: Seed = None,
    resume: Resume = None,
    host: Host = None,
    port: Port = 0,
    no_browser: NoBrowser = False,
    out: Out = None,
    lang: Lang = "en",
    as_json: Json = False,
) -> None:
    """Play in the browser, against each other or automatic players.

    \b
    Examples:
      gisplan radiation play
      gisplan radiation play --seats human,human,good --contamination
    """
    from gisplan.commands import terminal
    from gisplan.language.catalogue import catalogue
    from gisplan.play.radiation.table import make_table
    from gisplan.play.server.hosting import Venue
    from gisplan.workflows.radiation import RadiationRequest
    from gisplan.workflows.radiation_sitting import open_sitting

    request = RadiationRequest(district, players, teams, contamination, sites, rules, seed, resume)
    words, venue = catalogue(lang), Venue(host, port)
    with terminal.showing_progress():
        sitting = open_sitting(request, _names(seats), out, words)
    with redirect_stdout(sys.stderr if as_json else sys.stdout):
        print_save_file(words, sitting.save_file)
        venue.serve(make_table(sitting), words, browser=not no_browser)
    if as_json:
        terminal.print_json(sitting.summary)
    elif sitting.result:
        print_result(sitting.result, lang)
    else:
        print_how_to_resume(words, "radiation play", sitting.save_file)


def print_result(result: "Result", lang: str) -> None:
    from gisplan.commands import terminal
    from gisplan.language.catalogue import catalogue

    summary, words = result.summary, catalogue(lang)
    columns = (*COLUMNS, "counters") if summary["contamination"] else COLUMNS
    who = "player_in_team" if summary["teams"] < len(summary["players"]) else "player"
    rows = [
        [words(f"radiation.{who}", **player), *(str(player[name]) for name in columns)]
        for player in sorted(summary["players"], key=lambda player: player["rank"])
    ]
    heads = ["", *(words(f"radiation.column.{name}") for name in columns)]
    terminal.console().print(summary["verdict"], style="bold")
    terminal.print_table(words("radiation.index.ranking"), rows, heads)
    terminal.print_ending(words, summary, result.folder)


def _names(seats: str) -> list[str]:
    return seats.lower().replace(",", " ").split()
