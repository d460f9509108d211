"""`gisplan radiation`: the radiological evacuation game."""

import sys
from contextlib import redirect_stdout
from typing import Annotated

from typer import Option, Typer

from gisplan.commands.adapting import for_typer
from gisplan.commands.serving import Host, NoBrowser, Port, print_how_to_resume, print_save_file
from gisplan.workflows.options import Json, Out, SavedLang
from gisplan.workflows.scenario import RadiationRequest

app = Typer(no_args_is_help=True, rich_markup_mode=None)

Seats = Annotated[
    str,
    Option(
        metavar="NAME,...",
        help="Who takes each seat: good, random or, in play, human. The last name fills the rest.",
        show_default=False,
    ),
]


@app.callback()
def radiation() -> None:
    """A game: fly your people out before the reactors fail. Not a dispersion model.

    \b
    Examples:
      gisplan radiation run
      gisplan radiation play --players 3
    """


def run(
    request: RadiationRequest,
    seats: Seats = "",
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
    from gisplan.workflows.games.radiation import run_radiation
    from gisplan.workflows.games.saves.files import language_of

    lang = language_of(request.resume, lang)
    with terminal.showing_progress():
        result = run_radiation(request, _names(seats), out, lang)
    terminal.print_result(print_match, result, lang, as_json)


def play(
    request: RadiationRequest,
    seats: Seats = "",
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
    from gisplan.workflows.games.saves.files import language_of

    words = catalogue(language_of(request.resume, lang))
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


for _command in (run, play):
    app.command(_command.__name__)(for_typer(_command))
