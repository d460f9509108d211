"""The command line. A command parses, calls a workflow and prints.

Most commands are made from `workflows.jobs` by `adapting`. The others have a module here, which
imports workflows inside its function so that `--help` answers at once.
"""

import atexit
import gc
import sys
import warnings
from importlib import import_module
from typing import Annotated

import typer

from gisplan.commands.adapting import for_typer, job_command
from gisplan.errors import GisplanError
from gisplan.storage.memory import share_one_heap
from gisplan.workflows.jobs import JOBS

COMMANDS = (
    "build", "info", "run", "water", "verify", "play", "replay", "season",
    "assess", "brief", "invest", "compare", "radiation", "rules", "language", "qgis-plugin",
)  # fmt: skip


def make_app() -> typer.Typer:
    """A command is a job, or a module with a function of its name or a Typer `app`."""
    app = typer.Typer(
        help="Flood evacuation planning and exercises on real districts. Start with: gisplan run",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_shared_options)
    for name in COMMANDS:
        if name in JOBS:
            command = job_command(JOBS[name])
        elif hasattr(module := import_module(f"{__name__}.{name.replace('-', '_')}"), "app"):
            app.add_typer(module.app, name=name)
            continue
        else:
            command = for_typer(getattr(module, name.replace("-", "_")))
        app.command(name, short_help=str(command.__doc__).partition("\n")[0])(command)
    return app


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"gisplan {version('gisplan')}")
        raise typer.Exit


Version = Annotated[
    bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
]


def _shared_options(_version: Version = False) -> None:
    pass


def main(args: list[str] | None = None) -> None:
    """Run a command. A fault that the user can put right prints one message and exits with 2."""
    # Readers make millions of small objects and almost no cycles: collecting often is wasted time.
    gc.set_threshold(100_000, 50, 100)
    atexit.register(gc.freeze)  # spares the last collection, which would visit every library
    share_one_heap()
    # Rasterio hides this warning about its own scratch rasters in a way that threads undo.
    warnings.filterwarnings("ignore", "Dataset has no geotransform")
    for stream in (sys.stdout, sys.stderr):
        # A pipe on Windows has a legacy code page, which cannot hold every street name.
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        make_app()(args, prog_name="gisplan")
    except GisplanError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
