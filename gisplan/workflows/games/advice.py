"""A run under the planning rules: its orders are carried out on the streets, with no dice."""

import re
from dataclasses import replace

import numpy as np

from gisplan.arrays import FloatArray, IntArray
from gisplan.evacuation.parties import NO_SHELTER
from gisplan.evacuation.water import StreetWater
from gisplan.games.flood.board.model import Board
from gisplan.games.flood.episode import Episode
from gisplan.games.flood.orders.desk import parse_order
from gisplan.games.flood.orders.evacuate import Evacuate
from gisplan.games.flood.orders.grammar import NAME, Refusal
from gisplan.games.flood.simulated import SimulatedPeople, as_episode
from gisplan.games.log import Entry, Log
from gisplan.impact.count import Impact, count
from gisplan.language.message import Message, message
from gisplan.planning.plan.network import Network
from gisplan.planning.plan.replay import PlanOrder, Replay, replay
from gisplan.planning.storms.rainfall import Rainfall
from gisplan.planning.stranded import usual_order_min
from gisplan.planning.surprise import Surprise
from gisplan.workflows.games.exercise import Exercise

NO_PLACE = re.compile(rf"\sto {NAME}?none\b", re.IGNORECASE)


def simulate_run(
    exercise: Exercise, log: Log, player: str
) -> tuple[Episode, Log, tuple[Message, ...]]:
    """The episode, the lines of the log that were refused, and what was assumed."""
    board, readings = exercise.setting.board, exercise.flood.readings
    network, rules = Network(board.town), board.rules
    impact = count(board.town, readings)
    untimed_min = None if readings.timed else -rules.evacuation.untimed_notice_min
    orders, refused = [], []
    for entry in log:
        try:
            orders += _orders(board, entry, untimed_min)
        except Refusal as refusal:
            refused.append(replace(entry, refusal=refusal.reason))
    player_min = _player_min(exercise, network, impact, player)
    player_min[[order.hex for order in orders]] = np.nan
    orders += [
        PlanOrder(row, untimed_min or player_min[row], everyone=player == "blanket")
        for row in np.flatnonzero(np.isfinite(player_min)).tolist()
    ]
    storm = exercise.flood.storm
    failures_min = [
        f.minute for f in storm.failures if f.minute > Rainfall.of(storm).first_drop_min
    ]
    unaware = bool(failures_min) and player in ("forecast", "reactive")
    delay_min = usual_order_min(network, None) * (player == "forecast")
    delay_min = np.where(np.isfinite(player_min) & unaware, delay_min, -np.inf)
    surprise = Surprise.of(network, readings, impact, failures_min, delay_min)
    done = replay(network, orders, impact, StreetWater.in_town(board.town, readings), surprise)
    notes = [message("assess.assumed.fleet", **rules.evacuation.fleet.model_dump())]
    if unaware and player == "forecast":
        notes.append(message("defences.unforeseen", minutes=network.rules.decision_min))
    notes += [] if network.region.roads.directed else [message("assess.assumed.two_way")]
    return as_episode(exercise.world, _by_turn(board, impact, done)), tuple(refused), tuple(notes)


def _orders(board: Board, entry: Entry, untimed_min: float | None) -> list[PlanOrder]:
    text, no_place = NO_PLACE.subn("", entry.text)
    asked = parse_order(board, text)
    if not isinstance(asked, Evacuate):
        raise Refusal("only_evacuate")
    minute = untimed_min or (entry.turn - 1) * board.rules.clock.turn_min
    site = int(board.shelters.site[asked.shelter]) if asked.shelter >= 0 else None
    hexes = np.array(asked.hexes)
    if not asked.exact:
        hexes = board.disc(asked.hexes[0], asked.brush or max(board.rules.centre.brush_hexes))
    return [
        PlanOrder(
            row,
            minute if asked.at_min is None else asked.at_min,
            NO_SHELTER if no_place else site,
            asked.people,
            everyone=not asked.zone,
        )
        for row in hexes.tolist()
    ]


def _player_min(exercise: Exercise, network: Network, impact: Impact, player: str) -> FloatArray:
    """When an automatic player orders each hex out, or NaN."""
    minutes = np.full(len(network.hex_people), np.nan)
    if player == "forecast":
        minutes[:] = (
            usual_order_min(network, None) + Rainfall.of(exercise.flood.storm).first_drop_min
        )
    elif player == "reactive":
        np.fmin.at(minutes, network.town.hex[impact.reached], impact.reached_min[impact.reached])
    elif player in ("blanket", "oracle"):
        minutes[:] = 0
    return minutes


def _by_turn(board: Board, impact: Impact, done: Replay) -> SimulatedPeople:
    """The simulation's people, turn by turn. The last turn includes all that comes after it."""
    parties, run, clock = done.parties, done.evacuation, board.rules.clock
    party, hexes = run.party, len(done.order_min)
    home = parties.groups.hex[parties.group[party]]

    def so_far(minutes: FloatArray, people: FloatArray, place: IntArray, size: int) -> FloatArray:
        table = np.zeros((clock.turns + 1, size))
        turn = np.ceil(minutes / clock.turn_min).clip(0, clock.turns).astype(int)
        np.add.at(table, (turn, place), people)
        return table.cumsum(axis=0)

    # Of those who get through, the share with a place or with friends.
    safe = run.share * (run.safe / np.maximum(run.safe + run.no_place, 1e-12))[party]
    people, needed = parties.everyone[party] * safe, done.needed[party] * safe
    arrived, saved = (so_far(run.arrive_min, each, home, hexes) for each in (people, needed))
    shelter = parties.shelter[party]
    lodged = np.isin(shelter, board.shelters.site) & ~impact.site_flooded[shelter]
    guests = (parties.people[party] * run.share)[lodged]
    column = np.searchsorted(board.shelters.site, shelter[lodged])
    return SimulatedPeople(
        ordered_min=np.where(np.bincount(parties.groups.hex, None, hexes), done.order_min, np.nan),
        walking=(so_far(run.start_min, people, home, hexes) - arrived).clip(0),
        saved=saved,
        needless=(arrived - saved).clip(0),
        occupants=so_far(run.arrive_min[lodged], guests, column, len(board.shelters.site)),
    )
