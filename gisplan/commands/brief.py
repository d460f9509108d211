"""`gisplan brief`: what a duty officer should do about tonight's forecast."""

from pathlib import Path
from typing import Annotated

from typer import Option

from gisplan.commands.options import DistrictName, Json, Lang, Out, Workers
from gisplan.commands.scenario import with_scenario
from gisplan.workflows.scenario import Scenario


@with_scenario
def brief(
    district: DistrictName = "sample",
    plan: Annotated[
        Path | None, Option(metavar="DIR", help="An assessment, whose zones are used.")
    ] = None,
    notice: Annotated[
        str | None, Option(metavar="TIME", help="How long is left before the storm, as in 6h.")
    ] = None,
    workers: Workers = None,
    out: Out = None,
    lang: Lang = "en",
    as_json: Json = False,
    *,
    scenario: Scenario,
) -> None:
    """Turn a forecast into orders for tonight, and draft the alerts.

    The forecast is a range of rain, a range of levels as in --level 3.5..4.5, or --rain DIR with
    a folder for each member of an ensemble. Nothing is sent.

    \b
    Example:
      gisplan brief poa --storm 90-140mm/3h --start 21:00
    """
    from gisplan.commands.printing import terminal
    from gisplan.commands.printing.planning import print_brief
    from gisplan.workflows.planning import brief as workflow

    with terminal.showing_progress():
        result = workflow.brief(
            district, scenario, plan=plan, notice=notice, workers=workers, out=out, lang=lang
        )
    terminal.print_result(print_brief, result, lang, as_json)
