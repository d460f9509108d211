"""Figures for damage to buildings, and for weighing works against it."""

from itertools import pairwise
from typing import Literal, Self

from pydantic import model_validator

from gisplan.rules.section import Section, assumed

Continent = Literal["africa", "asia", "europe", "north_america", "oceania", "south_america"]
JRC = "Huizinga, de Moel and Szewczyk (2017)."
OWN = "Empty takes the curve of Huizinga, de Moel and Szewczyk (2017)."


class Damage(Section):
    """Damage to buildings. A curve is the share of the greatest damage at each of `depths_m`."""

    floor_height_m: float = assumed(
        0.3,
        "Height of a ground floor above the ground",
        "A kerb and a doorstep: the depth from which a home counts as in water.",
        ge=0,
        le=10,
    )
    storey_m: float = assumed(3.0, "Height from one floor to the next", "Typical.", ge=2, le=10)
    unmapped_floors: float = assumed(
        3,
        "Floors of a building that is not mapped, for people who have an upper floor",
        "Between a house and a block of flats.",
        ge=1,
        le=100,
    )
    continent: Continent | Literal["auto"] = assumed(
        "auto",
        "Whose curve homes follow: africa, asia, europe, north_america, oceania or south_america",
        "Found from the district's position.",
    )
    depths_m: tuple[float, ...] = assumed((), "Depths above the floor, for your own curves", OWN)
    homes: tuple[float, ...] = assumed((), "Your curve for homes", OWN)
    commerce: tuple[float, ...] = assumed((), "Your curve for shops, offices and schools", OWN)
    industry: tuple[float, ...] = assumed((), "Your curve for industry", OWN)
    depreciated_share: float = assumed(
        0.6, "What a building is worth, as a share of the cost of a new one", JRC, gt=0, le=1
    )
    undamageable_share: float = assumed(
        0.4, "Share of a building that water cannot harm", JRC, ge=0, lt=1
    )
    contents_share: float = assumed(
        0.5, "Damage to contents, as a share of that to the building", JRC, ge=0, le=10
    )
    error_share: float = assumed(
        0.3,
        "How far floor areas and curves may be out, for the range of damage",
        "Ours: the continents' curves differ by about this much at 1 m.",
        ge=0,
        le=1,
    )
    life_y: int = assumed(50, "Years over which a work's benefit counts", "Ours.", ge=1, le=200)
    discount_share: float = assumed(
        0.04, "Yearly discount rate, after inflation", "Ours: use your funder's.", ge=0, le=0.5
    )
    upkeep_share: float = assumed(
        0.01, "Yearly upkeep of a work, as a share of its cost", "Ours.", ge=0, le=1
    )

    @property
    def loss_share(self) -> float:
        """The greatest damage, as a share of the cost of building."""
        return self.depreciated_share * (1 - self.undamageable_share) * (1 + self.contents_share)

    @model_validator(mode="after")
    def _curves_are_whole(self) -> Self:
        own = {name: getattr(self, name) for name in ("homes", "commerce", "industry")}
        if self.depths_m and not any(own.values()):
            raise ValueError("depths_m needs a curve in homes, commerce or industry")
        if any(a >= b for a, b in pairwise(self.depths_m)) or min(self.depths_m, default=0) < 0:
            raise ValueError("depths_m must rise, from 0 or more")
        for name, shares in own.items():
            if shares and len(shares) != len(self.depths_m):
                raise ValueError(f"{name} needs one share for each of depths_m")
            if any(a > b for a, b in pairwise((0, *shares, 1))):
                raise ValueError(f"{name} needs shares from 0 to 1 that never fall, not per cent")
        return self
