"""Districts of format 1, which counted people by hex and did not record what was built."""

import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import h3
import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame

from gisplan.arrays import BoolArray
from gisplan.district.edits.layers import DERIVED_SITE_FIELDS, SITE_FIELDS, read_sites_layer
from gisplan.district.edits.merge import NO_MATCH, find_edits, match_rows
from gisplan.district.edits.rework import rework
from gisplan.district.hexes.grid import HexGrid
from gisplan.district.model import OFF_BOARD, BuildRecord, District
from gisplan.district.people.homes import make_homes
from gisplan.district.people.residents import along_streets
from gisplan.district.streets.networks import at_grade, dead_ends
from gisplan.district.terrain.model import Terrain
from gisplan.language.message import message

MAY_BE_BLANK = ("must_leave_share", "elevation_m")
DOOR_REACH_M = 400  # in format 1
NUDGE = 1e-7  # degrees
# Format 1 counted people by hex. What these said of that is untrue of homes.
OUTDATED_NOTES = ("district.people_off_streets", "district.no_route")


def from_format_1(stored: District, facts: dict[str, Any], path: Path) -> District:
    """Add homes along the streets, mark the roads out, and use edits to the sites.

    The fingerprint stays that of what is stored, which saved games hold.
    """
    _check_format_1(stored, facts)
    stored = replace(stored, terrain=_with_voids(path, stored.terrain))
    sites = read_sites_layer(stored.sites, path)
    stale = _stale_sites(stored) | _retyped(stored.sites, sites)
    district = replace(stored, sites=sites if stale.any() else stored.sites)
    notes = [note for note in district.assumptions if note.key not in OUTDATED_NOTES]
    district = replace(
        district,
        homes=_homes_along_streets(district),
        streets=district.streets.assign(exit=_roads_out(district)),
        assumptions=(*notes, message("district.homes_along_streets")),
        record=BuildRecord(pupils_from_sites=any(".pupils_" in note.key for note in notes)),
    )
    built = sites[~stale]
    if len(sites) != facts["rows"]["sites"] or was_written_since(path, "sites"):
        built = pd.concat([built, _lost_schools(stored, sites)], ignore_index=True)
    return (
        rework(district, sites, built, None) if stale.any() or len(built) > len(sites) else district
    )


def sites_as_built(
    path: Path, sites: GeoDataFrame, fresh: GeoDataFrame, built_count: int
) -> tuple[GeoDataFrame, bool]:
    """A guess at the sites of a format 1 district before any edit, which it did not record.

    If a GIS has written to the layer, a difference from the `fresh` build is taken for an edit.
    If not, it is taken to come from the sources. Also says whether that guess changes anything.
    """
    own, origin = sites[fresh.columns], match_rows(sites, fresh)
    given = (sites["source"] == "given").to_numpy()
    edits = find_edits(fresh, own)
    doubtful = bool((edits.touched & (given | sites["capacity"].notna())).any())
    if not was_written_since(path, "sites") and len(sites) == built_count:
        return own.assign(capacity=own["capacity"].where(given)), doubtful
    known = fresh if len(sites) < built_count else fresh.iloc[origin[origin != NO_MATCH]]
    outdated = own[(origin == NO_MATCH) & ~given & own["capacity"].isna()]
    return pd.concat([known, outdated], ignore_index=True), doubtful


def was_written_since(path: Path, layer: str) -> bool:
    """Whether a GIS has written to a layer of a format 1 district, whose last was the backdrop."""
    with closing(sqlite3.connect(path)) as package:
        changed = dict(package.execute("SELECT table_name, last_change FROM gpkg_contents"))
    return bool(changed[layer] > changed.get("backdrop", ""))


def _check_format_1(district: District, facts: dict[str, Any]) -> None:
    """Raise if the layers disagree. Format 1 has no digests, so no other edit can be seen."""
    for name in ("hexes", "links", "streets"):
        layer = getattr(district, name)
        if len(layer) != facts["rows"][name]:
            raise ValueError(f"the layer {name} had {facts['rows'][name]} rows")
        for column in facts.get("columns", {}).get(name, ()):
            if column not in layer or (column not in MAY_BE_BLANK and layer[column].isna().any()):
                raise ValueError(f"the layer {name} lacks values of {column}")
    hexes, links, streets = district.hexes, district.links, district.streets
    if any(hexes["h3"].reindex(links[end]).tolist() != links[f"h3_{end}"].tolist() for end in "ab"):
        raise ValueError("the layers links and hexes disagree")
    if not streets["hex"].between(OFF_BOARD, len(hexes) - 1).all():
        raise ValueError("the layer streets has a street in no hex")
    along = streets.groupby("hex")["people"].sum().drop(OFF_BOARD, errors="ignore")
    residents = hexes["population"]
    if not (residents >= 0).all() or not np.allclose(along, residents[along.index], atol=0.01):
        raise ValueError("the layers hexes and streets hold different people")


def _stale_sites(district: District) -> BoolArray:
    """Sites that were added or moved, so that their hex or door is not the one format 1 gives."""
    sites, streets, grid = district.sites, district.streets, HexGrid(district.hexes["h3"].tolist())
    blank = sites.reindex(columns=[*DERIVED_SITE_FIELDS, "source"]).isna().any(axis=1).to_numpy()
    door, hexes = sites.reindex(columns=["street", "hex"]).fillna(-1).to_numpy(np.int64).T
    door = np.where((door >= 0) & (door < len(streets)), door, -1)
    points = shapely.point_on_surface(sites.geometry.to_numpy())
    points_m, lines_m = grid.flatten(points), grid.flatten(streets.geometry.to_numpy())
    tree = shapely.STRtree(lines_m[streets["main_walk"] & at_grade(streets)])
    nearest_m = shapely.distance(points_m, tree.geometries[tree.nearest(points_m)])
    door_m = shapely.distance(points_m, np.array([*lines_m, None])[door])
    at_door = np.where(door < 0, nearest_m > DOOR_REACH_M, door_m < nearest_m + 0.5)
    here = grid.locate(points)
    in_hex = (here == hexes) | (np.append(streets["hex"], OFF_BOARD)[door] == hexes)
    return np.asarray(blank | ~at_door | ~in_hex | (here == OFF_BOARD))


def _retyped(stored: GeoDataFrame, read: GeoDataFrame) -> BoolArray:
    """Sites that are not stored as gisplan writes them, such as a "Shelter" or one with no name."""
    typed = stored.reindex(columns=SITE_FIELDS)
    same = (typed == read[SITE_FIELDS]) | (typed.isna() & read[SITE_FIELDS].isna())
    same["name"] = typed["name"].notna()
    return np.asarray(~same.all(axis=1) | (stored.geom_type != "Point"))


def _lost_schools(district: District, sites: GeoDataFrame) -> GeoDataFrame:
    """A school in each hex that has pupils and no school left, if pupils were put at schools."""
    hexes = district.hexes
    at_schools = any(note.key == "district.pupils_at_schools" for note in district.assumptions)
    kept = district.sites.reindex(columns=["hex"])["hex"][sites["kind"] == "school"]
    lost = hexes[(hexes["school_places"] > 0) & ~hexes.index.isin(kept) & at_schools]
    schools = GeoDataFrame(geometry=shapely.centroid(lost.geometry.to_numpy()), crs=sites.crs)
    return schools.assign(kind="school", name="", source="osm")


def _homes_along_streets(district: District) -> GeoDataFrame:
    """Homes spread along the streets. A hex with no street has one home, at its centre."""
    hexes, streets = district.hexes, district.streets
    grid, counts = HexGrid(hexes["h3"].tolist()), ["population", "jobs", "school_places"]
    lived_on = streets["people"] > 0
    lived_in = np.append(grid.total(streets["hex"], streets["people"]) > 0, True)
    worked_in = np.append(hexes[counts].sum(axis=1) > 0, False)
    chosen = streets[lived_on | (streets["main_walk"] & (worked_in & ~lived_in)[streets["hex"]])]
    fronts = along_streets(chosen)
    row = fronts["row"].to_numpy()
    residents = chosen["people"].to_numpy()[row] / np.bincount(row)[row]
    streetless = np.setdiff1d(np.flatnonzero(worked_in), chosen["hex"])
    cell = np.concatenate([chosen["hex"].to_numpy()[row], streetless])
    weight = np.append(
        np.where(residents > 0, residents, fronts["frontage_m"]), np.ones(len(streetless))
    )
    share = weight / grid.total(cell, weight)[cell]
    table = pd.DataFrame(hexes[counts].to_numpy(float)[cell] * share[:, None], columns=counts)
    table["point"] = np.concatenate([fronts["point"], shapely.points(grid.centres[streetless])])
    table = table.assign(uncounted=0.0, use="", floor_m2=0.0, levels=np.nan, counted=False)
    shelters = district.sites.geometry[district.sites["kind"] == "shelter"].to_numpy()
    homes = make_homes(table, streets, shelters, district.terrain, grid)
    return homes.assign(must_leave_share=np.nan)


def _roads_out(district: District) -> BoolArray:
    """Dead ends that are main roads near the rim, or that were cut at the edge of the margin."""
    streets = district.streets
    hexes = streets["hex"].to_numpy()
    dead = dead_ends(streets) & streets["drive"].to_numpy()[:, None]
    outer = np.append(district.hexes["exit"], True)[hexes]
    leaves = dead.any(axis=1) & outer & (streets["road_class"].to_numpy() >= 2)
    row, end = np.nonzero(dead & (hexes == OFF_BOARD)[:, None])
    tips = shapely.get_coordinates(shapely.get_point(streets.geometry.to_numpy()[row], -end))
    around = NUDGE * np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)])
    for street, tip in zip(row, tips, strict=True):
        cells = {h3.latlng_to_cell(lat, lon, district.resolution) for lon, lat in tip + around}
        leaves[street] |= len(cells) > 1
    return np.asarray(leaves)


def _with_voids(path: Path, terrain: Terrain) -> Terrain:
    """Restore NaN in the tiles that format 1 left out as all nodata, which GDAL reads as 0."""
    heights = {}
    with closing(sqlite3.connect(path)) as package:
        for name in ("raw_m", "ground_m", "bed_m"):
            values, table = getattr(terrain, name), f"terrain_{name.removesuffix('_m')}"
            heights[name] = np.full_like(values, np.nan)
            for row, column, tall, wide in package.execute(
                f"SELECT tile_row, tile_column, tile_height, tile_width FROM {table} "
                "JOIN gpkg_tile_matrix USING (zoom_level) WHERE table_name = ?1 AND zoom_level = "
                "(SELECT max(zoom_level) FROM gpkg_tile_matrix WHERE table_name = ?1)",
                [table],
            ):
                tile = np.s_[row * tall : (row + 1) * tall, column * wide : (column + 1) * wide]
                heights[name][tile] = values[tile]
    return replace(terrain, **heights)
