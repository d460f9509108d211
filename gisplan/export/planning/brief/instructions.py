"""What an alert tells a zone's residents: what their sheets say, and what has changed."""

import numpy as np
from geopandas import GeoDataFrame
from pandas import DataFrame

from gisplan.arrays import BoolArray, IntArray
from gisplan.evacuation.parties import NO_SITE, Mode
from gisplan.export.planning.assessment.tables import Tables
from gisplan.export.planning.phrases import first_few, isolated
from gisplan.export.planning.plan.itineraries import everyone_leaves, street_lists
from gisplan.language.catalogue import Catalogue
from gisplan.planning.forecast import Forecast
from gisplan.planning.plan.standing import Change

SITES_NAMED = 3


def with_changes(forecast: Forecast, plan: GeoDataFrame) -> GeoDataFrame:
    """With each party's `change` from the sheets, and whether its meeting point is `on_sheet`."""
    last = forecast.standing.meeting_number.max(initial=0) if forecast.standing else 0
    changes = [Change(each).name.lower() for each in forecast.assessment.plan.change[plan["party"]]]
    return plan.assign(change=np.array(changes, str), on_sheet=plan["meeting_number"] <= last)


def upper_floors_stay(tables: Tables, rows: DataFrame) -> bool:
    """Whether anyone on the streets of those parties need not leave."""
    members = _households(tables, rows)
    return not len(members) or not everyone_leaves(tables)[members].all()


def instruction(forecast: Forecast, tables: Tables, rows: DataFrame, words: Catalogue) -> str:
    """For the parties of one zone. Like a sheet, it names no shelter that is unconfirmed."""
    homes, sites = rows[rows["site"].isna()], rows[rows["site"].notna()]
    told, untold = homes[homes["on_sheet"]], homes[~homes["on_sheet"]]
    said = _who(forecast, tables, homes, words) if len(homes) else []
    by_sheet, others = _where(told, words, "sheet"), _where(untold, words, "open")
    said += by_sheet + departures(tables, told, words, public=True)
    if others and others != by_sheet:
        said += [words("brief.alert.no_sheet")] * bool(by_sheet) + others
    said += _vehicles(tables, homes, words)
    if len(sites):
        names = first_few(sites["site"].unique(), SITES_NAMED, words)
        said.append(words("brief.alert.sites", names=names))
        said += [words("brief.alert.site_short")] * _short(tables, sites)
    # What a sheet says of too few buses ends with the same advice.
    said += [words("brief.alert.rescue")] * (words("sheet.fear.few_buses") not in said)
    return " ".join([*said, words("sheet.never")])


def departures(tables: Tables, rows: DataFrame, words: Catalogue, public: bool) -> list[str]:
    """The meeting points whose sheet no longer holds, and what to do there instead."""
    found, routes = [], tables.assessment.plan.parties.routes
    hidden = public & (rows["shelter"] != "") & ~rows["shelter_confirmed"]
    moved = rows["change"] == "shelter"
    if (moved & hidden).any():
        found.append(words("brief.differs.ask", **_points(rows[moved & hidden])))
    for (number, name), own in rows[moved & ~hidden].groupby(["shelter_number", "shelter"]):
        values = {"number": number, "name": isolated(name), "people": own["people"].sum()}
        key = "shelter" if number else "no_place"
        found.append(words(f"brief.differs.{key}", **_points(own), **values))
    # Residents need not know which way their bus goes.
    rows = rows[~hidden & ~(public & (rows["seats"] > 0))].sort_values("walk_min", kind="stable")
    ways_out = rows[rows["change"] == "ground"].drop_duplicates("meeting_number")
    for place, own in ways_out.groupby("dry_ground"):
        found.append(words("brief.differs.ground", **_points(own), place=place))
    diverted = rows.assign(on_foot=rows["mode"] == "walk")[rows["change"] == "way"]
    same = ["meeting_number", "shelter_number", "on_foot"]
    for row in diverted.drop_duplicates(same).sort_values(same).itertuples():
        steps = "; ".join(tables.guide(words).steps(routes.links_of(row.party)))
        found.append(
            words(
                f"brief.differs.{'walk' if row.on_foot else 'drive'}",
                point=str(row.meeting_number),
                goal=f"S{row.shelter_number}" if row.shelter else words("brief.differs.dry"),
                steps=steps or words("sheet.next_door"),
            )
        )
    return found


def _short(tables: Tables, rows: DataFrame) -> bool:
    """Whether the fleet lacks a kind of vehicle that those parties wait for."""
    transport = tables.assessment.plan.schedule.transport
    return any(transport[Mode[mode.upper()]].more for mode in set(rows["mode"][rows["seats"] > 0]))


def _vehicles(tables: Tables, rows: DataFrame, words: Catalogue) -> list[str]:
    """A bus is promised only to those with a place and a sheet, and only if there are enough."""
    riders, said = rows[rows["mode"] == "bus"], []
    placed = riders[riders["shelter_confirmed"]]
    if len(placed) and _short(tables, placed):
        said.append(
            words("sheet.fear.few_buses" if placed["on_sheet"].any() else "brief.alert.few")
        )
    elif len(placed):
        said += [words("brief.alert.bus")] * int(placed["on_sheet"].any())
        said += [words("brief.alert.no_bus")] * int(not placed["on_sheet"].all())
    if len(placed) < len(riders):
        said.append(words("brief.alert.no_ride" if len(placed) else "sheet.no_ride"))
    return said + [words("brief.alert.boat")] * int((rows["mode"] == "boat").any())


def _points(rows: DataFrame) -> dict[str, int | str]:
    numbers = np.unique(rows["meeting_number"])
    return {"count": len(numbers), "points": ", ".join(map(str, numbers))}


def _households(tables: Tables, rows: DataFrame) -> IntArray:
    """The members of those parties' groups, but for sites."""
    parties = tables.assessment.plan.parties
    groups = parties.group[rows["party"]]
    own = groups[parties.groups.site[groups] == NO_SITE]
    return np.flatnonzero(np.isin(parties.groups.member_group, own))


def _who(forecast: Forecast, tables: Tables, rows: DataFrame, words: Catalogue) -> list[str]:
    if not upper_floors_stay(tables, rows):
        return [words("brief.alert.everyone")]
    plan, members = tables.assessment.plan, _households(tables, rows)

    def with_any(homes: BoolArray) -> BoolArray:
        counts = np.bincount(plan.groups.home_member + 1, homes, len(plan.groups.member_group) + 1)
        return np.asarray(counts[members + 1] > 0)

    deep, said = with_any(plan.no_refuge), [words("brief.alert.ground_floor")]
    if forecast.standing and rows["on_sheet"].any():
        deep &= ~with_any(forecast.standing.no_refuge)
        said = [words("brief.alert.as_sheet")]
    if deep.any():
        said.append(words("brief.alert.deep", places=_streets(tables, members[deep], words)))
    return [*said, words("brief.alert.stay")]


def _streets(tables: Tables, members: IntArray, words: Catalogue) -> str:
    groups, places = tables.assessment.plan.groups, []
    quarters = tables.hexes["quarter"].to_numpy()[groups.hex[groups.member_group[members]]]
    for quarter in np.unique(quarters):
        streets = groups.member_street[members[quarters == quarter]]
        own = streets[streets >= 0]
        names = street_lists(tables, own, own >= 0, words("brief.alert.nameless"))[0]
        remote = words("assess.off_street") * (len(own) < len(streets))
        names = ", ".join(filter(None, [names, remote]))
        places.append(f"{isolated(quarter)} ({names})")
    return "; ".join(places)


def _where(rows: DataFrame, words: Catalogue, kind: str) -> list[str]:
    """`kind` is `sheet` for people whose sheet names their shelter, and else `open`."""
    if rows.empty:
        return []
    lacking = int(rows["people"][rows["shelter"] == ""].sum())
    named = rows[rows["shelter_confirmed"]].sort_values("shelter_number")
    unconfirmed = [words("sheet.fear.no_shelter")] * int(
        ((rows["shelter"] != "") & ~rows["shelter_confirmed"]).any()
    )
    if named.empty:
        key = "friends" if unconfirmed else f"{kind}.none"
        return [words(f"brief.alert.{key}"), *unconfirmed]
    shelters = [
        words(
            "brief.alert.shelter_for",
            name=f"S{number}, {isolated(name)}",
            quarters=", ".join(map(isolated, own["quarter"].unique())),
        )
        for (number, name), own in named.groupby(["shelter_number", "shelter"])
    ]
    key = f"brief.alert.{kind}.{'short' if lacking else 'all'}"
    return [words(key, people=lacking, names="; ".join(shelters)), *unconfirmed]
