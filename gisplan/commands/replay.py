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
    from gisplan.commands.outcome import print_outcome
    from gisplan.commands.terminal import showing_progress
    from gisplan.workflows.run import replay_flood

    with showing_progress():
        result = replay_flood(file, out, lang, not no_maps)
    print_outcome(result, lang, as_json)
