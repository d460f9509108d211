"""A study: the district, rules and storms from which any one of its floods can be solved.

It can be pickled, so it can be sent to a worker process.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Literal, Protocol, TypeVar

import numpy as np
from geopandas import GeoDataFrame

from gisplan.district.model import District
from gisplan.district.resolve import resolve
from gisplan.district.terrain.conditioning import with_error
from gisplan.impact.presence import Hour
from gisplan.impact.town import Town
from gisplan.language.message import Message
from gisplan.planning.plan.network import Network
from gisplan.planning.storms.lowering import lower_map, lower_storm
from gisplan.planning.storms.outcome import Outcome, outcome_of
from gisplan.planning.storms.rainfall import Rainfall
from gisplan.planning.storms.trials import Family, Shape, Trial
from gisplan.rules.ruleset import Rules
from gisplan.rules.works import Works
from gisplan.sources.typed.prices import Price
from gisplan.storage.cache import object_key
from gisplan.water.flood import Flood
from gisplan.water.simulate import flood_district
from gisplan.water.storms.clock import NO_CLOCK, Clock
from gisplan.water.storms.design import design_storm
from gisplan.water.storms.storm import Storm

MOST_STREETS_KEPT = 20_000  # a city's hundreds of floods would push all else out of the cache


@dataclass(frozen=True, eq=False)
class Study:
    """The inputs of an assessment, a brief or an investment.

    `storms` are the user's own; in a family of design storms, the first lends its river and sea.

    If there are `maps`, one for each storm, no water is solved.
    """

    district: District
    rules: Rules
    opening: Hour
    works: Works  # already built; their buses are in `rules`
    family: Family
    storms: tuple[Storm, ...]
    maps: tuple[Flood, ...] = ()
    solver_notes: tuple[Message, ...] = ()
    notice: float | None = None  # minutes of warning before the first drop, as the user gave them
    price: Price | None = None
    areas: GeoDataFrame | None = None  # the user's own, by which losses are added up
    _networks: dict[Works, Network] = field(default_factory=dict, init=False, repr=False)

    @property
    def timed(self) -> bool:
        return all(flood.timed for flood in self.maps)

    @property
    def notice_min(self) -> float | None:
        """A flood map with no times needs a notice, so it is given the usual one."""
        if self.notice is None and not self.timed:
            return self.rules.evacuation.untimed_notice_min
        return self.notice

    @property
    def clock(self) -> Clock:
        """That of its storms, if they share one."""
        first, *others = dict.fromkeys(storm.clock for storm in self.storms)
        return NO_CLOCK if others else first

    @property
    def fails_later(self) -> bool:
        """Whether a defence fails once the flood has begun."""
        return any(failure.minute for failure in self.storms[0].failures)

    @property
    def has_rain(self) -> bool:
        """Whether rain that can be varied makes the flood."""
        return not self.maps and bool(self.storms[0].rain_mm.any())

    @property
    def climate_percent(self) -> float:
        """The rain that `--climate` adds, if there is rain."""
        return self.rules.storm.climate_percent * self.has_rain

    @property
    def has_river_or_sea(self) -> bool:
        first = self.storms[0]
        return bool(self.maps or first.inflows or first.level_m)

    @property
    def screening(self) -> bool:
        """Whether the DEM is too coarse for more than a first look."""
        return not self.district.terrain.fine

    @property
    def assumed_curve(self) -> bool:
        """Whether return periods rest on the default rainfall curve, not the town's own."""
        return self.family.return_periods_y is not None and not self.district.idf

    @property
    def terrain_error_m(self) -> float:
        doubt = self.rules.planning.doubt
        return doubt.survey_dem_error_m if self.district.terrain.fine else doubt.global_dem_error_m

    @property
    def storms_key(self) -> str:
        """A digest of the rain, rivers, sea and maps that the trials are drawn from."""
        storms = [replace(storm, clock=NO_CLOCK, assumptions=()) for storm in self.storms]
        return object_key(self.family, storms, [flood.readings for flood in self.maps])

    @property
    def checked_on(self) -> Literal["storms", "terrains", "maps"]:
        """What is new in the storms of a check: all of it, only the terrain's error, or nothing."""
        if self.maps:
            return "maps"
        return "terrains" if self.family.return_periods_y is None else "storms"

    def network(self, added: Works = ()) -> Network:
        """The district with those works as well."""
        if added not in self._networks:
            works = (*self.works, *added)
            district = resolve(self.district, self.rules, works)
            rules = self.rules.with_buses(added)
            self._networks[added] = Network(Town(district, rules, self.opening, works))
        return self._networks[added]

    def storm(self, trial: Trial) -> Storm:
        if isinstance(trial.storm, Shape):
            design = design_storm(self.district, self.rules, **asdict(trial.storm))
            storm = self.storms[0].with_rain_of(design)
        else:
            storm = self.storms[trial.storm]
        if trial.water_share != 1:
            storm = lower_storm(storm, trial.water_share, self.network().lowest_home_m)
        return storm.scaled(trial.rain_share)

    def flood(self, trial: Trial, added: Works = (), keep: bool = False) -> Flood:
        """A trial's water. `keep` puts it in the cache, for water that will be asked for again."""
        if self.maps:
            assert isinstance(trial.storm, int)
            return self.maps[trial.storm]
        district = self.district
        if trial.terrain_seed is not None:
            rng, doubt = np.random.default_rng(trial.terrain_seed), self.rules.planning.doubt
            terrain = with_error(district.terrain, rng, self.terrain_error_m, doubt.error_reach_m)
            district = replace(district, terrain=terrain)
        rules = _with_drains(self.rules, trial.drains_share)
        works = (*self.works, *added)
        # Other commands may ask for the water of a storm as it was given, and for no other.
        given = trial.as_given and not added
        cached = given or (keep and len(district.streets) <= MOST_STREETS_KEPT)
        storm = self.storm(trial)
        return flood_district(district, storm, rules, works, keep_rasters=given, cached=cached)

    def input_notes(self) -> list[Message]:
        """What was assumed about the district, its people and the storms."""
        network = self.network()
        sources: tuple[Flood | Storm, ...] = self.maps or self.storms
        storms = [note for source in sources for note in source.assumptions]
        # A given map's depths owe nothing to our terrain.
        land = network.district.assumptions
        land = tuple(note for note in land if not (self.maps and note.key.startswith("terrain.")))
        return [*land, *network.town.assumptions, *storms, *self.solver_notes]


Task = TypeVar("Task")
Record = TypeVar("Record")


class Runner(Protocol):
    """Runs a function on a study's tasks, anywhere, and gives the records back in order."""

    def __call__(
        self, function: Callable[[Study, Task], Record], tasks: Sequence[Task], activity: str
    ) -> Iterator[Record]: ...


def run_trial(study: Study, trial: Trial) -> Outcome:
    flood = study.flood(trial)
    readings = flood.readings
    if study.maps and trial.water_share != 1:
        readings = lower_map(readings, trial.water_share)
    rain = Rainfall.of(flood.storm)
    return outcome_of(study.network(), readings, rain, trial, study.notice_min, flood.defences)


def _with_drains(rules: Rules, share: float) -> Rules:
    fabrics = {
        key: fabric.model_copy(update={"drains_mm_h": fabric.drains_mm_h * share})
        for key, fabric in rules.fabrics.items()
    }
    return rules.model_copy(update={"fabrics": fabrics})
