"""Progress, and the headings, tables and lists that every result is printed in."""

import json
import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from textwrap import TextWrapper
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from gisplan.export.console import PlainConsole, WholeWordTable
from gisplan.language.assumptions import MAIN_COUNT
from gisplan.language.catalogue import Catalogue, catalogue
from gisplan.progress import heeding, listening
from gisplan.workflows.results import SUMMARY_FILE, Result

Printer = Callable[[Result, Catalogue], None]


@contextmanager
def showing_progress() -> Iterator[None]:
    """Show what the block reports, on standard error and only on a terminal."""
    if os.environ.get("GISPLAN_PROGRESS") == "json":
        with _reporting_to_a_program():
            yield
        return
    errors = Console(stderr=True)
    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), BarColumn()
    with Progress(
        *columns,
        TimeElapsedColumn(),
        console=errors,
        transient=True,
        disable=not errors.is_terminal,
    ) as bar:
        task = bar.add_task("Starting", total=1)
        with (
            listening(lambda text, done: bar.update(task, description=text, completed=done or 0)),
            heeding(lambda text: errors.print(text, markup=False, highlight=False)),
        ):
            yield


@contextmanager
def _reporting_to_a_program() -> Iterator[None]:
    """One line of JSON for each report. The program may stop us, and we then tidy up."""

    def send(**report: object) -> None:
        print(json.dumps(report), file=sys.stderr, flush=True)

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        listening(lambda text, done: send(activity=text, done=done and float(done))),
        heeding(lambda text: send(warning=text)),
    ):
        yield


def print_result(printer: Printer, result: Result, lang: str, as_json: bool) -> None:
    """A finished job's summary, as JSON or else as `printer` tells it."""
    if as_json:
        print_json(result.summary)
    else:
        printer(result, catalogue(lang))


def print_heading(text: str) -> None:
    PlainConsole().print(text, style="bold")


def print_line(text: str) -> None:
    PlainConsole().print(text)


def print_json(summary: Mapping[str, Any]) -> None:
    print(json.dumps(summary, indent=2, allow_nan=False))


def print_table(title: str, rows: Iterable[Sequence[str]], header: Sequence[str] = ()) -> None:
    """A label on the left of each row, then figures aligned to the right."""
    table = WholeWordTable(*header, box=None, show_header=bool(header))
    for row in rows:
        table.add_row(*row)
    for column in table.columns[1:]:
        column.justify = "right"
    print_heading(f"\n{title}")
    PlainConsole().print(table)


def print_list(title: str, lines: Iterable[str]) -> None:
    screen = PlainConsole()
    wrapper = TextWrapper(screen.width, "  - ", "    ", break_on_hyphens=False)
    if wrapped := list(map(wrapper.fill, lines)):
        print_heading(f"\n{title}")
        screen.print("\n".join(wrapped), soft_wrap=True)


def print_written(words: Catalogue, paths: Iterable[Path]) -> None:
    """End a command with what it wrote, unwrapped so that a path can be copied."""
    print_heading(f"\n{words('terminal.wrote')}")
    for path in paths:
        print(f"  {path}")


def print_ending(words: Catalogue, summary: Mapping[str, Any], folder: Path) -> None:
    """What follows the answer of every job that writes a folder."""
    print_assumptions(words, summary, str(folder / SUMMARY_FILE))
    print_folder(words, folder)


def print_assumptions(words: Catalogue, summary: Mapping[str, Any], place: str) -> None:
    """What each input was read as, the assumptions that matter most, and the `place` of the rest.

    A summary that `word_assumptions` did not fill lists its weightiest assumptions first.
    """
    everything, read = summary.get("assumptions", ()), summary.get("read", ())
    main = summary.get("main_assumptions", everything[:MAIN_COUNT])
    others = len(set(everything) - {*main, *read, summary.get("recount")})
    print_list(words("terminal.read"), read)
    print_list(words("terminal.main_assumptions" if others else "terminal.assumptions"), main)
    if others:
        print(f"  {words('terminal.other_assumptions', count=others, place=place)}")


def print_folder(words: Catalogue, folder: Path) -> None:
    """The files of a results folder, with the page to open last."""
    files = (path for path in folder.iterdir() if not path.name.startswith("."))
    print_written(words, sorted(files, key=lambda path: (path.suffix == ".html", path.name)))
