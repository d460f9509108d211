"""A finished game's results, beside its save, and the earlier attempts that a replay sets aside."""

import json
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from gisplan.errors import OutputError
from gisplan.export.gis.package import GEOPACKAGE
from gisplan.games.flood.episode import Episode
from gisplan.language.catalogue import Catalogue, error_from
from gisplan.storage.atomic import MANIFEST, check_closed, result_folder
from gisplan.workflows.games.exercise import Exercise
from gisplan.workflows.games.run import write_run
from gisplan.workflows.games.saves.files import DISTRICT_FILE, LANGUAGE_FILE, SAVE_FILE
from gisplan.workflows.games.saves.flood import WATER_FILE, ZONES_FILE, FloodSave
from gisplan.workflows.results import SUMMARY_FILE

ATTEMPTS = "attempts"
RESULTS_LIST = ".gisplan-results"  # the names that `write_results` put beside the save
KEPT = (SAVE_FILE, LANGUAGE_FILE, DISTRICT_FILE, WATER_FILE, ZONES_FILE)  # the save's own files


def has_results(folder: Path) -> bool:
    return (folder / SUMMARY_FILE).is_file() and (folder / "index.html").is_file()


def write_results(
    folder: Path, exercise: Exercise, episode: Episode, save: FloodSave, words: Catalogue
) -> None:
    staging = folder / ".results"
    shutil.rmtree(staging, ignore_errors=True)
    with result_folder(staging) as draft:
        write_run(draft, exercise, episode, save.player, words, recounted=save.recount)
    with _changing(folder):
        _remove_results(folder)
        names = _in_order(path.name for path in staging.iterdir())
        (folder / RESULTS_LIST).write_text("\n".join(names), "utf-8")
        for name in names:
            _remove(folder / name)
            (staging / name).rename(folder / name)
        shutil.rmtree(staging)


def shelve_results(folder: Path) -> None:
    """Keep a finished game whole in `attempts/`, and leave its folder with the save alone."""
    if not has_results(folder):
        return
    check_closed(folder / GEOPACKAGE)
    shelves = (folder / ATTEMPTS / f"{number:02}" for number in count(1))
    with result_folder(next(shelf for shelf in shelves if not shelf.exists())) as draft:
        for name in (*_present(folder, KEPT), *_in_order(path.name for path in folder.iterdir())):
            copy = shutil.copytree if (folder / name).is_dir() else shutil.copyfile
            copy(folder / name, draft / name)
    with _changing(folder):
        _remove_results(folder)


def best_earlier_score(folder: Path) -> int | None:
    """Of the attempts set aside whose summaries can still be read."""
    totals = []
    for summary in (folder / ATTEMPTS).glob(f"*/{SUMMARY_FILE}"):
        with suppress(OSError, ValueError, LookupError, TypeError):
            totals.append(int(json.loads(summary.read_text("utf-8"))["score"]["total"]))
    return max(totals, default=None)


def _results(folder: Path) -> list[str]:
    """As listed by the game that wrote them, or else by the run that did."""
    listed, manifest = folder / RESULTS_LIST, folder / MANIFEST
    if listed.is_file():
        return _in_order(listed.read_text("utf-8", "replace").splitlines())
    entries = manifest.read_text("utf-8", "replace").splitlines() if manifest.is_file() else []
    return _in_order(["index.html", SUMMARY_FILE, *(entry.partition(" ")[2] for entry in entries)])


def _in_order(paths: Iterable[str]) -> list[str]:
    """The summary comes last and goes first, so that the rest is whole whenever it is there."""
    names = {re.split(r"[/\\:]", path)[0] for path in paths} - {*KEPT, ATTEMPTS, ""}
    shown = (name for name in names if not name.startswith("."))
    return sorted(shown, key=lambda name: (name == SUMMARY_FILE, name))


def _remove_results(folder: Path) -> None:
    for name in reversed(_results(folder)):
        _remove(folder / name)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _present(folder: Path, names: tuple[str, ...]) -> list[str]:
    return [name for name in names if (folder / name).exists()]


@contextmanager
def _changing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise error_from(
            "errors.save.locked",
            OutputError,
            file=str(error.filename or folder),
            cause=str(error.strerror),
        ) from error
