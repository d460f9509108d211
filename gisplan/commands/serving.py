"""What the commands that start a game's server share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    from gisplan.language.catalogue import Catalogue

Host = Annotated[
    str | None,
    Option(metavar="H", help="Address to listen on; 0.0.0.0 for a room. Default: this machine."),
]
Port = Annotated[
    int, Option(min=0, max=65535, metavar="N", help="Default: any free port.", show_default=False)
]
NoBrowser = Annotated[bool, Option("--no-browser", help="Print the addresses, and open nothing.")]


def print_save_file(words: "Catalogue", file: Path) -> None:
    """Say where the game is saved. Do it at the start, since the program may be killed."""
    print(words("play.saved_in", file=str(file)), flush=True)


def print_how_to_resume(words: "Catalogue", command: str, file: Path) -> None:
    quoted = f'"{file}"' if " " in str(file) else file  # double quotes suit every system's shell
    print(f"\n{words('play.go_on')}\n  gisplan {command} --resume {quoted}")
