"""Damage to buildings, by the depth of water above each of their floors.

Damage is in square metres of floor: 100 m2 that lose 40 % of what water can take count as 40 m2.
"""

from dataclasses import dataclass

import numpy as np

from gisplan.arrays import BoolArray, FloatArray
from gisplan.district.model import District
from gisplan.rules.damage import Continent, Damage
from gisplan.rules.ruleset import Rules

# Huizinga, de Moel and Szewczyk (2017), Global flood depth-damage functions, JRC105688.
DEPTHS_M = (0, 0.01, 0.5, 1, 1.5, 2, 3, 4, 5, 6)
HOMES: dict[Continent, tuple[float, ...]] = {
    "africa": (0.22, 0.38, 0.53, 0.64, 0.82, 0.90, 0.96),
    "asia": (0.33, 0.49, 0.62, 0.72, 0.87, 0.93, 0.98),
    "europe": (0.25, 0.40, 0.50, 0.60, 0.75, 0.85, 0.95),
    "north_america": (0.44, 0.58, 0.68, 0.78, 0.85, 0.92, 0.96),
    "oceania": (0.48, 0.64, 0.71, 0.79, 0.93, 0.97, 0.98),
    "south_america": (0.49, 0.71, 0.84, 0.95, 0.98, 1, 1),
}
COMMERCE = (0.32, 0.51, 0.63, 0.74, 0.86, 0.93, 0.98)
INDUSTRY = (0.30, 0.48, 0.60, 0.69, 0.82, 0.92, 0.99)
NORTH_AMERICA_AT_1_CM = 0.20

Curve = tuple[tuple[float, ...], tuple[float, ...]]  # depths above the floor, and shares


@dataclass(frozen=True, eq=False)
class Buildings:
    """The floor at each home, and the curves that it follows."""

    floor_m2: FloatArray  # (uses, homes), over all floors; the uses are those of `curves`
    floors: FloatArray  # a fraction is a smaller top floor
    mapped: BoolArray  # a building on the map; elsewhere the floor is estimated from the people
    curves: tuple[Curve, ...]  # homes, commerce, industry
    continent: Continent
    rules: Damage

    @classmethod
    def of(cls, district: District, rules: Rules) -> "Buildings":
        """From a resolved district."""
        homes, damage = district.homes, rules.damage
        own_m2, use = homes["floor_m2"].to_numpy(float), homes["use"].to_numpy()
        mapped, hexes = own_m2 > 0, homes["hex"].to_numpy(np.int64)
        kind = np.select([use == "industrial", np.isin(use, ("commercial", "civic"))], [2, 1])
        floor_m2 = np.where(mapped, own_m2, 0) * (kind == np.arange(3)[:, None])
        residents = (homes["population"] + homes["uncounted"]).to_numpy(float)
        for row, built_m2, people, each_m2 in (
            (0, floor_m2[0], residents, rules.land.floor_m2_per_resident),
            (1, floor_m2[1:].sum(0), homes["jobs"].to_numpy(float), rules.land.floor_m2_per_job),
        ):
            # People given as points live in their hex's empty buildings, which count already.
            needed_m2 = people * each_m2 * ~mapped
            total_m2 = np.bincount(hexes, needed_m2)
            lacking_m2 = (total_m2 - np.bincount(hexes, built_m2 * (people == 0))).clip(0)
            floor_m2[row] += needed_m2 * (lacking_m2 / total_m2.clip(1e-9))[hexes]
        one_floor = homes["must_leave_share"].to_numpy(float)
        usual = 1 / (one_floor + (1 - one_floor) / damage.unmapped_floors)
        floors = np.where(mapped, np.fmax(homes["floors"].to_numpy(float), 1), usual)
        lon, lat = district.hexes[["lon", "lat"]].to_numpy()[0]
        continent = continent_at(lon, lat) if damage.continent == "auto" else damage.continent
        return cls(floor_m2, floors, mapped, curves_for(damage, continent), continent, damage)

    def flooded(self, depth_m: FloatArray) -> BoolArray:
        """Homes with water over the ground floor. An unknown depth floods none."""
        return np.asarray(depth_m > np.float32(self.rules.floor_height_m))

    def damage_m2(self, depth_m: FloatArray) -> FloatArray:
        """By home, from the depth on the ground. Each floor has its own depth and its own area."""
        damage_m2 = np.zeros(len(depth_m))
        rows, storey = np.flatnonzero(self.flooded(depth_m)), 0
        while rows.size:
            above_m = depth_m[rows] - self.rules.floor_height_m - storey * self.rules.storey_m
            part = (self.floors[rows] - storey).clip(0, 1) / self.floors[rows]
            for floor_m2, curve in zip(self.floor_m2, self.curves, strict=True):
                damage_m2[rows] += floor_m2[rows] * part * np.interp(above_m, *curve)
            storey += 1
            rows = rows[(above_m > self.rules.storey_m) & (self.floors[rows] > storey)]
        return damage_m2


def curves_for(rules: Damage, continent: Continent) -> tuple[Curve, ...]:
    """The user's curves, and the published ones for the uses that they leave out."""
    found: list[Curve] = []
    for own, shares in (
        (rules.homes, HOMES[continent]), (rules.commerce, COMMERCE), (rules.industry, INDUSTRY),
    ):  # fmt: skip
        first = NORTH_AMERICA_AT_1_CM if shares is HOMES["north_america"] else shares[0] / 50
        if not own:
            found.append((DEPTHS_M, (0, first, *shares, 1)))
        else:
            start = (0.0,) * (rules.depths_m[0] > 0)
            found.append(((*start, *rules.depths_m), (*start, *own)))
    return tuple(found)


def continent_at(lon: float, lat: float) -> Continent:
    """Roughly. Central America goes with the south, as it does in the published curves.

    >>> continent_at(-51.2, -30), continent_at(43.3, -11.7), continent_at(4.9, 52.4)
    ('south_america', 'africa', 'europe')
    >>> continent_at(106.8, -6.2), continent_at(153, -27.5), continent_at(-95.4, 29.8)
    ('asia', 'oceania', 'north_america')
    """
    if (lon < -125 and lat < 15) or (lon > 110 and lat < -11) or (lon > 141 and lat < 15):
        return "oceania"
    if lon < -32:
        return "north_america" if lat > 24 or lon < -125 else "south_america"
    if lon < 45 and lat > (37.4 if -1 < lon < 12 else 34.5 if 12 <= lon < 34.6 else 36):
        return "europe"
    # The Red Sea runs from 32.5 E, 30 N to 43.3 E, 12.5 N.
    return "africa" if lon < 64 and (lat < 12.5 or lon < 51 - 0.6 * min(lat, 28)) else "asia"
