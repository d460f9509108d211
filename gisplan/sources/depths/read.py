"""Any file or folder given to `--depth`."""

from contextlib import AbstractContextManager, nullcontext

from gisplan.sources.depths.model import Canvas, DepthMaps
from gisplan.sources.depths.rasters import open_depth_rasters
from gisplan.sources.depths.zones import ZONE_SETTINGS, read_zones
from gisplan.sources.grids.files import FRAME_SETTINGS
from gisplan.sources.source import TABLE_SETTINGS, Given, open_source
from gisplan.sources.tables.points import is_series_table


def open_depths(
    given: Given, canvas: Canvas, zone_m: float, step: str | None = None
) -> AbstractContextManager[DepthMaps]:
    """`zone_m` is the depth of a zone that gives none; `step` times an untimed series."""
    source = open_source(given, *FRAME_SETTINGS, *ZONE_SETTINGS, *TABLE_SETTINGS, folder=True)
    if is_series_table(source):
        return nullcontext(read_zones(source, canvas, zone_m))
    return open_depth_rasters(source, canvas, source.get("step") or step)
