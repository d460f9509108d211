"""Land cover on the terrain's cells, and its shares in each catchment."""

from dataclasses import replace

import numpy as np
from geopandas import GeoDataFrame
from rasterio.features import rasterize
from rasterio.warp import Resampling

from gisplan.district.terrain.model import Terrain
from gisplan.errors import GisplanError
from gisplan.language.message import Message, message
from gisplan.sources.geometry.crs import DEGREES, describe, project_bounds
from gisplan.sources.grids.rasters import Raster, resample
from gisplan.sources.ground.cover import COVERS, ReadCover

NOTABLE_GAP = 0.05


def with_cover(terrain: Terrain, cover: Raster) -> tuple[Terrain, list[Message]]:
    """The terrain with the land cover at each cell's centre. A majority would lose rare classes."""
    grids = (cover.transform, cover.crs), (terrain.transform, terrain.crs)
    codes = resample(cover.values, *grids, terrain.raw_m.shape, Resampling.nearest)
    gap = np.isnan(codes[~terrain.open_water & ~np.isnan(terrain.raw_m)]).mean()
    box = project_bounds(terrain.bounds, terrain.crs, DEGREES)
    notes = (
        [message("terrain.cover_gap", share=gap, box=describe(box))] if gap > NOTABLE_GAP else []
    )
    return replace(terrain, cover=codes), notes


def catchment_cover(
    catchments: GeoDataFrame, read: ReadCover
) -> tuple[GeoDataFrame, list[Message]]:
    """The catchments with a column for each class: the share of their land that it covers."""
    if catchments.empty:
        return catchments, []
    try:
        cover = read(tuple(catchments.total_bounds))
    except GisplanError as error:
        return catchments, [message("terrain.catchment_cover_unread", cause=str(error))]
    outlines = catchments.geometry.to_crs(cover.crs)
    numbered = zip(outlines, range(1, len(outlines) + 1), strict=True)
    number = rasterize(numbered, cover.values.shape, transform=cover.transform, dtype="int32")
    cell_area, size = abs(cover.transform.determinant), len(outlines) + 1
    cells = {
        name: np.bincount(number[cover.values == c], None, size)[1:] for name, c in COVERS.items()
    }
    # A raster may end inside a catchment, whose other land is then of no known class.
    whole = np.maximum(sum(cells.values()), [shape.area / cell_area for shape in outlines])
    shares = {f"{name}_share": (count / whole).round(3) for name, count in cells.items()}
    gap = 1 - np.average(sum(shares.values()), weights=catchments["area_km2"])
    note = message("terrain.catchment_cover_gap", share=gap, box=describe(catchments.total_bounds))
    return catchments.assign(**shares), [note] if gap > NOTABLE_GAP else []
