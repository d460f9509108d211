"""`gisplan run`: one flood episode, played by an automatic player or a file of orders."""

from pathlib import Path
from typing import Annotated

from typer import Option

from gisplan.commands.options import DistrictName, Json, Lang, NoMaps, Out, PlayerName
from gisplan.commands.scenario import with_scenario
from gisplan.workflows.scenario import Scenario


@with_scenario
def run(
    district: DistrictName = "sample",
    player: PlayerName = None,
    orders: Annotated[
        Path | None,
        Option(metavar="FILE", help="Orders, one a line. They play alone unless --player is set."),
    ] = None,
    no_maps: NoMaps = False,
    out: Out = None,
    lang: Lang = "en",
    as_json: Json = False,
    *,
    scenario: Scenario,
) -> None:
    """Play a flood evacuation, and write its maps, debrief and GIS files.

    \b
    Examples:
      gisplan run
      gisplan run mytown --storm 70mm/2h --start 03:00 --player oracle
      gisplan run mytown --rain storm.tif --rain-units mm --rain-step 10min
    """
    from gisplan.commands.printing.flood import print_run
    from gisplan.commands.printing.terminal import print_result, showing_progress
    from gisplan.workflows.games.run import run_flood

    with showing_progress():
        result = run_flood(
            district, scenario, player=player, orders=orders, maps=not no_maps, out=out, lang=lang
        )
    print_result(print_run, result, lang, as_json)
