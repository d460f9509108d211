"""From losses in single floods to losses per year: the area under the curve of loss against chance.

A year counts its worst flood only, so a home that is wet every month is not rebuilt twelve times.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gisplan.arrays import FloatArray
from gisplan.impact.town import Town
from gisplan.planning.storms.outcome import Outcome
from gisplan.planning.storms.trials import Shape, Trial
from gisplan.planning.study import Study
from gisplan.water.storms.idf import idf_depth_mm

FEWEST_FOR_YEARLY = 10
PERIODS_Y = np.geomspace(1e-3, 1e5, 161)  # on which a rainfall curve is read backwards


@dataclass(frozen=True)
class Range:
    """A best estimate, with its low and high ends."""

    value: float
    low: float
    high: float

    def times(self, factor: float) -> "Range":
        return Range(self.value * factor, self.low * factor, self.high * factor)

    def widened(self, share: float) -> "Range":
        """With a further, independent error of that share of the value."""
        error = share * abs(self.value)
        low = self.value - float(np.hypot(self.value - self.low, error))
        high = self.value + float(np.hypot(self.high - self.value, error))
        return Range(self.value, low if self.low < 0 else max(low, 0.0), high)


def year_shares(chances: FloatArray) -> FloatArray:
    """The weight of each flood in the yearly loss, from the chance that a year equals or beats it.

    Between two floods the loss is linear in the logarithm of the chance. Rarer floods than the
    last count as the last, and commoner ones than the first count for nothing.

    >>> year_shares(np.array([0.1, 0.01])).round(4)
    array([0.0609, 0.0391])
    """
    distinct, which, repeats = np.unique(chances, return_inverse=True, return_counts=True)
    between = np.diff(distinct) / np.log1p(np.diff(distinct) / distinct[:-1])
    return np.asarray((np.diff([0, *between, distinct[-1]]) / repeats)[which])


@dataclass(frozen=True, eq=False)
class Years:
    """How often each of some floods comes."""

    chances: FloatArray  # that a year has this flood or a worse one; NaN leaves a flood out
    weights: FloatArray  # (readings, floods): the best reading, then those that bound it
    drawn: bool  # whether the floods are a random sample, which adds an error of its own

    @classmethod
    def of(cls, study: Study, trials: Sequence[Trial]) -> "Years | None":
        """None if nothing says how often these floods come, or if they are too few."""
        family = study.family
        if family.own_periods_y:
            periods_y = [
                family.own_periods_y[each.storm]
                if isinstance(each.storm, int) and each.water_share == each.rain_share == 1
                else np.nan
                for each in trials
            ]
            return cls.given(1 / np.array(periods_y))
        if not family.spans_periods or sum(t.rain_share == 1 for t in trials) < FEWEST_FOR_YEARLY:
            return None
        error = 1 + study.rules.planning.doubt.rain_error_share
        chances = [-np.expm1(-exceedance_rates(study, trials, by)) for by in (1, 1 / error, error)]
        return cls(chances[0], np.array([year_shares(each) for each in chances]), drawn=True)

    @classmethod
    def given(cls, chances: FloatArray) -> "Years":
        """Floods of known chance. What lies between two of them is bounded by those two.

        For the high end, the loss also fades from the commonest flood to nothing every year.
        """
        known = ~np.isnan(chances)
        capped = chances[known].clip(max=1)
        distinct, which, repeats = np.unique(capped, return_inverse=True, return_counts=True)
        fading = year_shares(np.array([distinct[-1], 1]))[0] if distinct[-1] < 1 else 1
        as_lesser = np.diff([0, *distinct])
        as_greater = np.diff([0, *distinct[1:], fading])
        weights = np.zeros((3, len(chances)))
        weights[0, known] = year_shares(capped)
        weights[1:, known] = (np.array([as_lesser, as_greater]) / repeats)[:, which]
        return cls(chances, weights, drawn=False)

    def per_year(self, losses: ArrayLike) -> Range:
        """From the loss in each flood."""
        known = np.flatnonzero(~np.isnan(self.chances))
        order = known[np.argsort(self.chances[known], kind="stable")]
        values, weights = np.asarray(losses, float)[order], self.weights[:, order]
        readings, error = weights @ values, 0.0
        if self.drawn:
            # Two standard errors. Neighbours on the curve show how much like storms differ.
            spread = np.diff(values) * (weights[0, 1:] + weights[0, :-1]) / 2
            error = 2 * float(np.sqrt(spread @ spread / 2))
        elif (rounds := len(order) // len(np.unique(self.chances[order]))) > 1:
            # Each round of the user's floods is on another error of the terrain.
            each = np.bincount(np.arange(len(order)) % rounds, weights[0] * values) * rounds
            error = 2 * float(each.std(ddof=1) / np.sqrt(rounds))
        value = float(readings[0])
        low = value - float(np.hypot(value - readings.min(), error))
        high = value + float(np.hypot(readings.max() - value, error))
        return Range(value, max(low, 0.0) if values.min() >= 0 else low, high)

    def curve(self, losses: ArrayLike) -> tuple[FloatArray, FloatArray]:
        """Losses from the greatest down, and the chance that a year reaches each."""
        known = ~np.isnan(self.chances)
        values, weights = np.asarray(losses, float)[known], self.weights[0, known]
        if not self.drawn:
            chances, which = np.unique(self.chances[known], return_inverse=True)
            return np.bincount(which, values) / np.bincount(which), chances.clip(max=1)
        order = np.argsort(-values, kind="stable")
        return values[order], weights[order].cumsum() - weights[order] / 2


def exceedance_rates(study: Study, trials: Sequence[Trial], wetter: float = 1) -> FloatArray:
    """How many storms a year bring each design storm's rain or more, on a curve so much wetter.

    This also dates a storm that is a share of another, such as one that comes every month.
    """
    idf, rules = study.district.idf, study.rules
    minutes = rules.storm.duration_min
    curve_mm = np.array([idf_depth_mm(idf, rules, years, minutes) for years in PERIODS_Y])
    rates = []
    for trial in trials:
        assert isinstance(trial.storm, Shape)
        years, share = trial.storm.return_period_y, trial.rain_share / wetter
        if share != 1:
            depth_mm = np.interp(np.log(years), np.log(PERIODS_Y), curve_mm) * share
            years = np.exp(np.interp(depth_mm, curve_mm, np.log(PERIODS_Y)))
        rates.append(1 / years)
    return np.array(rates)


def frequent_rates(study: Study, lighter: Sequence[Trial]) -> FloatArray:
    """How many storms a year each lighter one stands for: those between it and the next."""
    periods_y = study.family.return_periods_y
    if not (periods_y and study.family.spans_periods):
        return np.zeros(len(lighter))
    return -np.diff(exceedance_rates(study, lighter), append=1 / periods_y[0])


def losses_at_homes(town: Town, outcome: Outcome) -> dict[str, FloatArray]:
    """What one flood costs each home. `floor_m2` is damage, and all but `buildings` are people."""
    buildings, people = town.buildings, outcome.people(town)
    return {
        "floor_m2": buildings.damage_m2(outcome.peak_m),
        "buildings": 1.0 * (buildings.flooded(outcome.peak_m) & buildings.mapped),
        **{name: people[name] for name in ("flooded", "cut_off", "must_leave")},
        "unsafe": town.people * outcome.danger.unsafe,
    }


class Risk:
    """Losses, added one flood at a time: the `count` storms of a study, then any lighter ones."""

    def __init__(self, town: Town, years: Years | None, count: int) -> None:
        self.town, self.years, self.count = town, years, count
        self.totals: dict[str, list[float]] = {}  # for each flood
        # Per year if `years` is known, and else in the average storm.
        self.at_homes: dict[str, FloatArray] = {}

    def add(self, outcome: Outcome) -> None:
        number, losses = len(self.totals.get("floor_m2", ())), losses_at_homes(self.town, outcome)
        weight = self.years.weights[0, number] if self.years else (number < self.count) / self.count
        for name, values in losses.items():
            self.at_homes[name] = self.at_homes.get(name, 0.0) + weight * values
        totals = {name: values.sum() for name, values in losses.items()}
        totals |= {"lives_low": outcome.danger.lives_low, "lives_high": outcome.danger.lives_high}
        for name, total in totals.items():
            self.totals.setdefault(name, []).append(float(total))

    def in_storms(self, name: str) -> FloatArray:
        return np.array(self.totals[name][: self.count])

    def per_year(self, name: str) -> Range:
        assert self.years
        found = self.years.per_year(self.totals[name])
        return found.widened(self.town.rules.damage.error_share) if name == "floor_m2" else found
