"""gisplan compare"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from gisplan.commands.options import Json, Lang, Out


def compare(
    first: Annotated[Path, Argument(metavar="DIR", help="The folder of a run or an assessment.")],
    second: Annotated[Path, Argument(metavar="DIR", help="Another of the same kind and place.")],
    out: Out = None,
    lang: Lang = "en",
    json: Json = False,
) -> None:
    """Show two runs or two assessments side by side, with a map of the difference.

    \b
    Example:
      gisplan assess poa --out before
      gisplan assess poa --works works.toml --out after
      gisplan compare before after
    """
    from gisplan.commands import terminal
    from gisplan.language.catalogue import catalogue
    from gisplan.workflows import compare as workflow

    with terminal.showing_progress():
        result = workflow.compare(first, second, out=out, lang=lang)
    if json:
        return terminal.print_json(result.summary)
    words, summary = catalogue(lang), result.summary
    terminal.print_table(summary["headline"], summary["table"][1:], summary["table"][0])
    return terminal.print_ending(words, summary, result.folder)
