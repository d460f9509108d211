"""Figures about chance and consequence: event cards, politics, the score and the season."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from gisplan.rules.section import LONGEST, Section, assumed, fixed


class Cards(Section):
    """Event cards. Areas are in resolution-9 hexes."""

    chance: float = fixed(0.2, "Chance of a card in a step; a turn brings one at most", ge=0, le=1)
    from_min: int = fixed(20, "Minutes before the first card can come", ge=0, le=LONGEST)
    accident_min: int = fixed(40, "Minutes for which an accident cuts its link", ge=1, le=LONGEST)
    jam_min: int = fixed(60, "Minutes of a traffic jam", ge=1, le=LONGEST)
    jam_factor: float = fixed(3.0, "Move costs in it, over the usual", ge=1, le=100)
    counterflow_min: float = fixed(
        20.0, "Minutes of walking lost to a counterflow", ge=0, le=LONGEST
    )
    crush_min: int = fixed(40, "Minutes for which a crush closes its shelter", ge=1, le=LONGEST)
    power_cut_min: int = fixed(80, "Minutes of a power cut", ge=1, le=LONGEST)
    area_hexes: int = fixed(7, "Area of a jam or a power cut", ge=1, le=1000)
    sector_hexes: int = assumed(
        7,
        "Area of a counterflow, a rumour or a political order",
        "The same as the other cards.",
        ge=1,
        le=1000,
    )
    rumour_class: int = assumed(
        3, "Water class that a rumour reports", "Deep enough to close every road.", ge=1, le=4
    )
    reinforcements: int = fixed(2, "Patrols that reinforcements bring", ge=0, le=100)


class Politics(Section):
    """The political order, and the capital at stake."""

    fabrics: tuple[str, ...] = fixed(
        ("old_town", "commercial", "urban_village"), "Fabrics that it may target"
    )
    capital: int = fixed(60, "Capital at the opening", ge=0, le=10_000)
    most_capital: int = fixed(100, "Most capital", ge=0, le=10_000)
    refusal_cost: int = fixed(25, "Capital lost by refusing", ge=0, le=10_000)
    vindication: int = fixed(40, "Gained if that sector is never threatened", ge=0, le=10_000)

    @model_validator(mode="after")
    def _capital_fits(self) -> Self:
        if self.capital > self.most_capital:
            raise ValueError("capital must be at most most_capital")
        return self


class Scoring(Section):
    """Points at the debrief."""

    kept: bool = fixed(True, "Whether there is a score at all")
    saved: int = fixed(2, "For a threatened person brought to safety", ge=0, le=10_000)
    needless: int = fixed(-1, "For a place taken by someone never threatened", ge=-10_000, le=0)
    victim: int = fixed(-4, "For a victim", ge=-10_000, le=0)
    capital: int = fixed(150, "For each point of capital gained", ge=0, le=1_000_000)


class Seasons(Section):
    """A run of episodes, and the credibility that carries from one to the next."""

    episodes: int = assumed(
        8, "Episodes", "Time enough for works to pay, and for trust to be lost.", ge=1, le=100
    )
    budget: float = assumed(
        5.0, "Money added after each episode", "One shelter, or a few smaller works.", ge=0, le=1e12
    )
    credibility: int = assumed(7, "Credibility at the start", "Trusted, but not fully.", ge=0)
    roll_modifiers: tuple[Annotated[int, Field(ge=-12, le=12)], ...] = assumed(
        (-3, -3, -2, -2, -1, -1, 0, 0, 0, 1, 1),
        "Added to alert and preparation rolls at credibility 0, 1, 2, ...",
        "Spreads +1 to -3 over a scale of 0 to 10.",
        min_length=1,
    )
    targeted_serious: int = fixed(1, "Credibility for a targeted alert in a serious event")
    targeted_minor: int = fixed(-1, "For a targeted alert in a minor event")
    general_minor: int = fixed(-2, "For a general alert in a minor event")
    silent_serious: int = fixed(-3, "For no alert in a serious event")
    general_share: float = assumed(
        0.5, "An alert is general above this share of active hexes", "A majority.", ge=0, le=1
    )
    serious_share: float = assumed(
        0.1,
        "An event is serious above this share of the must-leave threatened",
        "Thousands of people, on the reference board.",
        ge=0,
        le=1,
    )
    token_share: float = assumed(
        0.25,
        "Ordering out under this share of the threatened counts as no alert",
        "A token order earns no trust.",
        ge=0,
        le=1,
    )
    start_hours: tuple[Annotated[int, Field(ge=0, le=23)], ...] = fixed(
        (3, 8, 14, 18), "Hours at which an episode may open", min_length=1
    )
    gathering_chance: float = assumed(
        0.15, "Chance of a gathering", "About one a season.", ge=0, le=1
    )
    half_staff_chance: float = assumed(
        0.15, "Chance of half staffing", "About one a season.", ge=0, le=1
    )

    @model_validator(mode="after")
    def _credibility_fits(self) -> Self:
        if self.credibility >= len(self.roll_modifiers):
            raise ValueError(f"credibility must be at most {len(self.roll_modifiers) - 1}")
        return self
