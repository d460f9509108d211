"""Figures about water on streets."""

from typing import Self

from pydantic import model_validator

from gisplan.rules.section import Section, assumed, fixed


class WaterRules(Section):
    """Depth classes, and how structures multiply the ground depth."""

    slowed_m: float = fixed(0.15, "Class 1 from this depth: movement slows", gt=0)
    blocking_m: float = fixed(0.30, "Class 2 from this depth: walkers stop, in the count too", gt=0)
    boats_only_m: float = fixed(0.50, "Class 3 from this depth: no vehicle passes", gt=0)
    hostile_m: float = fixed(0.70, "Class 4 above this depth: losses", gt=0)
    underpass_factor: float = fixed(3.5, "Depth in an underpass, times the ground's", gt=0, le=100)
    bridge_factor: float = fixed(0.4, "Depth on a bridge, times the ground's", ge=0, le=100)

    @property
    def limits_m(self) -> tuple[float, float, float, float]:
        """Where classes 1 to 4 start."""
        return self.slowed_m, self.blocking_m, self.boats_only_m, self.hostile_m

    @model_validator(mode="after")
    def _classes_rise(self) -> Self:
        if not self.slowed_m < self.blocking_m < self.boats_only_m < self.hostile_m <= 25:
            raise ValueError(
                "slowed_m, blocking_m, boats_only_m and hostile_m must rise, and be in metres"
            )
        return self


class Defences(Section):
    """How a dike or a wall gives way under `--fail`."""

    breach_width_m: float = assumed(
        50.0,
        "Width of a breach",
        "Our choice, for an earth dike. Real breaches run from a few metres to hundreds.",
        gt=0,
        le=5000,
    )
    breach_min: float = assumed(
        30.0,
        "Minutes for a breach to wear down to the ground",
        "Our choice. A wall can fall at once, and a clay dike can take hours.",
        gt=0,
        le=10_000,
    )
