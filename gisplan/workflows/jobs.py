"""The jobs that are a command, a Python function and, most of them, an algorithm in QGIS.

Each is defined here once: its parameters are its options, and its docstring is its help. Each
imports its workflow when it is called, so that `--help` answers at once.
"""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gisplan.workflows.building.request import BuildRequest
from gisplan.workflows.options import (
    DistrictName,
    Lang,
    Maps,
    Notice,
    Out,
    PlayerName,
    Price,
    RulesName,
    Scheduler,
    Takes,
    Workers,
    WorksFile,
    option,
)
from gisplan.workflows.scenario import Scenario, StormRequest

if TYPE_CHECKING:
    from gisplan.workflows.results import Result


def build(request: BuildRequest, *, lang: Lang = "en") -> "Result":
    """Build a district, with a map for checking it and a QGIS project.

    What you do not give is downloaded. With no area, it is the population table's H3 cells, or
    else the part of the OSM file that the DEM covers. A file can be followed by its settings, as
    in "dem.asc::crs=EPSG:2154" or "census.gpkg::layer=blocks::population=POP20".

    \b
    Examples:
      gisplan build moroni --place "Moroni, Comoros"
      gisplan build mytown --osm town.osm.pbf --dem town.tif --offline
    """
    from gisplan.workflows.building.build import build_district

    return build_district(request, lang)


def run(
    district: DistrictName = "sample",
    *,
    scenario: Scenario,
    player: PlayerName = None,
    orders: Annotated[
        Path | None, option("FILE", "Orders, one a line. They play alone unless --player is set.")
    ] = None,
    maps: Maps = True,
    out: Out = None,
    lang: Lang = "en",
) -> "Result":
    """Play a flood evacuation, and write its maps, debrief and GIS files.

    \b
    Examples:
      gisplan run
      gisplan run mytown --storm 70mm/2h --start 03:00 --player oracle
      gisplan run mytown --rain storm.tif --rain-units mm --rain-step 10min
    """
    from gisplan.workflows.games.run import run_flood

    return run_flood(
        district, scenario, player=player, orders=orders, maps=maps, out=out, lang=lang
    )


def water(
    ground: Annotated[
        str,
        Argument(metavar="DISTRICT|DEM", help="A district, or a DEM to use as it is."),
        Takes.DISTRICT,
    ] = "sample",
    *,
    storm: StormRequest,
    hours: Annotated[
        float | None, option("H", "Stop then. Default: when the water is down.")
    ] = None,
    manning: Annotated[
        str | None, option("N|FILE", "Manning's n. Default: by fabric; 0.05 on a bare DEM.")
    ] = None,
    closed: Annotated[str | None, option("south,west", "Edges that water cannot leave by.")] = None,
    threads: Annotated[
        int, Option(min=1, max=256, metavar="N", help="Threads. They never change the result.")
    ] = 1,
    works: WorksFile = None,
    rules: RulesName = None,
    out: Out = None,
    lang: Lang = "en",
) -> "Result":
    """Solve a storm's water, print its balance and write the depth rasters.

    \b
    Examples:
      gisplan water moroni --storm 70mm/2h
      gisplan water dem.tif --inflow creek.csv --manning n.tif --closed south,west --hours 1
    """
    from gisplan.workflows.water import run_water

    return run_water(
        ground, storm, hours=hours, manning=manning, closed=closed, threads=threads,
        rules=rules, works=works, out=out, lang=lang,
    )  # fmt: skip


def verify(
    result: Annotated[
        Path, Argument(metavar="RESULT", help="A folder from `water` or `run`."), Takes.RESULT
    ],
    observed: Annotated[
        Path, option("FILE", "The flooded area, or marks with a level or a depth."), Takes.LAYER
    ],
    *,
    within: Annotated[
        Path | None, option("FILE", "Polygons of the area that was surveyed."), Takes.POLYGONS
    ] = None,
    from_depth: Annotated[
        float, option("M", "The depth from which the model counts as flooded.")
    ] = 0.1,
    out: Out = None,
    lang: Lang = "en",
) -> "Result":
    """Score a result against an observed outline or surveyed marks, with a map.

    The plain rule "everything below this height floods" is scored too, to show what the model adds.

    \b
    Example:
      gisplan water poa --level lake.csv --out may
      gisplan verify may --observed flooded.geojson
    """
    from gisplan.workflows import verify as workflow

    return workflow.verify(
        result, observed, within=within, from_depth=from_depth, out=out, lang=lang
    )


def assess(
    district: DistrictName = "sample",
    *,
    storms: Annotated[int | None, option("N", "Storms to run. Default: 30.")] = None,
    notice: Notice = None,
    price: Price = None,
    areas: Annotated[
        Path | None, option("FILE", "Named polygons to add up losses by."), Takes.POLYGONS
    ] = None,
    scenario: Scenario,
    workers: Workers = None,
    scheduler: Scheduler = None,
    out: Out = None,
    lang: Lang = "en",
) -> "Result":
    """Run many storms: who is cut off, when to give the order, and an evacuation plan.

    With no storm named, they are design storms of 1 to 100 years. A run that was stopped resumes
    when it is started again.

    \b
    Example:
      gisplan assess poa --storms 100 --start 03:00
    """
    from gisplan.workflows.planning import assess as workflow

    return workflow.assess(
        district, scenario, storms=storms, notice=notice, price=price, areas=areas,
        workers=workers, scheduler=scheduler, out=out, lang=lang,
    )  # fmt: skip


def brief(
    district: DistrictName = "sample",
    *,
    plan: Annotated[
        Path | None, option("DIR", "An assessment, whose sheets and rules hold."), Takes.RESULT
    ] = None,
    notice: Annotated[
        str | None, option("TIME", "How long is left before the storm, as in 6h.")
    ] = None,
    scenario: Scenario,
    workers: Workers = None,
    out: Out = None,
    lang: Lang = "en",
) -> "Result":
    """Turn a forecast into orders for tonight, and draft the alerts.

    The forecast is a range of rain, a range of levels as in --level 3.5..4.5, or --rain DIR with
    a folder for each member of an ensemble. Nothing is sent.

    \b
    Example:
      gisplan brief poa --storm 90-140mm/3h --start 21:00
    """
    from gisplan.workflows.planning import brief as workflow

    return workflow.brief(
        district, scenario, plan=plan, notice=notice, workers=workers, out=out, lang=lang
    )


def invest(
    district: DistrictName = "sample",
    *,
    budget: Annotated[
        str | None,
        option("SUM", "Money, as in 2500000EUR, or points: by default a new shelter costs 5."),
    ] = None,
    candidates: Annotated[
        Path | None,
        option("FILE", "Works that you drew, with their costs. Default: the district's own."),
        Takes.VECTORS,
    ] = None,
    goal: Annotated[str, option("people|damage", "What to choose the works for.")] = "people",
    storms: Annotated[
        int | None, option("N", "Storms to choose on, and to check on. Default: 24.")
    ] = None,
    notice: Notice = None,
    price: Price = None,
    scenario: Scenario,
    workers: Workers = None,
    scheduler: Scheduler = None,
    out: Out = None,
    lang: Lang = "en",
) -> "Result":
    """Choose the works that do most for a budget, check them on other storms, and make their case.

    Draw walls, dikes, pumps, basins, raised roads, raised homes and shelters as --candidates; with
    them, --budget may be left out. They compete with drains, shelters, raised underpasses, sirens,
    measuring stations and more buses, whose costs are under [works.costs] in a --rules file.

    \b
    Example:
      gisplan invest poa --budget 20
      gisplan invest poa --candidates walls.gpkg --price 900EUR --goal damage
    """
    from gisplan.workflows.planning import invest as workflow

    return workflow.invest(
        district, scenario, budget=budget, candidates=candidates, goal=goal, storms=storms,
        notice=notice, price=price, workers=workers, scheduler=scheduler, out=out, lang=lang,
    )  # fmt: skip


def compare(
    first: Annotated[
        Path, Argument(metavar="DIR", help="The folder of a run or an assessment."), Takes.RESULT
    ],
    second: Annotated[
        Path, Argument(metavar="DIR", help="Another of the same kind and place."), Takes.RESULT
    ],
    *,
    out: Out = None,
    lang: Lang = "en",
) -> "Result":
    """Show two runs or two assessments side by side, with a map of the difference.

    \b
    Example:
      gisplan assess poa --out before
      gisplan assess poa --works works.toml --out after
      gisplan compare before after
    """
    from gisplan.workflows.planning import compare as workflow

    return workflow.compare(first, second, out=out, lang=lang)


JOBS: dict[str, Callable[..., "Result"]] = {
    job.__name__: job for job in (build, run, water, verify, assess, brief, invest, compare)
}
