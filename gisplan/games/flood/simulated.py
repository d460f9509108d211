"""An evacuation that was simulated on the streets, laid out as an episode for maps and files."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gisplan.arrays import FloatArray, round_together
from gisplan.games.flood.board.counters import NEAREST, NEVER, Booking, Directive, Status
from gisplan.games.flood.board.world import World
from gisplan.games.flood.episode import Episode, play
from gisplan.games.flood.state import State, copied
from gisplan.language.message import Message


class SimulatedPeople(NamedTuple):
    """People by the hex that they leave, at the end of each turn: (turns + 1, hexes)."""

    ordered_min: FloatArray  # by hex alone; NaN if it is never ordered out
    walking: FloatArray  # on their way, by any means
    arrived: FloatArray  # so far
    saved: FloatArray  # those of them who were threatened, and in time
    needless: FloatArray  # those of them who were not threatened
    occupants: FloatArray  # (turns + 1, shelters of the board)


@dataclass(frozen=True, eq=False, kw_only=True)
class SimulatedEpisode(Episode):
    simulated: SimulatedPeople

    @property
    def assumptions(self) -> tuple[Message, ...]:
        of_the_game = ("game.assumed.exercise", "game.assumed.foreknown", "game.assumed.open_links")
        return tuple(note for note in super().assumptions if note.key not in of_the_game)


def as_episode(world: World, simulated: SimulatedPeople) -> SimulatedEpisode:
    """The water is that of a game with no orders, and the people are the simulation's."""
    states = tuple(_with_people(world, state, simulated) for state in play(world).states)
    return SimulatedEpisode(world, states, simulated=simulated)


def _with_people(world: World, idle: State, simulated: SimulatedPeople) -> State:
    state, turn, present = copied(idle), idle.turn, world.board.present
    people, tally = state.people, state.tally
    people.sheltered = np.minimum(round_together(simulated.arrived[turn]), present)
    people.walking = np.minimum(round_together(simulated.walking[turn]), present - people.sheltered)
    people.victims[:] = 0
    staying = present - people.sheltered - people.walking
    people.waiting = np.maximum(world.zones.leavers - people.sheltered - people.walking, 0)
    # Whoever the water reaches and need not leave goes upstairs. The last turn takes in the rest.
    town, hazard = world.board.town, world.hazard
    until_min = np.inf if turn == world.turns else state.span.end_min
    reached = hazard.impact.reached & (hazard.impact.reached_min <= until_min)
    upstairs = town.whole_by_hex((town.people - hazard.threatened_at_homes) * reached)
    people.upstairs = np.minimum(upstairs, staying - people.waiting)
    people.downstairs = staying - people.waiting - people.upstairs
    tally.arrived = simulated.arrived[turn] - simulated.needless[turn]
    tally.saved, tally.threatened_share[:] = simulated.saved[turn], 1

    ordered = simulated.ordered_min <= state.span.end_min
    in_all = round_together(simulated.arrived[-1] + simulated.walking[-1])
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
