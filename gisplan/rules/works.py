"""Investments, as data: a list that is applied to a district when it is used."""

from typing import Any, Literal, Self

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer, model_validator

from gisplan.rules.section import Section, assumed, fixed

WorkKind = Literal["drains", "shelter", "underpass", "sirens", "station"]  # in a hex or a quarter
DrawnKind = Literal["wall", "dike", "pump", "basin", "raised_road", "raised_homes", "shelter"]
AnyKind = Literal[WorkKind, DrawnKind, "buses"]
QUARTER_WORKS = ("drains", "sirens")
WATER_WORKS = ("drains", "wall", "dike", "pump", "basin")  # the water is solved again for these
# Each kind that is drawn, and the figures of which it needs one.
DRAWN_FIGURES: dict[str, tuple[str, ...]] = {
    "wall": ("height_m", "crest_m"),
    "dike": ("height_m", "crest_m"),
    "pump": ("flow_m3_s",),
    "basin": ("depth_m",),
    "raised_road": ("height_m",),
    "raised_homes": ("height_m",),
    "shelter": ("capacity",),
}
MOST_BUSES = 10_000
LEAST_MONEY = 100  # a smaller cost is in points: no work is so cheap in any currency

RELATIVE = "A guess at its price beside a shelter's; put local prices here."


class Work(Section):
    """One investment.

    `place` is a quarter's name for `drains` and `sirens`, and the name of a work that has a
    `shape`. Buses need none. For the others it is a hex, by label or H3 index; an `underpass` work
    raises the underpasses in that hex.
    """

    kind: AnyKind
    place: str = ""
    count: int | None = Field(None, ge=1, le=MOST_BUSES)  # of buses
    height_m: float | None = Field(None, gt=0, le=30)  # above the ground
    crest_m: float | None = Field(None, ge=-450, le=8900)  # on the DEM's datum
    depth_m: float | None = Field(None, gt=0, le=30)
    flow_m3_s: float | None = Field(None, gt=0, le=2000)
    capacity: int | None = Field(None, ge=1, le=1_000_000)
    shape: str | None = None  # WKT, in degrees

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        drawn = self.kind in DRAWN_FIGURES and (self.kind != "shelter" or self.shape is not None)
        needs = [("place",), ("shape",), DRAWN_FIGURES[self.kind]] if drawn else [("place",)]
        needs = [("count",)] if self.kind == "buses" else needs
        given = {name for name, value in vars(self).items() if value not in (None, "")} - {"kind"}
        for names in needs:
            if given.isdisjoint(names):
                raise ValueError(f"{' or '.join(names)} is missing")
        if unused := given.difference(*needs, ["place"]):
            raise ValueError(f"{min(unused)} does not go with this {self.kind}")
        return self

    @model_serializer(mode="wrap")
    def _without_blanks(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {name: value for name, value in dump(self).items() if value not in (None, "")}


Works = tuple[Work, ...]


def water_works(works: Works) -> Works:
    """Those that change the water, in an order that does not depend on theirs."""
    return tuple(sorted((work for work in works if work.kind in WATER_WORKS), key=repr))


class Costs(Section):
    """What each kind of work costs: points under 100, and money from 100 up."""

    drains: float = assumed(3.0, "Upgrading a quarter's drains", RELATIVE, gt=0, le=1e12)
    shelter: float = assumed(5.0, "A new shelter", "Sets the scale of costs.", gt=0, le=1e12)
    underpass: float = assumed(2.0, "Raising a hex's underpasses", RELATIVE, gt=0, le=1e12)
    sirens: float = assumed(1.0, "Sirens in a quarter", RELATIVE, gt=0, le=1e12)
    station: float = assumed(1.0, "A measuring station", RELATIVE, gt=0, le=1e12)
    bus: float = assumed(0.2, "One more bus, for `invest`", RELATIVE, gt=0, le=1e12)

    def of(self, kind: AnyKind) -> float:
        return float(getattr(self, "bus" if kind == "buses" else kind))


class Investments(Section):
    """What works do."""

    drains_mm_h: float = fixed(8.0, "Added to a quarter's drains by an upgrade", ge=0, le=1000)
    shelter_places: int = fixed(2600, "Places in a new shelter", ge=0, le=1_000_000)
    costs: Costs = Costs()
