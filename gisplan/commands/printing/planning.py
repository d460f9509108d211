"""The findings of an assessment, a brief, an investment or a comparison."""

from gisplan.commands.printing import terminal
from gisplan.language.catalogue import Catalogue
from gisplan.workflows.results import Result

LINES_SHOWN = 8


def print_assessment(result: Result, words: Catalogue) -> None:
    summary = result.summary
    terminal.print_list(summary["headline"], summary["findings"])
    terminal.print_list(words("assess.actions"), summary["actions"].values())
    terminal.print_ending(words, summary, result.folder)


def print_brief(result: Result, words: Catalogue) -> None:
    summary = result.summary
    terminal.print_list(summary["headline"], summary["findings"])
    for topic, lines in summary["advice"].items():
        rest = [words("brief.more", count=len(lines) - LINES_SHOWN)] * (len(lines) > LINES_SHOWN)
        terminal.print_list(words(f"brief.topic.{topic}"), lines[:LINES_SHOWN] + rest)
    terminal.print_ending(words, summary, result.folder)


def print_investment(result: Result, words: Catalogue) -> None:
    summary = result.summary
    terminal.print_list(summary["headline"], summary["findings"])
    for table in summary["tables"]:
        terminal.print_table(table["title"], table["rows"], table["heads"])
    terminal.print_ending(words, summary, result.folder)


def print_comparison(result: Result, words: Catalogue) -> None:
    summary = result.summary
    terminal.print_table(summary["headline"], summary["table"][1:], summary["table"][0])
    if lines := [*summary["findings"], *[words("frame.stamp.screening")] * summary["screening"]]:
        terminal.print_list(words("compare.notes"), lines)
    terminal.print_ending(words, summary, result.folder)
