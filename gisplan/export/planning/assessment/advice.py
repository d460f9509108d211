"""What an assessment says to do, in sentences that page one, the papers and the brief share."""

import math
from collections.abc import Sequence
from typing import Any

from pandas import DataFrame, Series, concat

from gisplan.evacuation.fleet import Vehicles
from gisplan.evacuation.parties import NO_SITE, Mode
from gisplan.export.planning.assessment.tables import Tables
from gisplan.export.planning.phrases import (
    about,
    first_few,
    isolated,
    listed,
    share,
    spread,
)
from gisplan.export.planning.plan.clock import PlanClock, duration
from gisplan.export.planning.plan.itineraries import shelter_names
from gisplan.language.catalogue import Catalogue
from gisplan.language.message import Message, message
from gisplan.planning.assessment import Assessment
from gisplan.planning.plan.zones import Zone
from gisplan.rules.ruleset import Rules

NAMED_ON_PAGE_ONE = 3
FEWEST_FOR_A_CREW = 5
WIDER_THAN_A_STORM = 1.1
NOTABLE_SHARE = 0.02
CARING = "hospital", "care_home"
FLEET = "people", "on_hand", "needed", "more"


def actions(tables: Tables, plan: DataFrame, words: Catalogue) -> dict[str, str]:
    """By topic, in the order in which they would be done."""
    assessment = tables.assessment
    found: dict[str, Sequence[Message | None]] = {
        "activate": [activation(assessment), *_or_first_zone(assessment)],
        "evacuate": [_first_orders(tables, plan)],
        "zones": _zones(tables),
        "result": _result(assessment),
        "rescue": [rescue(plan)],
        "transport": more_vehicles(assessment) + assumed_fleet(assessment),
        "shelters": _shelters(tables, plan, words),
        "streets": [_lifelines(tables, words)],
        "sites": _facilities(tables, words),
        "data": [best_input(tables)],
    }
    worded = {
        topic: " ".join(words(each) for each in said if each) for topic, said in found.items()
    }
    return {topic: text for topic, text in worded.items() if text}


def activation(assessment: Assessment) -> Message:
    found = assessment.activation
    if found is None:
        return message("assess.activate.no_rain")
    if found.harmful_mm is None:
        return message("assess.activate.never", mm=int(found.heaviest_mm), people=found.people)
    key = "without_rain" if found.harmful_mm == 0 else "from" if found.threshold_mm else "below"
    rain = {"mm": int(found.harmless_mm or 0), "harmful": math.ceil(found.harmful_mm)}
    storms = concat([assessment.storms, assessment.lighter])
    people = storms["affected"][storms["wettest_hour_mm"] == found.harmful_mm].max()
    if key == "from" and found.threshold_mm != rain["mm"]:
        key, rain = "for_zone", rain | {"first": found.threshold_mm or 0}
    return message(f"assess.activate.{key}", **rain, people=about(people))


def best_input(tables: Tables) -> Message | None:
    doubts = {name: change.share for name, change in tables.assessment.doubts.items()}
    if not doubts or max(doubts.values()) == 0:
        return None
    worst = max(doubts, key=lambda name: doubts[name])
    return message(f"assess.better.{worst}", share=doubts[worst])


def shelter_gaps(plan: DataFrame) -> DataFrame:
    """People in the plan with no place, by quarter, with the hex that has most of them."""
    left = plan[plan["shelter"] == ""].groupby(["quarter", "label"], as_index=False)["people"].sum()
    by_quarter = left.sort_values("people", ascending=False, kind="stable").groupby("quarter")
    gaps = by_quarter.agg(people=("people", "sum"), label=("label", "first")).reset_index()
    return gaps.sort_values("people", ascending=False, kind="stable")


def seats_with_no_place(plan: DataFrame) -> int:
    """Passengers whose trip has no shelter at its end."""
    return int(plan["seats"][plan["shelter"] == ""].sum())


def street_name(name: str, structure: str, words: Catalogue) -> str:
    """With what it is, if it is not a plain road."""
    name = isolated(name) or words("assess.unnamed")
    return name if structure == "road" else words(f"assess.structure.{structure}", name=name)


def _or_first_zone(assessment: Assessment) -> list[Message]:
    """Zone A's trigger may be in other terms than the plan's threshold, and may come first."""
    found = assessment.activation
    if not found or not assessment.plan.zones or (found.threshold_mm and found.first_zone_mm):
        return []
    return [message("assess.activate.zone")] * (found.threshold_mm != 0)


def _first_orders(tables: Tables, plan: DataFrame) -> Message | None:
    assessment = tables.assessment
    if plan.empty:
        rare = assessment.storms["must_leave"].max() >= 1
        return message(
            "assess.order.rare" if rare else "assess.order.nobody",
            share=assessment.network.rules.plan_share,
        )
    largest = plan.groupby("quarter")["people"].sum().nlargest(NAMED_ON_PAGE_ONE)
    leaving = int(assessment.plan.parties.everyone.sum())
    values = {
        "people": leaving,
        "quarters": listed(largest.index),
        "seats": plan["seats"].sum(),
    }
    if (first_min := plan["order_by_min"].min()) < 0:
        ahead = {"time": duration(-first_min), "origin": tables.clock.origin}
        return message("assess.order.forecast", **values, **ahead)
    return message("assess.order.moves", **values)


def _zones(tables: Tables) -> list[Message]:
    said = [zone_order(tables, row) for row in range(len(tables.zones))]
    return said and said + clearing(tables) + [tables.clock.note] * tables.on_clock


def zone_order(tables: Tables, row: int) -> Message:
    """A zone's people, trigger and order time."""
    zone = tables.zones.iloc[row]
    return message(
        "assess.zone.wider" if row else "assess.zone.first",
        zone=zone["zone"],
        people=zone["people_added"],
        trigger=trigger(tables, row),
        when=tables.clock.by(zone["order_by_min"], terse=True),
    )


def clearing(tables: Tables) -> list[Message]:
    """How long the zones take, and why that may go on after the storm has begun."""
    zones, clock, plan = tables.zones, tables.clock, tables.assessment.plan
    if never := not_cleared(plan.zones):
        return never
    slowest = max(plan.zones, key=lambda zone: zone.clearance_min)
    time = duration(slowest.clearance_min)
    said = [message("assess.zone.slowest", zone=slowest.name, time=time)]
    if clock.timed:
        last_min = zones["in_by_min"].max()
        key = "overrun" if zones["order_by_min"].min() < 0 < last_min else "in_by"
        said.append(message(f"assess.zone.{key}", when=clock.by(last_min)))
    return said


def not_cleared(zones: Sequence[Zone]) -> list[Message]:
    """Those that the water reaches first, for want of vehicles or of notice."""
    said = []
    for cause in ("unfetched", "too_late"):
        if names := [zone.name for zone in zones if getattr(zone, cause)]:
            values = {"zones": ", ".join(names), "people": sum(getattr(z, cause) for z in zones)}
            said.append(message(f"assess.zone.{cause}", count=len(names), **values))
    return said


def trigger(tables: Tables, row: int) -> Message:
    """What the duty officer must see to order a zone out."""
    found = tables.assessment.plan.zones[row].trigger
    rain = message("assess.trigger.rain", mm=found.rain_mm or 0, hours=found.hours or 0)
    if found.level_m is None:
        return message("assess.trigger.any") if found.rain_mm is None else rain
    level = message("assess.trigger.level", level_m=found.level_m)
    if gauge := tables.assessment.gauge:
        depths = {"level_m": found.level_m, "depth_m": max(found.level_m - gauge.ground_m, 0)}
        level = message("assess.trigger.gauge", place=tables.gauge_street, **depths)
    return level if found.rain_mm is None else message("assess.trigger.either", a=rain, b=level)


def rescue_places(plan: DataFrame) -> DataFrame:
    """People who need rescue, by place, the largest first."""
    rows = plan[plan["needs_rescue"]].assign(people=plan["people"] + plan["to_friends"])
    place = ["meeting_number", "quarter", "meeting_point", "meeting_lon", "meeting_lat"]
    places = rows.groupby(place, as_index=False)["people"].sum()
    return places.sort_values("people", ascending=False, kind="stable")


def rescue(plan: DataFrame) -> Message | None:
    quarters = rescue_places(plan).groupby("quarter")["people"].sum()
    if quarters.empty:
        return None
    first = listed(quarters.nlargest(NAMED_ON_PAGE_ONE).index)
    return message("assess.more.rescue", count=quarters.sum(), quarters=first)


def more_vehicles(assessment: Assessment) -> list[Message]:
    """The vehicles to find, for each aim that the fleet misses; and if earlier orders would do."""
    said, transport = [], assessment.plan.schedule.transport
    for mode, each in transport.items():
        values, kind = fleet(assessment, mode), mode.name.lower()
        aims, least = [], max(each.needed, each.on_hand)
        for aim, count in (("before_rain", each.before_rain), ("before_dark", each.before_dark)):
            if count is not None and count > least:
                event = PlanClock(assessment.study.has_rain).origin
                aims.append(message(f"assess.more.{aim}", number=count, origin=event))
                least = count
        if each.more:
            said.append(message(f"assess.more.{kind}", count=each.more, **values))
        elif aims:
            said.append(message(f"assess.enough.{kind}", **values))
        said += aims
    if late_min := max(each.late_min for each in transport.values()):
        notice_min = assessment.study.notice_min
        ahead_min = late_min - assessment.plan.schedule.order_min.min()
        if notice_min is None or ahead_min <= notice_min:
            said.append(message("assess.more.sooner", time=duration(late_min)))
        else:
            said.append(message("assess.more.no_sooner", time=duration(ahead_min)))
    return said


def fleet(assessment: Assessment, mode: Mode) -> dict[str, Any]:
    """The values of a sentence on one kind of vehicle. `fleet` tells a guess from a count."""
    each = assessment.plan.schedule.transport[mode]
    whose = message(f"assess.fleet.{'assumed' if is_assumed(assessment, mode) else 'given'}")
    return {name: getattr(each, name) for name in FLEET} | {"fleet": whose}


def is_assumed(assessment: Assessment, mode: Mode) -> bool:
    """Whether the number of those vehicles is the stand-in, with any that works add."""
    usual = Rules().with_buses(assessment.study.works).evacuation.fleet
    return assessment.plan.schedule.transport[mode].on_hand == Vehicles.of(usual, mode).count


def assumed_fleet(assessment: Assessment) -> list[Message]:
    used = [mode for mode, each in assessment.plan.schedule.transport.items() if each.people]
    said = message("assess.more.assumed", **assessment.study.rules.evacuation.fleet.model_dump())
    return [said] * any(is_assumed(assessment, mode) for mode in used)


def _result(assessment: Assessment) -> list[Message]:
    """No plan fits every storm, and its reader must know by how much, and why."""
    same, varied = assessment.with_plan.mean(), assessment.checks.mean()
    if not same["sent"] or same["seeking"] < 1:
        return []
    said = [message("assess.result.same", share=same["sheltered"] / same["seeking"])]
    if (stranded := spread(assessment.stranded_with_plan))["most"] > stranded["middle"]:
        said.append(message("assess.result.worst", **stranded))
    worse = same["no_place"] - assessment.storms["no_place"].mean()
    said += [message("assess.result.places")] * int(worse > NOTABLE_SHARE * same["seeking"])
    if varied["seeking"] >= 1:
        key = f"assess.result.on_{assessment.study.checked_on}"
        said.append(message(key, share=varied["sheltered"] / varied["seeking"]))
    if varied["outside"] > NOTABLE_SHARE * max(varied["seeking"], 1):
        said.append(message("assess.result.outside", share=varied["outside"] / varied["seeking"]))
    return said


def _shelters(tables: Tables, plan: DataFrame, words: Catalogue) -> list[Message]:
    shelters, gaps, found = tables.shelters, shelter_gaps(plan), []
    if storms := int((tables.assessment.storms["dry_places"] == 0).sum()):
        found.append(message("assess.no_dry_shelter", count=storms))
    if len(gaps):
        quarters = listed(gaps["quarter"].head(NAMED_ON_PAGE_ONE))
        usual = tables.assessment.storms["must_leave"].mean()
        wide = tables.assessment.plan.parties.everyone.sum() > WIDER_THAN_A_STORM * usual
        key = "assess.find_places_wide" if wide else "assess.find_places"
        found.append(message(key, people=gaps["people"].sum(), quarters=quarters))
        if seats := seats_with_no_place(plan):
            found.append(message("assess.no_trips", people=seats))
    if candidates := int((~shelters["confirmed"]).sum()):
        found.append(message("assess.confirm_shelters", count=candidates))
    flooding = shelters.assign(name=shelter_names(tables, words))
    flooding = flooding[shelters["confirmed"] & ~shelters["usable"]]
    if len(flooding):
        names = listed(flooding.nlargest(NAMED_ON_PAGE_ONE, "capacity")["name"])
        found.append(message("assess.drop_shelters", count=len(flooding), names=names))
    return found


def _lifelines(tables: Tables, words: Catalogue) -> Message | None:
    first = tables.lifelines.head(NAMED_ON_PAGE_ONE)
    if first["people"].sum() < FEWEST_FOR_A_CREW:
        return None
    names = [
        words(
            "assess.numbered",
            name=_in_quarter(street_name(row.name, row.structure, words), row.quarter, words),
            rank=row.rank,
        )
        for row in first.itertuples()
    ]
    return message("assess.keep_open", streets=listed(names), people=about(first["people"].sum()))


def _facilities(tables: Tables, words: Catalogue) -> list[Message]:
    """Those that the plan empties, then the others that water may reach. Patients come first."""
    groups, facilities = tables.assessment.plan.groups, tables.facilities
    people = Series(groups.total(groups.member_people)).groupby(groups.site).sum()
    people = people[(people.index != NO_SITE) & (people >= 0.5)].sort_values(ascending=False)
    emptied = facilities.loc[people.index].sort_values("rank", kind="stable")
    lost = facilities[facilities["lost"] >= tables.assessment.network.rules.caution_share]
    lost = lost.drop(people.index, errors="ignore").sort_values("rank", kind="stable")
    cares = lost["kind"].isin(CARING)
    names = {
        "empty_sites": [tables.site_name(site, words) for site in emptied.index],
        "warn_care": [
            words("assess.in_storms", name=isolated(tables.site_name(site, words)), chance=chance)
            for site, chance in lost["lost"][cares].map(lambda p: share(words, min(p, 1))).items()
        ],
        "warn_sites": [tables.site_name(site, words) for site in lost.index[~cares]],
    }
    return [
        message(f"assess.{key}", count=len(own), names=first_few(own, NAMED_ON_PAGE_ONE, words))
        for key, own in names.items()
        if own
    ]


def _in_quarter(name: str, quarter: str, words: Catalogue) -> str:
    return words("assess.in_quarter", name=name, quarter=isolated(quarter)) if quarter else name
