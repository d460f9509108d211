"""A district: the facts about one place, which never change once built."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from geopandas import GeoDataFrame

from gisplan.district.defences import no_defences
from gisplan.district.terrain.model import Terrain, no_catchments
from gisplan.language.message import Message
from gisplan.sources.geometry.crs import DEGREES
from gisplan.sources.rain.idf import Idf

OFF_BOARD = -1
NO_STREET = -1


@dataclass(frozen=True)
class BuildRecord:
    """What the build knew that is needed to work out an analyst's edits. All of it is JSON.

    `uncorrected` has, for a field of the streets or hexes, pairs of a corrected row and the value
    that it had. `joined_ways` has the street rows of each OSM way that was joined to another.
    """

    land: Mapping[str, Any] = field(default_factory=dict)  # the ruleset's table of that name
    people_per_ha: Mapping[str, float] = field(default_factory=dict)  # of each fabric
    outline: str = ""  # of the area, as WKT
    pupils_from_sites: bool = False  # and not from the population file
    uncorrected: Mapping[str, Sequence[Sequence[Any]]] = field(default_factory=dict)
    stated_shares: Sequence[int] = field(default_factory=list)  # hexes whose share is corrected
    joined_ways: Mapping[str, Sequence[int]] = field(default_factory=dict)
    listed_corrections: Sequence[Mapping[str, Any]] = field(default_factory=list)  # in a file


@dataclass(frozen=True, eq=False)
class District:
    """Tables are in EPSG:4326 with a RangeIndex, and refer to each other by row number.

    hexes, sorted by label
        h3, label, quarter, fabric, population (whole residents), jobs, school_places,
        must_leave_share (NaN: use the fabric's), active (under the rules that it was built with),
        exit (a street for vehicles leaves the board here), terrain_share (0 to 1, covered by the
        DEM), elevation_m, lon, lat (centre), column, row (of the label), fabric_source (given, osm,
        density, corrected).
    links, one row per shared edge, drawn from centre to centre
        h3_a, h3_b, a, b (hex rows, a < b), link_class (0 to 4), structure (road, bridge,
        underpass), walk, drive (who can get through), length_m, name (of the best street).
    streets, undirected segments that each lie in one hex
        osm_id, name ("" if none), highway, structure, u, v (nodes, numbered from 0), hex (row, or
        OFF_BOARD in the margin), length_m, width_m, road_class (1 to 4), walk, drive, tunnel (under
        a hill, a building or water: its ground is not the DEM's), culvert (it spans one), ford,
        oneway (1 from u to v, -1 from v to u, else 0), lanes (of both directions) and speed_kmh
        (NaN if not mapped; format 1 lacks these five), leaves (it runs past the margin),
        main_walk and main_drive (part of its hex's main network for that mode), main (of either),
        people (residents whose door is on it), exit (its dead end leads on out of the district).
    homes, the points where people live, work or learn
        hex, population, jobs and school_places (fractions, which add up to the hex's), uncounted
        (a guess at residents where the population file has no data), use, floor_m2, floors and
        floors_mapped (of a building; else "", 0, NaN and false), must_leave_share (NaN: use the
        hex's), street (row, or NO_STREET), along (the door's share of the way from u to v), walk_m
        (over land to the door).
    sites, which the analyst may edit
        kind, name, capacity (NaN if unknown), floor_area_m2 (likewise), h3, hex, street (row of
        the segment at its door, or -1), source (given, osm, assumed), assumed (source != given).
    backdrop, for maps
        kind (water, waterway, railway, park), name.
    defences, lines and points, which the analyst may edit
        kind (lines: dike, wall, embankment; points: pump, gate, culvert, breach), name (rows of
        one name are one defence), crest_m, height_m, width_m, flow_m3_s (NaN if not given), source
        (given, osm, dem, assumed).
    catchments, the land beyond the terrain that drains onto it
        area_km2, lag_min (mean travel time under 10 mm/h of runoff), slope_lag_min (the part on
        slopes), stream_share (of the land), the columns of PONDED, lon, lat and width_m (where
        its water comes in, and over what width) and, with land cover, trees_share and the like.
    rivers, the cells of a large river's flood maps that are ever wet
        depth_10y_m, and the like for each return period.
    """

    name: str
    resolution: int
    hexes: GeoDataFrame
    links: GeoDataFrame
    streets: GeoDataFrame
    homes: GeoDataFrame
    sites: GeoDataFrame
    backdrop: GeoDataFrame
    terrain: Terrain
    idf: Idf  # the town's own rainfall curve; empty if it has none
    source_population: int  # people in the source, on the board or not
    origins: Mapping[str, Message]  # for each input: given, read from OSM, downloaded or assumed
    assumptions: tuple[Message, ...]
    credits: tuple[str, ...]
    fictional: bool
    fingerprint: str  # a digest of the content, for cache keys and saved games
    corrections: tuple[Mapping[str, Any], ...] = ()  # as JSON; all are applied already
    record: BuildRecord = field(default_factory=BuildRecord)
    defences: GeoDataFrame = field(default_factory=no_defences)
    catchments: GeoDataFrame = field(default_factory=no_catchments)
    rivers: GeoDataFrame = field(default_factory=lambda: GeoDataFrame(geometry=[], crs=DEGREES))
