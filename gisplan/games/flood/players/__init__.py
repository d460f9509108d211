"""Automatic players. Each turns a `Knowledge` into a turn's orders, as text.

Start at `simple`. `planner` is the `forecast` and `oracle` players, and uses `deadlines` and
`support`. `moves` has what all share, and `investor` spends a season's budget.
"""

from collections.abc import Sequence

from gisplan.games.flood.board.hazard import BoardFlood
from gisplan.games.flood.board.world import World
from gisplan.games.flood.knowledge import Player
from gisplan.games.flood.players.planner import Planner
from gisplan.games.flood.players.simple import blanket, idle, reactive
from gisplan.language.catalogue import error_from

PLAYERS = ("none", "blanket", "reactive", "forecast", "oracle")


def check_player(name: str) -> str:
    """The name as `PLAYERS` spells it."""
    if name.lower() not in PLAYERS:
        raise error_from("errors.flood.player", word=name, names=", ".join(PLAYERS))
    return name.lower()


def make_player(name: str, world: World, library: Sequence[BoardFlood] = ()) -> Player:
    """An automatic player, by name.

    `library` has a hazard for each of `candidate_storms`. Only the oracle sees `world`'s own.
    """
    name = check_player(name)
    if name == "oracle":
        return Planner(world.board, (world.hazard,), world.zone)
    if name == "forecast":
        if not library:
            raise ValueError("the forecast player needs the library of candidate storms")
        return Planner(world.board, library)
    return {"none": idle, "blanket": blanket, "reactive": reactive}[name]
