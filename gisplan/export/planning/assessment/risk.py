"""An assessment's damage, lives and losses per year: in its summary, report and layers."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame
from markupsafe import Markup

from gisplan.export import palette
from gisplan.export.frame.charts import ChartSeries, line_chart
from gisplan.export.gis.layers import Layer
from gisplan.export.gis.styles import Class, Fill, Labels, Style, ranges
from gisplan.export.planning.assessment.summary import over_storms, records
from gisplan.export.planning.money import (
    damage_notes,
    damage_range,
    in_money,
    loss_curve,
    rough,
    uncounted,
    unknown_floor_m2,
)
from gisplan.export.planning.phrases import about, ranged
from gisplan.export.planning.sections import MOST_ROWS, Answer, AnswerTable, Visit, Writer
from gisplan.language.catalogue import Catalogue
from gisplan.language.message import Message, message
from gisplan.planning.assessment import Assessment
from gisplan.planning.risk import Range

PEOPLE = "flooded", "cut_off", "must_leave", "unsafe"
SHARES = 0.001, 0.02, 0.05, 0.1, 0.25


@dataclass(frozen=True, eq=False)
class RiskReport:
    """Puts an assessment's losses into figures, sentences, a chart and a layer."""

    assessment: Assessment
    words: Catalogue

    @cached_property
    def areas(self) -> GeoDataFrame:
        """Losses by the user's areas or by quarter, the greatest damage first.

        They are per year if that is known, and else for the average storm.
        """
        study, risk = self.assessment.study, self.assessment.risk
        town = risk.town
        if study.areas is None:
            areas = town.district.hexes[["quarter", "geometry"]].dissolve("quarter")
            areas, member = areas.loc[list(town.quarter_names)], town.quarter[town.hex]
        else:
            areas = study.areas.dissolve("name")
            points = shapely.STRtree(town.district.homes.geometry.to_numpy())
            area, home = points.query(areas.geometry.to_numpy(), "intersects")
            member = np.full(len(town.hex), len(areas))
            np.minimum.at(member, home, area)
            if (member == len(areas)).any():
                rest = pd.Index([self.words("risk.elsewhere")])
                areas = pd.concat([areas, GeoDataFrame(geometry=[None], index=rest, crs=4326)])
        sums = {"people": town.people, **risk.at_homes}
        table = areas.assign(**{k: np.bincount(member, v, len(areas)) for k, v in sums.items()})
        table["share"] = (table["floor_m2"] / (table["floor_m2"].sum() or np.nan)).round(3)
        if study.price:
            table["cost"] = table["floor_m2"] * in_money(study)
        table = table.round(dict.fromkeys([*sums, "cost"], 1)).rename_axis("name").reset_index()
        return table.sort_values("floor_m2", ascending=False, kind="stable")

    def summary(self) -> dict[str, Any]:
        study, risk = self.assessment.study, self.assessment.risk
        floor_m2, buildings = pd.Series(risk.in_storms("floor_m2")), risk.town.buildings
        yearly = risk.per_year("floor_m2") if risk.years else None
        damage: dict[str, Any] = {
            "floor_m2": over_storms(floor_m2),
            "buildings": over_storms(pd.Series(risk.in_storms("buildings"))),
            "floor_m2_mapped": round(buildings.floor_m2[:, buildings.mapped].sum()),
            "floor_m2_estimated": round(buildings.floor_m2[:, ~buildings.mapped].sum()),
            "floor_m2_unknown": round(unknown_floor_m2(study)),
            **flat("floor_m2_per_year", yearly),
            "curve": None,
        }
        if study.price:
            damage["currency"], each = study.price.currency, in_money(study)
            damage["cost"] = over_storms(floor_m2 * each)
            damage |= flat("per_year", yearly and yearly.times(each))
        if risk.years:
            losses, chances = risk.years.curve(risk.totals["floor_m2"])
            curve = pd.DataFrame({"chance": chances.round(5), "floor_m2": losses.round(1)})
            damage["curve"] = records(curve)
        low, high = risk.in_storms("lives_low"), risk.in_storms("lives_high")
        return {
            "damage": damage,
            "people_per_year": risk.years and {n: rounded(risk.per_year(n)) for n in PEOPLE},
            "lives": {
                "average_storm": {"low": round(low.mean(), 2), "high": round(high.mean(), 2)},
                "worst_storm": {"low": round(low.max(), 2), "high": round(high.max(), 2)},
                "per_year": risk.years
                and {end: round(value, 3) for end, value in self._lives_per_year.items()},
                "basis": self.words("risk.lives.basis"),
            },
            "areas": records(self.areas.drop(columns="geometry")),
        }

    def findings(self) -> list[Message]:
        """For the terminal. Lives are left to the report, which has room for their basis."""
        return [*self._damage(), *uncounted(self.assessment.study)]

    def _damage(self) -> list[Message]:
        study, risk = self.assessment.study, self.assessment.risk
        if not risk.in_storms("floor_m2").any():
            return [message("risk.none")]
        if not risk.years:
            floor_m2 = np.asarray(risk.in_storms("floor_m2"))
            found = damage_range(study, Range(floor_m2.mean(), floor_m2.min(), floor_m2.max()))
            alike = found["low"] == found["high"]
            return [message("risk.storm" if alike else "risk.storms", **found)]
        found = damage_range(study, risk.per_year("floor_m2"))
        people = {f"people_{k}": rough(v) for k, v in asdict(risk.per_year("flooded")).items()}
        commonest = int(np.nanargmax(risk.years.chances))
        said = [message("risk.year", **found, **people)]
        if study.family.own_periods_y and risk.totals["floor_m2"][commonest] > 0:
            said.append(message("risk.commonest", years=min(study.family.own_periods_y)))
        return said

    def notes(self) -> list[Message]:
        return damage_notes(self.assessment.study, self.assessment.risk.years)

    def layer(self) -> Layer:
        fills = [Fill(f"{colour}c0", palette.PAPER) for colour in palette.HEAT]
        empty = Class("", Fill("#00000000", palette.BASE["grid"], 0.2))
        style = Style([empty, *ranges("share", SHARES, fills)], Labels('"name"'))
        title = message(f"risk.table.{self._basis}")
        return Layer("areas", self.areas, title, style, visible=False, fields="risk.column")

    def answer(self) -> Answer:
        words, risk = self.words, self.assessment.risk
        first = [*self.findings()]
        if risk.in_storms("buildings").any():
            first.append(message("risk.buildings", number=ranged(risk.in_storms("buildings"))))
        danger = [message("risk.unsafe", number=ranged(risk.in_storms("unsafe")))]
        if (high := risk.in_storms("lives_high").max()) > 0:
            low = risk.in_storms("lives_low").max()
            ends = {"low": about(np.floor(low)), "high": about(np.ceil(high))}
            danger.append(message("risk.lives.worst", **ends))
            if risk.years:
                yearly = {end: rough(value) for end, value in self._lives_per_year.items()}
                danger.append(message("risk.lives.year", **yearly))
            danger.append(message("risk.lives.basis"))
        sentences = [" ".join(map(words, part)) for part in (first, danger)]
        charts = [self._curve(name) for name in ("floor_m2", "flooded")] if risk.years else []
        note = " ".join(map(words, self.notes()))
        return Answer("risk", sentences, charts, table=self._table(), note=note)

    @property
    def _basis(self) -> str:
        return "year" if self.assessment.risk.years else "storm"

    @property
    def _lives_per_year(self) -> dict[str, float]:
        risk = self.assessment.risk
        return {"low": risk.per_year("lives_low").low, "high": risk.per_year("lives_high").high}

    def _curve(self, name: str) -> Markup:
        study, risk, words = self.assessment.study, self.assessment.risk, self.words
        assert risk.years
        shown, values = loss_curve(risk.years, risk.totals[name])
        title = words(f"risk.curve.{name}")
        if name == "floor_m2" and study.price:
            values = values * in_money(study)
            title = words("risk.curve.cost", currency=study.price.currency)
        steps = [words.number(chance, "0.#%") for chance in shown]
        colour = palette.DANGER if name == "floor_m2" else palette.WATER[3]
        return line_chart(words, title, steps, [ChartSeries(title, values, colour)], "#,##0")

    def _table(self) -> AnswerTable | None:
        words, price = self.words, self.assessment.study.price
        areas = self.areas[self.areas["floor_m2"] + self.areas["flooded"] > 0]
        if areas.empty:
            return None
        figures = ["people", "flooded", "unsafe", "floor_m2", *["cost"] * bool(price)]
        rows: list[list[str | Visit]] = [
            [
                row["name"],
                *(words.number(rough(row[name])) for name in figures),
                words.number(np.nan_to_num(row["share"]), "0%"),
            ]
            for row in areas.head(MOST_ROWS).to_dict("records")
        ]
        heads = [words(f"risk.column.{name}") for name in ("name", *figures, "share")]
        if price:
            heads[-2] += f", {price.currency}"
        return AnswerTable(
            words(f"risk.table.{self._basis}"), heads, rows, 1, len(areas) - len(rows)
        )


def risk(writer: Writer) -> Answer:
    return RiskReport(writer.assessment, writer.words).answer()


def rounded(found: Range) -> dict[str, float]:
    return {name: round(value, 2) for name, value in asdict(found).items()}


def flat(name: str, found: Range | None) -> dict[str, float | None]:
    """A figure with its `_low` and `_high`; null if it is unknown."""
    values = rounded(found).values() if found else [None] * 3
    return dict(zip((name, f"{name}_low", f"{name}_high"), values, strict=True))
