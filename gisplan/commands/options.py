"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

DistrictName = Annotated[
    str, Argument(metavar="[DISTRICT]", help="A name in layers/, or a path to a district.")
]
Out = Annotated[
    Path | None, Option(metavar="DIR", help="Folder for the results. Default: new, in outputs/.")
]
Lang = Annotated[str, Option(metavar="en|fr", help="Language of maps and reports.")]
SavedLang = Annotated[
    str | None, Option("--lang", metavar="en|fr", help="Language. Default: a saved game's, or en.")
]
Json = Annotated[bool, Option("--json", help="Print the summary as JSON, and nothing else.")]
RulesName = Annotated[
    str | None, Option("--rules", metavar="exercise|planning|FILE", help="The ruleset.")
]
Seed = Annotated[
    int | None, Option(min=0, max=2**63 - 1, metavar="N", help="Seed for everything random.")
]
PlayerName = Annotated[
    str | None,
    Option(metavar="none|blanket|reactive|forecast|oracle", help="Who plays. Default: forecast."),
]
NoMaps = Annotated[bool, Option("--no-maps", help="Leave out the map of each turn.")]
Episodes = Annotated[
    int | None, Option(min=1, max=100, metavar="N", help="Length of a season. Default: 8.")
]
Resume = Annotated[Path | None, Option(metavar="FILE", help="Go on from a game.json.")]
Price = Annotated[
    str | None,
    Option(metavar="900EUR", help="Cost of building a square metre, to give damage in money."),
]
Workers = Annotated[
    int | None,
    Option(metavar="N", help="Processes on this machine. Default: one per core, up to 6."),
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run the storms on this Dask cluster instead.")
]
