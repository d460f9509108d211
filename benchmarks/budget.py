"""`run` and `assess` on Porto Alegre beside the last release, in time and peak memory."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import Measured, build_porto_alegre, forget_storms, measure
from benchmarks.release import instruction_set

RUN = "run", "poa", "--storm", "70mm/2h", "--out", "run"
ASSESS = "assess", "poa", "--workers", 2, "--out", "assess"
# The release's design storms last 1 to 3 hours. Ours last up to 12 on this town.
SHORT_STORMS = 'preset = "planning"\n[planning.ensemble]\nlongest_min = 180\n'


def measure_jobs(release: bool) -> dict[str, Measured]:
    """Each version builds its own district, and starts each job with no storm in its cache."""
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def afresh(*command: object) -> Measured:
            forget_storms(folder)
            return measure(folder, *command, release=release)

        build_porto_alegre(folder, release)
        jobs = {"The first run, which compiles": afresh(*RUN), "run": afresh(*RUN)}
        afresh("assess", "poa", "--storms", 2, "--workers", 1)  # compiles what only it uses
        jobs["assess"] = afresh(*ASSESS)
        (folder / "short.toml").write_text(SHORT_STORMS, "utf-8")
        short = jobs["assess"] if release else afresh(*ASSESS, "--rules", "short.toml")
    return jobs | {"assess, on storms of up to 3 hours": short}


def main() -> None:
    ours, theirs = measure_jobs(release=False), measure_jobs(release=True)
    print(f"With {instruction_set()}.")
    print("| Job | Time | Release | Ratio | In CPU time | Memory | Release | Ratio |")
    for job, new in ours.items():
        old = theirs[job]
        print(
            f"| {job} | {new.seconds:.1f} s | {old.seconds:.1f} s "
            f"| {new.seconds / old.seconds:.2f} | {new.cpu_seconds / old.cpu_seconds:.2f} "
            f"| {new.peak_mb:.0f} MB | {old.peak_mb:.0f} MB | {new.peak_mb / old.peak_mb:.2f} |"
        )


if __name__ == "__main__":
    main()
