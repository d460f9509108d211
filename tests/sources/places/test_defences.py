import pytest
import shapely
from geopandas import GeoDataFrame

from gisplan.errors import InputError
from gisplan.language.catalogue import catalogue
from gisplan.sources.places.defences import read_defences

LINE, POINT = '"LINESTRING (3 47, 3.01 47)"', "POINT (3 47)"


def test_layers_of_lines_and_points_are_read_together_in_any_units(tmp_path):
    path = tmp_path / "works.gpkg"
    ring = {"Type": ["Levee"], "Name": ["Ring"], "crest (ft)": [10]}
    GeoDataFrame(ring, geometry=[shapely.box(3, 47, 3.1, 47.1)], crs=4326).to_file(path, layer="a")
    pump = {"kind": ["Pumping station"], "flow_l_s": [1500]}
    GeoDataFrame(pump, geometry=[shapely.Point(3, 47)], crs=4326).to_file(path, layer="b")
    found = read_defences(path)
    assert found["kind"].tolist() == ["dike", "pump"]
    assert found.geom_type.tolist() == ["LineString", "Point"]
    assert (found["crest_m"][0], found["flow_m3_s"][1]) == pytest.approx((3.048, 1.5))


@pytest.mark.parametrize(
    ("row", "said"),
    [
        (f"dike,,,{LINE}", "line 2 has no height"),
        (f"dike,-2,,{LINE}", "out of range"),
        (f"pump,,,{POINT}", "no rate"),
        (f"wall,2,,{POINT}", "drawn as a point"),
        (f"moat,2,,{LINE}", "not a kind of defence"),
    ],
)
def test_a_defence_that_cannot_work_is_refused(tmp_path, row, said):
    (path := tmp_path / "defences.csv").write_text(f"kind,height_m,flow_m3_s,geometry\n{row}\n")
    with pytest.raises(InputError, match=said):
        read_defences(path)


def test_heights_with_no_units_are_asked_about_if_anything_speaks_of_feet(tmp_path):
    wall = {"kind": ["wall"], "height": [10]}
    line = shapely.LineString([(984_000, 200_000), (985_000, 200_000)])
    GeoDataFrame(wall, geometry=[line], crs=2263).to_file(drawn := tmp_path / "walls.gpkg")
    (listed := tmp_path / "walls.csv").write_text(f"# In feet\nkind,height,wkt\nwall,10,{LINE}\n")
    for path in (drawn, listed):
        with pytest.raises(InputError, match="::units=f"):
            read_defences(path)
        notes = []
        assert read_defences(f"{path}::units=ft", None, notes)["height_m"][0] == 3.048
        assert "column height in ft" in catalogue("en")(notes[0])


def test_units_may_stand_in_the_cells_or_in_a_row_of_their_own(tmp_path):
    path = tmp_path / "walls.csv"
    for rows in (f"wall,4 ft,,{LINE}\n", f",ft,ft,\nwall,4,,{LINE}\n"):
        path.write_text(f"kind,height,crest,wkt\n{rows}")
        assert read_defences(path)["height_m"].tolist() == [1.2192]
