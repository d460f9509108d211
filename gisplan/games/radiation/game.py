"""A game is a board, a seed and a log of orders. Saving, undoing and replaying all rest on that."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from gisplan.errors import InputError
from gisplan.games.dice import Dice
from gisplan.games.log import Entry, Log
from gisplan.games.radiation.board import RadiationBoard
from gisplan.games.radiation.orders import Order, order_to_text, text_to_order
from gisplan.games.radiation.players import PLAYERS
from gisplan.games.radiation.rounds import Luck, begin, step
from gisplan.games.radiation.state import RadiationState
from gisplan.language.catalogue import error_from, reason_for

HUMAN = "human"


@dataclass(frozen=True, eq=False)
class RadiationGame:
    """A game under way: its board, its seed and its orders so far."""

    board: RadiationBoard
    seed: int
    seating: tuple[str, ...]  # who plays each seat: HUMAN, or the name of an automatic player
    state: RadiationState
    log: Log = ()
    before: "RadiationGame | None" = (
        None  # one order ago, if that order was part of the move under way
    )

    @property
    def frames(self) -> tuple[RadiationState, ...]:
        """The opening, the close of each finished round, and the present."""
        return (*self.state.past, self.state)


def new_game(board: RadiationBoard, seed: int, seating: Sequence[str]) -> RadiationGame:
    return RadiationGame(board, seed, tuple(seating), begin(board, Luck(board, Dice(seed))))


def give(game: RadiationGame, order: Order) -> RadiationGame:
    """The game after one more order. An illegal one raises an InputError that says why."""
    was = game.state
    state = step(game.board, was, order, Luck(game.board, Dice(game.seed)))
    log = (*game.log, Entry(was.round, order_to_text(order, game.board)))
    same_move = not state.ending and (state.round, state.agenda) == (was.round, was.agenda)
    return replace(game, state=state, log=log, before=game if same_move else None)


def undo(game: RadiationGame) -> RadiationGame:
    """Take back the last order of the move under way. A finished move stands: dice may follow."""
    if game.before is None:
        raise error_from("radiation.refused.undo")
    return replace(game.before, seating=game.seating)


def play_on(game: RadiationGame) -> RadiationGame:
    """Let automatic players act until a person must, or the game ends."""
    while not game.state.ending and (name := game.seating[game.state.task.seat]) != HUMAN:
        whim = float(Dice(game.seed).uniform(len(game.log), "whim")[0])
        for order in PLAYERS[name](game.board, game.state, whim):
            game = give(game, order)
    return game


def replayed(game: RadiationGame, log: Iterable[Entry]) -> RadiationGame:
    for number, entry in enumerate(log, 1):
        try:
            if entry.turn != game.state.round:
                raise error_from(
                    "radiation.refused.round", marked=str(entry.turn)[:20], round=game.state.round
                )
            game = give(game, text_to_order(entry.text, game.board))
        except InputError as error:
            raise error_from(
                "radiation.refused.in_log",
                number=number,
                text=entry.text[:60],
                reason=reason_for(error),
            ) from error
    return game
