"""Bring a district of an earlier format up to date, in memory. Its file is left as it is."""

from dataclasses import replace

import h3
import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame

from gisplan.arrays import BoolArray
from gisplan.district.hexes.grid import HexGrid
from gisplan.district.model import OFF_BOARD, District
from gisplan.district.people.homes import make_homes
from gisplan.district.people.residents import along_streets
from gisplan.language.message import message

NUDGE = 1e-7  # degrees
# Format 1 counted people by hex. What these said of that is untrue of homes.
OUTDATED_NOTES = ("district.people_off_streets", "district.no_route")


def from_format_1(district: District) -> District:
    """Add homes along the streets, and mark the roads out. The fingerprint stays the same."""
    notes = [note for note in district.assumptions if note.key not in OUTDATED_NOTES]
    return replace(
        district,
        homes=_homes_along_streets(district),
        streets=district.streets.assign(exit=_roads_out(district)),
        assumptions=(*notes, message("district.homes_along_streets")),
    )


def _homes_along_streets(district: District) -> GeoDataFrame:
    """A hex with no street has one home, at its centre."""
    hexes, streets = district.hexes, district.streets
    grid, counts = HexGrid(hexes["h3"].tolist()), ["population", "jobs", "school_places"]
    lived_on = streets["people"] > 0
    lived_in = np.append(grid.total(streets["hex"], streets["people"]) > 0, True)
    worked_in = np.append(hexes[counts].sum(axis=1) > 0, False)
    chosen = streets[lived_on | (streets["main_walk"] & (worked_in & ~lived_in)[streets["hex"]])]
    fronts = along_streets(chosen)
    row = fronts["row"].to_numpy()
    residents = chosen["people"].to_numpy()[row] / np.bincount(row)[row]
    bare = np.setdiff1d(np.flatnonzero(worked_in), chosen["hex"])
    cell = np.concatenate([chosen["hex"].to_numpy()[row], bare])
    weight = np.append(np.where(residents > 0, residents, fronts["frontage_m"]), np.ones(len(bare)))
    share = weight / grid.total(cell, weight)[cell]
    table = pd.DataFrame(hexes[counts].to_numpy(float)[cell] * share[:, None], columns=counts)
    table["point"] = np.concatenate([fronts["point"], shapely.points(grid.centres[bare])])
    table = table.assign(uncounted=0.0, use="", floor_m2=0.0, levels=np.nan, counted=False)
    shelters = district.sites.geometry[district.sites["kind"] == "shelter"].to_numpy()
    homes = make_homes(table, streets, shelters, district.terrain, grid)
    return homes.assign(must_leave_share=np.nan)


def _roads_out(district: District) -> BoolArray:
    """Dead ends that are main roads near the rim, or that were cut at the edge of the margin."""
    streets = district.streets
    ends, hexes = streets[["u", "v"]].to_numpy(), streets["hex"].to_numpy()
    dead = (np.bincount(ends.ravel())[ends] == 1) & streets["drive"].to_numpy()[:, None]
    outer = np.append(district.hexes["exit"], True)[hexes]
    leaves = dead.any(axis=1) & outer & (streets["road_class"].to_numpy() >= 2)
    row, end = np.nonzero(dead & (hexes == OFF_BOARD)[:, None])
    tips = shapely.get_coordinates(shapely.get_point(streets.geometry.to_numpy()[row], -end))
    around = NUDGE * np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)])
    for street, tip in zip(row, tips, strict=True):
        cells = {h3.latlng_to_cell(lat, lon, district.resolution) for lon, lat in tip + around}
        leaves[street] |= len(cells) > 1
    return np.asarray(leaves)
