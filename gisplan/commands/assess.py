"""`gisplan assess`: who is cut off in many storms, and an evacuation plan."""

from pathlib import Path
from typing import Annotated

from typer import Option

from gisplan.commands.options import DistrictName, Json, Lang, Out, Price, Scheduler, Workers
from gisplan.commands.scenario import with_scenario
from gisplan.workflows.scenario import Scenario


@with_scenario
def assess(
    district: DistrictName = "sample",
    storms: Annotated[int | None, Option(metavar="N", help="Storms to run. Default: 30.")] = None,
    notice: Annotated[
        str | None,
        Option(metavar="TIME", help="How long before the storm it is forecast, as in 12h."),
    ] = None,
    price: Price = None,
    areas: Annotated[
        Path | None, Option(metavar="FILE", help="Named polygons to add up losses by.")
    ] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    out: Out = None,
    lang: Lang = "en",
    as_json: Json = False,
    *,
    scenario: Scenario,
) -> None:
    """Run many storms: who is cut off, when to give the order, and an evacuation plan.

    With no storm named, they are design storms of 1 to 100 years. A run that was stopped resumes
    when it is started again.

    \b
    Example:
      gisplan assess poa --storms 100 --start 03:00
    """
    from gisplan.commands.printing import terminal
    from gisplan.commands.printing.planning import print_assessment
    from gisplan.workflows.planning import assess as workflow

    with terminal.showing_progress():
        result = workflow.assess(
            district,
            scenario,
            storms=storms,
            notice=notice,
            price=price,
            areas=areas,
            workers=workers,
            scheduler=scheduler,
            out=out,
            lang=lang,
        )
    terminal.print_result(print_assessment, result, lang, as_json)
