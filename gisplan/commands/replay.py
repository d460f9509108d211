"""`gisplan replay`: a saved game of either kind, played again from its folder alone."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from gisplan.workflows.options import Json, Maps, Out, SavedLang


def replay(
    file: Annotated[Path, Argument(metavar="FILE", help="A game.json, or its folder.")],
    maps: Maps = True,
    out: Out = None,
    lang: SavedLang = None,
    as_json: Json = False,
) -> None:
    """Play a saved game again exactly, and write its results afresh.

    \b
    Example:
      gisplan replay outputs/drill/game.json --lang fr
    """
    from gisplan.commands.printing.flood import print_run, print_season
    from gisplan.commands.printing.radiation import print_match
    from gisplan.commands.printing.terminal import print_result, showing_progress
    from gisplan.workflows.games.replay import replay_game
    from gisplan.workflows.games.saves.files import game_of, language_of

    lang = language_of(file, lang)
    with showing_progress():
        result = replay_game(file, out, lang, maps)
    printers = {"flood": print_run, "season": print_season, "radiation": print_match}
    print_result(printers[game_of(result.folder)], result, lang, as_json)
