"""Run the named benchmarks, or all, in one process, so that they share one run of Landlab."""

import sys
from importlib import import_module

NAMES = (
    "solver",
    "water",
    "recession",
    "run",
    "budget",
    "build",
    "gauge",
    "episode",
    "pages",
    "play",
    "planning",
    "damage",
    "brief",
    "city",
)

for name in sys.argv[1:] or NAMES:
    print(f"\n== {name}", flush=True)
    del sys.argv[1:]  # a benchmark that takes options must not see these names
    import_module(f"benchmarks.{name}").main()
