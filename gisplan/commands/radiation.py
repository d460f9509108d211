"""`gisplan radiation`: the radiological evacuation game."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from gisplan.commands.serving import Host, NoBrowser, Port, print_how_to_resume, print_save_file
from gisplan.workflows.options import Json, Out, Resume, RulesName, SavedLang, Seed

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
    lang: SavedLang = None,
    as_json: Json = False,
) -> None:
    """Play a game with automatic players, and write its maps and layers.

    \b
    Examples:
      gisplan radiation run --seats good,random --seed 3
      gisplan radiation run poa --players 4 --teams 2 --contamination
    """
    from gisplan.commands.printing import terminal
    from gisplan.commands.printing.radiation import print_match
    from gisplan.workflows.games.radiation import RadiationRequest, run_radiation
    from gisplan.workflows.games.saves.files import language_of

    request = RadiationRequest(district, players, teams, contamination, sites, rules, seed, resume)
    lang = language_of(resume, lang)
    with terminal.showing_progress():
        result = run_radiation(request, _names(seats), out, lang)
    terminal.print_result(print_match, result, lang, as_json)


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
    lang: SavedLang = None,
    as_json: Json = False,
) -> None:
    """Play in the browser, against each other or automatic players.

    \b
    Examples:
      gisplan radiation play
      gisplan radiation play --seats human,human,good --contamination
    """
    from gisplan.commands.printing import terminal
    from gisplan.commands.printing.radiation import print_match
    from gisplan.language.catalogue import catalogue
    from gisplan.play.radiation.roles import share
    from gisplan.play.radiation.session import open_session
    from gisplan.play.server.hosting import Listener
    from gisplan.workflows.games.radiation import RadiationRequest
    from gisplan.workflows.games.saves.files import language_of

    request = RadiationRequest(district, players, teams, contamination, sites, rules, seed, resume)
    words = catalogue(language_of(resume, lang))
    with (
        words.explaining(),
        (listener := Listener(host, port)).socket,
        redirect_stdout(sys.stderr if as_json else sys.stdout),
    ):
        with terminal.showing_progress():
            session = open_session(request, _names(seats), out, words)
        print_save_file(words, session.save_file)
        listener.serve(share(session), browser=not no_browser)
    if as_json:
        terminal.print_json(session.summary)
    elif session.result:
        print_match(session.result, words)
    else:
        print_how_to_resume(words, "radiation play", session.save_file)


def _names(seats: str) -> list[str]:
    return seats.lower().replace(",", " ").split()
