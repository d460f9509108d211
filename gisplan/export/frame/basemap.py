"""The data behind `basemap.js` and `land.js`: a district's hexes, streets, water and relief."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import h3
import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame, GeoSeries
from rasterio.features import geometry_mask
from rasterio.features import shapes as raster_shapes
from scipy import ndimage

from gisplan.district.model import District
from gisplan.export.frame.packing import pack
from gisplan.export.frame.projection import ZOOM, Projection
from gisplan.language.catalogue import Catalogue
from gisplan.sources.geometry.crs import Bounds, sides_m
from gisplan.sources.places.defences import LINE_KINDS

OSM_CREDIT = "© OpenStreetMap contributors, ODbL"


@dataclass(frozen=True)
class Basemap:
    """The background of a map, packed once for many pages.

    `packed` becomes `view.base` in a page. Hexes and streets keep their row numbers.
    """

    projection: Projection
    packed: str
    fictional: bool
    credits: tuple[str, ...]


def district_basemap(district: District, defences: GeoDataFrame | None = None) -> Basemap:
    """Everything that a district can show of itself. `defences` are its own with their outcomes."""
    hexes, streets = district.hexes, district.streets
    sites = district.sites[district.sites["name"].fillna("") != ""]
    projection = _projection_of(list(hexes["h3"]))
    content = {
        "hexes": _hexes(projection, list(hexes["h3"]), list(hexes["label"]))
        | {"active": hexes["active"], "quarter": coded(hexes["quarter"])},
        "streets": {
            "shapes": projection.shapes(streets.geometry),
            "name": coded(streets["name"]),
            "hex": streets["hex"],
            "structure": coded(streets["structure"]),
            "rank": np.where(streets["drive"], streets["road_class"], 0),
        },
        "sites": {"name": list(sites["name"]), "kind": list(sites["kind"])}
        | projection.points(sites.geometry.x, sites.geometry.y),
        "backdrop": _backdrop(projection, district),
        "defences": _defences(projection, district.defences if defences is None else defences),
    }
    return Basemap(projection, _packed(projection, content), district.fictional, district.credits)


def board_basemap(
    cells: Sequence[str], labels: Sequence[str], defences: GeoDataFrame | None = None
) -> Basemap:
    """A board of H3 cells, with no streets."""
    projection = _projection_of(cells)
    content = {
        "hexes": _hexes(projection, cells, labels),
        "defences": _defences(projection, defences),
    }
    return Basemap(projection, _packed(projection, content), True, ())


def area_basemap(
    bounds: Bounds, streets: GeoDataFrame | None, on_earth: bool, defences: GeoDataFrame | None
) -> Basemap:
    """A box with no district, and its streets if it has any. Unlabelled hexes frame it."""
    side_m, (west, south, east, north) = max(sides_m(bounds)), bounds
    resolution = max(r for r in range(16) if h3.average_hexagon_edge_length(r, "m") > side_m / 3)
    centre = h3.latlng_to_cell((south + north) / 2, (west + east) / 2, resolution)
    cells = sorted(h3.grid_disk(centre, 2))
    projection = _projection_of([centre])
    if streets is None:
        streets = GeoDataFrame(columns=["name", "structure", "road_class"], geometry=[])
    content = {
        "hexes": _hexes(projection, cells, [""] * len(cells)) | {"active": [False] * len(cells)},
        "streets": {
            "shapes": projection.shapes(streets.geometry),
            "name": coded(streets["name"]),
            "rank": streets["road_class"].tolist(),
        },
        "backdrop": {"shapes": projection.shapes([]), "kind": [], "area": []},
        "defences": _defences(projection, defences),
    }
    credits = (OSM_CREDIT,) if len(streets) else ()
    return Basemap(projection, _packed(projection, content), not on_earth, credits)


def coded(texts: Any) -> dict[str, Any]:
    """A column of repeated text as its distinct `names`, and each row's `code` among them."""
    codes, names = pd.factorize(pd.Series(texts).fillna(""))
    return {"code": codes, "names": [str(name) for name in names]}


def _projection_of(cells: Sequence[str]) -> Projection:
    lat, lon = h3.cell_to_latlng(cells[len(cells) // 2])
    return Projection(round(lon, 5), round(lat, 5))


def _packed(projection: Projection, content: dict[str, Any]) -> str:
    return pack({"origin": {"lon": projection.lon, "lat": projection.lat, "zoom": ZOOM}, **content})


def _hexes(projection: Projection, cells: Sequence[str], labels: Sequence[str]) -> dict[str, Any]:
    """Six corners each, and the row across each side (side k runs from corner k to k + 1)."""
    corners = np.array([(h3.cell_to_vertexes(cell) * 2)[:6] for cell in cells])
    ids, vertices = pd.factorize(corners.ravel())
    lat, lon = np.array([h3.vertex_to_latlng(vertex) for vertex in vertices]).T
    start, end = ids.tolist(), np.roll(ids.reshape(-1, 6), -1, axis=1).ravel().tolist()
    owner = {side: place // 6 for place, side in enumerate(zip(start, end, strict=True))}
    across = np.array([owner.get(side, -1) for side in zip(end, start, strict=True)])
    return {
        "corners": projection.points(lon[ids], lat[ids]),
        "across": across,
        "label": list(labels),
    }


def _backdrop(projection: Projection, district: District) -> dict[str, Any]:
    drawn, found = district.backdrop, unmapped_water(district)
    drawn = drawn[~drawn.geometry.is_empty]
    geometries = np.array([*drawn.geometry, *found], dtype=object)
    inside = shapely.get_coordinates(shapely.point_on_surface(geometries))
    return {
        "shapes": projection.shapes(geometries),
        "kind": [*drawn["kind"], *["water"] * len(found)],
        "name": [*drawn["name"].fillna(""), *[""] * len(found)],
        "area": shapely.get_dimensions(geometries) == 2,
        "anchor": projection.points(*inside.T),
    }


def _defences(projection: Projection, defences: GeoDataFrame | None) -> dict[str, Any] | None:
    if defences is None or defences.empty:
        return None
    defences = defences.assign(outcome=defences.get("outcome", "")).fillna({"outcome": ""})
    lines = defences[defences["kind"].isin(LINE_KINDS)]
    broken = (defences["kind"] == "breach") & (defences["outcome"] == "failed")
    points = defences[defences["kind"].isin(["pump", "gate"]) | broken]
    middles = shapely.get_coordinates(shapely.point_on_surface(lines.geometry.to_numpy()))
    named = lines["name"].where(lines["kind"] != "embankment", "")
    return {
        "lines": {"shapes": projection.shapes(lines.geometry), "kind": list(lines["kind"])}
        | {"name": list(named), "outcome": list(lines["outcome"]), **projection.points(*middles.T)},
        "points": {"kind": list(points["kind"]), "name": list(points["name"].mask(broken, ""))}
        | {"outcome": list(points["outcome"].where(points["outcome"] == "failed", ""))}
        | projection.points(points.geometry.x, points.geometry.y),
    }


def unmapped_water(district: District) -> list[Any]:
    """Sea and lakes that the terrain has and the street data lacks, as with a roads-only file."""
    terrain, backdrop = district.terrain, district.backdrop
    wet = terrain.open_water
    mapped = backdrop.geometry[backdrop["kind"] == "water"].to_crs(terrain.crs)
    if len(mapped):
        near = geometry_mask(mapped, wet.shape, terrain.transform, all_touched=True, invert=True)
        # Slivers along a mapped shore are dropped; the rest grows back to leave no seam.
        wet = ndimage.binary_dilation(ndimage.binary_opening(wet & ~near), iterations=2, mask=wet)
    found = raster_shapes(wet.astype(np.uint8), mask=wet, transform=terrain.transform)
    outlines = GeoSeries([shapely.geometry.shape(shape) for shape, _ in found], crs=terrain.crs)
    return list(outlines.simplify(terrain.cell_m).to_crs(4326))


def land_data(district: District, words: Catalogue) -> dict[str, Any]:
    """Public facts about hexes and links."""
    hexes, links = district.hexes, district.links
    fabric = coded(hexes["fabric"])
    return {
        "fabric": fabric | {"titles": [fabric_title(name, words) for name in fabric["names"]]},
        "population": hexes["population"],
        "elevation_m": hexes["elevation_m"],
        "links": {
            "a": links["a"],
            "b": links["b"],
            "rank": links["link_class"],
            "name": coded(links["name"]),
            "structure": coded(links["structure"]),
        },
    }


def fabric_title(fabric: str, words: Catalogue) -> str:
    """A fabric that a user's ruleset adds keeps the name that they gave it."""
    key = f"land.fabric.{fabric}"
    return words(key) if key in words.entries else fabric
