"""What a player can foresee from the tokens on the board: the dose to come and the time left."""

from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.games.dice import Dice
from gisplan.games.radiation.board import Kind, RadiationBoard
from gisplan.games.radiation.doses import reactor_doses_sv
from gisplan.games.radiation.rounds import STEPS
from gisplan.games.radiation.state import HEALTH

FUTURES = 96
ROUNDS_AHEAD = 8
ROUNDS_OF_WAITING = 3


@dataclass(frozen=True, eq=False)
class Outlook:
    """Averages over imagined futures, which owe nothing to the game's own dice."""

    lasts: FloatArray  # the chance that this vehicle gets to move again 0, 1, 2... rounds from now
    dose_now: FloatArray  # (Sv from 0, hexes): the chance of each survivable dose this round
    dose_soon: FloatArray  # likewise, added over the next few rounds
    mean_sv: FloatArray  # this round's, by hex
    kills_driver: FloatArray  # the chance this round, by hex


@lru_cache(maxsize=1)  # every player faces the same tokens in one step
def foresee(board: RadiationBoard, tokens: tuple[int, ...], kind: Kind) -> Outlook:
    """Play the dice on from the step in which that kind of vehicle moves."""
    held = np.tile(tokens, (FUTURES, 1))
    going = np.ones(FUTURES, dtype=bool)
    lasts, at_sickness = [1.0], []
    first = STEPS.index(kind) + 1
    for number, rolls in enumerate(_imagined_rolls(len(tokens))):
        step = STEPS[(first + number) % len(STEPS)]
        if step == "leak":
            held = held + rolls
            going &= held.max(axis=1) < board.rules.reactor_limit
            going &= held.sum(axis=1) < board.rules.board_limit
        elif step == "repair":
            held = np.maximum(0, held - rolls)
        elif step == "sickness":
            at_sickness.append(held * going[:, None])
        elif step == kind:
            lasts.append(float(going.mean()))
    doses = reactor_doses_sv(board, np.array(at_sickness[:ROUNDS_OF_WAITING], np.int16))
    totals = doses.sum(axis=2)
    return Outlook(
        lasts=np.array(lasts),
        dose_now=_chances(totals[0]),
        dose_soon=_chances(totals.sum(axis=0)),
        mean_sv=totals[0].mean(axis=0),
        kills_driver=(doses[0].max(axis=1) >= board.rules.driver_fatal_sv).mean(axis=0),
    )


@cache
def _imagined_rolls(reactors: int) -> BoolArray:
    """(steps, futures, reactors): which reactor each roll names. Every face is equally common."""
    steps = range(ROUNDS_AHEAD * len(STEPS))
    faces = np.array([Dice(0).shuffled(n, "imagined", FUTURES) for n in steps]) % (reactors + 1)
    return np.asarray(faces[..., None] == np.arange(reactors))


def _chances(dose: IntArray) -> FloatArray:
    return np.array([(dose == sv).mean(axis=0) for sv in range(len(HEALTH))])
