"""The largest inputs that are accepted. Each is checked before the memory for it is taken."""

from gisplan.errors import InputError

MAX_HEXES = 100_000
MAX_SPAN_KM = 300
MAX_LATITUDE = 84
MAX_RASTER_CELLS = 100_000_000
MAX_AVERAGED_CELLS = 5_000_000_000
MAX_DEM_CELL_M = 300
MAX_FRAMES = 20_000
MAX_FRAME_PIXELS = 50_000_000  # read at once
MAX_RAIN_PIXELS = 20_000_000  # under the district
MAX_GAUGE_READINGS = 20_000_000  # once every gauge is cut at the times of all
MAX_IDF_CELLS = 5_000
MAX_TABLE_MB = 200
MAX_UNPACKED_MB = 2_000
MAX_ROWS = 2_000_000
MAX_OSM_MB = 5_000
MAX_OSM_FEATURES = 3_000_000
MAX_SITES = 20_000
MAX_SITE_PLACES = 1_000_000
MAX_DEFENCES = 100_000
MAX_CORRECTIONS = 20_000
MAX_PEOPLE = 2_000_000_000
MAX_DOWNLOAD_KM2 = 2_500
MAX_DOWNLOAD_MB = 1_000


def check_limit(what: object, found: float, limit: int, unit: str, fix: str) -> None:
    """Refuse `what` if it has more than `limit` of `unit`, and say how to make it smaller."""
    if found > limit:
        raise InputError(f"{what} has {found:,.0f} {unit}, and the limit is {limit:,}. {fix}")
