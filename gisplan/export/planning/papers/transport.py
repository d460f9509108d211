"""The transport officer's paper, with vehicles and trips, and the list of places to rescue."""

from dataclasses import replace

import numpy as np
from pandas import DataFrame, concat

from gisplan.evacuation.parties import NO_SITE
from gisplan.export.gis.tables import write_csv
from gisplan.export.planning.assessment.findings import assumed_fleet, more_vehicles, rescue_places
from gisplan.export.planning.assessment.tables import Tables
from gisplan.export.planning.papers.press import SPARE_MM, Link, Press
from gisplan.export.planning.phrases import first_few, isolated
from gisplan.export.planning.plan.clock import duration

PLACE = ["zone", "quarter", "site", "meeting_number", "meeting_point", "meeting_lon", "meeting_lat"]
SHELTERS_LISTED, SITES_LISTED = 5, 3


def calls_table(tables: Tables, plan: DataFrame) -> DataFrame:
    """The timetable: a row for each stop of each vehicle."""
    calls = concat(
        DataFrame(vars(each.calls)).assign(mode=mode.name.lower())
        for mode, each in tables.assessment.plan.schedule.transport.items()
    )
    calls = calls.merge(
        DataFrame(plan[["party", *PLACE, "shelter_number", "shelter", "dry_ground"]]), on="party"
    )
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
    alarms = [words(each) for each in more_vehicles(assessment)]
    lines = [words("paper.transport.none")]
    if fleet:
        how = " ".join([words("paper.transport.how"), *map(words, assumed_fleet(assessment))])
        lines = [how, press.orders(), *_sites(press)]
    vehicles = press.grid("fleet", vehicle=20, people=20, on_hand=20, needed=20, more=20)
    trips = press.grid(
        "trips", vehicle=12, pick_up=29, shelter=20, people=8, trips=7, first=12, last=12
    )
    rows = _trips(press, calls)
    room_mm = press.room_mm(
        title, [*alarms, *lines, words("paper.transport.more", count=len(rows))]
    )
    listed = trips.fitting(rows, room_mm - SPARE_MM - vehicles.height_mm(fleet))
    if len(listed) < len(rows):
        lines.append(words("paper.transport.more", count=len(rows) - len(listed)))
    link = press.write_tables(
        "papers/transport", title, alarms, lines, [(vehicles, fleet), (trips, listed)]
    )
    for name in ("leave", "arrive"):
        minutes = calls[f"{name}_min"] // 1
        calls[name] = minutes.map({at: press.moment(at) for at in minutes.unique()})
    columns = ["mode", "vehicle", "trip", "leave", *PLACE, "people"]
    columns += ["shelter_number", "shelter", "dry_ground"]
    write_csv(
        press.folder / "papers" / "trips.csv", calls[[*columns, "arrive"]].round({"people": 1})
    )
    return replace(link, table="papers/trips.csv")


def write_rescue(press: Press, plan: DataFrame) -> list[Link]:
    """No paper if nobody needs rescue; else as many pages as it takes to list every place."""
    words = press.words
    rows = [
        [
            str(row.meeting_number),
            isolated(row.quarter),
            row.meeting_point,
            f"{row.meeting_lat:.5f}, {row.meeting_lon:.5f}",
            words.number(row.people),
        ]
        for row in rescue_places(plan).itertuples()
    ]
    if not rows:
        return []
    grid = press.grid("rescue", point=7, quarter=20, where=42, position=22, people=9)
    title, lines = words("paper.rescue.title"), [words("paper.rescue.why"), press.orders()]
    return [press.write_tables("papers/rescue", title, [], lines, [(grid, rows)])]


def _sites(press: Press) -> list[str]:
    """Why the first vehicle leaves a site so long after the order, and if its size is a guess."""
    tables, words = press.tables, press.words
    groups = tables.assessment.plan.groups
    at_site = np.flatnonzero((groups.site != NO_SITE) & (groups.whole_people() > 0))
    sites = tables.sites.iloc[groups.site[at_site]]
    ready_min = dict(zip(sites["kind"], groups.preparation_min[at_site], strict=True))
    times = [f"{words(f'land.site.{k}')} {words(duration(m))}" for k, m in ready_min.items()]
    lines = [words("paper.transport.ready", times="; ".join(times))] * bool(times)
    guessed = groups.site[at_site][sites["capacity"].isna() | sites["assumed"]]
    names = first_few((tables.site_name(site, words) for site in guessed), SITES_LISTED, words)
    return lines + [words("paper.transport.guessed", names=names)] * bool(names)


def _trips(press: Press, calls: DataFrame) -> list[list[str]]:
    """A row for each site or quarter: ambulances, then boats, then buses; the most people first."""
    words = press.words
    calls = calls.assign(origin=calls["site"].fillna(calls["quarter"]), bus=calls["mode"] == "bus")
    rows = calls.groupby(["bus", "mode", "origin"], as_index=False).agg(
        people=("people", "sum"),
        trips=("trip", "nunique"),
        first=("leave_min", "min"),
        last=("arrive_min", "max"),
        shelters=("shelter_number", "unique"),
    )

    def named(numbers: list[int]) -> str:
        codes = [
            words("paper.shelter_code", number=n) if n else words("paper.transport.no_place")
            for n in sorted(numbers, key=lambda n: (n == 0, n))
        ]
        return ", ".join(codes[:SHELTERS_LISTED]) + "…" * (len(codes) > SHELTERS_LISTED)

    rows = rows.sort_values(["bus", "mode", "people"], ascending=[True, True, False], kind="stable")
    return [
        [
            words(f"paper.mode.{row.mode}"),
            isolated(row.origin),
            named(row.shelters),
            words.number(round(row.people)),
            words.number(row.trips),
            press.moment(row.first),
            press.moment(row.last),
        ]
        for row in rows.itertuples()
    ]
