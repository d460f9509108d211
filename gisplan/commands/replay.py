"""`gisplan replay`: a saved game of either kind, played again from its folder alone."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from gisplan.commands.options import Json, Lang, NoMaps, Out


def replay(
    file: Annotated[Path, Argument(metavar="FILE", help="A game.json, or its folder.")],
    no_maps: NoMaps = False,
    out: Out = None,
    lang: Lang = "en",
    as_json: Json = False,
) -> None:
    """Play a saved game again exactly, and write its results afresh.

    \b
    Example:
      gisplan replay outputs/drill/game.json --lang fr
    """
    from gisplan.commands.outcome import print_outcome, print_season
    from gisplan.commands.radiation import print_result
    from gisplan.commands.terminal import print_json, showing_progress
    from gisplan.workflows.replay import replay_game
    from gisplan.workflows.saves import game_of

    with showing_progress():
        result = replay_game(file, out, lang, not no_maps)
    if as_json:
        print_json(result.summary)
    elif (game := game_of(result.folder)) == "radiation":
        print_result(result, lang)
    else:
        (print_season if game == "season" else print_outcome)(result, lang)
