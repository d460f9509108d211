"""`gisplan play`: the operations centre, in a browser or a terminal."""

import sys
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gisplan.commands.serving import Host, NoBrowser, Port, print_how_to_resume, print_save_file
from gisplan.workflows.options import Episodes, Json, Out, Resume, SavedLang
from gisplan.workflows.scenario import Scenario

if TYPE_CHECKING:
    from gisplan.language.catalogue import Catalogue
    from gisplan.play.flood.opening import PlayRequest
    from gisplan.play.flood.session import Session

District = Annotated[
    str | None, Argument(metavar="[DISTRICT]", help="A name in layers/, or a path to a district.")
]
InTerminal = Annotated[bool, Option("--terminal", help="Type orders here, or pipe them in.")]
AsSeason = Annotated[bool, Option("--season", help="Several storms, with works between them.")]
TimerSeconds = Annotated[
    int | None,
    Option(min=0, max=86_400, metavar="S", help="Seconds a turn: 120 is relaxed, 45 a drill."),
]


def play(
    district: District = None,
    terminal: InTerminal = False,
    season: AsSeason = False,
    episodes: Episodes = None,
    timer: TimerSeconds = None,
    resume: Resume = None,
    host: Host = None,
    port: Port = 0,
    no_browser: NoBrowser = False,
    out: Out = None,
    lang: SavedLang = None,
    as_json: Json = False,
    *,
    scenario: Scenario,
) -> None:
    """Run the operations centre through a flood. With no storm given, one is drawn in secret.

    \b
    Examples:
      gisplan play
      gisplan play mytown --storm 5y --start 03:00 --timer 120
      gisplan play --season
      gisplan play --resume outputs/my-game/game.json
    """
    from gisplan.commands.printing.terminal import print_json
    from gisplan.language.catalogue import catalogue, error_from
    from gisplan.play.flood.opening import PlayRequest
    from gisplan.workflows.games.saves.files import language_of

    request = PlayRequest(district, scenario, season, episodes, timer, resume, out)
    with catalogue(lang or "en").explaining():
        request.check()
        words = catalogue(language_of(resume, lang))
    with words.explaining(), redirect_stdout(sys.stderr if as_json else sys.stdout):
        if terminal and (host or port):
            raise error_from("errors.flood.no_server")
        if terminal:
            session = _in_terminal(request, words)
        else:
            session = _in_browser(request, words, host, port, not no_browser)
        _print_ending(session)
    if as_json:
        print_json(session.summary())


def _open(request: "PlayRequest", words: "Catalogue") -> "Session":
    from gisplan.commands.printing.terminal import showing_progress
    from gisplan.play.flood.opening import open_game
    from gisplan.play.flood.session import Session

    with showing_progress():
        session = Session(open_game(request, words))
    session.on_new_save = lambda file: print_save_file(words, file)
    session.on_new_save(session.save_file)
    if note := session.game.recount_note:
        print(words(note), flush=True)
    return session


def _in_terminal(request: "PlayRequest", words: "Catalogue") -> "Session":
    from gisplan.export.console import PlainConsole
    from gisplan.play.flood.terminal import TerminalGame

    session = _open(request, words)
    if hasattr(sys.stdin, "reconfigure"):
        sys.stdin.reconfigure(encoding="utf-8", errors="replace")
    TerminalGame(session, PlainConsole()).play(sys.stdin)
    return session


def _in_browser(
    request: "PlayRequest", words: "Catalogue", host: str | None, port: int, browser: bool
) -> "Session":
    from gisplan.play.flood.facilitator import share
    from gisplan.play.server.hosting import Listener

    listener = Listener(host, port)
    with listener.socket:
        session = _open(request, words)
        listener.serve(share(session), browser)
    return session


def _print_ending(session: "Session") -> None:
    """The results if there are any to show, and how to go on if there is more to play."""
    from gisplan.commands.printing.flood import print_run, print_season
    from gisplan.workflows.results import Result

    if session.finished:
        printer = print_season if session.season else print_run
        printer(Result(session.folder, session.summary()), session.words)
    else:
        print_how_to_resume(session.words, "play", session.save_file)
