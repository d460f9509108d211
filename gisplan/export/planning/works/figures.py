"""An investment as rows of numbers: its works, the user's candidates, and who is left worse off."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import shapely
from geopandas import GeoDataFrame

from gisplan.district.works import shape_of, size_of
from gisplan.export.planning.assessment.risk import flat
from gisplan.export.planning.assessment.summary import records
from gisplan.export.planning.money import in_money
from gisplan.export.planning.phrases import about, isolated, listed
from gisplan.language.catalogue import Catalogue
from gisplan.planning.study import Study
from gisplan.planning.works.investment import Effect, HomeChanges, Investment
from gisplan.planning.works.options import GOALS, Option
from gisplan.rules.works import Work

STREETS_NAMED = 3


@dataclass(frozen=True, eq=False)
class Appraisal:
    """An investment's figures, for each work and for all together.

    People are for the average storm of the check. What cannot be told is None.
    """

    investment: Investment
    words: Catalogue

    @property
    def study(self) -> Study:
        return self.investment.study

    @cached_property
    def whole(self) -> dict[str, Any]:
        """The chosen works together."""
        return self._effect(self.investment.chosen)

    @cached_property
    def works(self) -> list[dict[str, Any]]:
        """Each is credited with what it adds to those before it, so the shares add up to one."""
        chosen, rows = self.investment.chosen, []
        total = self.investment.average(chosen.saved)
        for row, option in enumerate(chosen.options):
            part = chosen.part(row)
            share = round(self.investment.average(part.saved) / total, 3) if total > 0 else None
            rows.append(
                {"rank": row + 1, **self._named(option), **self._effect(part), "share": share}
            )
        return rows

    @cached_property
    def candidates(self) -> list[dict[str, Any]]:
        """Each by itself, the best value first."""
        investment, residents = self.investment, self.study.network().town.residents
        return [
            {
                **self._named(effect.options[0]),
                **self._effect(effect),
                "worse_off": round(float(residents @ investment.at_homes(effect).worse_off), 1),
                "verdict": self._verdict(effect),
            }
            for effect in sorted(investment.alone, key=self._value, reverse=True)
        ]

    @cached_property
    def choices(self) -> dict[str, dict[str, Any]]:
        """By goal. If the other goal finds nothing else worth building, it has the chosen works."""
        investment, terms = self.investment, self.investment.terms
        rival, chosen = investment.rival, investment.chosen
        differs = rival.options and set(rival.options) != set(chosen.options)
        effects = {terms.goal: chosen, terms.other_goal: rival if differs else chosen}
        return {
            goal: {"works": [self._named(each)["description"] for each in effects[goal].options]}
            | self._effect(effects[goal], with_benefit=False)
            for goal in GOALS
        }

    @cached_property
    def changes(self) -> HomeChanges:
        return self.investment.at_homes(self.investment.chosen)

    @cached_property
    def worse_homes(self) -> GeoDataFrame:
        """Added damage is per year if that is known, and else for the average storm."""
        town, changes = self.study.network().town, self.changes
        district, rows = town.district, np.flatnonzero(changes.worse_off)
        columns = {
            "quarter": district.hexes["quarter"].to_numpy(str)[town.hex[rows]],
            "street": np.append(district.streets["name"], "")[town.street[rows]].astype(str),
            "residents": town.residents[rows].round(2),
            "deeper_m": changes.deeper_m[rows].astype(float).round(2),
            "floor_m2_added": changes.added_m2[rows].round(3),
        }
        return GeoDataFrame(columns, geometry=district.homes.geometry.to_numpy()[rows], crs=4326)

    @cached_property
    def worse_off(self) -> list[dict[str, Any]]:
        """By quarter, the greatest added damage first."""
        homes = self.worse_homes
        sums = {"residents": "sum", "deeper_m": "max", "floor_m2_added": "sum"}
        quarters = homes.groupby("quarter").agg(sums).round(2)
        streets = (
            homes[homes["street"] != ""].groupby(["quarter", "street"])["floor_m2_added"].sum()
        )
        first = streets.sort_values(ascending=False).reset_index().groupby("quarter")["street"]
        named = first.agg(lambda names: listed(names.head(STREETS_NAMED)))
        quarters["streets"] = named.reindex(quarters.index, fill_value="")
        return records(quarters.sort_values("floor_m2_added", ascending=False).reset_index())

    def shape(self, option: Option) -> Any:
        """As it was drawn, or its hexes. Buses have an empty one."""
        hexes = self.study.district.hexes.geometry.to_numpy()[list(option.hexes)]
        return shapely.union_all([*hexes, *map(shape_of, option.parts)])

    def pin(self, option: Option) -> Any:
        """A point on land, which a hex's centre may not be; None for buses."""
        if option.parts:
            return shapely.point_on_surface(shape_of(option.parts[0]))
        if option.kind in ("shelter", "station"):
            return self.study.network(option.works).district.sites.geometry.iloc[-1]
        district = self.study.district
        streets = district.streets[district.streets["hex"].isin(option.hexes)]
        homes = district.homes[district.homes["hex"].isin(option.hexes)]
        below = streets[streets["structure"] == "underpass"]
        near = below if option.kind == "underpass" else homes
        points = shapely.point_on_surface(near.geometry.to_numpy())
        return points[shapely.distance(points, shapely.multipoints(points).centroid).argmin()]

    def _named(self, option: Option) -> dict[str, str]:
        place = ", ".join(option.places)
        return {"kind": option.kind, "place": place, "description": self._described(option)}

    def _described(self, option: Option) -> str:
        study, words = self.study, self.words
        if option.kind == "buses":
            return words("invest.work.buses", count=option.parts[0].count)
        if option.parts:
            parts = "; ".join(self._drawn(option.parts))
            return words("invest.work.drawn", name=isolated(option.places[0]), parts=parts)
        streets, hexes = study.district.streets, study.district.hexes
        there = streets[streets["hex"].isin(option.hexes) & (streets["structure"] == "underpass")]
        return words(
            f"invest.work.{option.kind}",
            place=", ".join(option.places),
            quarter=hexes["quarter"].iloc[option.hexes[0]],
            name=listed(filter(None, there["name"])) or words("assess.unnamed"),
            places=study.rules.works.shelter_places,
            mm_h=study.rules.works.drains_mm_h,
        )

    def _drawn(self, parts: tuple[Work, ...]) -> list[str]:
        """Parts that differ only in their shape are told as one, with their sizes added up."""
        sizes: dict[Work, float] = {}
        for part in parts:
            alike = part.model_copy(update={"shape": None})
            sizes[alike] = sizes.get(alike, 0) + size_of(part, self.study.district)
        return [
            self.words(
                f"invest.drawn.{work.kind}{'_to_crest' * (work.crest_m is not None)}",
                size=about(size),
                **work.model_dump(),
            )
            for work, size in sizes.items()
        ]

    def _effect(self, effect: Effect, with_benefit: bool = True) -> dict[str, Any]:
        investment, study, years = self.investment, self.study, self.investment.check.years
        saved, average_m2 = effect.saved.sum(axis=0), investment.average(effect.prevented_m2)
        in_storms = saved[: investment.check.count]
        figures = {
            "cost": effect.cost,
            "saved": round(investment.average(saved), 1),
            "saved_min": round(float(in_storms.min()), 1),
            "saved_max": round(float(in_storms.max()), 1),
            "spared": round(investment.average(effect.spared), 1),
            **flat("saved_per_year", years.per_year(saved) if years else None),
            "floor_m2_prevented": round(average_m2, 1),
            "damage_prevented": round(average_m2 * in_money(study)) if study.price else None,
            **flat("floor_m2_prevented_per_year", investment.prevented_per_year(effect)),
        }
        if not with_benefit:
            return figures
        found = investment.benefit(effect)
        return figures | {
            **flat("benefit", found.over_life if found else None),
            "life_cost": found and found.life_cost and round(found.life_cost, 2),
            **flat("benefit_cost_ratio", found.ratio if found else None),
        }

    def _value(self, effect: Effect) -> float:
        goal, check = self.investment.terms.goal, self.investment.check
        return self.investment.gain(goal, effect) / check.outlay(goal, effect.options[0])

    def _verdict(self, effect: Effect) -> str:
        investment, (option,) = self.investment, effect.options
        goal = investment.terms.goal
        if option in investment.chosen.options:
            return "chosen"
        if option in investment.disputed:
            return "disputed"
        if investment.gain(goal, effect) < investment.check.least(goal, option):
            return f"too_little_for_{goal}"
        budget = investment.terms.budget
        if option.cost <= budget - investment.chosen.cost:
            return "adds_little"
        return "over_budget" if option.cost > budget else "outdone"
