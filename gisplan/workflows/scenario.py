"""What the user asks to be played or assessed, as they typed it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gisplan.errors import InputError
from gisplan.workflows.options import Resume, RulesName, Seed, Takes, WorksFile, option


@dataclass(frozen=True)
class StormRequest:
    """The options that bring water."""

    storm: Annotated[
        str | None, option("5y|70mm/2h", "A design storm by return period, or steady rain.")
    ] = None
    rain: Annotated[
        Path | None, option("FILE|DIR", "Rain: GeoTIFF, NetCDF, GRIB, HDF5 or gauges.")
    ] = None
    rain_units: Annotated[str | None, option("mm|mm/h", "Units, if the file gives none.")] = None
    rain_step: Annotated[str | None, option("10min", "Time step, if the file gives none.")] = None
    transpose: Annotated[bool, Option(help="Move the file's heaviest rain over the district.")] = (
        False
    )
    depth: Annotated[
        Path | None,
        option("FILE|DIR", "Another model's depths, or flood zones, in place of ours."),
        Takes.LAYER,
    ] = None
    inflow: Annotated[
        Path | None, option("FILE", "Points with a flow in m3/s over time."), Takes.VECTOR
    ] = None
    level: Annotated[
        str | None, option("M|FILE", "Level of the sea, lake or large river, steady or over time.")
    ] = None
    climate: Annotated[
        float | None, option("PERCENT", "That much more rain in every storm, for a warmer climate.")
    ] = None
    fail: Annotated[
        Sequence[str] | None,
        option(
            "NAME[@MINUTE]",
            "A defence that gives way, or a pump that stops. @03:00 works too. May be repeated.",
        ),
    ] = None

    def __post_init__(self) -> None:
        names = [self.fail] if isinstance(self.fail, str) else self.fail or ()
        object.__setattr__(self, "fail", tuple(names) or None)

    @property
    def is_empty(self) -> bool:
        """No option that brings water was given."""
        return self == replace(self, **vars(StormRequest(fail=self.fail, climate=self.climate)))

    def check(self) -> None:
        """Refuse options that contradict each other, or that would have no effect."""
        if len(rivals := self._given("storm", "rain", "depth")) > 1:
            raise InputError(f"{' and '.join(rivals)} each give the storm. Keep one of them.")
        if self.depth is not None and (added := self._given("inflow", "level", "fail")):
            raise InputError(
                f"--depth replaces gisplan's water, so {added[0]} would have no effect. "
                "Keep one of them."
            )
        if (
            self.climate
            and not (self.storm or self.rain)
            and self._given("depth", "inflow", "level")
        ):
            raise InputError(
                "--climate adds rain, and these options bring none. Add --storm or --rain, or "
                "raise the level, the flow or the depths yourself."
            )
        for_rain = self._given("rain_units", "transpose", *["rain_step"] * (self.depth is None))
        if self.rain is None and for_rain:
            raise InputError(f"{for_rain[0]} applies to a rain file. Add --rain, or leave it out.")

    def _given(self, *names: str) -> list[str]:
        given = (name for name in names if getattr(self, name) not in (None, False))
        return [f"--{name.replace('_', '-')}" for name in given]


@dataclass(frozen=True)
class StartedRequest(StormRequest):
    """The storm options of a job that has a clock of its own, with `--start` and `--day`."""

    start: str | None = None
    day: str = "tue"


@dataclass(frozen=True)
class Scenario:
    """A storm, and the situation that it meets."""

    storm: StormRequest = field(default_factory=StormRequest)
    # With no start, a plan's times stay off the clock.
    start: Annotated[str | None, option("HH:MM", "When the storm starts. Default: 14:00.")] = None
    day: Annotated[str, option("mon..sun", "Day of the week.")] = "tue"
    gathering: Annotated[bool, Option(help="A crowd has gathered.")] = False
    half_staff: Annotated[bool, Option(help="Half the units are away.")] = False
    cards: Annotated[bool, Option(help="Play without event cards.")] = True
    works: WorksFile = None
    rules: RulesName = None  # None is the command's own default
    seed: Seed = None

    @property
    def request(self) -> StormRequest:
        """The storm, on this scenario's clock."""
        return replace(StartedRequest(**vars(self.storm)), start=self.start, day=self.day)


@dataclass(frozen=True)
class RadiationRequest:
    """The options that set up a radiological game. None is the default."""

    district: Annotated[
        str | None,
        Argument(metavar="[DISTRICT]", help="A built district. Default: the classic board."),
    ] = None
    players: Annotated[int | None, option("N", "Players, from 1 to 5. Default: 4.")] = None
    teams: Annotated[int | None, option("N", "Teams that the players form.")] = None
    contamination: Annotated[bool, Option(help="Play with lingering contamination.")] = False
    sites: Annotated[Path | None, option("FILE", "Points with reactors and airfields.")] = None
    rules: RulesName = None
    seed: Seed = None
    resume: Resume = None
