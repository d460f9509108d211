"""A finished game's results, beside its save, and the earlier attempts that a replay sets aside."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from gisplan.errors import OutputError
from gisplan.export.gis.package import GEOPACKAGE
from gisplan.export.gis.project import PROJECT
from gisplan.games.flood.episode import Episode
from gisplan.language.catalogue import Catalogue, error_from
from gisplan.storage.atomic import check_closed, result_folder
from gisplan.workflows.games.exercise import Exercise
from gisplan.workflows.games.run import write_run
from gisplan.workflows.games.saves.files import DISTRICT_FILE, SAVE_FILE
from gisplan.workflows.games.saves.flood import WATER_FILE, ZONES_FILE, FloodSave
from gisplan.workflows.results import SUMMARY_FILE

ATTEMPTS = "attempts"
# The summary comes last and goes first, so that the rest is whole whenever it is there.
RESULTS = (
    "turns", "tables", GEOPACKAGE, PROJECT, "depth.tif", "peak_depth.tif", "peak_speed.tif",
    "hazard.tif", "ground.tif", "index.html", SUMMARY_FILE,
)  # fmt: skip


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
        for name in _present(staging, RESULTS):
            (staging / name).rename(folder / name)
        shutil.rmtree(staging)


def shelve_results(folder: Path) -> None:
    """Keep a finished game whole in `attempts/`, and leave its folder with the save alone."""
    if not has_results(folder):
        return
    check_closed(folder / GEOPACKAGE)
    shelves = (folder / ATTEMPTS / f"{number:02}" for number in count(1))
    with result_folder(next(shelf for shelf in shelves if not shelf.exists())) as draft:
        for name in _present(folder, (SAVE_FILE, DISTRICT_FILE, WATER_FILE, ZONES_FILE, *RESULTS)):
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


def _remove_results(folder: Path) -> None:
    for name in reversed(_present(folder, RESULTS)):
        if (folder / name).is_dir():
            shutil.rmtree(folder / name)
        else:
            (folder / name).unlink()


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
