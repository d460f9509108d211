"""What the user asks to be played or assessed, as they typed it."""

from dataclasses import dataclass, field
from pathlib import Path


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

    @property
    def is_empty(self) -> bool:
        """No storm option was given."""
        return self == StormRequest()


@dataclass(frozen=True)
class Scenario:
    """A storm, and the situation that it meets."""

    storm: StormRequest = field(default_factory=StormRequest)
    start: str = "14:00"
    day: str = "tue"
    gathering: bool = False
    half_staff: bool = False
    cards: bool = True
    works: Path | None = None
    rules: str | None = None  # a preset's name or a file; None is the command's own default
    seed: int | None = None
