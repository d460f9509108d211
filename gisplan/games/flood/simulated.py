"""An evacuation that was simulated on the streets, laid out as an episode for maps and files."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gisplan.arrays import FloatArray, IntArray, round_together
from gisplan.games.flood.board.counters import NEAREST, NEVER, Booking, Directive, Status
from gisplan.games.flood.board.world import World
from gisplan.games.flood.episode import Episode, play
from gisplan.games.flood.state import State, copied
from gisplan.language.message import Message


class SimulatedPeople(NamedTuple):
    """People by the hex that they leave, at the end of each turn: (turns + 1, hexes)."""

    ordered_min: FloatArray  # by hex alone; NaN if it is never ordered out
    walking: FloatArray  # on their way, by any means
    saved: FloatArray  # the threatened who are in a shelter or with friends so far
    needless: FloatArray  # the others who are
    occupants: FloatArray  # (turns + 1, shelters of the board)


@dataclass(frozen=True, eq=False, kw_only=True)
class SimulatedEpisode(Episode):
    simulated: SimulatedPeople

    @property
    def assumptions(self) -> tuple[Message, ...]:
        of_the_game = ("game.assumed.exercise", "game.assumed.foreknown", "game.assumed.open_links")
        return tuple(note for note in super().assumptions if note.key not in of_the_game)


def as_episode(world: World, simulated: SimulatedPeople) -> SimulatedEpisode:
    """An episode with the water of a game with no orders, and the simulation's people."""
    states = tuple(_with_people(world, state, simulated) for state in play(world).states)
    return SimulatedEpisode(world, states, simulated=simulated)


def _got_out(world: World, simulated: SimulatedPeople, turn: int) -> tuple[IntArray, IntArray]:
    """The saved and the needless in whole people, so that every page and layer adds up."""
    threatened = world.hazard.threatened
    return (
        np.minimum(round_together(simulated.saved[turn]), threatened),
        np.minimum(round_together(simulated.needless[turn]), world.board.present - threatened),
    )


def _with_people(world: World, idle: State, simulated: SimulatedPeople) -> State:
    state, turn, present = copied(idle), idle.turn, world.board.present
    people, tally = state.people, state.tally
    saved, needless = _got_out(world, simulated, turn)
    people.sheltered = saved + needless
    people.walking = np.minimum(round_together(simulated.walking[turn]), present - people.sheltered)
    people.victims[:] = 0
    town, hazard = world.board.town, world.hazard
    people.waiting = np.maximum(hazard.threatened - saved - people.walking, 0)
    others = present - people.sheltered - people.walking - people.waiting
    # Whoever the water reaches and need not leave goes upstairs. The last turn takes in the rest.
    until_min = np.inf if turn == world.turns else state.span.end_min
    staying = (town.people - hazard.threatened_at_homes) * hazard.impact.reached
    to_come = town.whole_by_hex(staying * (hazard.impact.reached_min > until_min))
    upstairs = hazard.flooded + hazard.cut_off - hazard.threatened - to_come
    people.upstairs = upstairs.clip(0, others)
    people.downstairs = others - people.upstairs
    tally.arrived[:], tally.saved[:], tally.threatened_share[:] = saved, saved, 1

    ordered = simulated.ordered_min <= state.span.end_min
    in_all = np.add(*_got_out(world, simulated, -1))
    stages = (~ordered, people.walking > 0, people.sheltered >= in_all)
    statuses = (Status.UNORDERED, Status.MOVING, Status.ARRIVED)
    ordered_turn = np.nan_to_num(simulated.ordered_min).clip(0) // world.rules.clock.turn_min + 1
    return replace(
        state,
        status=np.select(stages, statuses, Status.ALERTED).astype(np.int8),
        directive=np.where(ordered, Directive.EVACUATE, Directive.NONE).astype(np.int8),
        ordered_out=ordered,
        unsupplied=np.zeros_like(state.unsupplied),
        ordered_turn=np.where(ordered, ordered_turn, NEVER).astype(np.int16),
        calls=tuple(Booking(row, NEAREST, in_all[row]) for row in np.flatnonzero(ordered).tolist()),
        occupants=round_together(simulated.occupants[turn]),
    )
