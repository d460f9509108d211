from contextlib import suppress

import numpy as np
import pyproj
import pytest
from geopandas import GeoDataFrame, points_from_xy
from hypothesis import given
from hypothesis import strategies as st

from gisplan.errors import InputError
from gisplan.sources.hydrographs import read_inflows, read_level
from tests.rain_files import CRS, NORTH, QUADRANTS, TO_DEGREES, WEST, said, write_text

X, Y = WEST + 300, NORTH - 400
LON, LAT = TO_DEGREES.transform(X, Y)


def inflows(path):
    return read_inflows(path, pyproj.CRS(CRS), QUADRANTS.total_bounds)


@pytest.mark.parametrize(
    "text",
    [
        f"name,lon,lat,minutes,flow_m3_s\nA,{LON},{LAT},0,0\nA,{LON},{LAT},30,2.5\n",
        f"x,y,Time (s),Q (L/s)\n{X},{Y},0,0\n,,1800,2500\n",
        f"X;Y;Heure;Débit (m³/s)\n{X};{Y};14:00;0\n{X};{Y};14:30;2,5\n",
        f"longitude,latitude,hours,discharge_cfs\n{LON},{LAT},0,0\n{LON},{LAT},0.5,88.2867\n",
    ],
)
def test_an_inflow_written_in_any_ordinary_way_is_the_same(tmp_path, text):
    (point,) = inflows(write_text(tmp_path, text))
    assert (point.x, point.y) == pytest.approx((X, Y), abs=0.01)
    assert point.flow_m3_s.times.minutes.tolist() == [0, 30]
    np.testing.assert_allclose(point.flow_m3_s.values, [0, 2.5], atol=1e-4)


def test_a_radius_is_in_the_units_of_its_header(tmp_path):
    (point,) = inflows(write_text(tmp_path, f"x,y,flow,radius_ft\n{X},{Y},1,100\n"))
    assert point.radius_m == pytest.approx(30.48)


def test_each_point_of_a_vector_file_is_a_steady_inflow(tmp_path):
    columns = {"name": ["Breach", "Main"], "flow": [5, 1], "radius_m": [10, None]}
    GeoDataFrame(columns, geometry=points_from_xy([X, X + 9], [Y, Y]), crs=CRS).to_file(
        tmp_path / "i.gpkg"
    )
    found = [(p.name, p.radius_m, *p.flow_m3_s.values) for p in inflows(tmp_path / "i.gpkg")]
    assert found == [("Breach", 10, 5), ("Main", 0, 1)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"lon,lat,flow\n{LAT},{LON},1\n", "outside the terrain.*swapped"),
        (f"x,y,flow\n{X + 9000},{Y},1\n", "outside the terrain"),
        (f"x,y,flow\n{X},{Y},-1\n", "negative"),
        (f"x,y,flow\n{X},{Y},2000000\n", "more than any river"),
        (f"x,y,flow (mm)\n{X},{Y},2\n", "wrong units"),
        (f"x,y,minutes,flow\n{X},{Y},10,1\n{X},{Y},5,1\n", "line 3: the times are out of order"),
        (f"x,y,flow\n{X},{Y},1\n{X},{Y},2\n", "no times"),
        (f"x,y,flow,duration_s\n{X},{Y},1,1000\n", "never start or stop"),
        (f"x,y,flow,radius (acres)\n{X},{Y},1,1\n", "not a length"),
        ("minutes,flow\n0,1\n", "where the water enters"),
    ],
)
def test_a_bad_inflow_is_refused_with_the_cause(tmp_path, text, words):
    with pytest.raises(InputError, match=words):
        inflows(write_text(tmp_path, text))


@pytest.mark.parametrize("text", ["1.524", "+1.524 m", "152,4cm", "5ft"])
def test_a_typed_level_is_in_metres_unless_it_says_otherwise(text):
    assert read_level(text).values == pytest.approx([1.524])


def test_a_blank_level_is_bridged_and_reported(tmp_path):
    level = read_level(str(write_text(tmp_path, "hours,Niveau (cm NGF)\n0,-50\n1,\n2,250\n")))
    assert (level.times.minutes.tolist(), level.values.tolist()) == ([0, 120], [-0.5, 2.5])
    assert said(level.notes) == ["read.line", "storm.blank_readings"]


def test_a_level_in_centimetres_that_does_not_say_so_is_refused(tmp_path):
    with pytest.raises(InputError, match="units=cm"):
        read_level(str(write_text(tmp_path, "hours,level\n0,50\n1,250\n")))


CELLS = st.sampled_from(["", "0", "-1", "10", "1e300", "14:00", "2024-05-03", "x", str(X), str(Y)])


@given(st.lists(st.lists(CELLS, min_size=5, max_size=5), max_size=3), st.text(max_size=8))
def test_any_table_gives_finite_values_or_our_own_error(tmp_path, rows, typed):
    path = write_text(tmp_path, "\n".join(["x,y,minutes,flow,level", *map(",".join, rows), ""]))
    with suppress(InputError):
        assert all(np.isfinite(point.flow_m3_s.values).all() for point in inflows(path))
    for level in (str(path), typed):
        with suppress(InputError):
            assert np.isfinite(read_level(level).values).all()
