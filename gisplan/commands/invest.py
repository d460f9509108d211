"""`gisplan invest`: the works that save most people for a budget."""

from typing import Annotated

from typer import Option

from gisplan.commands.options import DistrictName, Json, Lang, Out, Price, Scheduler, Workers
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
    price: Price = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    out: Out = None,
    lang: Lang = "en",
    as_json: Json = False,
    scenario: Scenario,
) -> None:
    """Choose the works that save most people for a budget, and check them on other storms.

    The works are drains, shelters, raised underpasses, sirens and measuring stations. Their costs
    are under [works.costs] in a --rules file.

    \b
    Example:
      gisplan invest poa --budget 20
    """
    from gisplan.commands.printing import terminal
    from gisplan.commands.printing.planning import print_investment
    from gisplan.workflows.planning import invest as workflow

    with terminal.showing_progress():
        result = workflow.invest(
            district, scenario, budget=budget, storms=storms, price=price,
            workers=workers, scheduler=scheduler, out=out, lang=lang,
        )  # fmt: skip
    terminal.print_result(print_investment, result, lang, as_json)
