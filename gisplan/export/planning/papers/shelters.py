"""A paper for each shelter that the plan uses: who arrives, when, and what they need."""

import math
from collections import Counter
from itertools import groupby
from operator import attrgetter
from typing import Any

import numpy as np
from pandas import DataFrame

from gisplan.export.planning.assessment.advice import assumed_fleet
from gisplan.export.planning.papers.press import Link, Press, file_name
from gisplan.export.planning.phrases import isolated, share

# For each person, by the Sphere standards. The blanket is our own.
NEEDS = {"water": 15, "floor": 3.5, "toilets": 1 / 20, "blankets": 1}


def write_shelters(press: Press, plan: DataFrame) -> list[Link]:
    shelters = press.tables.shelters
    arrive_min = press.tables.assessment.plan.schedule.arrive_min
    sent = DataFrame(plan[plan["people"] > 0]).assign(
        arrive_min=lambda rows: arrive_min[rows["party"]],
        origin=plan["site"].fillna(plan["quarter"]),
    )
    by_shelter: dict[int, list[Any]] = {}
    for row in sent.sort_values("origin", kind="stable").itertuples():
        by_shelter.setdefault(row.shelter_number, []).append(row)
    return [
        _write(press, shelter, by_shelter[shelter.number])
        for shelter in shelters[shelters["planned"] > 0].itertuples()
    ]


def _write(press: Press, shelter: Any, parties: list[Any]) -> Link:
    words, name = press.words, parties[0].shelter
    title = words("paper.shelter.title", number=shelter.number, name=isolated(name))
    alarms = [] if shelter.confirmed else [words("paper.shelter.candidate")]
    for risk in ("flooded", "no_vehicle"):
        if (chance := getattr(shelter, f"{risk}_probability")) > 0:
            alarms.append(words(f"paper.shelter.{risk}", chance=share(words, chance)))
    if math.isnan(shelter.flooded_probability):
        alarms.append(words("paper.shelter.unknown"))
    at = np.array([shelter.geometry.x, shelter.geometry.y])
    place = {"quarter": isolated(shelter.quarter), "place": press.guide.near(at, [name])}
    first_min = min(row.order_by_min for row in parties)
    lines = [
        words("paper.shelter.where", **place, position=f"{at[1]:.5f}, {at[0]:.5f}"),
        words("paper.shelter.open", when=press.tables.clock.by(first_min)),
        words("paper.shelter.expect", people=shelter.planned, places=shelter.capacity),
    ]
    if patients := sum(row.people for row in parties if row.mode == "ambulance"):
        lines.append(words("paper.shelter.patients", people=patients))
    lines += _fleet(press, parties)
    needs = [
        [words(f"paper.need.{need}"), words.number(math.ceil(each * shelter.planned - 1e-9))]
        for need, each in NEEDS.items()
    ]
    arrivals = [
        _arrivals(press, origin, list(own))
        for origin, own in groupby(parties, attrgetter("origin"))
    ]
    grids = [
        (press.grid("needs", need=70, amount=30), needs),
        (press.grid("arrivals", origin=31, zones=11, how=33, people=9, most_in=16), arrivals),
    ]
    stem = f"papers/shelter-{file_name(shelter.number, name)}"
    return press.write_tables(stem, title, alarms, lines, grids)


def _fleet(press: Press, parties: list[Any]) -> list[str]:
    """Which vehicles the arrivals suppose, and whom those leave behind."""
    assessment, words = press.tables.assessment, press.words
    if not any(row.seats for row in parties):
        return []
    fleet = assessment.study.rules.evacuation.fleet.model_dump()
    whose = words(f"assess.fleet.{'assumed' if assumed_fleet(assessment) else 'given'}")
    lines = [words("paper.shelter.fleet", fleet=whose, **fleet)]
    left = _unfetched(press, parties)
    return lines + [words("paper.shelter.unfetched", people=left)] * (left > 0)


def _unfetched(press: Press, parties: list[Any]) -> int:
    """Less those among them who would go on to friends."""
    unfetched = press.tables.assessment.plan.schedule.unfetched
    return round(sum(float(unfetched[r.party] * r.people / r.seats) for r in parties if r.seats))


def _arrivals(press: Press, origin: str, parties: list[Any]) -> list[str]:
    words, by_mode = press.words, Counter[str]()
    for row in parties:
        by_mode[row.mode] += row.people
    return [
        isolated(origin),
        ", ".join(sorted({row.zone for row in parties})),
        "; ".join(
            f"{words(f'paper.mode.{m}')} {words.number(n)}" for m, n in by_mode.most_common()
        ),
        words.number(by_mode.total()),
        press.moment(np.fmax.reduce([row.arrive_min for row in parties]))
        if 2 * _unfetched(press, parties) < by_mode.total()
        else words("paper.shelter.most_left"),
    ]
