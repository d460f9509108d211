"""The good player's moves: it plans pick-ups, and weighs the dose to come and the time left.

It searches every chain of halts (pick-ups and airfields) within this round's range. Each chain may
end on any free hex, which is valued by the trip that it leads on to. Values are in people saved.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache

import numpy as np

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.games.dice import Dice
from gisplan.games.radiation.board import Kind, RadiationBoard
from gisplan.games.radiation.doses import reactor_doses_sv
from gisplan.games.radiation.moves import may_stop, reach
from gisplan.games.radiation.orders import FlyOut, Go, Load, Order, Stop
from gisplan.games.radiation.rounds import STEPS
from gisplan.games.radiation.state import HEALTH, RadiationState, Vehicle

FUTURES = 96
ROUNDS_AHEAD = 8
ROUNDS_OF_WAITING = 3

WORTH = np.array([1.0, 0.93, 0.85])  # of a saved person by health, which breaks ties
FETCHED_LATER = 0.45  # the chance that someone who is left, and lives, is saved all the same
PATIENCE = 0.8  # what a rescue is worth a round later: the vehicle could have made other trips
DRIVER_PATIENCE = 0.99
# A dead driver also forfeits one more trip, that many rounds from now and worth that much a seat.
LATER_TRIP_ROUNDS, LATER_TRIP_WORTH = 3, 0.5
COUNTER_COST = 0.08
SUPPLY_COST = 0.1
MOST_SUPPLIES = 3  # spent in one move
MOST_HALTS = 4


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


@dataclass(frozen=True, eq=False)
class _Plan:
    """A move so far."""

    hex: int
    travelled: int
    orders: tuple[Order, ...]
    waiting: dict[int, list[int]]  # the player's people on foot, by hex and health
    passengers: int
    stake: FloatArray  # by health: what delivering them gains over leaving them where they were
    delivered: float = 0.0
    halts: int = 0


def plan_move(board: RadiationBoard, state: RadiationState, vehicle: Vehicle) -> list[Order]:
    """The orders of the whole move that promises most."""
    return _Search(board, state, vehicle).best()


class _Search:
    def __init__(self, board: RadiationBoard, state: RadiationState, vehicle: Vehicle) -> None:
        self.board, self.state, self.vehicle = board, state, vehicle
        self.fleet = board.fleet(vehicle.kind)
        self.steps = board.steps[vehicle.kind]
        self.to_airfield = board.steps_to_airfield[vehicle.kind]
        self.reach = min(reach(state, vehicle), state.range_left + MOST_SUPPLIES)
        self.free = may_stop(board, state, vehicle.seat)
        self.outlook: Outlook = foresee(board, state.tokens, vehicle.kind)
        # Both (health, hexes): what is kept of someone who spends this round on a hex, and the
        # gain from taking them off it.
        self.kept = _worth_after(self.outlook.dose_now) / WORTH[:, None]
        self.gain = WORTH[:, None] - FETCHED_LATER * _worth_after(self.outlook.dose_soon)

    def best(self) -> list[Order]:
        people = self.state.waiting[self.vehicle.seat]
        reachable = people.any(axis=1) & np.isfinite(self.to_airfield)
        reachable &= np.isfinite(self.steps[self.vehicle.hex])
        waiting = {int(place): people[place].tolist() for place in np.flatnonzero(reachable)}
        aboard = self.vehicle.aboard
        start = _Plan(self.vehicle.hex, 0, (), waiting, sum(aboard), WORTH * aboard)
        endings = (ending for plan in self._plans(start) for ending in self._endings(plan))
        return list(max(endings, key=lambda ending: ending[0])[1])

    def _plans(self, plan: _Plan) -> Iterator[_Plan]:
        yield plan
        if plan.halts == MOST_HALTS:
            return
        near = self.steps[plan.hex] <= self.reach - plan.travelled
        if plan.passengers < self.fleet.seats:
            for place in plan.waiting:
                if near[place]:
                    yield from self._plans(self._loaded(self._at(plan, place)))
        for place in sorted(self.board.exits):
            if near[place] and place != plan.hex:
                yield from self._plans(self._at(plan, place))

    def _at(self, plan: _Plan, place: int) -> _Plan:
        if place == plan.hex:
            return plan
        travelled = plan.travelled + int(self.steps[plan.hex, place])
        orders = (*plan.orders, Go(place))
        plan = replace(plan, hex=place, travelled=travelled, orders=orders, halts=plan.halts + 1)
        if place not in self.board.exits:
            return plan
        delivered = plan.delivered + plan.stake.sum()
        return replace(plan, passengers=0, stake=np.zeros(len(HEALTH)), delivered=delivered)

    def _loaded(self, plan: _Plan) -> _Plan:
        boarding = self._boarding(plan, plan.hex)
        left = [here - count for here, count in zip(plan.waiting[plan.hex], boarding, strict=True)]
        waiting = plan.waiting | {plan.hex: left}
        return replace(
            plan,
            orders=(*plan.orders, *(Load(n, health) for health, n in enumerate(boarding) if n)),
            waiting={place: people for place, people in waiting.items() if any(people)},
            passengers=plan.passengers + sum(boarding),
            stake=plan.stake + self.gain[:, plan.hex] * boarding,
        )

    def _boarding(self, plan: _Plan, place: int) -> list[int]:
        """Who gets the free seats at a hex, by health: those who gain most."""
        seats, boarding = self.fleet.seats - plan.passengers, [0] * len(HEALTH)
        for health in np.argsort(-self.gain[:, place], kind="stable"):
            boarding[health] = min(seats - sum(boarding), plan.waiting[place][health])
        return boarding

    def _endings(self, plan: _Plan) -> Iterator[tuple[float, tuple[Order, ...]]]:
        """The best hex to stop on after this plan, and flying out if it is at an airfield."""
        if plan.hex in self.board.exits:
            value = plan.delivered + self.board.rules.driver_score - self._cost(plan.travelled)
            yield float(value), (*plan.orders, FlyOut())
        travelled = plan.travelled + self.steps[plan.hex]
        allowed = self.free & (travelled <= self.reach)
        # Passengers are saved on arrival, which the plans that halt at an airfield cover.
        allowed[[place for place in self.board.exits if place != plan.hex]] = False
        if len(ends := np.flatnonzero(allowed)):
            values = self._prospects(plan, ends) - self._cost(travelled[ends])
            end = int(ends[values.argmax()])
            last_leg = () if end == plan.hex else (Go(end),)
            yield plan.delivered + float(values.max()), (*plan.orders, *last_leg, Stop())

    def _prospects(self, plan: _Plan, ends: IntArray) -> FloatArray:
        """What stopping on each hex leads to: straight to an airfield, or by one more pick-up."""
        carried = plan.stake @ self.kept[:, ends]
        value = self._trip(carried, self.to_airfield[ends])
        if plan.waiting and plan.passengers < self.fleet.seats:
            places = list(plan.waiting)
            gains = self.gain[:, places] * self.kept[:, places]
            fetched = (gains.T * [self._boarding(plan, place) for place in places]).sum(axis=1)
            steps = self.steps[places][:, ends] + self.to_airfield[places, None]
            value = np.maximum(value, self._trip(carried + fetched[:, None], steps).max(axis=0))
        later_load = min(len(plan.waiting), self.fleet.seats) * LATER_TRIP_WORTH
        later_trips = later_load * self.outlook.lasts[LATER_TRIP_ROUNDS]
        risk = self.outlook.kills_driver[ends]
        counters = COUNTER_COST * self.board.contamination * self.outlook.mean_sv[ends]
        return np.asarray(value * (1 - risk) - later_trips * risk - counters)

    def _trip(self, load: FloatArray, steps: FloatArray) -> FloatArray:
        """The value of landing a load, and then the driver, that many hexes from now."""
        lasts, exact = self.outlook.lasts, steps / self.fleet.range_hexes
        whole = np.clip(np.ceil(exact), 1, len(lasts) - 1).astype(int)
        rounds = (whole + exact) / 2  # range to spare on arrival is not wasted
        driver = self.board.rules.driver_score * DRIVER_PATIENCE**rounds
        # The floor keeps a vehicle heading the right way when time has all but run out.
        return np.asarray(np.maximum(lasts[whole], 0.02) * (load * PATIENCE**rounds + driver))

    def _cost(self, travelled: FloatArray | int) -> FloatArray:
        return np.asarray(SUPPLY_COST * np.maximum(0, travelled - self.state.range_left))


def _worth_after(chances: FloatArray) -> FloatArray:
    """(health, hexes): a person's expected worth, given the chance of each dose on each hex."""
    states = len(HEALTH)
    return np.array([WORTH[health:] @ chances[: states - health] for health in range(states)])
