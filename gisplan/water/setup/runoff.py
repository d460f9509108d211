"""What fabric and land cover do to water: how much runs off, what drains take, how rough it is."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import shapely
from geopandas import GeoDataFrame, GeoSeries
from rasterio.features import rasterize
from scipy import ndimage, sparse

from gisplan.arrays import FloatArray, IntArray
from gisplan.district.hexes.labels import find_quarter
from gisplan.district.model import District
from gisplan.district.terrain.grid import TerrainGrid
from gisplan.rules.ruleset import Rules
from gisplan.rules.works import Works
from gisplan.sources.geometry.crs import DEGREES
from gisplan.sources.ground.cover import COVERS

OPEN_GROUND, BUILT_GROUND = "farmland", "low_rise"
SOIL_DRYING_MIN = 5 * 24 * 60  # the method counts the rain of the five days before as still held


@dataclass(frozen=True, eq=False)
class Surface:
    """One value per hex, or per patch: the cells of one hex that have one land cover."""

    runoff_share: FloatArray
    drains_mm_h: FloatArray
    manning_n: FloatArray
    curve_number: FloatArray  # 0 on paved ground

    def runoff_mm(self, rain_mm: FloatArray, step_min: FloatArray | float) -> FloatArray:
        """What runs off each in each step, from its own column of a whole storm's rain."""
        return runoff_mm(rain_mm, step_min, self.runoff_share, self.curve_number)


def runoff_share(coefficient: float, retention: float) -> float:
    """The share of the rain that reaches the streets.

    >>> round(runoff_share(coefficient=0.88, retention=0.10), 3)
    0.792
    """
    return coefficient * (1 - retention)


def soil_runoff_mm(rain_mm: FloatArray | float, curve_number: FloatArray | float) -> FloatArray:
    """What has run off after that much rain, by the curve number method (USDA TR-55).

    >>> soil_runoff_mm(np.array([10, 50, 127]), curve_number=80).round(1).tolist()
    [0.0, 13.8, 73.5]
    """
    capacity_mm = 25_400 / np.maximum(curve_number, 1e-6) - 254
    excess_mm = np.maximum(rain_mm - 0.2 * capacity_mm, 0)
    return np.asarray(excess_mm**2 / np.maximum(excess_mm + capacity_mm, 1e-9))


def runoff_mm(
    rain_mm: FloatArray,
    step_min: FloatArray | float,
    share: FloatArray | float,
    curve_number: FloatArray | float,
) -> FloatArray:
    """What runs off in each step, from the rain of a whole storm: (steps, places).

    The total so far is that share of the rain or, once the soil is full enough to give more, what
    the curve number gives. In steps without rain the soil dries.
    """

    def total_mm(fallen_mm: FloatArray) -> FloatArray:
        return np.maximum(share * fallen_mm, soil_runoff_mm(fallen_mm, curve_number))

    kept = np.exp(-np.broadcast_to(step_min, len(rain_mm)) / SOIL_DRYING_MIN)
    shed_mm, fallen_mm = np.zeros(rain_mm.shape, np.float32), np.zeros(rain_mm.shape[1:])
    for step, step_mm in enumerate(rain_mm):
        if step_mm.any():
            shed_mm[step] = total_mm(fallen_mm + step_mm) - total_mm(fallen_mm)
        fallen_mm = np.where(step_mm > 0, fallen_mm + step_mm, fallen_mm * kept[step])
    return shed_mm


def open_ground_runoff_mm(
    rain_mm: FloatArray, step_min: FloatArray | float, rules: Rules
) -> FloatArray:
    """`runoff_mm` for land of unknown use, such as the catchment outside a district."""
    fabric = rules.fabrics[OPEN_GROUND]
    share = runoff_share(fabric.runoff_coefficient, fabric.retention)
    return runoff_mm(rain_mm, step_min, share, fabric.curve_number)


def catchment_runoff_mm(
    rain_mm: FloatArray, step_min: FloatArray | float, catchments: GeoDataFrame, rules: Rules
) -> FloatArray:
    """`runoff_mm` for each catchment, by its land cover, or as open ground if that is unknown."""
    open_mm = open_ground_runoff_mm(rain_mm, step_min, rules)
    total_mm = open_mm
    for name, (share, curve_number, _) in zip(COVERS, _cover_figures(rules), strict=True):
        if (column := f"{name}_share") in catchments and catchments[column].any():
            own_mm = runoff_mm(rain_mm, step_min, share, curve_number)
            total_mm = total_mm + catchments[column].to_numpy() * (own_mm - open_mm)
    return total_mm.clip(0)


def catchment_drains_mm_h(catchments: GeoDataFrame, rules: Rules) -> FloatArray:
    """Built land has a town's drains, crops and unknown land have farmland's, and the wild none."""
    shares = catchments.reindex(columns=[f"{name}_share" for name in COVERS]).fillna(0)
    farmed = shares["crops_share"] + (1 - shares.sum(axis=1)).clip(lower=0)
    town, farm = rules.fabrics[BUILT_GROUND], rules.fabrics[OPEN_GROUND]
    return np.asarray(shares["built_share"] * town.drains_mm_h + farmed * farm.drains_mm_h, float)


def patch_surface(
    district: District, rules: Rules, works: Works = ()
) -> tuple[Surface, IntArray, IntArray]:
    """The figures of each patch, the patch of each terrain cell, and the hex of each patch.

    The first patches are the hexes themselves, for cells that follow their hex's fabric: those of
    unknown cover, and built ones in a hex of a built fabric.
    """
    hexes, cells = hex_surface(district, rules, works), hex_of_cells(district)
    count, cover = len(district.hexes), district.terrain.cover
    if cover is None:
        return hexes, cells, np.arange(count)
    paved = (hexes.curve_number == 0) & (district.hexes["fabric"] != "water").to_numpy()
    own = ~np.isnan(cover) & ~((cover == COVERS["built"]) & paved[cells])
    kinds = np.searchsorted(list(COVERS.values()), cover[own])
    pairs, patch = np.unique(cells[own] * len(COVERS) + kinds, return_inverse=True)
    cells = cells.copy()
    cells[own] = count + patch
    hex_of_patch = np.r_[np.arange(count), pairs // len(COVERS)]
    share, curve_number, manning_n = _cover_figures(rules)[pairs % len(COVERS)].T
    surface = Surface(
        np.r_[hexes.runoff_share, share],
        hexes.drains_mm_h[hex_of_patch],
        np.r_[hexes.manning_n, manning_n],
        np.r_[hexes.curve_number, curve_number],
    )
    return surface, cells, hex_of_patch


def by_hex(patch_mm: FloatArray, cells: IntArray, hex_of_patch: IntArray) -> FloatArray:
    """(steps, patches) as each hex's mean. `cells` has the patch of each cell."""
    sizes = np.bincount(cells.ravel(), minlength=len(hex_of_patch)) + 1e-9
    weights = sizes / np.bincount(hex_of_patch, sizes)[hex_of_patch]
    mixing = sparse.csr_array((weights, (np.arange(len(sizes)), hex_of_patch)))
    return np.asarray(patch_mm @ mixing, np.float32)


def _cover_figures(rules: Rules) -> FloatArray:
    """The runoff share, curve number and roughness of each of COVERS."""
    town = rules.fabrics[BUILT_GROUND]
    built = runoff_share(town.runoff_coefficient, town.retention), town.curve_number, town.manning_n
    others = {
        str(k): (c.runoff_share, c.curve_number, c.manning_n) for k, c in rules.covers.items()
    }
    return np.array([others.get(name, built) for name in COVERS], np.float32)


def hex_surface(district: District, rules: Rules, works: Works = ()) -> Surface:
    """Each hex's figures under these rules, with the drains that works add."""
    fabrics = [rules.fabrics[key] for key in district.hexes["fabric"]]
    drains_mm_h = np.array([fabric.drains_mm_h for fabric in fabrics], np.float32)
    for work in works:
        if work.kind == "drains":
            upgraded = district.hexes["quarter"] == find_quarter(district, work.place)
            drains_mm_h[upgraded.to_numpy()] += rules.works.drains_mm_h
    return Surface(
        np.array([runoff_share(f.runoff_coefficient, f.retention) for f in fabrics], np.float32),
        drains_mm_h,
        np.array([fabric.manning_n for fabric in fabrics], np.float32),
        np.array([fabric.curve_number for fabric in fabrics], np.float32),
    )


def hex_of_cells(district: District) -> IntArray:
    """The hex that each terrain cell lies in. A cell in the margin takes the nearest land hex."""
    terrain, hexes = district.terrain, district.hexes
    grid = TerrainGrid(terrain.crs, terrain.transform, terrain.bed_m.shape)
    outlines = tuple(shapely.to_wkb(hexes.geometry.values))
    return _hex_of_cells(grid, outlines, tuple(hexes["fabric"] != "water"))


@lru_cache(maxsize=1)  # planning solves many storms on one grid
def _hex_of_cells(
    grid: TerrainGrid, outlines: tuple[bytes, ...], land: tuple[bool, ...]
) -> IntArray:
    placed = GeoSeries.from_wkb(list(outlines), crs=DEGREES).to_crs(grid.crs)
    shapes = zip(placed, range(len(placed)), strict=True)
    own = rasterize(shapes, grid.shape, -1, transform=grid.transform, dtype="int32")
    lends = np.array([*land, False])[own]
    nearest = ndimage.distance_transform_edt(
        ~lends if lends.any() else own < 0, return_distances=False, return_indices=True
    )
    return np.asarray(np.where(own < 0, own[tuple(nearest)].clip(0), own))
