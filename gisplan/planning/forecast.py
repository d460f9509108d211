"""A plan for one forecast: a few storms across its range, on the terrain as it is."""

from dataclasses import dataclass, replace

import numpy as np
from pandas import DataFrame

from gisplan.arrays import FloatArray, IntArray
from gisplan.planning.assessment import Assessment
from gisplan.planning.plan.check import Encounter, check_plan
from gisplan.planning.plan.model import make_plan
from gisplan.planning.plan.network import Network
from gisplan.planning.plan.standing import Ordered, StandingPlan
from gisplan.planning.plan.zones import Onsets, Trigger, zone_name
from gisplan.planning.risk import Risk
from gisplan.planning.storms.outcome import Outcome
from gisplan.planning.storms.rainfall import Rainfall
from gisplan.planning.storms.tally import Tally
from gisplan.planning.storms.trials import Purpose, Trial
from gisplan.planning.study import Runner, Study, run_trial

MOST_STORMS = 4


@dataclass(frozen=True, eq=False)
class Forecast:
    """A forecast's storms, and the zones that each calls for.

    Storms run from the mildest to the worst, as in `assessment.given`.
    """

    assessment: Assessment
    storms: list[int]  # their numbers in the study
    first_needed: list[int]  # by zone: the mildest storm that calls for its order
    standing: StandingPlan | None


def plan_forecast(study: Study, run: Runner, standing: StandingPlan | None = None) -> Forecast:
    """Order out everyone who must leave in any of the storms, since any of them may come."""
    network, chosen = study.network(), _spanning(study)
    trials = [Trial(number, purpose=Purpose.CHECK) for number in chosen]
    found = dict(zip(chosen, run(run_trial, trials, "Running storms"), strict=True))
    if len(chosen) < len(study.storms) or not _ascending(study):
        chosen.sort(key=lambda number: found[number].must_leave(network.town).sum())
    given, rains = [found[n] for n in chosen], [Rainfall.of(study.storms[n]) for n in chosen]
    span_min = max(study.family.durations_min[1], *(r.minutes[-1] for r in rains))
    tally = Tally(network, span_min, max(rain.total_mm for rain in rains))
    onsets = Onsets(len(network.hex_people), 1, 0)
    for rank, storm in enumerate(given, 1):
        tally.add(storm)
        # The storm's rank stands in for its rain, so that levels and ensembles divide alike.
        onsets.add(_hexes_to_leave(network, storm), rank, np.nan)
    first = np.minimum(onsets.rain_mm, len(given)).astype(int) - 1
    ordered = None
    if standing:
        called = _called_for(study, standing, chosen, onsets.rain_mm - 1)
        ordered = Ordered(standing, np.isfinite(called))
        in_order = (standing.hex_zone >= 0) & np.isfinite(called)[standing.hex_zone]
        first[in_order] = called[standing.hex_zone[in_order]]
    first_drop_min = min(storm.first_drop_min for storm in given)
    clock_min = study.opening.start_min + first_drop_min if study.timed else None
    plan = make_plan(network, tally, onsets, given, study.notice_min, clock_min, ordered)
    zones = tuple(
        replace(
            zone,
            name=zone_name(ordered.hex_zone[zone.hexes[0]]) if ordered else zone.name,
            trigger=Trigger(None, None, None),
        )
        for zone in plan.zones
    )
    assessment = Assessment(
        study=study,
        seed=0,
        tally=tally,
        storms=tally.totals,
        lighter=tally.totals.iloc[:0],
        activation=None,
        lifelines=[],
        plan=replace(plan, zones=zones),
        with_plan=DataFrame(check_plan(network, plan, Encounter.of(network, s)) for s in given),
        gauge=None,
        given=tuple(given),
        first_drop_min=first_drop_min,
        risk=Risk(network.town, None, len(given)),  # a brief counts no losses
        doubted=(),
        later=iter(()),
    )
    return Forecast(assessment, chosen, [int(first[z.hexes].min()) for z in zones], standing)


def top_level_m(study: Study, storm: int) -> float:
    """Of the sea or lake, or NaN."""
    level = study.storms[storm].level_m
    return float(level.values.max()) if level else np.nan


def _ascending(study: Study) -> bool:
    totals_mm = [Rainfall.of(storm).total_mm for storm in study.storms]
    return not study.maps and totals_mm == sorted(totals_mm)


def _spanning(study: Study) -> list[int]:
    """Of a large ensemble: the driest, the median, the wettest, and the wettest in one hour.

    If the last is one of the others, the member halfway from the median to the wettest stands in.
    """
    if study.maps or len(study.storms) <= MOST_STORMS:
        return list(range(len(study.storms)))
    rains = [Rainfall.of(storm) for storm in study.storms]
    order = np.argsort([rain.total_mm for rain in rains], kind="stable").tolist()
    sharpest = int(np.argmax([rain.wettest_hour_mm for rain in rains]))
    count = len(order)
    wanted = order[0], order[count // 2], order[-1], sharpest, order[3 * count // 4]
    return list(dict.fromkeys(wanted))[:MOST_STORMS]


def _hexes_to_leave(network: Network, storm: Outcome) -> IntArray:
    town, region = network.town, network.region
    sites = region.sites_to_leave(storm.site_flooded, storm.no_refuge) & (region.occupants > 0)
    hexes = np.flatnonzero(town.by_hex(storm.must_leave(town)) >= 0.5)
    return np.append(hexes, town.district.sites["hex"].to_numpy(int)[sites])


def _called_for(
    study: Study, standing: StandingPlan, storms: list[int], hex_first: FloatArray
) -> FloatArray:
    """By zone, the mildest storm that floods it or a later one, or meets its trigger; else inf.

    The last entry is for the hexes outside the zones.
    """
    first = np.full(len(standing.triggers) + 1, np.inf)
    np.minimum.at(first, standing.hex_zone, hex_first)
    for zone, trigger in enumerate(standing.triggers):
        for rank, storm in enumerate(storms):
            rain_mm = Rainfall.of(study.storms[storm]).wettest_mm(trigger.hours or 1)
            by_rain = trigger.rain_mm is not None and rain_mm >= trigger.rain_mm - 0.01
            by_level = trigger.level_m is not None and top_level_m(study, storm) >= trigger.level_m
            if by_rain or by_level:
                first[zone] = min(first[zone], rank)
    first[:-1] = np.minimum.accumulate(first[:-1][::-1])[::-1]
    return first
