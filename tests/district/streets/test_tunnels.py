import numpy as np
import pytest
import shapely
from affine import Affine
from geopandas import GeoDataFrame

from gisplan.district.streets.tunnels import judge_tunnels
from gisplan.sources.grids.rasters import Raster

STEP = 1e-4  # about 11 m


@pytest.mark.parametrize(
    ("steps", "guess", "ground", "found"),
    [
        (60, "road", lambda x: 5 + 0 * x, ("underpass", True)),
        (60, "road", lambda x: x / 2, ("underpass", True)),
        (60, "road", lambda x: 12 - abs(x - 40) / 3, ("road", True)),
        (10, "underpass", lambda x: 30 - 6 * abs(x - 15), ("road", True)),
        (10, "underpass", lambda x: 8 - abs(x - 15), ("underpass", False)),
        (60, "road", lambda x: np.nan * x, ("road", True)),
    ],
)
def test_a_tunnel_with_no_hill_over_it_dips(steps, guess, ground, found):
    assert judge(steps, guess, ground, "drain") == found


@pytest.mark.parametrize(
    ("ground", "found"),
    [
        (lambda x: 5 + 25 * (abs(x - 25) < 5), "underpass"),
        (lambda x: 5 + 8 * (abs(abs(x - 40) - 6) < 2), "underpass"),
        (lambda x: 12 - abs(x - 40) / 3, "road"),
    ],
)
def test_a_tunnel_dips_under_a_low_river_whatever_is_on_its_banks(ground, found):
    assert judge(60, "road", ground, "river") == (found, True)


def judge(steps, guess, ground, waterway):
    channel = shapely.LineString([(40.5 * STEP, -STEP), (40.5 * STEP, STEP)])
    channels = GeoDataFrame({"kind": [waterway], "culvert": [False]}, geometry=[channel])
    stops = [2, 10.5, 10.5 + steps, 90]
    lines = [shapely.LineString([(x * STEP, 0) for x in stops[n : n + 2]]) for n in range(3)]
    table = {"u": [0, 1, 2], "v": [1, 2, 3], "buried": [False, True, False]}
    table |= {"structure": ["road", guess, "road"], "tunnel": [False, guess == "road", False]}
    heights_m = np.tile(ground(np.arange(100.0)), (4, 1))
    dem = Raster(heights_m, Affine(STEP, 0, 0, 0, -STEP, 2 * STEP), "EPSG:4326", 11)
    ways = judge_tunnels(GeoDataFrame(table, geometry=lines, crs=4326), channels, dem)
    return ways["structure"][1], ways["tunnel"][1]
