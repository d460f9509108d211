"""`gisplan verify`: a result beside what was seen of a real flood."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gisplan.commands.options import Json, Lang, Out


def verify(
    result: Annotated[Path, Argument(metavar="RESULT", help="A folder from `water` or `run`.")],
    observed: Annotated[
        Path, Option(metavar="FILE", help="The flooded area, or marks with a level or a depth.")
    ],
    within: Annotated[
        Path | None, Option(metavar="FILE", help="Polygons of the area that was surveyed.")
    ] = None,
    from_depth: Annotated[
        float, Option(metavar="M", help="The depth from which the model counts as flooded.")
    ] = 0.1,
    out: Out = None,
    lang: Lang = "en",
    as_json: Json = False,
) -> None:
    """Score a result against an observed outline or surveyed marks, with a map.

    The plain rule "everything below this height floods" is scored too, to show what the model adds.

    \b
    Example:
      gisplan water poa --level lake.csv --out may
      gisplan verify may --observed flooded.geojson
    """
    from gisplan.commands.printing import terminal
    from gisplan.commands.printing.water import print_verification
    from gisplan.workflows import verify as workflow

    with terminal.showing_progress():
        checked = workflow.verify(
            result, observed, within=within, from_depth=from_depth, out=out, lang=lang
        )
    terminal.print_result(print_verification, checked, lang, as_json)
