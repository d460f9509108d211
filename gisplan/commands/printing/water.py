"""A storm's extent and its water balance."""

from gisplan.commands.printing import terminal
from gisplan.language.catalogue import Catalogue
from gisplan.workflows.results import Result


def print_water(result: Result, words: Catalogue) -> None:
    summary = result.summary
    figures = {key: value for key, value in summary.items() if isinstance(value, str | int | float)}
    terminal.print_heading(words("water.heading", **figures))
    terminal.print_line(words("water.extent", **figures))
    if summary["water_m3"]:
        rows = [
            (words(f"water.balance.{term}"), words.number(volume_m3, "#,##0"))
            for term, volume_m3 in summary["water_m3"].items()
        ]
        error = words.number(abs(summary["balance_error"]), "0.0000%")
        terminal.print_table(words("water.balance.title"), [*rows, (words("water.error"), error)])
    terminal.print_ending(words, summary, result.folder)
