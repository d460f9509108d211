"""Read an OpenStreetMap file into streets, buildings, land, water, defences and amenities.

Start at `read_osm`. `scan` collects the objects, `tags` and `ways` say what their tags mean, and
`stretches`, `streets`, `features` and `coast` turn them into tables.
"""

from dataclasses import dataclass

from geopandas import GeoDataFrame

from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.sources.files.source import Given, open_source
from gisplan.sources.geometry.crs import Bounds, describe
from gisplan.sources.osm import features
from gisplan.sources.osm.coast import sea
from gisplan.sources.osm.scan import header_bounds, scan
from gisplan.sources.osm.streets import street_edges

CREDIT = "© OpenStreetMap contributors, ODbL"


@dataclass(frozen=True, eq=False)
class Osm:
    """Tables in EPSG:4326. Features that touch `bounds` are whole, but water is clipped to it.

    streets, undirected edges of the simplified graph, drawn from u to v
        u, v (OSM nodes), osm_id, osm_ids (all the ways joined in it), name, highway, structure,
        tunnel (under a hill, a building or water, so not on the DEM's ground), buried (mapped as
        a tunnel, outdoors), ford, culvert (it passes over one), walk, drive (both false on a
        private way, and through a locked gate), oneway (1 from u to v, -1 from v to u, else 0),
        width_m, lanes (of both directions together), speed_kmh (the last three NaN if not mapped).
    buildings
        osm_id, building, levels, use (residential, commercial, industrial, civic, minor, or ""),
        area_m2.
    landuse
        kind (residential, commercial, industrial, park, farmland, informal), area_m2.
    water
        kind (sea, lake, river), name, area_m2 (before clipping).
    waterways
        kind (river, canal, stream, drain, ditch), name, culvert, below (on a lower layer), width_m.
    railways
        name, tunnel, bridge.
    defences, as lines
        osm_id, kind (dike, wall, embankment), name, height_m, crest_m (`ele`; NaN if not mapped).
        An embankment carries a street or a railway, or is the top edge of a slope.
    places
        name, kind (city, town, village, hamlet, suburb, quarter, neighbourhood).
    amenities, as points
        osm_id, kind (a kind of site; shelters are only candidates), tag, name, capacity,
        floor_area_m2, designated (mapped as an emergency shelter).
    """

    streets: GeoDataFrame
    buildings: GeoDataFrame
    landuse: GeoDataFrame
    water: GeoDataFrame
    waterways: GeoDataFrame
    railways: GeoDataFrame
    defences: GeoDataFrame
    places: GeoDataFrame
    amenities: GeoDataFrame
    bounds: Bounds
    notes: tuple[Message, ...]
    spot_heights: tuple[tuple[float, float, float], ...] = ()  # longitude, latitude, metres


def read_osm(given: Given, bounds: Bounds | None = None) -> Osm:
    """Read what touches `bounds`, or everything, from a PBF or XML file."""
    source = open_source(given)
    found = scan(source, bounds)
    if not found.streets:
        if bounds and found.street_extent:
            raise InputError(
                f"{source} has streets at {describe(found.street_extent)} and does not overlap "
                f"the district at {describe(bounds)}. Check that it is the right file, and that "
                "longitude comes before latitude."
            )
        raise InputError(
            f"{source} has no streets. Give an OSM extract with highway ways and their nodes."
        )
    railways, waterways = features.railways(found.lines), features.waterways(found.lines)
    buildings = features.buildings(found.areas)
    streets = street_edges(found, railways, waterways, buildings.geometry)
    west, south, east, north = map(float, streets.total_bounds)
    bounds = bounds or (west, south, east, north)
    coast = [line.shape for line in found.lines if line.tags.get("natural") == "coastline"]
    seas, coast_closed = sea(coast, bounds, streets)
    notes = [message("sources.open_water", count=found.open_water)] if found.open_water else []
    notes += [] if coast_closed else [message("sources.open_coast")]
    return Osm(
        streets=streets,
        buildings=buildings,
        landuse=features.landuse(found.areas),
        water=features.water(found.areas, seas, bounds),
        waterways=waterways,
        railways=railways,
        defences=features.defences(found.lines),
        places=features.places([*found.points, *found.areas]),
        amenities=features.amenities([*found.areas, *found.points], buildings),
        bounds=bounds,
        notes=tuple(notes),
        spot_heights=features.spot_heights([*found.points, *found.areas]),
    )


def osm_bounds(given: Given) -> Bounds | None:
    """The box that the file says it covers, if it does."""
    return header_bounds(open_source(given))
