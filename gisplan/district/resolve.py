"""A district under a ruleset and a list of works: what can change without building again."""

from dataclasses import replace

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame

from gisplan.arrays import BoolArray, round_together
from gisplan.district.hexes.fabric import known_fabrics
from gisplan.district.hexes.grid import HexGrid
from gisplan.district.hexes.labels import find_hex, find_quarter
from gisplan.district.model import District
from gisplan.district.people.placement import find_plots
from gisplan.district.people.sites import at_their_doors
from gisplan.district.streets.networks import NONE, networks
from gisplan.district.works import check_drawn, shape_of, with_defences
from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.rules.ruleset import Rules
from gisplan.rules.works import QUARTER_WORKS, Work, Works

NO_ROUTE = "district.without_route"


def resolve(district: District, rules: Rules, works: Works = ()) -> District:
    """Fill in capacities and must-leave shares, add the works, and find who has a route.

    Homes gain `routed`: whether streets lead from there to a shelter in dry weather.
    Sites keep their rows, and those of the works follow in the works' order.
    """
    hexes = district.hexes.copy()
    known_fabrics(hexes["fabric"].unique(), rules.fabrics, district.name)
    shares = {key: fabric.must_leave_share for key, fabric in rules.fabrics.items()}
    hexes["must_leave_share"] = hexes["must_leave_share"].fillna(hexes["fabric"].map(shares))
    sites, notes = _with_capacities(district.sites, rules)
    check_drawn(district, works)
    for work in works:
        if work.shape is None and work.kind != "buses":
            _check_place(work, district)
    if added := [work for work in works if work.kind in ("shelter", "station")]:
        sites = pd.concat([sites, _sites_of(added, district, rules)], ignore_index=True)
    own = district.homes["must_leave_share"]
    homes = district.homes.assign(
        must_leave_share=own.where(
            own.notna(), hexes["must_leave_share"].to_numpy()[district.homes["hex"]]
        ),
        routed=have_route(district.homes, district.streets, sites),
    )
    hexes["active"] = active_hexes(hexes, homes, homes["routed"].to_numpy())
    resolved = replace(with_defences(district, works), hexes=hexes, homes=homes, sites=sites)
    kept = [note for note in district.assumptions if note.key != NO_ROUTE]
    if count := without_route(resolved)["population"].sum():
        notes.append(message(NO_ROUTE, count=count))
    return replace(resolved, assumptions=(*kept, *notes))


def open_shelters(sites: GeoDataFrame) -> BoolArray:
    """The sites that are shelters, with a door and room for someone."""
    return np.asarray(
        (sites["kind"] == "shelter") & ~(sites["capacity"] < 1) & (sites["street"] >= 0)
    )


def have_route(homes: GeoDataFrame, streets: GeoDataFrame, sites: GeoDataFrame) -> BoolArray:
    """Homes from which streets lead to a shelter in dry weather."""
    network = np.append(networks(streets, streets["walk"].to_numpy(bool)), NONE)
    served = network[sites["street"].to_numpy(np.int64)[open_shelters(sites)]]
    return np.isin(network[homes["street"].to_numpy()], served[served != NONE])


def active_hexes(hexes: GeoDataFrame, homes: GeoDataFrame, routed: BoolArray) -> BoolArray:
    """Populated hexes in which a home has a route."""
    with_route = np.bincount(homes["hex"], homes["population"] * routed, len(hexes))
    return np.asarray((with_route > 0) & (hexes["population"] > 0))


def without_route(district: District) -> GeoDataFrame:
    """The hexes of a resolved district that have residents with no route, as `population`."""
    hexes, homes = district.hexes, district.homes
    people = np.bincount(homes["hex"], homes["population"] * ~homes["routed"], len(hexes))
    found = hexes.assign(population=round_together(people.astype(float)))
    return found[found["population"] > 0]


def _with_capacities(sites: GeoDataFrame, rules: Rules) -> tuple[GeoDataFrame, list[Message]]:
    unknown = (sites["kind"] == "shelter") & sites["capacity"].isna()
    measured, candidate = sites["floor_area_m2"].notna(), sites["source"] == "osm"
    each_m2 = rules.planning.floor_m2_per_place
    usual, small = rules.sites.shelter_places, rules.sites.candidate_places
    # For each note: the shelters that it is about, the figure that it quotes, and their places.
    cases = {
        "places_from_floor": (measured, each_m2, sites["floor_area_m2"] // each_m2),
        "places_unknown": (~measured & ~candidate, usual, usual),
        "places_unmapped": (~measured & candidate, small, small),
    }
    capacity, notes = sites["capacity"], []
    for key, (case, each, places) in cases.items():
        capacity = capacity.mask(unknown & case, places)
        if count := (unknown & case).sum():
            notes.append(message(f"district.{key}", count=count, each=each))
    return sites.assign(capacity=capacity), notes


def _check_place(work: Work, district: District) -> None:
    find = find_quarter if work.kind in QUARTER_WORKS else find_hex
    place = find(district, work.place)
    if work.kind == "underpass":
        streets = district.streets
        if not (streets["structure"][streets["hex"] == place] == "underpass").any():
            raise InputError(
                f"The works raise an underpass in hex {work.place}, which has none. Choose a hex "
                "listed under Underpasses on the district's map, or mark one with --corrections."
            )


def _sites_of(works: list[Work], district: District, rules: Rules) -> GeoDataFrame:
    """The sites that works add.

    Unless it is drawn, a shelter is on its hex's highest street, and a station on its lowest.
    """
    grid, streets = HexGrid(district.hexes["h3"].tolist()), district.streets
    rows = [
        grid.locate([shape_of(work)])[0] if work.shape else find_hex(district, work.place)
        for work in works
    ]
    around = grid.neighbours[[row for work, row in zip(works, rows, strict=True) if work.shape]]
    near = streets[streets["hex"].isin([*rows, *around[around >= 0]])]
    plots = find_plots(near, district.terrain, grid)
    sites: list[tuple[object, ...]] = []
    for work, row in zip(works, rows, strict=True):
        if work.shape:
            sites.append((work.kind, work.place, work.capacity, row, shape_of(work), "works"))
            continue
        shelter = work.kind == "shelter"
        here = plots[plots["hex"] == row].sort_values("height_m", ascending=not shelter)
        point = here["point"].iloc[0] if len(here) else shapely.Point(grid.centres[row])
        name = district.hexes["label"].iloc[row]
        places = rules.works.shelter_places if shelter else np.nan
        sites.append((work.kind, name, places, row, point, "works"))
    table = pd.DataFrame(sites, columns=["kind", "name", "capacity", "hex", "point", "source"])
    placed = at_their_doors(table, near, district.terrain, grid)
    return placed.assign(street=np.append(near.index, -1)[placed["street"]], assumed=False)
