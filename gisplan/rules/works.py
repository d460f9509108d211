"""Investments, as data: a list that is applied to a district when it is used."""

from typing import Literal

from gisplan.rules.section import Section, assumed, fixed

WorkKind = Literal["drains", "shelter", "underpass", "sirens", "station"]
QUARTER_WORKS = ("drains", "sirens")

RELATIVE = "A guess at its price beside a shelter's; put local prices here."


class Work(Section):
    """One investment.

    `place` is a quarter's name for `drains` and `sirens`. For the others it is a hex, by label or
    H3 index; an `underpass` work raises the underpasses in that hex.
    """

    kind: WorkKind
    place: str


Works = tuple[Work, ...]


class Costs(Section):
    """What each kind of work costs, in any one unit of money."""

    drains: float = assumed(3.0, "Upgrading a quarter's drains", RELATIVE, gt=0, le=1e12)
    shelter: float = assumed(5.0, "A new shelter", "Sets the scale of costs.", gt=0, le=1e12)
    underpass: float = assumed(2.0, "Raising a hex's underpasses", RELATIVE, gt=0, le=1e12)
    sirens: float = assumed(1.0, "Sirens in a quarter", RELATIVE, gt=0, le=1e12)
    station: float = assumed(1.0, "A measuring station", RELATIVE, gt=0, le=1e12)

    def of(self, kind: WorkKind) -> float:
        return float(getattr(self, kind))


class Investments(Section):
    """What works do."""

    drains_mm_h: float = fixed(8.0, "Added to a quarter's drains by an upgrade", ge=0, le=1000)
    shelter_places: int = fixed(2600, "Places in a new shelter", ge=0, le=1_000_000)
    costs: Costs = Costs()
