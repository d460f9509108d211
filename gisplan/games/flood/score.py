"""The score, in its separate terms."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gisplan.arrays import BoolArray, FloatArray, IntArray, round_together
from gisplan.games.flood.board.world import World
from gisplan.games.flood.state import State


@dataclass(frozen=True)
class Score:
    """An episode's people and points.

    Capital, points and the bound are None if the rules keep no score.
    """

    present: int
    no_upper_floor: int
    flooded: int
    cut_off: int
    unknown: int
    threatened: int
    saved: int
    needless: int  # places and seats taken by people who were never threatened
    late: int  # got out after the water had reached them: part of `left_behind`
    in_flooded_shelter: int  # likewise part of it
    victims: int
    unsupplied: int
    places_used: int  # seats too
    capital: int | None = None
    points_saved: int | None = None
    points_needless: int | None = None
    points_victims: int | None = None
    points_capital: int | None = None
    total: int | None = None
    bound: int | None = None

    @property
    def left_behind(self) -> int:
        return self.threatened - self.saved

    @property
    def recall(self) -> float | None:
        return ratio(self.saved, self.threatened)

    @property
    def precision(self) -> float | None:
        return ratio(self.places_used - self.needless, self.places_used)


class Hits(NamedTuple):
    """How well the forecast map matches the hexes with threatened people."""

    painted: int
    threatened: int
    both: int

    @property
    def recall(self) -> float | None:
        return ratio(self.both, self.threatened)

    @property
    def precision(self) -> float | None:
        return ratio(self.both, self.painted)


def ratio(part: int, whole: int) -> float | None:
    """None, for not applicable, when there is no whole.

    >>> ratio(1, 4), ratio(0, 0)
    (0.25, None)
    """
    return part / whole if whole else None


def saved_by_hex(world: World, state: State) -> IntArray:
    return np.minimum(round_together(state.tally.saved), world.hazard.threatened)


def unsaved_by_hex(world: World, state: State) -> FloatArray:
    """The threatened who have not been saved."""
    return (world.hazard.threatened - saved_by_hex(world, state)).astype(float)


def needless_by_hex(state: State) -> FloatArray:
    return np.maximum(state.people.arrived - state.tally.arrived, 0)


def score_of(world: World, state: State) -> Score:
    hazard, rules, people = world.hazard, world.rules, state.people
    arrived, tally = people.arrived, state.tally
    counts: dict[str, IntArray | FloatArray] = {
        "present": world.board.present,
        "no_upper_floor": world.board.no_upper_floor,
        "flooded": hazard.flooded,
        "cut_off": hazard.cut_off,
        "unknown": hazard.unknown,
        "threatened": hazard.threatened,
        "saved": saved_by_hex(world, state),
        "needless": needless_by_hex(state),
        "late": tally.arrived - tally.saved - tally.in_flooded_shelter,
        "in_flooded_shelter": tally.in_flooded_shelter,
        "victims": people.victims,
        "unsupplied": state.unsupplied,
        "places_used": arrived,
    }
    totals = {name: round(float(by_hex.sum())) for name, by_hex in counts.items()}
    if not rules.score.kept:
        return Score(**totals)
    capital = _final_capital(world, state)
    points = {
        "points_saved": rules.score.saved * totals["saved"],
        "points_needless": rules.score.needless * totals["needless"],
        "points_victims": rules.score.victim * totals["victims"],
        "points_capital": rules.score.capital * (capital - rules.politics.capital),
    }
    bound = rules.score.saved * min(totals["threatened"], _places_and_seats(world))
    return Score(**totals, **points, capital=capital, total=sum(points.values()), bound=bound)


def judge_forecast(world: World, painted: BoolArray) -> Hits:
    """Score the forecast map. Paint on hexes where nobody is counts neither way."""
    board, threatened = world.board, world.hazard.threatened > 0
    painted = painted & board.peopled
    return Hits(int(painted.sum()), int(threatened.sum()), int((painted & threatened).sum()))


def _final_capital(world: World, state: State) -> int:
    politics = world.rules.politics
    vindicated = sum(not world.hazard.threatened[list(sector)].any() for sector in state.refused)
    return min(state.capital + vindicated * politics.vindication, politics.most_capital)


def _places_and_seats(world: World) -> int:
    """The shelters' places, and the seats of as many convoys as the episode has time for."""
    board, progress = world.board, world.rules.progress
    minutes = world.turns * world.rules.clock.turn_min
    convoys = int(minutes * progress.alone // progress.convoy_min) if board.exit.any() else 0
    return int(board.shelters.places.sum()) + convoys * progress.convoy_seats
