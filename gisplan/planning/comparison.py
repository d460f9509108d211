"""Two runs or two assessments of one place, hex by hex."""

from dataclasses import dataclass, field
from functools import cached_property

from geopandas import GeoDataFrame
from pandas import DataFrame

from gisplan.rules.works import Works

# What each kind of result is compared on: counts of people in a hex, of which fewer is better.
MEASURES = {
    "assess": {
        "affected": "people_flooded + people_cut_off",
        "flooded": "people_flooded",
        "cut_off": "people_cut_off",
        "must_leave": "people_must_leave",
        "unsaved": "people_unsaved",
    },
    "run": {
        "not_out": "threatened_people - saved",
        "threatened": "threatened_people",
    },
}


@dataclass(frozen=True, eq=False)
class Side:
    """One result. `setting` holds what makes two results unlike, such as their storms."""

    name: str
    kind: str
    totals: dict[str, float]
    setting: dict[str, object]
    hexes: GeoDataFrame  # h3, label, quarter, lived_in, and a column for each measure
    assumptions: list[str]
    screening: bool
    works: Works
    damage: dict[str, float]  # by basis and unit, as in "year m²" or "storm EUR"
    credits: tuple[str, ...] = ()
    climate_percent: float = 0
    storms: DataFrame | None = None  # an assessment's, with a column for each of its totals
    storm: str = ""  # in words
    # By name, for lines: the worst outcome, and the share of storms that overtop it.
    defences: dict[str, tuple[str, float | None]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Comparison:
    """Two results of one place, and their differences."""

    first: Side
    second: Side
    streets: GeoDataFrame  # the main ones, to find one's way on the map
    defences: GeoDataFrame | None = None  # the second's, with any walls and pumps of its works
    water: GeoDataFrame | None = None  # the sea, lakes and rivers

    @property
    def measures(self) -> list[str]:
        """Those that both have. The one that the headline counts comes first."""
        both = [
            m for m in MEASURES[self.first.kind] if m in self.first.hexes and m in self.second.hexes
        ]
        return sorted(both, key=lambda measure: measure != self.about)

    @property
    def about(self) -> str:
        """The total that the headline counts.

        Sirens and most shelters keep nobody dry, so they show only in who is stranded.
        """
        if self.first.kind == "run":
            return "not_out"
        return max("affected", "unsaved", key=lambda total: abs(self.change(total)))

    def change(self, total: str) -> int:
        """Between the whole numbers that a reader sees."""
        return round(self.second.totals[total]) - round(self.first.totals[total])

    @property
    def unlike(self) -> list[str]:
        """The settings that differ. Storms in another climate are meant to."""
        first, second = self.first, self.second
        meant = ["storms_key"] * (first.climate_percent != second.climate_percent)
        return [
            n for n, value in first.setting.items() if second.setting[n] != value and n not in meant
        ]

    def split(self, total: str) -> tuple[int, int] | None:
        """The storms in which a total falls, and those in which it rises, if its sign is in doubt.

        It is when both results met the same storms, and two standard errors outweigh the change.
        """
        first, second = self.first.storms, self.second.storms
        if first is None or second is None or self.unlike or len(first) != len(second):
            return None
        if total not in first or total not in second:
            return None
        change = second[total] - first[total]
        fell, rose = int((change < 0).sum()), int((change > 0).sum())
        return (fell, rose) if fell and rose and 2 * change.sem() > abs(change.mean()) else None

    @cached_property
    def hexes(self) -> GeoDataFrame:
        """Each measure as `_first`, `_second` and `_change`, which is second less first."""
        table = self.first.hexes[["h3", "label", "quarter", "geometry"]].copy()
        second = self.second.hexes.set_index("h3").loc[table["h3"]]
        for measure in self.measures:
            before, after = self.first.hexes[measure].to_numpy(), second[measure].to_numpy()
            table[f"{measure}_first"], table[f"{measure}_second"] = before, after
            table[f"{measure}_change"] = (after - before).round(1)
        return table

    @cached_property
    def quarters(self) -> DataFrame:
        """The first measure by quarter, the largest change first."""
        columns = {f"{self.measures[0]}_{part}": part for part in ("first", "second", "change")}
        sums = self.hexes.groupby("quarter")[list(columns)].sum().rename(columns=columns)
        changed = sums[sums["change"].abs() >= 0.5]
        return changed.sort_values("change", key=abs, ascending=False, kind="stable").reset_index()


def measured(hexes: GeoDataFrame, kind: str) -> GeoDataFrame:
    numbers = DataFrame(hexes.select_dtypes(["number", "bool"])).astype(float)
    found = {
        name: numbers.eval(sum_).clip(lower=0).round(1)
        for name, sum_ in MEASURES[kind].items()
        if name != "unsaved" or sum_ in numbers
    }
    found["lived_in"] = numbers["population"] > 0
    return hexes[["h3", "label", "quarter", "geometry"]].assign(**found)
