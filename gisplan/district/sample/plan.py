"""The sample's town plan, `town.toml`, as shapes in metres."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h3
import numpy as np
import shapely
from pyproj import Transformer
from scipy.interpolate import CubicSpline
from shapely import LineString, Polygon

from gisplan.arrays import FloatArray
from gisplan.sources.geometry.crs import DEGREES

PLAN_FILE = Path(__file__).with_name("town.toml")
COLUMNS, ROWS = 44, 28
# Open ocean, so that no real place is implied. Here H3 hexes are regular and line up with north.
ORIGIN = h3.latlng_to_cell(-53, 98, 9)
CRS = "EPSG:32747"


@dataclass(frozen=True, eq=False)
class TownPlan:
    """Shapes are in metres from the centre of hex 0101."""

    town: dict[str, Any]
    cells: list[str]
    hexes: list[Polygon]
    board: Polygon
    river: LineString
    water: Polygon
    railway: LineString
    woods: list[Polygon]


def read_plan() -> TownPlan:
    town = tomllib.loads(PLAN_FILE.read_text("utf-8"))
    i, j = h3.cell_to_local_ij(ORIGIN, ORIGIN)
    cells = [
        h3.local_ij_to_cell(ORIGIN, i + column, j + row + column // 2)
        for column in range(COLUMNS)
        for row in range(ROWS)
    ]
    outlines = np.array([h3.cell_to_boundary(cell) for cell in cells])
    corners = np.stack(_projection().transform(outlines[..., 1], outlines[..., 0]), axis=-1)
    hexes = list(shapely.polygons(corners - origin_m()))
    river = curve(town["river"]["path"])
    return TownPlan(
        town=town,
        cells=cells,
        hexes=hexes,
        board=shapely.MultiPolygon(hexes).convex_hull,
        river=river,
        water=river.buffer(town["river"]["width_m"] / 2).union(blob(town["lake"])),
        railway=curve(town["railway"]["path"]),
        woods=[blob(wood) for wood in town["woods"]],
    )


def curve(path_km: list[list[float]]) -> LineString:
    """A smooth line through the points."""
    points = np.array(path_km) * 1000
    along = np.r_[0, np.cumsum(np.hypot(*np.diff(points, axis=0).T))]
    spline = CubicSpline(along, points, bc_type="natural")
    return LineString(spline(np.linspace(0, along[-1], int(along[-1] / 40)))).simplify(1.5)


def blob(place: dict[str, Any]) -> Polygon:
    """An ellipse with an uneven edge."""
    angle = np.linspace(0, 2 * np.pi, 72, endpoint=False)
    phase = sum(place["at"])
    reach = 1 + 0.07 * np.sin(3 * angle + phase) + 0.04 * np.sin(5 * angle + 2 * phase)
    ring = np.c_[np.cos(angle), np.sin(angle)] * reach[:, None]
    return Polygon((ring * place["radii"] + place["at"]) * 1000)


def nearest_quarter(plan: TownPlan, points_m: FloatArray) -> list[dict[str, Any]]:
    """For each point, the quarter with the nearest seed."""
    seeds = [(quarter, at) for quarter in plan.town["quarters"] for at in quarter["at"]]
    gaps = points_m[:, None] - np.array([at for _, at in seeds]) * 1000
    return [seeds[seed][0] for seed in np.hypot(gaps[..., 0], gaps[..., 1]).argmin(axis=1)]


def origin_m() -> FloatArray:
    """The centre of hex 0101 in `CRS`."""
    lat, lon = h3.cell_to_latlng(ORIGIN)
    return np.round(_projection().transform(lon, lat))


def to_lon_lat(points_m: FloatArray) -> FloatArray:
    east, north = (points_m + origin_m()).T
    return np.column_stack(_projection().transform(east, north, direction="INVERSE"))


def _projection() -> Transformer:
    return Transformer.from_crs(DEGREES, CRS, always_xy=True)
