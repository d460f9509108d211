"""Figures about people: where they are, how they hear, how they walk, and what harms them."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from gisplan.rules.section import LONGEST, Section, assumed, fixed

Share = Annotated[float, Field(ge=0, le=1)]
Hour = Annotated[float, Field(ge=0, lt=24)]
Walkers = Annotated[int, Field(ge=1, le=10_000_000)]

FITTED = "Chosen so that the sample has the reference board's must-leave at the four start hours."
DAY_OFF = "A guess: shops are open, schools are shut, and there is no rush hour."


class Routine(Section):
    """Shares of residents away from home at each of `hours`, and in a straight line between."""

    hours: tuple[Hour, ...] = assumed(
        (0, 5, 8, 9.5, 14, 16, 18, 20, 23),
        "Hours of the day",
        "The turning points of a working day.",
        min_length=1,
    )
    work: tuple[Share, ...] = assumed(
        (0, 0, 0.04, 0.42, 0.45, 0.42, 0.14, 0.05, 0), "At work", FITTED
    )
    school: tuple[Share, ...] = assumed((0, 0, 0.15, 0.16, 0.16, 0.1, 0, 0, 0), "At school", FITTED)
    road: tuple[Share, ...] = assumed(
        (0, 0, 0.2, 0.05, 0.03, 0.06, 0.13, 0.04, 0), "On the road, with no upstairs", FITTED
    )

    @model_validator(mode="after")
    def _shares_fit(self) -> Self:
        if not len(self.hours) == len(self.work) == len(self.school) == len(self.road):
            raise ValueError("hours, work, school and road must be equally long")
        if list(self.hours) != sorted(set(self.hours)):
            raise ValueError("hours must rise")
        if max(map(sum, zip(self.work, self.school, self.road, strict=True))) > 1 + 1e-9:
            raise ValueError("work, school and road must add up to 1 at most at every hour")
        return self


class Presence(Section):
    """Where people are at the opening. They stay there for the whole episode."""

    days_off: tuple[Annotated[str, Field(pattern="^(mon|tue|wed|thu|fri|sat|sun)$")], ...] = (
        assumed(("sat", "sun"), "Days without school", "The commonest weekend.")
    )
    day_off_work: float = assumed(0.3, "Work on a day off, over a weekday's", DAY_OFF, ge=0, le=1)
    day_off_road: float = assumed(0.05, "Most on the road on a day off", DAY_OFF, ge=0, le=1)
    school_must_leave_share: float = assumed(
        0.05,
        "Share at school who cannot go upstairs",
        "Most schools have an upper floor, and staff to lead the way.",
        ge=0,
        le=1,
    )
    gathering_people: int = assumed(
        6000, "Visitors at a gathering", "A market or a local match.", ge=0, le=10_000_000
    )
    gathering_hexes: int = assumed(
        7, "Resolution-9 hexes that they fill", "A venue and its streets.", ge=1, le=1000
    )
    gathering_at: str = assumed(
        "", "Its hex; empty for the one with most jobs", "Crowds gather in the centre."
    )
    upstairs_always_safe: bool = fixed(
        True, "Whether an upper floor will do in any flood; if not, [planning] gives its limits"
    )
    weekday: Routine = Routine()


class Alert(Section):
    """The least that 2d6 must show. A natural 12 always succeeds."""

    siren: int = fixed(4, "Siren and cell broadcast", ge=2, le=12)
    cell: int = fixed(6, "Cell broadcast alone", ge=2, le=12)
    radio: int = fixed(8, "Radio or television", ge=2, le=12)
    word_of_mouth: int = fixed(11, "Word of mouth", ge=2, le=12)
    preparation: int = assumed(
        4, "To set off once alerted", "By day, most set off at once.", ge=2, le=12
    )
    siren_share: float = assumed(
        0.6,
        "Share of must-leave residents with sirens, the quarters with most of them first",
        "False alarms then cost about two turns, and sirens are left to buy.",
        ge=0,
        le=1,
    )
    siren_quarters: tuple[str, ...] = assumed(
        (), "Quarters with sirens; if any are named, the share is not used", "Not on open maps."
    )
    no_cell_fabrics: tuple[str, ...] = assumed(
        ("farmland",), "Fabrics without cell coverage", "Masts stand where people are."
    )


class Progress(Section):
    """How an evacuation advances. Distances are in resolution-9 hexes."""

    base_min: float = fixed(30.0, "Minutes for an evacuation, besides the walk", ge=0, le=LONGEST)
    alone: float = fixed(1.0, "Hexes walked in a step", gt=0, le=1000)
    escorted: float = fixed(2.0, "The same with a patrol on the hex", gt=0, le=1000)
    link_walkers: tuple[Walkers, Walkers, Walkers, Walkers] = assumed(
        (1500, 3000, 4800, 4800),
        "Walkers a step on a local, secondary, primary and express road",
        "Weidmann's 1.22 people a metre a second, over about 2, 4 and 6.5 m of free width.",
    )
    slowest_share: float = assumed(
        0.5, "Least speed on an overloaded link", "A crowd still shuffles on.", gt=0, le=1
    )
    convoy_min: float = assumed(
        120.0,
        "Minutes for a convoy out of the area, besides the distance",
        "Two hours to muster and load a fleet.",
        ge=1,
        le=LONGEST,
    )
    convoy_seats: int = assumed(
        2000, "People in one convoy", "About forty buses.", ge=0, le=10_000_000
    )


class Supplies(Section):
    """What isolated hexes live on."""

    reserve: int = fixed(2, "Supplies in each hex at the opening", ge=0, le=1000)
    people: int = fixed(1000, "People served by one supply", ge=1, le=10_000_000)
    lasts_min: int = fixed(60, "Minutes of isolation for which it serves them", ge=1, le=LONGEST)
    boat_load: int = fixed(1, "Supplies that a boat trip adds", ge=0, le=1000)
    boat_min: int = assumed(
        30, "Minutes for a boat trip", "Out, unload and back.", ge=1, le=LONGEST
    )


class LossRules(Section):
    """The share lost in class 4 water is Phi((ln depth_m - mean) / spread), times 2d6 / 7."""

    counted: bool = fixed(True, "Whether there are victims at all")
    mean: float = assumed(7.60, "Mean of the curve", "Jonkman, slowly rising water.", ge=-9, le=99)
    spread: float = assumed(2.75, "Its spread", "Jonkman, slowly rising water.", gt=0, le=99)


class Night(Section):
    """What darkness changes."""

    from_hour: float = assumed(19.0, "Night falls", "Dusk at mid latitudes.", ge=0, le=24)
    to_hour: float = assumed(6.0, "Night ends", "Dawn at mid latitudes.", ge=0, le=24)
    roll_modifier: int = fixed(-2, "Added to alert and preparation rolls", ge=-12, le=12)
    progress_share: float = fixed(0.6, "Evacuation progress, over the day's", gt=0, le=1)
    wading_share: float = fixed(0.5, "In its place on a route with class 1 water", gt=0, le=1)
    loss_factor: float = fixed(1.5, "Losses, over the day's", ge=0, le=100)
    patrol_sight_hexes: int = fixed(1, "Resolution-9 hexes that a patrol sees", ge=1, le=1000)
    report_share: float = fixed(0.5, "Residents' reports, over the day's", ge=0, le=1)
