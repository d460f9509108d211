"""Tables of everything in an OSM file but its streets."""

from typing import Any

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame

from gisplan.arrays import FloatArray
from gisplan.sources.geometry.crs import DEGREES, Bounds, rough_area_m2
from gisplan.sources.osm import tags as meaning
from gisplan.sources.osm.scan import Feature
from gisplan.sources.osm.tags import Tags, first_match, is_below, is_piped, is_set, quantity


def buildings(areas: list[Feature]) -> GeoDataFrame:
    """Outlines above the ground, with their floors and use where they are mapped."""
    rows = [
        (osm_id, tags["building"], meaning.levels(tags), _use(tags), shape)
        for osm_id, tags, shape in areas
        if meaning.is_building(tags) and tags.get("location") != "underground"
    ]
    return _with_area(_table(rows, osm_id="int64", building=str, levels=float, use=str))


def landuse(areas: list[Feature]) -> GeoDataFrame:
    """Areas by what the land is used for. They may overlap."""
    matched = ((first_match(area.tags, meaning.LAND_USES), area.shape) for area in areas)
    rows = [(meaning.LAND_USES[tag], shape) for tag, shape in matched if tag]
    return _with_area(_table(rows, kind=str))


def water(areas: list[Feature], seas: list[Any], bounds: Bounds) -> GeoDataFrame:
    """The sea, and lakes and rivers that hold water all year."""
    rows = [("sea", "", shape) for shape in seas]
    for _, tags, shape in areas:
        hidden = any(is_set(tags, key) for key in ("intermittent", "seasonal", "covered", "tunnel"))
        walled = not meaning.NOT_OPEN_WATER.isdisjoint([tags.get("water"), tags.get("amenity")])
        if not hidden and not walled and (tag := first_match(tags, meaning.WATERS)):
            rows.append((meaning.WATERS[tag], tags.get("name", ""), shape))
    table = _with_area(_table(rows, kind=str, name=str))
    table.geometry = table.intersection(shapely.box(*bounds))
    return table[shapely.area(table.geometry.to_numpy()) > 0].reset_index(drop=True)


def waterways(lines: list[Feature]) -> GeoDataFrame:
    """Channels, drawn in the direction of flow."""
    rows = [
        (kind, t.get("name", ""), is_piped(t), is_below(t), quantity(t.get("width")), shape)
        for _, t, shape in lines
        if (kind := t.get("waterway")) in meaning.WATERWAYS
    ]
    return _table(rows, kind=str, name=str, culvert=bool, below=bool, width_m=float)


def railways(lines: list[Feature]) -> GeoDataFrame:
    """Tracks in use."""
    rows = [
        (tags.get("name", ""), is_set(tags, "tunnel"), is_set(tags, "bridge"), shape)
        for _, tags, shape in lines
        if tags.get("railway") in meaning.RAILWAYS
    ]
    return _table(rows, name=str, tunnel=bool, bridge=bool)


def defences(lines: list[Feature]) -> GeoDataFrame:
    """Dikes, flood walls and embankments, with their height above the ground or the sea."""
    rows = [
        (osm_id, kind, tags.get("name", ""), quantity(tags.get("height")), _ele_m(tags), shape)
        for osm_id, tags, shape in lines
        if (kind := meaning.defence(tags))
    ]
    return _table(rows, osm_id="int64", kind=str, name=str, height_m=float, crest_m=float)


def _ele_m(tags: Tags) -> float:
    text = tags.get("ele", "").strip()
    return -quantity(text[1:]) if text.startswith("-") else quantity(text)


def places(features: list[Feature]) -> GeoDataFrame:
    """Named settlements and their parts, as points."""
    rows = [
        (tags["name"], tags["place"], shape.point_on_surface())
        for _, tags, shape in features
        if tags.get("place") in meaning.PLACES and tags.get("name")
    ]
    return _table(rows, name=str, kind=str)


def amenities(features: list[Feature], outlines: GeoDataFrame) -> GeoDataFrame:
    """Possible sites. One mapped both as grounds and as a point or building in them counts once."""
    rows = []
    for osm_id, tags, shape in features:
        closed = any(tags.get(key) == "yes" for key in ("disused", "abandoned", "ruins"))
        if (
            not closed
            and meaning.stands(tags, "building")
            and (tag := first_match(tags, meaning.SITES))
        ):
            kind, name = meaning.SITES[tag], tags.get("name", "")
            designated = tag in meaning.DESIGNATED
            rows.append((osm_id, kind, tag, name, meaning.site_capacity(tags), designated, shape))
    table = _table(
        rows, osm_id="int64", kind=str, tag=str, name=str, capacity=float, designated=bool
    )
    table = table[~_repeated(table)].reset_index(drop=True)
    table["floor_area_m2"] = _floor_area_m2(table.geometry.to_numpy(), outlines)
    return table.set_geometry(table.representative_point())


def _repeated(sites: GeoDataFrame) -> Any:
    shapes, tag, name = (sites[column].to_numpy() for column in ("geometry", "tag", "name"))
    outer, inner = shapely.STRtree(shapely.point_on_surface(shapes)).query(shapes, "contains")
    size = shapely.area(shapes)
    larger = (size[outer] > size[inner]) | ((size[outer] == size[inner]) & (outer < inner))
    same = (name[outer] == name[inner]) | (name[outer] == "") | (name[inner] == "")
    twins = larger & same & (tag[outer] == tag[inner])
    for kept, dropped in zip(outer[twins], inner[twins], strict=True):
        sites.loc[kept, "name"] = sites.name[kept] or name[dropped]
        sites.loc[kept, "capacity"] = np.fmax(sites.capacity[kept], sites.capacity[dropped])
    return np.isin(np.arange(len(sites)), inner[twins])


def _floor_area_m2(sites: Any, outlines: GeoDataFrame) -> FloatArray:
    """The floors of the buildings in each site's grounds, or one floor of the one it is in."""
    usable = outlines[outlines.use != "minor"]
    shapes, footprint_m2 = usable.geometry.to_numpy(), usable.area_m2.to_numpy()
    floors_m2 = footprint_m2 * usable.levels.fillna(1).to_numpy()
    site, building = shapely.STRtree(shapely.point_on_surface(shapes)).query(sites, "contains")
    total_m2 = np.bincount(site, floors_m2[building], len(sites)).astype(float)
    site, building = shapely.STRtree(shapes).query(sites, "within")
    lodger = total_m2[site] == 0
    total_m2[site[lodger]] = footprint_m2[building[lodger]]
    return np.where(total_m2 > 0, total_m2, np.nan)


def _use(tags: Tags) -> str:
    if use := meaning.BUILDING_USES.get(tags["building"]):
        return use
    if first_match(tags, meaning.SITES):
        return "civic"
    return "commercial" if "shop" in tags or "office" in tags or "tourism" in tags else ""


def _table(rows: list[Any], **columns: Any) -> GeoDataFrame:
    """Rows that end with their geometry, typed even when there are none."""
    frame = pd.DataFrame(rows, columns=[*columns, "geometry"]).astype(columns)
    return GeoDataFrame(frame, geometry="geometry", crs=DEGREES)


def _with_area(table: GeoDataFrame) -> GeoDataFrame:
    return table.assign(area_m2=rough_area_m2(table.geometry.to_numpy()))


def spot_heights(features: list[Feature]) -> tuple[tuple[float, float, float], ...]:
    """The longitude, latitude and `ele` of whatever has one."""
    placed = ((shape.centroid, _ele_m(tags)) for _, tags, shape in features if "ele" in tags)
    return tuple((point.x, point.y, ele_m) for point, ele_m in placed if np.isfinite(ele_m))
