"""A whole Porto Alegre run, with maps, against Landlab's time for the water alone."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import build_porto_alegre, forget_storms, measure
from benchmarks.peer import landlab_seconds


def main() -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        build_porto_alegre(folder)
        command = "run", "poa", "--storm", "70mm/2h", "--out", "run"
        runs = {"first use, compiling": measure(folder, *command)}
        forget_storms(folder)
        runs["compiled, no storm cached"] = measure(folder, *command)
        runs["storms cached"] = measure(folder, *command)
    print(f"A whole run; Landlab took {landlab_seconds():.1f} s. Target: under 0.33, and 1,500 MB")
    for name, run in runs.items():
        share = run.seconds / landlab_seconds()
        print(f"  {name:26} {run.seconds:5.1f} s  {share:.2f} of Landlab  {run.peak_mb:5.0f} MB")
        print(f"    {run.summary['seconds']}")


if __name__ == "__main__":
    main()
