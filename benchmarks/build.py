"""Building Porto Alegre, beside a plain OSMnx and GeoPandas script that does far less.

The script finds only which hexes a road joins and each hex's mean elevation. OSMnx cannot read
PBF, so it is handed the roads as XML, converted beforehand and outside its time. Both are timed as
whole processes, imports included, and the best of a few runs counts.
"""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import osmium
import psutil

from benchmarks.peer import DATA

TOWN = DATA / "porto-alegre"
RUNS = 3


def main() -> None:
    with TemporaryDirectory() as scratch:
        roads = Path(scratch) / "roads.osm"
        _write_roads(roads)
        files = {"dem": TOWN / "elevation.tif", "population": TOWN / "population.csv"}
        flags = [f"--{flag}={path}" for flag, path in files.items()]
        build = ["-m", "gisplan", "build", "poa", f"--osm={TOWN / 'streets.osm.pbf'}", "--offline"]
        commands = {
            "gisplan build": [*build, *flags],
            "plain script": [Path(__file__).with_name("plain_build.py"), roads, *files.values()],
        }
        runs = [[_seconds(command, scratch) for command in commands.values()] for _ in range(RUNS)]
    ours, theirs = (min(times) for times in zip(*runs, strict=True))
    for name, (wall_s, cpu_s) in zip(commands, (ours, theirs), strict=True):
        print(f"{name}: {wall_s:.1f} s ({cpu_s:.1f} s of CPU)")
    print(f"gisplan build takes {ours[0] / theirs[0]:.2f} of the script's time (target: under 1)")


def _write_roads(path: Path) -> None:
    """Only whole highways, since OSMnx takes any way for a street and fails on gaps."""
    source = TOWN / "streets.osm.pbf"
    ways = osmium.FileProcessor(source).with_locations()
    with osmium.BackReferenceWriter(path, ref_src=source) as writer:
        for way in ways.with_filter(osmium.filter.KeyFilter("highway")):
            if isinstance(way, osmium.osm.Way) and all(n.location.valid() for n in way.nodes):
                writer.add(way)


def _seconds(arguments: list, folder: str) -> tuple[float, float]:
    """Wall and CPU time."""
    before, started = psutil.Process().cpu_times(), time.perf_counter()
    subprocess.run([sys.executable, *arguments], cwd=folder, check=True, capture_output=True)
    wall_s, after = time.perf_counter() - started, psutil.Process().cpu_times()
    return wall_s, sum(after[2:4]) - sum(before[2:4])


if __name__ == "__main__":
    main()
