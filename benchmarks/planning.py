"""A hundred storms on Porto Alegre: against Landlab, in memory, and two workers against one."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import Measured, build_porto_alegre, forget_storms, measure
from benchmarks.peer import landlab_seconds

STORMS = 100
FEW_STORMS = 20


def assess(folder: Path, storms: int, workers: int) -> Measured:
    """The whole command, report and plan included, with no storm in the cache."""
    forget_storms(folder)
    return measure(folder, "assess", "poa", "--storms", storms, "--workers", workers)


def main() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        build_porto_alegre(folder)
        assess(folder, 2, 1)  # compiles the kernels
        few, two, one = (
            assess(folder, FEW_STORMS, 2),
            assess(folder, STORMS, 2),
            assess(folder, STORMS, 1),
        )
    timeless = {"seconds": None}
    landlab, solves = landlab_seconds(), two.summary["runs"]["computed"]
    print(f"Landlab, one storm: {landlab:.1f} s")
    print(f"{STORMS} storms in {solves} solves, two workers: {two.seconds:.1f} s")
    print(f"  in Landlab storms: {two.seconds / landlab:.2f} (target: under 2)")
    print(f"  memory, all processes: {two.peak_mb:.0f} MB (target: under 3,000)")
    print(f"  memory with {FEW_STORMS} storms: {few.peak_mb:.0f} MB")
    print(f"One worker: {one.seconds:.1f} s, {one.peak_mb:.0f} MB")
    print(f"  two are {one.seconds / two.seconds:.2f} times as fast (target: at least 1.7)")
    print(f"  identical results: {one.summary | timeless == two.summary | timeless}")


if __name__ == "__main__":
    main()
