"""gisplan assess"""

from typing import Annotated

from typer import Option

from gisplan.commands.options import DistrictName, Json, Lang, Out
from gisplan.commands.scenario import with_scenario
from gisplan.workflows.scenario import Scenario

Workers = Annotated[
    int | None,
    Option(metavar="N", help="Processes on this machine. Default: one per core, up to 6."),
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run the storms on this Dask cluster instead.")
]


@with_scenario
def assess(
    district: DistrictName = "sample",
    storms: Annotated[int | None, Option(metavar="N", help="Storms to run. Default: 30.")] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    out: Out = None,
    lang: Lang = "en",
    json: Json = False,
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
    from gisplan.commands import terminal
    from gisplan.language.catalogue import catalogue
    from gisplan.workflows import assess as workflow

    with terminal.showing_progress():
        result = workflow.assess(
            district,
            scenario,
            storms=storms,
            workers=workers,
            scheduler=scheduler,
            out=out,
            lang=lang,
        )
    if json:
        return terminal.print_json(result.summary)
    words = catalogue(lang)
    terminal.print_list(result.summary["headline"], result.summary["findings"])
    terminal.print_list(words("assess.actions"), result.summary["actions"].values())
    return terminal.print_ending(words, result.summary, result.folder)
