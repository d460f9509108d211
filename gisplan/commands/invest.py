"""gisplan invest"""

from typing import Annotated

from typer import Option

from gisplan.commands.assess import Scheduler, Workers
from gisplan.commands.options import DistrictName, Json, Lang, Out
from gisplan.commands.scenario import with_scenario
from gisplan.workflows.scenario import Scenario


@with_scenario
def invest(
    district: DistrictName = "sample",
    *,
    budget: Annotated[
        float, Option(metavar="N", help="Money to spend. By default a new shelter costs 5.")
    ],
    storms: Annotated[
        int | None, Option(metavar="N", help="Storms to choose on, and to check on. Default: 24.")
    ] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    out: Out = None,
    lang: Lang = "en",
    json: Json = False,
    scenario: Scenario,
) -> None:
    """Choose the works that save most people for a budget, and check them on other storms.

    The works are drains, shelters, raised underpasses, sirens and measuring stations. Their costs
    are under [works.costs] in a --rules file.

    \b
    Example:
      gisplan invest poa --budget 20
    """
    from gisplan.commands import terminal
    from gisplan.language.catalogue import catalogue
    from gisplan.workflows import invest as workflow

    with terminal.showing_progress():
        result = workflow.invest(
            district, scenario, budget=budget, storms=storms,
            workers=workers, scheduler=scheduler, out=out, lang=lang,
        )  # fmt: skip
    if json:
        return terminal.print_json(result.summary)
    words, summary = catalogue(lang), result.summary
    terminal.print_list(summary["headline"], summary["findings"])
    if summary["works"]:
        rows = [
            (work["description"], words.number(work["cost"]), words.number(work["saved"], "#,##0"))
            for work in summary["works"]
        ]
        heads = [words(f"invest.column.{name}") for name in ("work", "cost", "saved")]
        terminal.print_table(words("invest.works"), rows, heads)
    return terminal.print_ending(words, summary, result.folder)
