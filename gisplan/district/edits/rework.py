"""Work out what follows from edited sites and corrections, without the sources of the build."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame

from gisplan.arrays import round_together
from gisplan.district.corrections import Corrected, apply_corrections, refuse_unmatched
from gisplan.district.edits.merge import find_edits, with_edits_marked
from gisplan.district.hexes.fabric import fabrics_by_density
from gisplan.district.hexes.grid import HexGrid
from gisplan.district.model import District
from gisplan.district.people.homes import (
    correct_counts,
    make_homes,
    nearest_hex,
    place_pupils,
    upstairs_shares,
    with_residents,
)
from gisplan.district.people.residents import COUNTS, Dwellings
from gisplan.district.people.sites import at_their_doors, on_board, outside_notes, site_notes
from gisplan.district.resolve import active_hexes, have_route
from gisplan.district.streets.links import make_links
from gisplan.district.streets.main_networks import mark_main_networks
from gisplan.district.streets.networks import find_exits, roads_out
from gisplan.language.message import Message, message
from gisplan.rules.land import Land
from gisplan.sources.places.corrections import Correction
from gisplan.sources.places.sites import SITE_KINDS
from gisplan.storage.cache import content_key

HEX_COUNTS = ("population", "jobs", "school_places")


def rework(
    district: District,
    sites: GeoDataFrame,
    built_sites: GeoDataFrame,
    corrections: Sequence[Correction] | None,
) -> District:
    """The district with `sites` for `built_sites`, and with `corrections` unless that is None."""
    record, grid = district.record, HexGrid(district.hexes["h3"].tolist())
    land = Land.model_validate({k: v for k, v in record.land.items() if k in Land.model_fields})
    sites, notes = with_edits_marked(sites, built_sites, "sites")
    outdated = {f"district.{kind}_{source}" for kind in SITE_KINDS for source in ("osm", "assumed")}
    inside, stated = on_board(sites, sites["source"], grid), list(record.stated_shares)
    pupils_move = record.pupils_from_sites and (
        corrections is not None or _differ(built_sites, sites, "school")
    )
    # A shelter can change where doors are, by giving a fragment of street somewhere to lead.
    shelters_move = _differ(built_sites, sites, "shelter", "geometry")
    if corrections is not None or pupils_move or shelters_move:
        dwellings = _dwellings(district, land)
        if corrections is not None:
            district, corrected, said = _correct(district, corrections, dwellings, grid, land)
            notes += [message("read.edited_corrections", count=len(corrections)), *said]
            stated = list(corrected.hex_values.get("must_leave_share", pd.Series()).index)
            outdated |= {"district.corrections_unmatched", "district.people_corrected"}
        if pupils_move:
            dwellings.table["school_places"] = 0.0
            notes += place_pupils(dwellings, None, inside[inside["kind"] == "school"], grid)
            outdated |= {"district.pupils_at_schools", "district.pupils_near_homes"}
        shelters = inside["point"][inside["kind"] == "shelter"].to_numpy()
        district = _with_homes(district, dwellings, shelters, stated, grid, land)

    placed = at_their_doors(inside, district.streets, district.terrain, grid)
    notes += [*site_notes(placed), *outside_notes(sites.drop(index=inside.index))]
    routed = have_route(district.homes, district.streets, placed)
    return replace(
        district,
        hexes=district.hexes.assign(active=active_hexes(district.hexes, district.homes, routed)),
        sites=placed,
        assumptions=(*(n for n in district.assumptions if n.key not in outdated), *notes),
    )


def _differ(built: GeoDataFrame, sites: GeoDataFrame, kind: str, field: str | None = None) -> bool:
    """Whether a site of that kind was added or deleted, or changed in that field or else in any."""
    edits = find_edits(built[built["kind"] == kind], sites[sites["kind"] == kind])
    return bool(len(edits.deleted) or (edits.changed[field] if field else edits.touched).any())


def _with_homes(
    district: District,
    dwellings: Dwellings,
    shelters: np.ndarray,
    stated_shares: list[int],
    grid: HexGrid,
    land: Land,
) -> District:
    """The district with homes made from `dwellings`, and their people on its hexes and streets."""
    hexes, streets = district.hexes.copy(), district.streets
    homes = make_homes(dwellings.table, streets, shelters, district.terrain, grid)
    stated = hexes["fabric_source"].isin(("corrected", "given")) | hexes.index.isin(stated_shares)
    homes["must_leave_share"] = upstairs_shares(homes, stated.to_numpy(), land)
    for column in HEX_COUNTS:
        hexes[column] = round_together(grid.total(homes["hex"], homes[column]))
    return replace(district, hexes=hexes, homes=homes, streets=with_residents(streets, homes))


def _dwellings(district: District, land: Land) -> Dwellings:
    """The district's homes, and points along its streets for a hex that gains its first people."""
    homes = district.homes
    buildings = homes.assign(
        point=homes.geometry.to_numpy(), levels=homes["floors"], counted=homes["floors_mapped"]
    )
    dwellings = Dwellings(pd.DataFrame(buildings), district.streets, district.terrain, land)
    dwellings.table.loc[: len(homes) - 1, list(COUNTS)] = homes[list(COUNTS)].to_numpy()
    return dwellings


def _correct(
    district: District,
    corrections: Sequence[Correction],
    dwellings: Dwellings,
    grid: HexGrid,
    land: Land,
) -> tuple[District, Corrected, list[Message]]:
    """Take back the corrections of the build, and apply these."""
    record, hexes, streets = district.record, district.hexes.copy(), district.streets.copy()
    before = {
        column: pd.Series([v for _, v in values], [row for row, _ in values], object)
        for column, values in record.uncorrected.items()
    }
    for column, values in before.items():
        if column not in HEX_COUNTS:
            table = streets if column in streets else hexes
            table.loc[values.index, column] = values.astype(table[column].dtype)
    corrected = apply_corrections(
        corrections, streets, record.joined_ways, hexes, grid, record.people_per_ha
    )
    refuse_unmatched(corrected)

    streets = mark_main_networks(corrected.streets, grid)
    streets["exit"] = roads_out(streets, shapely.from_wkt(record.outline), district.terrain)
    hexes["exit"] = find_exits(streets, grid)
    notes = _correct_people(district, corrected, before, dwellings, grid)
    _correct_hexes(hexes, corrected, _residents(dwellings, grid), grid, land)
    corrected_district = replace(
        district,
        hexes=hexes,
        streets=streets,
        links=make_links(streets, grid),
        fingerprint=content_key(district.fingerprint, *(each.content for each in corrections)),
        corrections=tuple(each.to_json() for each in corrected.to_keep),
    )
    return corrected_district, corrected, [*notes, *corrected.notes()]


def _correct_people(
    district: District,
    corrected: Corrected,
    before: dict[str, pd.Series],
    dwellings: Dwellings,
    grid: HexGrid,
) -> list[Message]:
    keys = [note.key for note in district.assumptions]
    estimated = any(key.startswith("district.people_from") for key in keys)
    counts = corrected.counts(district.record.people_per_ha if estimated else None, grid)
    correct_counts(dwellings, "population", before, grid)
    uncorrected = round(dwellings.table["population"].sum())
    correct_counts(dwellings, "population", counts, grid)
    if any(key.startswith("district.jobs_from") for key in keys):
        dwellings.estimate_jobs()
    else:
        correct_counts(dwellings, "jobs", before, grid)
    correct_counts(dwellings, "jobs", counts, grid)
    after = round(dwellings.table["population"].sum())
    note = message("district.people_corrected", before=uncorrected, after=after)
    return [note] if after != uncorrected else []


def _correct_hexes(
    hexes: GeoDataFrame, corrected: Corrected, residents: pd.Series, grid: HexGrid, land: Land
) -> None:
    """Apply the corrections in place. A fabric guessed from density follows the new residents."""
    guessed = (hexes["fabric_source"] == "density") & (abs(residents - hexes["population"]) > 1)
    hexes.loc[guessed, "fabric"] = fabrics_by_density(residents.to_numpy(), grid, land)[guessed]
    named = corrected.hex_values.get("fabric", pd.Series()).index
    hexes.loc[named, ["fabric_source", "must_leave_share"]] = "corrected", np.nan
    for column in ("fabric", "must_leave_share"):
        hexes[column] = list(corrected.over(column, hexes[column]))
    hexes["quarter"] = corrected.quarters(list(hexes["quarter"]))


def _residents(dwellings: Dwellings, grid: HexGrid) -> pd.Series:
    lived_in = dwellings.table[dwellings.table["population"] > 0]
    hexes = nearest_hex(lived_in["point"].to_numpy(), grid)
    return pd.Series(grid.total(hexes, lived_in["population"]))
