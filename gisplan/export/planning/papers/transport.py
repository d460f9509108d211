"""The transport officer's paper, with vehicles and trips, and the list of places to rescue."""

from dataclasses import replace
from typing import Any

import numpy as np
from pandas import DataFrame, concat

from gisplan.evacuation.fleet import Calls
from gisplan.evacuation.parties import NO_SITE
from gisplan.export.gis.tables import write_csv
from gisplan.export.planning.assessment.advice import (
    assumed_fleet,
    is_assumed,
    more_vehicles,
    not_cleared,
    rescue_places,
)
from gisplan.export.planning.papers.press import SPARE_MM, Link, Press
from gisplan.export.planning.phrases import NOTHING, first_few, isolated
from gisplan.export.planning.plan.clock import duration

PLACE = ["zone", "quarter", "site", "meeting_number", "meeting_point", "meeting_lon", "meeting_lat"]
DESTINATIONS_LISTED, SITES_LISTED = 4, 3


def write_transport(press: Press, plan: DataFrame) -> Link:
    """The page and `trips.csv` are for the fleet on hand. If it is short, there is a second CSV."""
    words, assessment = press.words, press.tables.assessment
    title, schedule = words("paper.transport.title"), assessment.plan.schedule
    transport, riders = schedule.transport, _riders(press, plan)
    calls = _calls([each.calls for each in transport.values()], riders)
    left = riders.assign(people=schedule.unfetched[riders["party"]]).query("people > 0")
    _write_calls(press, "trips.csv", concat([calls, left]))
    rows = _trips(riders, calls)
    fleet = [
        [
            words(f"paper.mode.{mode.name.lower()}"),
            *map(words.number, (each.people, len(set(each.calls.trip)), each.needed)),
            words("paper.transport.assumed", number=each.on_hand)
            if is_assumed(assessment, mode)
            else words.number(each.on_hand),
            words.number(each.more),
        ]
        for mode, each in transport.items()
        if each.people
    ]
    alarms = [" ".join(map(words, said)) for said in [more_vehicles(assessment)] if said]
    alarms += map(words, not_cleared(assessment.plan.zones))
    if no_place := int(riders["seats"][riders["no_place"]].sum()):
        alarms.append(words("paper.transport.no_place", people=no_place))
    lines = [words("paper.transport.none")]
    if fleet:
        how = [words("paper.transport.how"), *map(words, assumed_fleet(assessment))]
        if any(each.more for each in transport.values()):
            enough = _calls([each.calls_needed for each in transport.values()], riders)
            _write_calls(press, "trips-needed.csv", enough)
            how.insert(1, words("paper.transport.how_needed"))
        lines = [" ".join(how), press.orders(), *_sites(press)]
    vehicles = press.grid("fleet", vehicle=18, people=12, trips=12, needed=26, fleet=18, more=14)
    trips = press.grid(
        "trips", vehicle=10, pick_up=17, destination=25, people=8, unfetched=9, trips=7,
        first=12, last=12,
    )  # fmt: skip
    cells = [_cells(press, row) for row in rows.itertuples()]
    room_mm = press.room_mm(title, [*alarms, *lines, _left_off(press, rows)])
    listed = trips.fitting(cells, room_mm - SPARE_MM - vehicles.height_mm(fleet))
    if len(listed) < len(rows):
        lines.append(_left_off(press, rows.iloc[len(listed) :]))
    link = press.write_tables(
        "papers/transport", title, alarms, lines, [(vehicles, fleet), (trips, listed)]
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


def _riders(press: Press, plan: DataFrame) -> DataFrame:
    """The plan's rows that wait for a vehicle."""
    rows = DataFrame(plan[plan["seats"] > 0])
    no_place = rows["shelter_number"] == 0
    return rows.assign(
        no_place=no_place,
        shelter=rows["shelter"].mask(no_place, press.words("paper.transport.to_find")),
        origin=rows["meeting_point"].where(rows["site"].notna(), rows["quarter"].map(isolated)),
        by_bus=rows["mode"] == "bus",
    )


def _calls(timetables: list[Calls], riders: DataFrame) -> DataFrame:
    """A row for each stop of each vehicle."""
    calls = concat(DataFrame(vars(each)) for each in timetables)
    calls = calls.merge(riders.drop(columns="people"), on="party")
    calls[["vehicle", "trip"]] += 1
    return calls.sort_values(["mode", "vehicle", "leave_min"], kind="stable")


def _write_calls(press: Press, name: str, calls: DataFrame) -> None:
    """A row with no vehicle is for the people of a point who are not fetched."""
    calls = calls.astype({"vehicle": "Int64", "trip": "Int64"})
    for column in ("leave", "arrive"):
        minutes = calls[f"{column}_min"] // 1
        worded = {at: press.moment(at) for at in minutes.dropna().unique()}
        calls[column] = minutes.map(worded).astype(object)
    calls["leave"] = calls["leave"].fillna(press.words("paper.transport.no_vehicle"))
    columns = ["mode", "vehicle", "trip", "leave", *PLACE, "people"]
    columns += ["shelter_number", "shelter", "dry_ground", "arrive"]
    write_csv(press.folder / "papers" / name, calls[columns].round({"people": 1}))


def _trips(riders: DataFrame, calls: DataFrame) -> DataFrame:
    """A row for each site or quarter, and another for its people with no place.

    Ambulances come first, then boats, then buses; each with the most people first. A trip that
    calls at several places counts where it takes most people on.
    """
    keys = ["by_bus", "mode", "origin", "no_place"]
    calls = calls.sort_values("people", ascending=False, kind="stable")
    calls["counted"] = ~calls.duplicated(["mode", "trip"])
    served = calls.groupby(keys).agg(
        fetched=("people", "sum"),
        trips=("counted", "sum"),
        first=("leave_min", "min"),
        last=("arrive_min", "max"),
    )
    bound = riders.groupby([*keys, "shelter_number", "shelter"], as_index=False)[["seats"]].sum()
    bound = bound.sort_values("seats", ascending=False, kind="stable")
    bound["to"] = list(zip(bound["shelter_number"], bound["shelter"], bound["seats"], strict=True))
    rows = bound.groupby(keys).agg(people=("seats", "sum"), to=("to", list)).join(served)
    rows = rows.fillna({"fetched": 0, "trips": 0}).reset_index()
    rows["unfetched"] = (rows["people"] - rows["fetched"]).round()
    return rows.sort_values([*keys[:2], "people"], ascending=[True, True, False], kind="stable")


def _cells(press: Press, row: Any) -> list[str]:
    words, (number, name, _) = press.words, row.to[0]
    to = name if row.no_place else f"{words('paper.shelter_code', number=number)} {isolated(name)}"
    if len(row.to) > 1:
        each = (
            f"{words('paper.shelter_code', number=s)}\N{NO-BREAK SPACE}({words.number(n)})"
            for s, _, n in row.to
        )
        to = first_few(each, DESTINATIONS_LISTED, words)
    shared = words("paper.transport.shared") if row.fetched else NOTHING
    return [
        words(f"paper.mode.{row.mode}"),
        row.origin,
        to,
        words.number(row.people),
        words.number(row.unfetched),
        words.number(row.trips) if row.trips else shared,
        press.moment(row.first),
        press.moment(row.last),
    ]


def _left_off(press: Press, rows: DataFrame) -> str:
    totals = {name: int(rows[name].sum()) for name in ("people", "unfetched", "trips")}
    no_place = int(rows["people"][rows["no_place"]].sum())
    return press.words("paper.transport.left_off", **totals, no_place=no_place)
