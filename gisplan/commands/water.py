"""`gisplan water`: a storm's water alone, on a district or a bare DEM."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gisplan.commands.options import Json, Lang, Out, RulesName
from gisplan.commands.scenario import with_storm
from gisplan.workflows.scenario import StormRequest


@with_storm
def water(
    ground: Annotated[
        str, Argument(metavar="DISTRICT|DEM", help="A district, or a DEM to use as it is.")
    ] = "sample",
    hours: Annotated[
        float | None, Option(metavar="H", help="Stop then. Default: when the water is down.")
    ] = None,
    manning: Annotated[
        str | None,
        Option(metavar="N|FILE", help="Manning's n. Default: by fabric; 0.05 on a bare DEM."),
    ] = None,
    closed: Annotated[
        str | None, Option(metavar="south,west", help="Edges that water cannot leave by.")
    ] = None,
    threads: Annotated[
        int, Option(min=1, max=256, metavar="N", help="Threads. They never change the result.")
    ] = 1,
    works: Annotated[
        Path | None, Option(metavar="FILE", help="Investments; only drains change the water.")
    ] = None,
    rules: RulesName = None,
    out: Out = None,
    lang: Lang = "en",
    as_json: Json = False,
    *,
    storm: StormRequest,
) -> None:
    """Solve a storm's water, print its balance and write the depth rasters.

    \b
    Examples:
      gisplan water moroni --storm 70mm/2h
      gisplan water dem.tif --inflow creek.csv --manning n.tif --closed south,west --hours 1
    """
    from gisplan.commands.printing import terminal
    from gisplan.commands.printing.water import print_water
    from gisplan.workflows.water import run_water

    with terminal.showing_progress():
        result = run_water(
            ground, storm, hours=hours, manning=manning, closed=closed, threads=threads,
            rules=rules, works=works, out=out, lang=lang,
        )  # fmt: skip
    terminal.print_result(print_water, result, lang, as_json)
