"""A saved flood game. It carries its district and its solved water, so nothing is solved again."""

from dataclasses import fields, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    ValidationInfo,
    field_validator,
)

from gisplan.district.model import District
from gisplan.district.resolve import resolve
from gisplan.games.flood.board.opening import DAY_MIN, DAYS, Opening
from gisplan.games.flood.board.zones import ForecastZones
from gisplan.games.flood.episode import Episode, play
from gisplan.games.flood.score import Score, score_of
from gisplan.games.flood.season import Draw
from gisplan.games.flood.simulated import SimulatedEpisode, SimulatedPeople, as_episode
from gisplan.games.flood.turn.step import opening_state
from gisplan.language.catalogue import catalogue, error_from
from gisplan.language.message import Message, message
from gisplan.migrations.saves import figures_in_summary, water_by_turn
from gisplan.rules.ruleset import Rules
from gisplan.rules.works import Works
from gisplan.storage.atomic import atomic_file
from gisplan.storage.bundles import read_arrays, write_arrays
from gisplan.storage.cache import content_key
from gisplan.water.defences.fates import Fate
from gisplan.water.depths.readings import Readings
from gisplan.water.depths.turns import turn_ends_min
from gisplan.water.flood import Balance, Depths, Flood
from gisplan.water.rasters import Rasters
from gisplan.water.storms.clock import NO_CLOCK, Clock
from gisplan.water.storms.storm import Storm
from gisplan.workflows.games.exercise import Exercise, Setting, flood_hazard
from gisplan.workflows.games.saves.files import (
    FileName,
    Save,
    StoredDistrict,
    beside,
    keep_district,
    read_save,
    restore_district,
    save_path,
    stored_orders,
)
from gisplan.workflows.results import SUMMARY_FILE

WATER_FILE = "water.npz"
ZONES_FILE = "zones.npz"
SIMULATED_FILE = "evacuation.npz"
DEPTH_ARRAYS = tuple(field.name for field in fields(Depths))


def _message(data: Any) -> Message:
    try:
        said = data if isinstance(data, Message) else Message.from_json(data)
        catalogue()(said)
    except (KeyError, TypeError, AttributeError, AssertionError, ArithmeticError) as error:
        raise ValueError("it should be a message that gisplan wrote") from error
    return said


StoredMessage = Annotated[Message, PlainValidator(_message), PlainSerializer(Message.to_json)]


class StoredWater(BaseModel):
    """What a flood is, apart from the arrays in `file`."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    file: FileName = WATER_FILE
    digest: str
    title: StoredMessage
    turn_min: int = Field(gt=0, le=DAY_MIN)
    return_period_y: float | None = Field(gt=0)
    timed: bool
    balance: Balance | None
    assumptions: tuple[StoredMessage, ...]
    defences: tuple[Fate, ...] = ()
    clock: Clock = NO_CLOCK


Gesture = Literal["pause", "resume", "hide_score", "show_score", "rewind", "replay"]


class Intervention(BaseModel):
    """A change to the course of a game. Cards and messages are in the order log instead."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    turn: int = Field(ge=0)
    kind: Gesture
    to_turn: int = Field(0, ge=0)  # of a rewind or a replay
    undone: tuple[tuple[int, str], ...] = ()  # the orders that it took out of the log


class Room(BaseModel):
    """How a game is being conducted. None of it changes what an order does."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    begun: bool = False  # the briefing and the forecast map are behind
    timer_s: int = Field(0, ge=0, le=86_400)
    paused: bool = False
    score_hidden: bool = False
    interventions: tuple[Intervention, ...] = ()


class Count(BaseModel):
    """How a game stood when it was saved. A version that counts otherwise notices by it."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    threatened: int
    saved: int
    needless: int
    total: int | None

    @classmethod
    def of(cls, score: Score) -> "Count":
        return cls(**{name: getattr(score, name) for name in cls.model_fields})


class FloodSave(Save):
    game: str = "flood"
    player: str  # who gave the orders: an automatic player's name, or `human`
    turns_played: int = Field(ge=0)  # orders for a later turn have been given but not carried out
    opening: Opening
    works: Works
    district: StoredDistrict
    water: StoredWater
    zones: str | None = None  # the digest of `ZONES_FILE`; a game saved in format 1 has none
    simulated: str | None = None  # that of `SIMULATED_FILE`, which takes the place of orders
    room: Room = Room()
    count: Count | None = None  # after `turns_played`; None in a game saved in format 1
    recount: StoredMessage | None = None  # says that an earlier version counted it otherwise

    @property
    def draw(self) -> Draw:
        """The luck that a season drew for this episode."""
        return Draw(self.seed, self.water.return_period_y or 0, self.opening)

    @field_validator("opening")
    @classmethod
    def _is_possible(cls, opening: Opening, info: ValidationInfo) -> Opening:
        if not 0 <= opening.start_min < DAY_MIN or opening.day not in DAYS:
            raise ValueError("start_min and day are no time of the week")
        scale = info.data.get("rules", Rules()).season.roll_modifiers
        if not 0 <= (opening.credibility or 0) < len(scale):
            raise ValueError(f"credibility must be from 0 to {len(scale) - 1}")
        return opening


def keep_exercise(folder: Path, exercise: Exercise, player: str) -> FloodSave:
    """Write the files that never change during a game, and return its save at the opening."""
    setting, flood = exercise.setting, exercise.flood
    storm, clock = flood.storm, setting.rules.clock
    arrays = {"rain_minutes": storm.minutes, "rain_mm": storm.rain_mm, "runoff_mm": flood.runoff_mm}
    arrays |= {name: getattr(exercise.depths, name) for name in DEPTH_ARRAYS}
    arrays |= flood.readings.to_arrays()
    arrays |= flood.rasters.only(turn_ends_min(clock)).arrays() if flood.rasters else ()
    with atomic_file(folder / WATER_FILE) as draft:
        write_arrays(draft, arrays)
    return FloodSave(
        count=Count.of(score_of(exercise.world, opening_state(exercise.world))),
        seed=exercise.seed,
        rules=setting.rules,
        player=player,
        zones=exercise.zones and _keep_arrays(folder / ZONES_FILE, vars(exercise.zones), setting),
        turns_played=0,
        opening=setting.opening,
        works=setting.works,
        district=keep_district(folder, setting.district_file, setting.district),
        water=StoredWater(
            digest=_digest(arrays, setting.district, setting.works),
            title=flood.storm.title,
            turn_min=clock.turn_min,
            return_period_y=flood.storm.return_period_y,
            timed=flood.timed,
            balance=flood.balance,
            assumptions=flood.assumptions,
            defences=flood.defences,
            clock=storm.clock,
        ),
    )


def restore_exercise(path: Path) -> tuple[Exercise, FloodSave]:
    """Open a saved game, given its `game.json` or its folder."""
    save = read_save(path, FloodSave)
    opening, water = save.opening, save.water
    district = restore_district(path, save.district)
    file = beside(path, water.file)
    arrays = read_arrays(file)
    if _digest(arrays, district, save.works) != water.digest:
        raise error_from("errors.save.foreign", file=str(file))
    # In format 1 the rules hold the clock that was asked for, and not the one that was played.
    played = {"turn_min": water.turn_min, "turns": len(arrays["hex_m"]) - 1}
    rules = save.rules.model_copy(update={"clock": save.rules.clock.model_copy(update=played)})
    minutes = arrays.get("rain_minutes", turn_ends_min(rules.clock))
    if "timed" in arrays:
        readings = Readings.from_arrays(arrays)
        rasters = Rasters.from_arrays(arrays) if "raster_minutes" in arrays else None
    else:
        solved = water.balance is not None
        readings, rasters = water_by_turn(arrays, district, minutes, solved, water.timed)
    storm = Storm(water.title, minutes, arrays["rain_mm"], water.return_period_y, clock=water.clock)
    flood = Flood(
        storm, arrays["runoff_mm"], readings, rasters, water.balance, None, water.assumptions
    )
    flood = replace(flood, defences=water.defences)
    resolved = resolve(district, rules, save.works)
    setting = Setting(beside(path, save.district.file), resolved, rules, save.works, opening)
    depths = Depths(**{name: arrays[name] for name in DEPTH_ARRAYS})
    zones = None
    if save.zones:
        zones = ForecastZones(**_restore_arrays(path, ZONES_FILE, save.zones, setting))
    hazard = flood_hazard(setting, flood, depths)
    return Exercise(setting, flood, depths, hazard, save.seed, zones), save


def keep_episode(folder: Path, exercise: Exercise, episode: Episode, player: str) -> FloodSave:
    """Write the files of a finished episode, and return its save."""
    save = keep_exercise(folder, replace(exercise, zones=episode.world.mapped_zones), player)
    played: dict[str, Any] = {"orders": stored_orders(episode.log), "turns_played": episode.turns}
    if isinstance(episode, SimulatedEpisode):
        arrays = episode.simulated._asdict()
        played["simulated"] = _keep_arrays(folder / SIMULATED_FILE, arrays, exercise.setting)
    return save.model_copy(update={**played, "count": Count.of(episode.score)})


def restore_episode(path: Path, exercise: Exercise, save: FloodSave) -> Episode:
    """Play a save's orders again, to the end."""
    if save.simulated is None:
        return play(exercise.world, log=save.log)
    arrays = _restore_arrays(path, SIMULATED_FILE, save.simulated, exercise.setting)
    return as_episode(exercise.world, SimulatedPeople(**arrays))


def _keep_arrays(file: Path, arrays: dict[str, np.ndarray], setting: Setting) -> str:
    """Write them, and return their digest."""
    with atomic_file(file) as draft:
        write_arrays(draft, arrays)
    return _digest(arrays, setting.district, setting.works)


def _restore_arrays(path: Path, name: str, digest: str, setting: Setting) -> dict[str, np.ndarray]:
    file = beside(path, name)
    arrays = read_arrays(file)
    if _digest(arrays, setting.district, setting.works) != digest:
        raise error_from("errors.save.foreign", file=str(file))
    return arrays


def recount(path: Path, save: FloodSave, episode: Episode) -> Message | None:
    """What to say if the save's orders now give another result. `episode` has replayed them."""
    turn = min(save.turns_played, episode.turns)
    now = Count.of(score_of(episode.world, episode.states[turn]))
    before = count_of(path, save)
    if before is None:
        return message("run.recount.unknown")
    if before == now:
        return save.recount
    if turn < episode.world.turns:
        return message("run.recount.under_way")
    figures = {f"old_{name}": n for name, n in before if n is not None}
    figures |= {name: n for name, n in now if n is not None}
    scored = before.total is not None and now.total is not None
    return message("run.recount.scored" if scored else "run.recount.unscored", **figures)


def count_of(path: Path, save: FloodSave) -> Count | None:
    """How a game stood when it was saved. Format 1 has that only in a finished game's summary."""
    if save.count:
        return save.count
    figures = figures_in_summary(save_path(path).with_name(SUMMARY_FILE))
    try:
        return Count(**{name: figures[name] for name in Count.model_fields})
    except (ValueError, KeyError):
        return None


def _digest(arrays: dict[str, np.ndarray], district: District, works: Works) -> str:
    """A digest of the saved water with the district and the works that it belongs to."""
    pairs = (*arrays.items(), *((work.kind, work.place) for work in works))
    return content_key(district.fingerprint, *(part for pair in pairs for part in pair))
