"""The verdict and ranking of a radiological game."""

from gisplan.commands.printing import terminal
from gisplan.language.catalogue import Catalogue
from gisplan.workflows.results import Result

COLUMNS = ("rank", "score", "saved", "healthy", "drivers_saved", "dead", "stranded")


def print_match(result: Result, words: Catalogue) -> None:
    summary = result.summary
    columns = (*COLUMNS, "counters") if summary["contamination"] else COLUMNS
    who = "player_in_team" if summary["teams"] < len(summary["players"]) else "player"
    rows = [
        [words(f"radiation.{who}", **player), *(str(player[name]) for name in columns)]
        for player in sorted(summary["players"], key=lambda player: player["rank"])
    ]
    heads = ["", *(words(f"radiation.column.{name}") for name in columns)]
    terminal.print_heading(summary["verdict"])
    terminal.print_table(words("radiation.index.ranking"), rows, heads)
    terminal.print_ending(words, summary, result.folder)
