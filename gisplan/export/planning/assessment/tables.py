"""An assessment as tables, which the layers, the report and the summary all read."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame
from numpy.typing import NDArray

from gisplan.arrays import FloatArray, IntArray
from gisplan.district.model import OFF_BOARD
from gisplan.evacuation.parties import FETCHED, Mode
from gisplan.export.defences import with_worst_fates
from gisplan.export.planning.papers.sketch import Sketcher
from gisplan.export.planning.phrases import isolated
from gisplan.export.planning.plan.areas import zones_table
from gisplan.export.planning.plan.clock import PlanClock
from gisplan.export.planning.plan.directions import Guide
from gisplan.language.catalogue import Catalogue
from gisplan.planning.assessment import Assessment
from gisplan.planning.plan.activation import thresholds_mm
from gisplan.planning.storms.tally import STEP_MIN

HEX_FIELDS = ["h3", "label", "quarter", "fabric", "population", "active", "geometry"]
STREET_FIELDS = ["osm_id", "name", "highway", "structure", "road_class", "length_m", "geometry"]
SITE_FIELDS = ["kind", "name", "capacity", "h3", "source", "assumed", "geometry"]
FACILITIES = ("hospital", "care_home", "campsite", "school")
UNDERPASS_STANDING = 5  # above any class of road: it fills fast, and traps whoever is in it


@dataclass(frozen=True, eq=False)
class Tables:
    """An assessment's hexes, streets, sites and zones, each worked out once.

    Unless named otherwise, people are the mean over storms and a probability is per storm.
    """

    assessment: Assessment
    on_clock: bool = False  # whether the user said when the storm starts
    _guides: dict[Catalogue, Guide] = field(default_factory=dict, init=False)
    _sketchers: dict[Catalogue, Sketcher] = field(default_factory=dict, init=False)

    def guide(self, words: Catalogue) -> Guide:
        if words not in self._guides:
            self._guides[words] = Guide(self.assessment.network, words)
        return self._guides[words]

    def sketcher(self, words: Catalogue) -> Sketcher:
        if words not in self._sketchers:
            self._sketchers[words] = Sketcher(self.assessment.network, self.guide(words), words)
        return self._sketchers[words]

    @cached_property
    def clock(self) -> PlanClock:
        study = self.assessment.study
        zero_min = study.opening.start_min + self.assessment.first_drop_min
        return PlanClock(study.has_rain, study.timed, zero_min if self.on_clock else None)

    @cached_property
    def defences(self) -> GeoDataFrame:
        assessment = self.assessment
        return with_worst_fates(assessment.tally.defences, assessment.network.district.defences)

    @cached_property
    def hexes(self) -> GeoDataFrame:
        network, tally = self.assessment.network, self.assessment.tally
        caution = network.rules.caution_share
        flooded, cut_off = tally.mean("people_flooded"), tally.mean("people_cut_off")
        must_leave = tally.mean("people_must_leave")
        # A hex of the plan has its zone's time, and any other the last that its own storms allow.
        plan, order_min = self.assessment.plan, _earlier(tally.order_min.quantile(caution))
        order_min = self._timed(np.where(plan.hex_zone >= 0, plan.hex_order_min, order_min))
        rain_mm = np.where(order_min <= 0, 0, tally.order_rain_mm.quantile(caution))
        tried_mm = pd.concat([self.assessment.storms, self.assessment.lighter])["wettest_hour_mm"]
        return network.district.hexes[HEX_FIELDS].assign(
            people=network.hex_people,
            people_flooded=flooded.round(1),
            people_flooded_max=tally.most("people_flooded").round(1),
            people_cut_off=cut_off.round(1),
            people_cut_off_max=tally.most("people_cut_off").round(1),
            people_must_leave=must_leave.round(1),
            people_upstairs=np.maximum(flooded + cut_off - must_leave, 0).round(1),
            people_unsaved=tally.mean("people_unsaved").round(1),
            people_unknown=tally.mean("people_unknown").round(1),
            people_without_route=network.hex_without_route,
            flooded_probability=tally.mean("hex_flooded").round(4),
            cut_off_probability=tally.mean("hex_cut_off").round(4),
            flooded_per_year=self._per_year("hex_flooded"),
            cut_off_per_year=self._per_year("hex_cut_off"),
            order_probability=self._timed(tally.order_min.count / tally.storms).round(4),
            zone=np.array([*(zone.name for zone in plan.zones), None], object)[plan.hex_zone],
            latest_order_min=order_min,
            latest_order_earliest_min=_earlier(tally.order_min.least),
            latest_order_median_min=_earlier(tally.order_min.quantile(0.5)),
            order_rain_mm=self._rainy(np.floor(rain_mm)),
            order_from_mm_h=self._rainy(thresholds_mm(tally.lightest_mm, tried_mm.to_numpy())),
        )

    @cached_property
    def streets(self) -> GeoDataFrame:
        """A probability is null where the depth is unknown and no closure was ever seen."""
        assessment = self.assessment
        network, tally = assessment.network, assessment.tally
        closed, wet, unknown = (tally.mean(name) for name in ("closed", "wet", "depth_unknown"))
        lifeline = np.full(len(closed), np.nan)
        for rank, each in enumerate(assessment.lifelines, 1):
            lifeline[each.streets] = rank
        return network.district.streets[STREET_FIELDS].assign(
            label=self._of_hex("label", network.street_hex),
            quarter=self._of_hex("quarter", network.street_hex),
            depth_unknown=unknown > 0,
            closure_probability=np.where((unknown > 0) & (closed == 0), np.nan, closed).round(4),
            closure_per_year=np.where(unknown > 0, np.nan, self._per_year("closed")),
            first_close_min=self._timed(
                _earlier(tally.close_min.quantile(network.rules.caution_share))
            ),
            median_close_min=self._timed(_earlier(tally.close_min.quantile(0.5))),
            depth_when_closed_m=(
                tally.mean("depth_when_closed_m") / np.where(closed, closed, np.nan)
            ).round(2),
            holds_probability=np.where(unknown > 0, np.nan, 1 - wet).round(4),
            plan_walkers=assessment.plan.travellers(len(closed), Mode.WALK),
            plan_riders=assessment.plan.travellers(len(closed), Mode.CAR, *FETCHED),
            lifeline=pd.array(lifeline, "Int32"),
        )

    @cached_property
    def sites(self) -> GeoDataFrame:
        network, tally = self.assessment.network, self.assessment.tally
        sites, door = network.district.sites, network.door
        unknown = (door < 0) | (tally.mean("depth_unknown")[door] > 0)
        flooded, cut_off = tally.mean("site_flooded"), tally.mean("site_cut_off")
        return sites[SITE_FIELDS].assign(
            label=self._of_hex("label", sites["hex"].to_numpy()),
            quarter=self._of_hex("quarter", sites["hex"].to_numpy()),
            flooded_probability=np.where(unknown & (flooded == 0), np.nan, flooded).round(4),
            no_vehicle_probability=np.where(unknown & (cut_off == 0), np.nan, cut_off).round(4),
        )

    @cached_property
    def shelters(self) -> GeoDataFrame:
        """Only a shelter from the user's own list is `confirmed`; the others are candidates.

        Its `number` is the one by which the game's orders know it.
        """
        network, plan = self.assessment.network, self.assessment.plan
        shelters = self.sites.iloc[network.shelters].drop(columns="kind")
        return shelters.assign(
            number=np.cumsum(self.sites["kind"].to_numpy() == "shelter")[network.shelters],
            confirmed=shelters["source"] == "given",
            usable=plan.usable,
            planned=plan.arrivals(network.shelters),
        )

    @cached_property
    def zones(self) -> GeoDataFrame:
        return zones_table(self.assessment)

    @cached_property
    def facilities(self) -> GeoDataFrame:
        """Hospitals, care homes, campsites and schools, the most often lost first."""
        sites = self.sites[self.sites["kind"].isin(FACILITIES)]
        lost = sites["flooded_probability"].add(sites["no_vehicle_probability"], fill_value=0)
        ranked = sites.assign(lost=lost, rank=sites["kind"].map(FACILITIES.index))
        return ranked.sort_values(["lost", "rank"], ascending=[False, True], kind="stable")

    @cached_property
    def lifelines(self) -> GeoDataFrame:
        found = self.assessment.lifelines
        streets = self.lifeline_worst
        table = streets[["structure", "label", "quarter", "first_close_min", "depth_when_closed_m"]]
        table = table.assign(
            rank=np.arange(1, len(found) + 1),
            name=pd.Series([self.names_of(each.streets) for each in found], dtype=str),
            people=np.round([each.people_mean for each in found], 1),
            people_max=np.round([each.people_most for each in found], 1),
            storm_share=np.round([each.storm_share for each in found], 4),
        )
        shapes = [shapely.multilinestrings(self.street_lines[each.streets]) for each in found]
        return GeoDataFrame(table, geometry=shapes, crs=4326)

    @cached_property
    def lifeline_worst(self) -> GeoDataFrame:
        """For each lifeline, its street that closes most often."""
        closed = self.assessment.tally.mean("closed")
        rows = [each.streets[closed[each.streets].argmax()] for each in self.assessment.lifelines]
        return self.streets.iloc[rows].reset_index(drop=True)

    @cached_property
    def named_streets(self) -> pd.DataFrame:
        """Named streets that close, each by its worst segment; main roads and likely ones first."""
        streets = self.streets[self.streets["label"].ne("") & self.streets["name"].ne("")]
        closing = streets[streets["closure_probability"] > 0]
        standing = closing["road_class"].where(
            closing["structure"] != "underpass", UNDERPASS_STANDING
        )
        ranked = closing.assign(weight=closing["closure_probability"] * standing)
        ranked = ranked.sort_values(
            ["weight", "first_close_min"], ascending=[False, True], kind="stable"
        )
        return pd.DataFrame(ranked.drop_duplicates(["name", "quarter"]))

    @property
    def gauge_street(self) -> str:
        """The name of the street where a trigger's level is read, or else its hex's label."""
        assert self.assessment.gauge
        town, home = self.assessment.network.town, self.assessment.gauge.home
        name = self.street_names[town.street[home]] if town.street[home] >= 0 else ""
        return isolated(name or town.district.hexes["label"].iloc[town.hex[home]])

    def site_name(self, site: int, words: Catalogue) -> str:
        """The same on every page. One with no name is told by its kind and place."""
        row = self.sites.iloc[site]
        if row["name"]:
            return str(row["name"])
        place = {"quarter": isolated(row["quarter"]), "place": self.site_address(site, words)}
        return words("assess.in_place", name=words(f"land.site.{row['kind']}"), **place)

    def site_address(self, site: int, words: Catalogue) -> str:
        """Its street, and the nearest other landmark."""
        region, door = self.assessment.network.region, self.assessment.network.door[site]
        street = self.street_names[door] if door >= 0 else ""
        near = self.guide(words).near(
            region.site_lon_lat[site], [self.sites["name"].iloc[site], street]
        )
        return ", ".join(filter(None, (isolated(street), near)))

    def names_of(self, streets: IntArray) -> str:
        """The distinct names of those streets, the longest first; "" if none has one."""
        names = self.street_names[streets]
        lengths: dict[str, float] = {}
        for name, length_m in zip(names, self.assessment.network.length_m[streets], strict=True):
            lengths[name] = lengths.get(name, 0) + length_m
        return ", ".join(isolated(n) for n in sorted(lengths, key=lambda n: -lengths[n]) if n)

    @cached_property
    def street_names(self) -> NDArray[np.object_]:
        return np.asarray(self.assessment.network.district.streets["name"], object)

    @cached_property
    def street_lines(self) -> NDArray[np.object_]:
        return np.asarray(self.assessment.network.district.streets.geometry.to_numpy())

    def _rainy(self, rain_mm: FloatArray) -> FloatArray:
        return rain_mm if self.assessment.study.has_rain else np.full(len(rain_mm), np.nan)

    def _timed(self, minutes: FloatArray) -> FloatArray:
        return minutes if self.assessment.study.timed else np.full(len(minutes), np.nan)

    def _per_year(self, name: str) -> FloatArray:
        chance = self.assessment.tally.chance_per_year(name).round(4)
        return chance if self.assessment.yearly else np.full(len(chance), np.nan)

    def _of_hex(self, column: str, rows: IntArray) -> NDArray[np.object_]:
        values = self.assessment.network.district.hexes[column].to_numpy(object)
        return np.where(rows == OFF_BOARD, "", values[rows])


def _earlier(minutes: FloatArray) -> FloatArray:
    """Rounded down to a step, since no storm is known to the minute."""
    return np.asarray(np.floor(minutes / STEP_MIN) * STEP_MIN)
