"""What the user asks to be played or assessed, as they typed it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from gisplan.errors import InputError


@dataclass(frozen=True)
class StormRequest:
    """The storm options of the command line, by the same names."""

    storm: str | None = None
    rain: Path | None = None
    rain_units: str | None = None
    rain_step: str | None = None
    transpose: bool = False
    depth: Path | None = None
    inflow: Path | None = None
    level: str | None = None
    climate: float | None = None  # percent
    fail: Sequence[str] | None = None

    def __post_init__(self) -> None:
        names = [self.fail] if isinstance(self.fail, str) else self.fail or ()
        object.__setattr__(self, "fail", tuple(names) or None)

    @property
    def is_empty(self) -> bool:
        """No option that brings water was given."""
        return self == StormRequest(fail=self.fail, climate=self.climate)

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
class Scenario:
    """A storm, and the situation that it meets."""

    storm: StormRequest = field(default_factory=StormRequest)
    start: str | None = None  # None is 14:00, and keeps a plan's times off the clock
    day: str = "tue"
    gathering: bool = False
    half_staff: bool = False
    cards: bool = True
    works: Path | None = None
    rules: str | None = None  # a preset's name or a file; None is the command's own default
    seed: int | None = None
