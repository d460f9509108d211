"""`gisplan compare`: two results side by side."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from gisplan.commands.options import Json, Lang, Out


def compare(
    first: Annotated[Path, Argument(metavar="DIR", help="The folder of a run or an assessment.")],
    second: Annotated[Path, Argument(metavar="DIR", help="Another of the same kind and place.")],
    out: Out = None,
    lang: Lang = "en",
    as_json: Json = False,
) -> None:
    """Show two runs or two assessments side by side, with a map of the difference.

    \b
    Example:
      gisplan assess poa --out before
      gisplan assess poa --works works.toml --out after
      gisplan compare before after
    """
    from gisplan.commands.printing import terminal
    from gisplan.commands.printing.planning import print_comparison
    from gisplan.workflows.planning import compare as workflow

    with terminal.showing_progress():
        result = workflow.compare(first, second, out=out, lang=lang)
    terminal.print_result(print_comparison, result, lang, as_json)
