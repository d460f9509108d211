"""The transport officer's paper: vehicles, trips, and the places that need rescue."""

from dataclasses import replace

import numpy as np
from pandas import DataFrame, concat

from gisplan.export.gis.tables import write_csv
from gisplan.export.planning.assessment.findings import more_vehicles, rescue_places
from gisplan.export.planning.assessment.tables import Tables
from gisplan.export.planning.papers.press import Link, Press, grid_pages
from gisplan.export.planning.phrases import isolated

PLACE = ["zone", "quarter", "site", "meeting_number", "meeting_point", "meeting_lon", "meeting_lat"]
POINTS_LISTED = 4


def calls_table(tables: Tables, plan: DataFrame) -> DataFrame:
    """The timetable: a row for each stop of each vehicle."""
    calls = concat(
        DataFrame(vars(each.calls)).assign(mode=mode.name.lower())
        for mode, each in tables.assessment.plan.schedule.transport.items()
    )
    calls = calls.merge(DataFrame(plan[["party", *PLACE, "shelter"]]), on="party")
    calls[["vehicle", "trip"]] += 1
    return calls.sort_values(["mode", "vehicle", "leave_min"], kind="stable")


def write_transport(press: Press, plan: DataFrame) -> Link:
    words, assessment = press.words, press.tables.assessment
    title, calls = words("paper.transport.title"), calls_table(press.tables, plan)
    fleet = [
        [words(f"paper.mode.{mode.name.lower()}")]
        + [words.number(n) for n in (each.people, each.on_hand, each.needed, each.more)]
        for mode, each in assessment.plan.schedule.transport.items()
        if each.people
    ]
    rescue = [
        [
            str(row.meeting_number),
            isolated(row.quarter),
            row.meeting_point,
            f"{row.meeting_lat:.5f}, {row.meeting_lon:.5f}",
            words.number(row.people),
        ]
        for row in rescue_places(plan).itertuples()
    ]
    trips = {"vehicle": 11, "zone": 6, "pick_up": 30, "shelter": 18, "people": 7, "trips": 6}
    grids = [
        (press.grid("fleet", vehicle=20, people=20, on_hand=20, needed=20, more=20), fleet),
        (press.grid("trips", **trips, first=11, last=11), _trips(press, calls)),
        (press.grid("rescue", point=7, quarter=20, where=40, position=23, people=10), rescue),
    ]
    alarms = [words(each) for each in more_vehicles(assessment)]
    lines = [words("paper.transport.how"), press.orders()] if fleet else []
    lines = lines or [words("paper.transport.none")]
    pages = [
        {"alarms": alarms, "lines": lines, "grids": own}
        for own, _ in grid_pages(grids, press.room_mm(title, [*alarms, *lines]))
    ]
    times = {name: list(map(press.moment, calls[f"{name}_min"])) for name in ("leave", "arrive")}
    table = calls.assign(**times, people=calls["people"].round(1))
    columns = ["mode", "vehicle", "trip", "leave", *PLACE, "people", "shelter", "arrive"]
    link = press.write("paper", "papers/transport", title, pages)
    write_csv(press.folder / "papers" / "trips.csv", table[columns])
    return replace(link, table="papers/trips.csv")


def _trips(press: Press, calls: DataFrame) -> list[list[str]]:
    """From each site or quarter, zone by zone, to each shelter; the first to leave first."""
    words, rows = press.words, []
    calls = calls.assign(site=calls["site"].fillna("")).sort_values("leave_min", kind="stable")
    keys = ["mode", "zone", "site", "quarter", "shelter"]
    for (mode, zone, site, quarter, shelter), own in calls.groupby(keys, sort=False):
        numbers = np.unique(own["meeting_number"])
        points = ", ".join(map(str, numbers[:POINTS_LISTED])) + "…" * (len(numbers) > POINTS_LISTED)
        place = words("paper.points", quarter=isolated(quarter), points=points, count=len(numbers))
        rows.append(
            [
                words(f"paper.mode.{mode}"),
                zone,
                isolated(site) or place,
                isolated(shelter) or words("paper.transport.no_place"),
                words.number(round(own["people"].sum())),
                words.number(own["trip"].nunique()),
                press.moment(own["leave_min"].min()),
                press.moment(own["arrive_min"].max()),
            ]
        )
    return rows
