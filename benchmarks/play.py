"""From a click on "End turn" to the redrawn map, on Porto Alegre, in Chromium.

The game holds the oracle's orders, so there are evacuations to route and draw. The last turn is
left out, since it also writes the debrief. CPU time adds up the server and all of the browser's
processes, so it barely changes on a busy machine.
"""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil
from playwright.sync_api import sync_playwright

from benchmarks.measure import build_porto_alegre, measure

TARGET_MS = 200
SCRIPT = Path(__file__).with_suffix(".js")


def main() -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        build_porto_alegre(folder)
        save, turns = _unplayed_game(folder)
        with _serving(folder, save) as address:
            times = _end_turns(address, turns - 1)
    print(f"Ending a turn and redrawing, over {len(times)} turns (target: {TARGET_MS} ms)")
    for clock, times_ms in zip(("Elapsed", "CPU"), zip(*times, strict=True), strict=True):
        print(f"{clock}: median {median(times_ms):.0f} ms, slowest {max(times_ms):.0f} ms")


def _unplayed_game(folder: Path) -> tuple[Path, int]:
    """A save with all the oracle's orders, and no turn played yet."""
    options = ("--storm", "70mm/2h", "--player", "oracle", "--no-maps", "--out", "run")
    turns = measure(folder, "run", "poa", *options).summary["turns"]
    save = json.loads((folder / "run" / "game.json").read_text("utf-8"))
    file = folder / "run" / "unplayed.json"
    file.write_text(json.dumps(save | {"turns_played": 0, "room": {"begun": True}}), "utf-8")
    return file, turns


@contextmanager
def _serving(folder: Path, save: Path) -> Iterator[str]:
    command = [sys.executable, "-m", "gisplan", "play", "--resume", str(save), "--no-browser"]
    env = os.environ | {"GISPLAN_CACHE": str(folder / "cache")}
    with subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.PIPE, text=True) as game:
        try:
            yield next(line.strip() for line in game.stdout or () if "http://" in line)
        finally:
            game.terminate()


def _end_turns(address: str, turns: int) -> list[tuple[float, float]]:
    """Each turn's milliseconds, elapsed and of CPU."""
    names = "chromium-headless-shell", "chromium", "google-chrome"
    executable = next(filter(None, map(shutil.which, names)), None)
    with sync_playwright() as playwright:
        quiet = ["--disable-gpu", "--disable-background-networking"]
        browser = playwright.chromium.launch(executable_path=executable, args=quiet)
        page = browser.new_page(viewport={"width": 1360, "height": 860})
        page.goto(address)
        page.wait_for_selector("body[data-ready]")
        family, times = psutil.Process().children(recursive=True), []
        for _ in range(turns):
            page.wait_for_timeout(300)
            before_ms = _cpu_ms(family)
            times.append((page.evaluate(SCRIPT.read_text("utf-8")), _cpu_ms(family) - before_ms))
        return times


def _cpu_ms(processes: list[psutil.Process]) -> float:
    return 1000 * sum(sum(each.cpu_times()[:2]) for each in processes if each.is_running())


if __name__ == "__main__":
    main()
