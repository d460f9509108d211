"""`brief` on Porto Alegre, which should take no longer than two runs of `run`."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import Measured, build_porto_alegre, forget_storms, measure

RUN = "run", "poa", "--storm", "115mm/3h", "--out", "run"
BRIEF = "brief", "poa", "--storm", "90-140mm/3h", "--start", "21:00", "--out", "brief"


def main() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)

        def afresh(*command: object) -> Measured:
            forget_storms(folder)
            return measure(folder, *command)

        build_porto_alegre(folder)
        for command in (RUN, BRIEF):  # compiles the kernels
            afresh(*command)
        run, brief = afresh(*RUN), afresh(*BRIEF)
    print(f"run: {run.seconds:.1f} s, {run.cpu_seconds:.1f} s of CPU time")
    print(f"brief: {brief.seconds:.1f} s, {brief.cpu_seconds:.1f} s of CPU time")
    print(f"  in runs: {brief.seconds / run.seconds:.2f} (at most 2)")
    print(f"  in CPU time: {brief.cpu_seconds / run.cpu_seconds:.2f}")


if __name__ == "__main__":
    main()
