"""Shelters, bases and other sites: for each kind the user's, else OSM's, else placed by rule."""

from typing import Any

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame

from gisplan.arrays import BoolArray
from gisplan.district.hexes.grid import HexGrid
from gisplan.district.model import OFF_BOARD
from gisplan.district.people.homes import find_site_doors
from gisplan.district.people.placement import find_plots, place, scaled_count
from gisplan.district.terrain.model import Terrain
from gisplan.language.message import Message, message
from gisplan.rules.land import Land, Sites
from gisplan.sources.geometry.crs import DEGREES

COLUMNS = ["kind", "name", "capacity", "floor_area_m2", "h3", "hex", "street", "source", "assumed"]
SAME_SITE_M = 40
SAME_GROUNDS_M = 100


def known_sites(
    given: GeoDataFrame | None, amenities: GeoDataFrame, grid: HexGrid, land: Land
) -> tuple[pd.DataFrame, list[Message]]:
    """The given sites on the board, and OSM's of every kind that they do not replace."""
    found = on_board(_candidates(amenities, grid, land), "osm", grid)
    if given is None:
        return found, []
    own = on_board(given, "given", grid)
    notes = outside_notes(given.drop(index=own.index))
    replaced = found["kind"].isin(own["kind"][~given["adds"][own.index]])
    for kind, count in found["kind"][replaced].value_counts().items():
        name, listed = message(f"land.site.{kind}"), (own["kind"] == kind).sum()
        values = {"name": name, "kind": kind, "listed": listed}
        notes.append(message("district.sites_replaced", count=count, **values))
    found = found[~replaced]
    return pd.concat([own, found[~same_sites(found, own, grid)]], ignore_index=True), notes


def outside_notes(outside: GeoDataFrame) -> list[Message]:
    """Say which of the user's sites lie outside the hexes."""
    names = ", ".join(outside["name"].where(outside["name"] != "", outside["kind"]).head(5))
    reactors = (outside["kind"] == "reactor").sum()
    note = message("district.sites_outside", count=len(outside), names=names, reactors=reactors)
    return [note] if len(outside) else []


def same_sites(sites: pd.DataFrame, others: pd.DataFrame, grid: HexGrid) -> BoolArray:
    """Which of `sites` stand in the grounds of one of the `others` of their kind."""
    points_m, others_m = (grid.flatten(table["point"].to_numpy()) for table in (sites, others))
    site, other = shapely.STRtree(others_m).query(points_m, "dwithin", SAME_GROUNDS_M)
    alike = sites["kind"].to_numpy()[site] == others["kind"].to_numpy()[other]
    return np.isin(np.arange(len(sites)), site[alike])


def complete_sites(
    known: pd.DataFrame,
    streets: GeoDataFrame,
    links: GeoDataFrame,
    terrain: Terrain,
    grid: HexGrid,
    rules: Sites,
) -> GeoDataFrame:
    """Add each kind that a game needs and the district lacks, and find every site's door."""
    wanted = {
        "shelter": rules.shelters,
        "police": rules.police_stations,
        "depot": rules.depots,
        "station": rules.stations,
    }
    plots, residents, placed = find_plots(streets, terrain, grid), streets["people"].sum(), []
    for kind, reference_count in wanted.items():
        count = scaled_count(reference_count, residents, rules.reference_population)
        if _are_enough(known[known["kind"] == kind], count) or plots.empty:
            continue
        known = known[(known["kind"] != kind) | known["floor_area_m2"].notna()]
        missing = count - (known["kind"] == kind).sum()
        chosen = plots.loc[place(kind, missing, plots, links), ["name", "hex", "point"]]
        chosen["point"] = _to_the_centimetre(chosen["point"].to_numpy())
        placed.append(chosen.assign(kind=kind, source="assumed"))
    return at_their_doors(pd.concat([known, *placed], ignore_index=True), streets, terrain, grid)


def at_their_doors(
    sites: pd.DataFrame, streets: GeoDataFrame, terrain: Terrain, grid: HexGrid
) -> GeoDataFrame:
    """The sites layer, from rows with a kind, name, source, hex and point.

    A site in a hex that has no street belongs to the hex of its door, from which it is reached.
    """
    points, hexes = sites["point"].to_numpy(), sites["hex"].to_numpy(np.int64)
    street = find_site_doors(points, streets, terrain, grid)
    door_hex = np.append(streets["hex"], OFF_BOARD)[street]
    has_street = grid.total(streets.loc[streets["main_walk"], "hex"]) > 0
    hexes = np.where(has_street[hexes] | (door_hex == OFF_BOARD), hexes, door_hex)
    table = sites.reindex(columns=COLUMNS).assign(
        h3=[grid.cells[row] for row in hexes],
        hex=hexes,
        street=street,
        assumed=sites["source"] != "given",
    )
    kinds = {"capacity": float, "floor_area_m2": float, "assumed": bool}
    return GeoDataFrame(table.astype(kinds), geometry=list(points), crs=DEGREES)


def site_notes(sites: GeoDataFrame) -> list[Message]:
    """What was taken from OSM or placed by rule."""
    counts = sites[sites["assumed"]].groupby(["kind", "source"]).size()
    return [
        message(f"district.{kind}_{source}", count=counts[kind, source])
        for kind in ("shelter", "police", "depot", "station")
        for source in ("osm", "assumed")
        if (kind, source) in counts.index
    ]


def _are_enough(sites: pd.DataFrame, usual_count: int) -> bool:
    """Whether a kind needs no more sites. A user's list is complete; a stray OSM one is not."""
    from_osm = (sites["kind"] == "shelter") & (sites["source"] == "osm")
    return len(sites) >= max(usual_count / 2 if from_osm.all() else 0, 1)


def on_board(sites: GeoDataFrame, source: Any, grid: HexGrid) -> pd.DataFrame:
    """The sites that lie in a hex, each with its `point`, `hex` and `source`."""
    points = _to_the_centimetre(sites.geometry.to_numpy())
    table = pd.DataFrame(sites).reindex(columns=["kind", "name", "capacity", "floor_area_m2"])
    table = table.assign(point=points, hex=grid.locate(points), source=source)
    return table[table["hex"] != OFF_BOARD]


def _to_the_centimetre(points: Any) -> Any:
    """Round points, since a spreadsheet or a GIS changes their last digits each time it saves."""
    return shapely.points(shapely.get_coordinates(points).round(7))


def _candidates(amenities: GeoDataFrame, grid: HexGrid, land: Land) -> GeoDataFrame:
    """OSM's sites, with each hall or school that is large enough as a candidate shelter."""
    halls = amenities[amenities["kind"].isin(("shelter", "school"))]
    usable_m2 = (halls["floor_area_m2"] * land.usable_floor_share).clip(upper=land.most_shelter_m2)
    shelters = halls.assign(
        kind="shelter",
        floor_area_m2=usable_m2.round(),
        # Any other capacity counts pupils or seats, not people staying the night.
        capacity=halls["capacity"].where(halls["designated"]),
    )
    large = (usable_m2 >= land.least_shelter_m2) | halls["designated"]
    if large.any():
        shelters = shelters[large]
    shelters = shelters.sort_values(["designated", "floor_area_m2"], ascending=False, kind="stable")
    distinct = shelters[_first_of_each_place(grid.flatten(shelters.geometry.to_numpy()))]
    return pd.concat([distinct, amenities[amenities["kind"] != "shelter"]], ignore_index=True)


def _first_of_each_place(points_m: Any) -> Any:
    """The first of the points at each site, so that a building tagged twice counts once."""
    first, second = shapely.STRtree(points_m).query(points_m, "dwithin", SAME_SITE_M)
    return ~np.isin(np.arange(len(points_m)), second[first < second])
