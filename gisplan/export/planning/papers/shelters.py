"""A paper for each shelter that the plan uses: who arrives, when, and what they need."""

import math
from typing import Any

from pandas import DataFrame

from gisplan.export.planning.papers.press import Link, Press, file_name, grid_pages
from gisplan.export.planning.phrases import isolated, share

# For each person, by the Sphere standards. The blanket is our own.
NEEDS = {"water": 15, "floor": 3.5, "toilets": 1 / 20, "blankets": 1}


def write_shelters(press: Press, plan: DataFrame) -> list[Link]:
    shelters = press.tables.shelters
    arrive_min = press.tables.assessment.plan.schedule.arrive_min
    sent = plan[plan["people"] > 0].assign(
        arrive_min=lambda rows: arrive_min[rows["party"]], site=plan["site"].fillna("")
    )
    return [
        _write(press, shelter, sent[sent["shelter_number"] == shelter.number])
        for shelter in shelters[shelters["planned"] > 0].itertuples()
    ]


def _write(press: Press, shelter: Any, parties: DataFrame) -> Link:
    words, name = press.words, parties["shelter"].iloc[0]
    title = words("paper.shelter.title", number=shelter.number, name=isolated(name))
    alarms = [] if shelter.confirmed else [words("paper.shelter.candidate")]
    for risk in ("flooded", "no_vehicle"):
        if (chance := getattr(shelter, f"{risk}_probability")) > 0:
            alarms.append(words(f"paper.shelter.{risk}", chance=share(words, chance)))
    if math.isnan(shelter.flooded_probability):
        alarms.append(words("paper.shelter.unknown"))
    lines = [
        words("paper.shelter.open", when=press.tables.clock.by(parties["order_by_min"].min())),
        words("paper.shelter.expect", people=shelter.planned, places=shelter.capacity),
    ]
    if patients := int(parties["people"][parties["mode"] == "ambulance"].sum()):
        lines.append(words("paper.shelter.patients", people=patients))
    needs = [
        [words(f"paper.need.{need}"), words.number(math.ceil(each * shelter.planned - 1e-9))]
        for need, each in NEEDS.items()
    ]
    origin = parties["site"].where(parties["site"] != "", parties["quarter"])
    arrivals = [
        [
            zone,
            isolated(place),
            ", ".join(
                f"{words(f'paper.mode.{mode}')} {words.number(people)}"
                for mode, people in own.groupby("mode")["people"].sum().items()
            ),
            words.number(own["people"].sum()),
            press.moment(own["order_by_min"].min()),
            press.moment(own["arrive_min"].max()),
        ]
        for (zone, place), own in parties.groupby(["zone", origin])
    ]
    widths = {"zone": 6, "origin": 25, "how": 29, "people": 10, "order_by": 15, "most_in": 15}
    grids = [
        (press.grid("needs", need=70, amount=30), needs),
        (press.grid("arrivals", **widths), arrivals),
    ]
    pages = [
        {"alarms": alarms, "lines": lines, "grids": own}
        for own, _ in grid_pages(grids, press.room_mm(title, [*alarms, *lines]))
    ]
    return press.write("paper", f"papers/shelter-{file_name(shelter.number, name)}", title, pages)
