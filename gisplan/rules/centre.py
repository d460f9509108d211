"""Figures about the operations centre: what it hears, whom it commands, and what it may order."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from gisplan.rules.section import LONGEST, Section, assumed, fixed

Count = Annotated[int, Field(ge=1, le=1000)]
Minute = Annotated[int, Field(ge=0, le=LONGEST)]
Cost = Annotated[float, Field(gt=0, le=1000)]
Years = Annotated[float, Field(ge=0.5, le=10_000)]


class Forecasts(Section):
    """The secret storm, and the bulletin that narrows in on it."""

    return_periods_y: tuple[Years, ...] = fixed(
        (1.0, 2.0, 3.0, 5.0), "Storms that may be drawn", min_length=1, max_length=8
    )
    rarity_power: float = assumed(
        1.0,
        "A storm is drawn with weight 1 / period to this power",
        "A storm comes about once in its return period.",
        ge=0,
        le=10,
    )
    exact_min: int = fixed(70, "Minutes until the bulletin is exact", ge=0, le=LONGEST)
    narrowing_min: tuple[Minute, ...] = assumed(
        (20, 40),
        "Earlier minutes at which it rules out one storm",
        "A bold player can act on the last of them, and still be wrong.",
    )
    sizes: int = assumed(
        4,
        "Sizes that any other rain might have; the real one is any of them",
        "As many as there are design storms; each costs a solve for the forecast player.",
        ge=1,
        le=8,
    )
    size_ratio: float = assumed(
        1.25,
        "Each of those sizes, over the one before",
        "About the step between design storms.",
        gt=1,
        le=3,
    )

    @model_validator(mode="after")
    def _periods_rise(self) -> Self:
        if list(self.return_periods_y) != sorted(set(self.return_periods_y)):
            raise ValueError("return_periods_y must rise")
        return self


class CentreRules(Section):
    """The centre fills up in stages. The three lists have one entry for each stage."""

    limited: bool = fixed(True, "Whether orders and brushes are limited at all")
    from_min: tuple[Minute, ...] = fixed((0, 20, 40, 60), "Minute at which it begins", min_length=1)
    orders: tuple[Count, ...] = fixed((3, 5, 8, 12), "Orders a step")
    brush_hexes: tuple[Count, ...] = fixed((7, 19, 37, 37), "Largest brush, in resolution-9 hexes")
    timer_s: int = fixed(
        0, "Seconds a turn: 0 none, 120 relaxed, 90 experienced, 45 drill", ge=0, le=86_400
    )

    @model_validator(mode="after")
    def _stages_match(self) -> Self:
        if not len(self.from_min) == len(self.orders) == len(self.brush_hexes):
            raise ValueError("from_min, orders and brush_hexes must be equally long")
        if self.from_min[0] != 0 or list(self.from_min) != sorted(set(self.from_min)):
            raise ValueError("from_min must start at 0 and rise")
        return self


class Services(Section):
    """Mobile units. Counts are for the reference population, and scale with it."""

    patrols: int = fixed(10, "Police patrols", ge=0, le=200)
    pumps: int = fixed(6, "Pump trucks", ge=0, le=200)
    boats: int = assumed(2, "Boats", "One for each depot.", ge=0, le=200)
    patrol_points: float = fixed(35.0, "A patrol's move points a step", gt=0, le=10_000)
    pump_points: float = fixed(18.0, "A pump truck's move points a step", gt=0, le=10_000)
    link_costs: tuple[Cost, Cost, Cost, Cost] = fixed(
        (3.0, 2.0, 1.0, 1.0), "Move cost of a local, secondary, primary and express road"
    )
    slowed_cost: float = fixed(2.0, "Added in class 1 water", ge=0, le=1000)
    blocking_cost: float = fixed(6.0, "Added in class 2 water", ge=0, le=1000)


class Actions(Section):
    """What units do to keep routes open."""

    pump_m: float = fixed(0.18, "Depth that a pump takes off a link", ge=0, le=10)
    pump_min: int = fixed(10, "Minutes to start a pump", ge=1, le=LONGEST)
    footbridge_min: int = fixed(20, "Minutes to lay a footbridge", ge=1, le=LONGEST)
    footbridge_people: int = fixed(200, "People a step over a footbridge", ge=1, le=1_000_000)
    clear_min: int = fixed(20, "Minutes to clear a road", ge=1, le=LONGEST)
    corridor_min: int = fixed(10, "Minutes to reserve a corridor", ge=1, le=LONGEST)
    corridor_hexes: float = assumed(
        8.0,
        "Longest corridor, in resolution-9 hexes",
        "Longer than any walk that ends in time.",
        gt=0,
        le=1000,
    )


class Observation(Section):
    """How news of the water reaches the centre."""

    patrol_sight_hexes: int = fixed(7, "Resolution-9 hexes that a patrol sees", ge=1, le=1000)
    report_share: float = assumed(
        0.5,
        "Share of populated hexes that report in a step",
        "Leaves gaps for patrols to fill.",
        ge=0,
        le=1,
    )
    report_error_share: float = fixed(1 / 3, "Share of reports off by one class", ge=0, le=1)
    report_delay_min: int = fixed(20, "Age of a report when it arrives", ge=0, le=LONGEST)
    fade_min: int = assumed(
        60,
        "Age at which an observation has faded",
        "An hour changes the picture.",
        ge=1,
        le=LONGEST,
    )
