"""Storm outcomes added up one at a time, so that memory does not grow with their number."""

import numpy as np
from pandas import DataFrame

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.planning.plan.network import Network
from gisplan.planning.storms.outcome import Outcome

BINS = 128

EARLIEST_MIN = -120
STEP_MIN = 5


class Histograms:
    """A histogram for each of many places. A place counts only the storms that give it a value."""

    def __init__(self, places: int, low: float, high: float, finest: float) -> None:
        """Bins are whole multiples of `finest`; values outside `low` to `high` join the ends."""
        self._step = finest * max(1.0, np.ceil((high - low) / finest / (BINS - 3)))
        self._low = (np.floor(low / self._step) - 1) * self._step  # the first bin is for less
        self._counts = np.zeros((places, BINS), np.uint16)
        self.count: IntArray = np.zeros(places, np.int32)
        self.least: FloatArray = np.full(places, np.nan)
        self.most: FloatArray = np.full(places, np.nan)

    def add(self, values: FloatArray) -> None:
        """One storm's values; those that are not finite are left out."""
        places = np.flatnonzero(np.isfinite(values))
        found = values[places]
        bins = np.clip((found - self._low) // self._step, 0, BINS - 1).astype(int)
        self._counts[places, bins] += 1
        self.count[places] += 1
        self.least[places] = np.fmin(self.least[places], found)
        self.most[places] = np.fmax(self.most[places], found)

    def quantile(self, share: float, of: int | None = None) -> FloatArray:
        """The value reached in `share` of a place's own storms, or of `of` storms; else NaN.

        It is rounded down to a bin, which makes a deadline earlier and never later.

        >>> minutes = Histograms(2, low=0, high=240, finest=5)
        >>> for minute in (42, 58, 77, 93):
        ...     minutes.add(np.array([minute, np.nan]))
        >>> minutes.quantile(0.5), minutes.quantile(0.5, of=8)
        (array([55., nan]), array([90., nan]))
        """
        storms = self.count if of is None else np.full_like(self.count, of)
        rank = np.maximum(np.ceil(share * storms - 1e-9), 1)
        places = np.flatnonzero(self.count >= rank)
        below = self._counts[places].cumsum(axis=1, dtype=np.uint16) < rank[places, None]
        bins = below.sum(axis=1)
        edges = np.where(bins == 0, -np.inf, self._low + self._step * bins)
        values = np.full(len(self.count), np.nan)
        values[places] = np.clip(edges, self.least[places], self.most[places])
        return values


def totals_of(network: Network, outcome: Outcome) -> dict[str, float]:
    """One storm in a few numbers."""
    town = network.town
    counts = {name: people.sum() for name, people in outcome.people(town).items()}
    must_leave, affected = counts["must_leave"], counts["flooded"] + counts["cut_off"]
    dry = ~outcome.site_flooded[network.shelters]
    totals = {
        "rain_mm": outcome.rain_mm,
        "wettest_hour_mm": outcome.wettest_hour_mm,
        **counts,
        "affected": affected,
        "residents_affected": town.residents[outcome.reached].sum(),
        "upstairs": affected - must_leave,
        "past_limits": town.people[outcome.no_refuge].sum(),
        "unsafe": town.people[outcome.danger.unsafe].sum(),
        "seats": must_leave * network.rules.help_share,
        "seeking": must_leave * (1 - network.rules.friends_share),
        "dry_places": network.places[dry].sum(),
        **{name: value for name, value in vars(outcome.stranded).items() if name != "by_hex"},
        "closed_km": network.length_m[np.isfinite(outcome.close_min)].sum() / 1000,
    }
    return {name: float(value) for name, value in totals.items()}


class Tally:
    """Sums and spreads over the storms so far. Of each storm, only its totals are kept."""

    def __init__(self, network: Network, span_min: float, most_rain_mm: float) -> None:
        streets, hexes = len(network.length_m), len(network.hex_people)
        self.network = network
        self.close_min = Histograms(streets, 0, span_min, STEP_MIN)
        self.wet_min = Histograms(streets, 0, span_min, STEP_MIN)
        self.order_min = Histograms(hexes, EARLIEST_MIN, span_min, STEP_MIN)
        self.order_rain_mm = Histograms(hexes, 0, most_rain_mm, 1)
        # The wettest hour of the lightest storm in which anyone in the hex must leave.
        self.lightest_mm: FloatArray = np.full(hexes, np.nan)
        self.defences: list[FloatArray] = []  # by storm
        self._totals: list[dict[str, float]] = []
        self._sums: dict[str, FloatArray] = {}
        self._rates: dict[str, FloatArray] = {}
        self._most: dict[str, FloatArray] = {}

    @property
    def storms(self) -> int:
        return len(self._totals)

    @property
    def totals(self) -> DataFrame:
        """A row for each storm."""
        return DataFrame(self._totals)

    def add(self, outcome: Outcome, per_year: float | None = None) -> None:
        self._totals.append(totals_of(self.network, outcome))
        self.defences.append(outcome.defences)
        self.close_min.add(outcome.close_min)
        self.wet_min.add(outcome.wet_min)
        self.order_min.add(outcome.order_min)
        self.order_rain_mm.add(outcome.order_rain_mm)
        self.add_lightest(outcome, per_year or 0.0)
        for name, values in self._figures(outcome).items():
            self._sums[name] = self._sums.get(name, 0.0) + values
            self._most[name] = np.maximum(self._most.get(name, 0.0), values)

    def add_lightest(self, outcome: Outcome, per_year: float = 0.0) -> None:
        """Let a storm count in the rain thresholds and the chances per year, and in no mean."""
        figures = self._figures(outcome)
        for name in ("closed", "hex_cut_off", "hex_flooded"):
            self._rates[name] = self._rates.get(name, 0.0) + figures[name] * per_year
        reached = self.network.town.by_hex(outcome.must_leave(self.network.town)) > 0
        self.lightest_mm[reached] = np.fmin(self.lightest_mm[reached], outcome.wettest_hour_mm)

    def mean(self, name: str) -> FloatArray:
        """Over the storms. For a yes or no, that is the share of storms: a chance per storm."""
        return self._sums[name] / self.storms

    def most(self, name: str) -> FloatArray:
        return self._most[name]

    def chance_per_year(self, name: str) -> FloatArray:
        """Of at least one such storm in a year, taking storms to come independently."""
        return np.asarray(-np.expm1(-self._rates[name]))

    def _figures(self, outcome: Outcome) -> dict[str, FloatArray | BoolArray]:
        town, closed = self.network.town, np.isfinite(outcome.close_min)
        people, region = outcome.people(town), self.network.region
        by_hex = {f"people_{name}": town.by_hex(each) for name, each in people.items()}
        return {
            "closed": closed,
            "wet": np.isfinite(outcome.wet_min),
            "depth_when_closed_m": np.where(closed, outcome.street_peak_m, 0),
            "depth_unknown": outcome.depth_unknown,
            "affected": outcome.reached,
            "past_limits": outcome.no_refuge,
            "must_leave": people["must_leave"],
            **by_hex,
            "people_unsaved": np.broadcast_to(outcome.stranded.by_hex, outcome.order_min.shape),
            "hex_flooded": by_hex["people_flooded"] >= 0.5,
            "hex_cut_off": by_hex["people_cut_off"] >= 0.5,
            "site_flooded": outcome.site_flooded,
            "site_cut_off": outcome.site_cut_off,
            "site_leaves": region.sites_to_leave(outcome.site_flooded, outcome.no_refuge),
        }
