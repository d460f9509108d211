"""From clean sources to a district: the order in which everything is worked out."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame

from gisplan.arrays import IntArray, round_together
from gisplan.district.corrections import (
    STREET_FIELDS,
    Corrected,
    apply_corrections,
    changed_values,
    find_joined_ways,
    refuse_unmatched,
)
from gisplan.district.defences import make_defences
from gisplan.district.fingerprint import with_fingerprint
from gisplan.district.hexes import fabric
from gisplan.district.hexes.grid import HexGrid
from gisplan.district.hexes.labels import label_texts
from gisplan.district.hexes.quarters import fill_quarters, quarters_from_polygons
from gisplan.district.model import OFF_BOARD, BuildRecord, District
from gisplan.district.people.buildings import level_notes, must_leave_shares, survey_buildings
from gisplan.district.people.homes import make_homes, place_people, upstairs_shares, with_residents
from gisplan.district.people.residents import Dwellings
from gisplan.district.people.sites import complete_sites, known_sites, site_notes
from gisplan.district.resolve import active_hexes, have_route
from gisplan.district.streets.links import make_links
from gisplan.district.streets.main_networks import mark_main_networks
from gisplan.district.streets.networks import find_exits, roads_out
from gisplan.district.streets.segments import cut_streets
from gisplan.district.streets.tunnels import judge_tunnels
from gisplan.district.terrain.catchment import ReadDem, find_catchments
from gisplan.district.terrain.conditioning import MARGIN_M, make_terrain
from gisplan.district.terrain.cover import catchment_cover, with_cover
from gisplan.district.terrain.ground import ground_of_hexes
from gisplan.district.terrain.model import Terrain
from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.progress import report
from gisplan.rules.ruleset import Rules
from gisplan.sources.geometry.crs import DEGREES, Bounds, widen
from gisplan.sources.grids.rasters import Raster
from gisplan.sources.ground.cover import ReadCover
from gisplan.sources.osm import Osm
from gisplan.sources.places.corrections import Correction
from gisplan.sources.places.defences import LINE_KINDS
from gisplan.sources.population.read import Census
from gisplan.sources.rain.idf import Idf

TOLERANCE_DEGREES = 2e-5


@dataclass(frozen=True, eq=False)
class BuildInputs:
    """Everything that a district is made from, read and checked. None is "not given"."""

    name: str
    grid: HexGrid
    columns_rows: IntArray
    osm: Osm
    dem: Raster
    cell_m: float | None
    area: Any  # the outline that the user asked for, if any
    outline: Any  # that, else the outline of what is mapped or counted
    mapped: Any  # the ground whose streets and buildings were read
    population: Census | None
    sites: GeoDataFrame | None
    quarters: GeoDataFrame | None
    corrections: tuple[Correction, ...]
    listed_corrections: tuple[Correction, ...]  # those of a file, before the analyst's edits
    idf: Idf
    defences: GeoDataFrame | None
    highest: Raster | None  # the DEM's highest points, if `dem` is an average of finer cells
    more_dem: ReadDem
    cover: Raster | None
    more_cover: ReadCover
    heights: Raster | None  # the mean height of the buildings in each cell
    rivers: GeoDataFrame
    origins: Mapping[str, Message]
    notes: tuple[Message, ...]
    credits: tuple[str, ...]


def assemble(inputs: BuildInputs, rules: Rules) -> District:
    """Build a district. `resolve` then fills in what the rules can change."""
    grid, osm, land = inputs.grid, inputs.osm, rules.land
    hexes = _empty_hexes(grid, inputs.columns_rows)
    report("Cutting streets at hex edges")
    plain, corrected, record = _corrected_streets(inputs, hexes, rules)
    streets = mark_main_networks(corrected.streets, grid)
    links = make_links(streets, grid)

    report("Conditioning the terrain")
    terrain, terrain_notes = _terrain(inputs)
    defences, defence_notes = make_defences(inputs.defences, osm, terrain)
    report("Finding the catchment")
    area = shapely.box(*grid.bounds)
    catchments, upstream_notes = find_catchments(terrain, area, inputs.dem, inputs.more_dem, osm)
    terrain_notes += (*defence_notes, *upstream_notes)
    if inputs.cover:
        terrain, cover_notes = with_cover(terrain, inputs.cover)
        catchments, upstream_notes = catchment_cover(catchments, inputs.more_cover)
        terrain_notes += (*cover_notes, *upstream_notes)

    report("Placing people and sites")
    buildings = survey_buildings(osm.buildings, osm.landuse, grid, land, inputs.heights)
    known, outside_notes = known_sites(inputs.sites, osm.amenities, grid, land)
    homes, count_notes, uncorrected = _homes(
        inputs, buildings, known, streets, terrain, corrected, rules
    )
    counts = _counts(inputs, homes)
    streets = with_residents(streets, homes)
    streets["exit"] = roads_out(streets, inputs.outline, terrain)
    sites = complete_sites(known, streets, links, terrain, grid, rules.sites)

    # Works and orders name quarters, so a correction must not rename the others.
    plain_homes = homes
    if inputs.corrections:
        plain_homes, *_ = _homes(inputs, buildings, known, plain.streets, terrain, plain, rules)
    given = _given_quarters(inputs, plain_homes, counts)
    lived_on = with_residents(plain.streets, plain_homes)
    quarters = fill_quarters(given, grid, osm.places, lived_on, inputs.name)
    hexes = hexes.assign(
        quarter=corrected.quarters(quarters),
        **{
            name: _whole_by_hex(homes, name, grid)
            for name in ("population", "jobs", "school_places")
        },
        **_land_cover(inputs, counts, buildings, terrain, corrected, rules),
        exit=find_exits(streets, grid),
    )
    if corrected.hex_values:
        before = pd.DataFrame(_land_cover(inputs, counts, buildings, terrain, plain, rules))
        before["quarter"] = quarters
        uncorrected |= changed_values(before, hexes)
    stated = hexes["fabric_source"].isin(("corrected", "given")) | hexes.index.isin(
        record.stated_shares
    )
    homes["must_leave_share"] = upstairs_shares(homes, stated.to_numpy(), land)
    hexes["active"] = active_hexes(hexes, homes, have_route(homes, streets, sites))
    named = list(corrected.over("quarter", given))
    notes = [*inputs.notes, *count_notes, *_land_notes(hexes, named), *level_notes(buildings)]
    notes += [*site_notes(sites), *outside_notes, *terrain_notes, *corrected.notes()]
    district = District(
        name=inputs.name,
        resolution=grid.resolution,
        hexes=_as_layer(hexes, grid.polygons),
        links=links,
        homes=_as_layer(homes, homes.geometry.to_numpy()),
        streets=_as_layer(streets.drop(columns="way"), streets.geometry.to_numpy()),
        sites=sites,
        backdrop=make_backdrop(osm, widen(grid.bounds, MARGIN_M)),
        terrain=terrain,
        defences=defences,
        catchments=catchments,
        rivers=inputs.rivers,
        idf=inputs.idf,
        source_population=_in_source(inputs.population, hexes),
        origins=inputs.origins,
        assumptions=tuple(notes),
        credits=inputs.credits,
        fictional=False,
        fingerprint="",
        corrections=tuple(correction.to_json() for correction in corrected.to_keep),
        record=replace(record, uncorrected={**record.uncorrected, **uncorrected}),
    )
    return with_fingerprint(district)


def _empty_hexes(grid: HexGrid, columns_rows: IntArray) -> pd.DataFrame:
    (column, row), (lon, lat) = columns_rows.T, grid.centres.T
    names = {"h3": list(grid.cells), "label": label_texts(columns_rows)}
    return pd.DataFrame(names | {"column": column, "row": row, "lon": lon, "lat": lat})


def _as_layer(table: pd.DataFrame, shapes: Any) -> GeoDataFrame:
    values = pd.DataFrame(table).drop(columns="geometry", errors="ignore")
    return GeoDataFrame(values, geometry=shapes, crs=DEGREES)


def _corrected_streets(
    inputs: BuildInputs, hexes: pd.DataFrame, rules: Rules
) -> tuple[Corrected, Corrected, BuildRecord]:
    """The streets as they are mapped, the same with the corrections, and the record of both."""
    grid, ways = inputs.grid, judge_tunnels(inputs.osm.streets, inputs.osm.waterways, inputs.dem)
    streets = cut_streets(ways, grid, grid.with_margin(rules.land.street_margin_m), rules.land)
    joined = find_joined_ways(streets, ways)
    corrected = apply_corrections(inputs.corrections, streets, joined, hexes, grid, rules.fabrics)
    refuse_unmatched(corrected)
    if not grid.total(streets["hex"], corrected.streets["walk"].to_numpy(float)).any():
        raise InputError(
            "No street in the area can be walked on. Check that --osm covers the area and holds "
            "its local streets, and that --corrections does not close them all."
        )
    census = inputs.population
    record = BuildRecord(
        land=rules.land.model_dump(mode="json"),
        people_per_ha={key: each.people_per_ha for key, each in rules.fabrics.items()},
        outline=inputs.outline.wkt,
        pupils_from_sites=not census or {"school_places", "schools"}.isdisjoint(census.counts),
        uncorrected=changed_values(streets[STREET_FIELDS], corrected.streets),
        stated_shares=corrected.hex_values.get("must_leave_share", pd.Series()).index.tolist(),
        joined_ways=joined,
        listed_corrections=[each.to_json() for each in inputs.listed_corrections],
    )
    return Corrected(streets), corrected, record


def _terrain(inputs: BuildInputs) -> tuple[Terrain, tuple[Message, ...]]:
    osm = inputs.osm
    dikes = pd.concat([osm.defences, inputs.defences])
    return make_terrain(
        inputs.dem,
        shapely.box(*inputs.grid.bounds),
        water=osm.water.geometry,
        waterways=osm.waterways.geometry,
        buildings=osm.buildings.geometry,
        streets=osm.streets.geometry[osm.streets["structure"] != "bridge"],
        dikes=dikes.geometry[dikes["kind"].isin(LINE_KINDS)],
        highest=inputs.highest,
        cell_m=inputs.cell_m,
    )


def _homes(
    inputs: BuildInputs,
    buildings: pd.DataFrame,
    sites: pd.DataFrame,
    streets: GeoDataFrame,
    terrain: Terrain,
    corrected: Corrected,
    rules: Rules,
) -> tuple[GeoDataFrame, list[Message], dict[str, Any]]:
    grid, census = inputs.grid, inputs.population
    densities = {key: each.people_per_ha for key, each in rules.fabrics.items()}
    fixed = corrected.counts(None if census else densities, grid)
    dwellings = Dwellings(buildings, inputs.osm.streets, terrain, rules.land)
    schools, shelters = (sites[sites["kind"] == kind] for kind in ("school", "shelter"))
    notes = place_people(dwellings, census, fixed, schools, grid, inputs.area, inputs.mapped)
    homes = make_homes(dwellings.table, streets, shelters["point"].to_numpy(), terrain, grid)
    if uncounted := round(homes["uncounted"].sum()):
        notes.append(message("district.uncounted", count=uncounted))
    return homes, notes, dwellings.uncorrected


def _counts(inputs: BuildInputs, homes: GeoDataFrame) -> pd.DataFrame:
    """`population` for each hex, and its `jobs`, `fabric` and `quarter` if the user gave them."""
    census = inputs.population
    counts = pd.DataFrame({"population": _whole_by_hex(homes, "population", inputs.grid)})
    if census and "jobs" in census.counts:
        counts["jobs"] = _whole_by_hex(homes, "jobs", inputs.grid)
    return counts.join(census.words) if census else counts


def _whole_by_hex(homes: GeoDataFrame, column: str, grid: HexGrid) -> IntArray:
    return round_together(grid.total(homes["hex"], homes[column]))


def _in_source(census: Census | None, hexes: pd.DataFrame) -> int:
    """The source's own total, else the district's: a raster may span a whole country."""
    return int(census.total if census and census.total else hexes["population"].sum())


def _given_quarters(inputs: BuildInputs, homes: GeoDataFrame, counts: pd.DataFrame) -> list[str]:
    """The quarter that the user gave each hex, or ""."""
    given = counts.get("quarter", [""] * len(counts))
    if inputs.quarters is not None:
        drawn = quarters_from_polygons(inputs.quarters, inputs.grid, homes)
        given = [name or other for name, other in zip(drawn, given, strict=True)]
    return list(given)


def _land_cover(
    inputs: BuildInputs,
    counts: pd.DataFrame,
    buildings: pd.DataFrame,
    terrain: Terrain,
    corrected: Corrected,
    rules: Rules,
) -> dict[str, Any]:
    """The hexes' columns on fabric and ground."""
    grid, osm = inputs.grid, inputs.osm
    points = fabric.sample_points(grid)
    ground = ground_of_hexes(terrain, points)
    zones = fabric.zone_shares(osm.landuse, osm.water, points)
    zones["water"] = np.maximum(zones["water"], ground.pop("water_share"))
    inferred, from_osm = fabric.infer_fabrics(
        counts, buildings[buildings["hex"] != OFF_BOARD], zones, grid, rules.land
    )
    typed = counts.get("fabric", [""] * len(grid))
    given = np.array(fabric.known_fabrics(typed, rules.fabrics, "The --population file"))
    fixed = corrected.over("fabric", [""] * len(grid))
    stated = [fixed != "", given != ""]
    # Whoever names a fabric knows the hex better than its mapped levels do.
    shares = np.where(
        np.any(stated, axis=0), np.nan, must_leave_shares(buildings, grid, rules.land)
    )
    return {
        "fabric": np.select(stated, [fixed, given], inferred).tolist(),
        "fabric_source": np.select([*stated, from_osm], ["corrected", "given", "osm"], "density"),
        "must_leave_share": corrected.over("must_leave_share", shares),
        **ground,
    }


def _land_notes(hexes: pd.DataFrame, given_quarters: list[str]) -> list[Message]:
    lived_in = hexes["population"] > 0
    counts = {
        "fabric_from_density": (hexes["fabric_source"] == "density").sum(),
        "fabric_from_osm": (hexes["fabric_source"] == "osm").sum(),
        "upstairs_from_fabric": (lived_in & hexes["must_leave_share"].isna()).sum(),
        "quarters_from_parents": given_quarters.count(""),
        "beyond_the_dem": (hexes["terrain_share"] < 1).sum(),
    }
    return [message(f"district.{key}", count=count) for key, count in counts.items() if count]


def make_backdrop(osm: Osm, bounds: Bounds) -> GeoDataFrame:
    """Parks, water and railways in the open, cut to the bounds, in the order to draw them."""
    layers = {
        "park": osm.landuse[osm.landuse["kind"] == "park"].assign(name=""),
        "water": osm.water,
        "waterway": osm.waterways[~osm.waterways["culvert"]],
        "railway": osm.railways[~osm.railways["tunnel"]],
    }
    parts = [layer[["name", "geometry"]].assign(kind=kind) for kind, layer in layers.items()]
    table = pd.concat(parts, ignore_index=True)
    shapes = shapely.clip_by_rect(table.geometry.to_numpy(), *bounds)
    shapes = shapely.simplify(shapes, TOLERANCE_DEGREES)
    backdrop = GeoDataFrame(table[["kind", "name"]], geometry=shapes, crs=DEGREES)
    return backdrop[~shapely.is_empty(shapes)].reset_index(drop=True)
