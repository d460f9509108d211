"""Reading a year of 5-minute rain, beside the last release, in CPU time once all is loaded."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks import release

LAYOUTS = (
    ("date,time", "%d/%m/%Y,%H:%M"),
    ("time", "%m/%d/%Y %I:%M %p"),
    ("time", "%Y-%m-%dT%H:%M:%SZ"),
    ("time", "%Y-%m-%d %H:%M:%S"),
)
READ = """
import time, geopandas, shapely
from gisplan.sources.rain.read import read_rain
shapes = geopandas.GeoSeries([shapely.box(5e5, 5e6, 501e3, 5001e3)], crs=32631)
read_rain("short.csv", shapes)  # the libraries load their own data on first use
started = time.process_time()
total_mm = read_rain("rain.csv", shapes).mm.sum()
print(time.process_time() - started, total_mm)
"""


def main() -> None:
    times, chance = pd.date_range("2023", periods=105_120, freq="5min"), np.random.default_rng(0)
    mm = (chance.gamma(0.5, 1, len(times)) * (chance.random(len(times)) > 0.95)).round(1)
    with TemporaryDirectory() as scratch:
        (Path(scratch) / "short.csv").write_text(
            "time,rain_mm\n2023-01-20 10:00,2\n2023-01-20 11:00,1\n"
        )
        for header, layout in LAYOUTS:
            rows = map("{},{}\n".format, times.strftime(layout), mm)
            (Path(scratch) / "rain.csv").write_text("".join([f"{header},rain_mm\n", *rows]))
            ours_s = _seconds(Path(scratch), False, mm.sum())
            print(f"{layout}: {ours_s:.2f} s (target: under 1)")
        theirs_s = _seconds(Path(scratch), True, mm.sum())
    print(f"The release takes {theirs_s:.1f} s on the last, {theirs_s / ours_s:.0f} times as long")


def _seconds(folder: Path, old: bool, right_mm: float) -> float:
    command, environment = [sys.executable, "-c", READ], release.environment(folder, old)
    printed = subprocess.check_output(command, cwd=folder, env=environment, text=True)
    seconds, total_mm = map(float, printed.split())
    assert abs(total_mm - right_mm) < 0.1
    return seconds


if __name__ == "__main__":
    main()
