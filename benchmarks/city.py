"""A generated city of over 12,000 hexes against a tenth of it, on the same terrain cell."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.measure import Measured, forget_storms, measure
from gisplan.arrays import FloatArray
from tests.towns import flags, write_town

RINGS = {"town": 20, "city": 64}  # 1,261 and 12,481 hexes
STORM = "--storm", "130mm/2h"
RECORDER = Path(__file__).with_suffix(".js")


def hills(x: FloatArray, y: FloatArray) -> FloatArray:
    """The same ridges and hollows every few kilometres, so that both sizes flood alike."""
    return 50 + 6 * np.sin(x / 520) * np.cos(y / 430) + 2 * np.sin((x + 2 * y) / 310)


def commands(folder: Path, name: str) -> dict[str, Measured]:
    files = write_town(folder / name, rings=RINGS[name], terrain=hills, block_m=170)
    forget_storms(folder)
    return {
        "build": measure(folder, "build", name, *flags(files), "--cell-size", 30),
        "run": measure(folder, "run", name, *STORM, "--out", f"{name}-run"),
        "assess": measure(folder, "assess", name, *STORM, "--storms", 4, "--workers", 1),
    }


def frame_ms(page: Path) -> tuple[FloatArray, float]:
    """Each frame of a drag of the map, and the redraw on release, with no graphics card."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_context(offline=True).new_page()
        tab.goto(page.as_uri())
        tab.wait_for_selector("body[data-ready]", timeout=120_000)
        centre = "window.gisplanView.map.getCenter()"
        before = tab.evaluate(centre)
        tab.mouse.move(300, 350)
        tab.mouse.down()
        tab.evaluate(RECORDER.read_text("utf-8"))
        tab.mouse.move(800, 450, steps=90)
        dragging = np.array(tab.evaluate("window.gaps.splice(0)"))
        tab.mouse.up()
        tab.wait_for_timeout(3000)
        assert tab.evaluate(centre) != before
        return dragging, max(tab.evaluate("window.gaps"))


def main() -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        commands(folder, "town")  # compiles the kernels
        town, city = (commands(folder, name) for name in RINGS)
        frames = {name: frame_ms(folder / f"{name}-run" / "index.html") for name in RINGS}
    print("Town, city and their ratio. Target: 12 times the time, 10 times the memory")
    for job in town:
        a, b = town[job], city[job]
        print(
            f"  {job:7} {a.seconds:6.1f} s {b.seconds:6.1f} s {b.seconds / a.seconds:5.1f} x"
            f"   {a.peak_mb:6.0f} MB {b.peak_mb:6.0f} MB {b.peak_mb / a.peak_mb:5.1f} x"
        )
    for name, small in town["run"].summary["seconds"].items():
        large = city["run"].summary["seconds"][name]
        print(f"    run, {name:9} {small:6.1f} s {large:6.1f} s {large / small:5.1f} x")
    for name, (gaps, redraw) in frames.items():
        print(
            f"  dragging the {name}: {np.median(gaps):.0f} ms a frame, {gaps.max():.0f} at worst; "
            f"{redraw:.0f} ms to redraw on release"
        )


if __name__ == "__main__":
    main()
