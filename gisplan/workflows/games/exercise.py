"""A flood exercise made ready: the district, the rules, the solved water and the dice."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from threading import Event

import numpy as np

from gisplan.district.hexes.fabric import known_fabrics
from gisplan.district.hexes.labels import find_hex, find_quarter
from gisplan.district.model import District
from gisplan.district.resolve import resolve
from gisplan.district.store import load_district
from gisplan.errors import InputError
from gisplan.games.flood.board.hazard import BoardFlood, make_hazard
from gisplan.games.flood.board.layout import make_board
from gisplan.games.flood.board.model import Board
from gisplan.games.flood.board.opening import Opening, parse_opening
from gisplan.games.flood.board.world import World
from gisplan.games.flood.board.zones import ForecastZones, make_zones
from gisplan.games.flood.bulletin import candidate_storms
from gisplan.games.flood.season import Draw
from gisplan.impact.count import count
from gisplan.language.message import message
from gisplan.progress import stopping_when
from gisplan.rules.ruleset import Rules
from gisplan.rules.works import Works
from gisplan.sources.typed.rulesets import read_rules
from gisplan.sources.typed.works import read_works
from gisplan.water.depths.by_turn import read_depths
from gisplan.water.depths.turns import DAY_MIN, opening_min, with_window
from gisplan.water.flood import Depths, Flood
from gisplan.water.simulate import flood_district
from gisplan.water.storms.design import design_storm
from gisplan.water.storms.storm import Storm
from gisplan.workflows.districts import district_file
from gisplan.workflows.scenario import Scenario
from gisplan.workflows.storms import with_climate

MOST_THREADS = 4


@dataclass(frozen=True, eq=False)
class Setting:
    """A district with its rules, works and opening: all that players may know before a storm."""

    district_file: Path
    district: District  # resolved under these rules and works
    rules: Rules
    works: Works
    opening: Opening

    @cached_property
    def board(self) -> Board:
        return make_board(self.district, self.rules, self.opening, self.works)


@dataclass(frozen=True, eq=False)
class Exercise:
    """A setting with its storm and its seed. With an order log, this is a whole game."""

    setting: Setting
    flood: Flood
    depths: Depths
    hazard: BoardFlood
    seed: int
    zones: ForecastZones | None = None  # None until `with_zones`, and in a game saved in format 1

    @cached_property
    def world(self) -> World:
        return World(self.setting.board, self.hazard, self.seed, self.zones)


def open_setting(district: str | Path, scenario: Scenario) -> Setting:
    """Read and check everything but the storm, the quickest checks first."""
    opening = parse_opening(
        scenario.start, scenario.day, scenario.gathering, scenario.half_staff, scenario.cards
    )
    rules, works = read_rules(scenario.rules), read_works(scenario.works)
    rules = with_climate(rules, scenario.storm).with_buses(works)
    file = district_file(district)
    opened = load_district(file)
    with _blaming(scenario.rules):
        for name in rules.alert.siren_quarters:
            find_quarter(opened, name)
        if rules.presence.gathering_at:
            find_hex(opened, rules.presence.gathering_at)
        known_fabrics(opened.hexes["fabric"].unique(), rules.fabrics, opened.name)
    with _blaming(scenario.works):
        resolved = resolve(opened, rules, works)
    return Setting(file, resolved, rules, works, opening)


@contextmanager
def _blaming(file: str | Path | None) -> Iterator[None]:
    """Name the file that asks for something which the district lacks."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{file}: {error}" if file else str(error)) from error


def make_exercise(setting: Setting, flood: Flood, seed: int) -> Exercise:
    """The exercise on that flood, with an opening time and turns that suit it."""
    if opening_min(flood, setting.rules):
        reached_min = count(setting.board.town, flood.readings).reached_min.min(initial=np.inf)
        if minute := opening_min(flood, setting.rules, reached_min):
            note = message("water.game_opens_late", days=minute // DAY_MIN, minute=minute)
            flood = replace(flood.since(minute), assumptions=(*flood.assumptions, note))
    if flood.storm.failures and not setting.rules.advice:
        flood = replace(flood, assumptions=(*flood.assumptions, message("defences.foreknown")))
    if (rules := with_window(setting.rules, flood)) is not setting.rules:
        setting = replace(setting, rules=rules)
    depths = read_depths(setting.district, flood, setting.rules, setting.works)
    return Exercise(setting, flood, depths, flood_hazard(setting, flood, depths), seed)


def flood_hazard(setting: Setting, flood: Flood, depths: Depths) -> BoardFlood:
    board = setting.board
    return make_hazard(board, flood.storm, depths, count(board.town, flood.readings))


def with_zones(exercise: Exercise, library: Sequence[BoardFlood] = ()) -> Exercise:
    """Add the flood zones, which are those of the storms that the bulletin allows."""
    return replace(exercise, zones=make_zones(exercise.hazard, library or storm_library(exercise)))


def storm_hazard(setting: Setting, storm: Storm, least_m: float = 0.0) -> BoardFlood:
    """What a storm would do to the board. Links never deeper than `least_m` may be dry in it."""
    district, rules, works = setting.district, setting.rules, setting.works
    flood = flood_district(district, storm, rules, works, keep_rasters=False, cached=True)
    return flood_hazard(setting, flood, read_depths(district, flood, rules, works, least_m))


def storm_hazards(
    setting: Setting, storms: Sequence[Storm], least_m: float = 0.0
) -> list[BoardFlood]:
    """`storm_hazard` for several storms, in threads: the solver's kernels release the GIL."""
    abandoned = Event()

    def solve(storm: Storm) -> BoardFlood:
        with stopping_when(abandoned):
            return storm_hazard(setting, storm, least_m)

    with ThreadPoolExecutor(min(MOST_THREADS, os.cpu_count() or 1)) as pool:
        try:
            return list(pool.map(solve, storms))
        finally:
            abandoned.set()


def storm_library(exercise: Exercise, milder: bool = True) -> tuple[BoardFlood, ...]:
    """The storms that a forecaster must choose between; the true one is among them, unmarked.

    No flood zone is ever that of a `milder` storm than the true one, so those can be left out.
    """
    setting, truth = exercise.setting, exercise.flood.storm
    design = partial(design_storm, setting.district, setting.rules)
    storms = candidate_storms(truth, setting.rules, exercise.seed, design)
    storms = storms[0 if milder else storms.index(truth) :]
    # Of a storm that may not come, players ask only which links it would slow or close.
    harmless_m = 0.99 * setting.rules.water.limits_m[0]
    hazards = storm_hazards(setting, [each for each in storms if each is not truth], harmless_m)
    hazards.insert(storms.index(truth), exercise.hazard)
    return tuple(hazards)


def resettle(setting: Setting, works: Works, opening: Opening) -> Setting:
    """The same district and rules, with other works and another opening."""
    district = resolve(load_district(setting.district_file), setting.rules, works)
    return replace(setting, district=district, works=works, opening=opening)


def drawn_exercise(setting: Setting, draw: Draw) -> Exercise:
    storm = design_storm(setting.district, setting.rules, draw.return_period_y)
    flood = flood_district(setting.district, storm, setting.rules, setting.works, cached=True)
    return make_exercise(setting, flood, draw.seed)
