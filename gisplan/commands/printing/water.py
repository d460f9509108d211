"""A storm's extent, its defences and its water balance; and its scores against a real flood."""

from collections.abc import Mapping
from typing import Any

from gisplan.commands.printing import terminal
from gisplan.export.defences import defence_findings
from gisplan.export.verification.folder import headline, score_rows, verdict
from gisplan.language.catalogue import Catalogue
from gisplan.workflows.results import Result


def print_water(result: Result, words: Catalogue) -> None:
    summary = result.summary
    figures = {key: value for key, value in summary.items() if isinstance(value, str | int | float)}
    terminal.print_heading(words("water.heading", **figures))
    terminal.print_line(words("water.extent", **figures))
    print_defences(summary, words)
    if summary["water_m3"]:
        rows = [
            (words(f"water.balance.{term}"), words.number(volume_m3, "#,##0"))
            for term, volume_m3 in summary["water_m3"].items()
        ]
        error = words.number(abs(summary["balance_error"]), "0.0000%")
        terminal.print_table(words("water.balance.title"), [*rows, (words("water.error"), error)])
    terminal.print_ending(words, summary, result.folder)


def print_defences(summary: Mapping[str, Any], words: Catalogue) -> None:
    lines = defence_findings(summary["defences"], words)
    terminal.print_list(words("defences.layer.lines"), lines)


def print_verification(result: Result, words: Catalogue) -> None:
    summary = result.summary
    terminal.print_heading(headline(summary, words))
    if summary["plain_rule"]:
        terminal.print_line(verdict(summary, words))
    if summary.get("dry_marks"):
        terminal.print_line(words("verify.dry_marks", count=summary["dry_marks"]))
    header = ["", words("verify.model"), words("verify.plain_rule")]
    terminal.print_table(words("verify.scores"), score_rows(summary, words), header)
    terminal.print_ending(words, summary, result.folder)
