"""The options of the commands that start a game's server."""

from typing import Annotated

from typer import Option

Host = Annotated[
    str | None,
    Option(metavar="H", help="Address to listen on; 0.0.0.0 for a room. Default: this machine."),
]
Port = Annotated[
    int, Option(min=0, max=65535, metavar="N", help="Default: any free port.", show_default=False)
]
NoBrowser = Annotated[bool, Option("--no-browser", help="Print the addresses, and open nothing.")]
