import geopandas as gpd
import pytest
import shapely

from gisplan.errors import InputError
from gisplan.sources.places.candidates import district_candidates, read_candidates

LINE = '"LINESTRING (3 47, 3.01 47)"'
AREA = '"POLYGON ((3 47, 3.01 47, 3.01 47.01, 3 47))"'
POINT = "POINT (3 47)"


def read(tmp_path, *lines):
    (tmp_path / "works.csv").write_text("\n".join(lines), "utf-8")
    return read_candidates(tmp_path / "works.csv")


def test_rows_of_one_name_are_one_scheme_with_the_sum_of_their_costs(tmp_path):
    scheme, lone = read(
        tmp_path,
        "kind,name,cost,height_m,flow_m3_s,depth_m,upkeep,life_y,geometry",
        f"Levee,Quay,900000,1.5,,,2000,80,{LINE}",
        f"basin,,5000,,,2,,,{AREA}",
        f"pump,quay,100000,,3,,8000,25,{POINT}",
    )
    assert (scheme.name, scheme.cost, scheme.upkeep, scheme.life_y) == ("Quay", 1e6, 1e4, 25)
    assert [(w.kind, w.place, w.height_m, w.flow_m3_s) for w in scheme.works] == [
        ("dike", "Quay", 1.5, None),
        ("pump", "Quay", None, 3),
    ]
    assert (lone.name, lone.works[0].depth_m, lone.upkeep, lone.life_y) == ("#2", 2, None, None)


@pytest.mark.parametrize(
    ("header", "cell", "currency"),
    [
        ("cost", "1200000", ""),
        ("cost", '"1,200,000"', ""),
        ("cost", "1.2E+06", ""),
        ("Coût", "1 200 000 €", "EUR"),
        ("cost", "1.2M", ""),
        ("cost ($)", '"$1,200,000.00"', "$"),
        ("cost", '"R$ 1,2 million"', "BRL"),
        ("cost", "1200000 KMF", "KMF"),
        ("Cost (k€)", "1200", "EUR"),
        ("cost (millions of USD)", "1.2", "USD"),
        ("cost_mxn", "1200000", "MXN"),
    ],
)
def test_a_cost_is_read_as_people_write_it(tmp_path, header, cell, currency):
    (wall,) = read(tmp_path, f"kind,{header},height (ft),geometry", f"wall,{cell},10,{LINE}")
    assert (wall.cost, wall.currency) == (pytest.approx(1.2e6), currency)
    assert wall.works[0].height_m == pytest.approx(3.048)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("wall,,2", "has no cost"),
        ("wall,a lot,2", "is not a number"),
        ("wall,1-2M,2", "is not a number"),
        ("wall,-5000,2", "out of range"),
        ("wall,1.2,2", "too little to be a price"),
        ("wall,5000 doubloons,2", "no currency"),
        ("wall,5000,", "no height_m or crest_m"),
        ("wall,5000,150", "height_m cannot be"),
        ("moat,5000,2", "not a kind of work"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, row, cause):
    with pytest.raises(InputError, match=rf"works\.csv, line 2.*{cause}"):
        read(tmp_path, "kind,cost,height_m,geometry", f"{row},{LINE}")


def test_only_the_candidate_layers_of_a_district_are_read(tmp_path):
    path, rows = tmp_path / "town.gpkg", {"kind": ["shelter"], "cost": [5e5], "capacity": [300]}
    plot = gpd.GeoDataFrame(rows, geometry=[shapely.box(3, 47, 3.002, 47.002)], crs=4326)
    plot.to_file(path, layer="sites")
    plot.iloc[:0].to_file(path, layer="candidates_lines")
    assert district_candidates(path) == []
    plot.to_file(path, layer="candidates_polygons")
    ((work,),) = [each.works for each in district_candidates(path)]
    assert (work.capacity, work.shape) == (300, "POINT (3.001 47.001)")


def test_a_height_with_no_units_is_asked_about_where_the_coordinates_are_in_feet(tmp_path):
    path, rows = tmp_path / "walls.gpkg", {"kind": ["wall"], "cost": [5e5], "height": [10]}
    line = shapely.LineString([(-74, 40.7), (-73.99, 40.7)])
    gpd.GeoDataFrame(rows, geometry=[line], crs=4326).to_crs(2263).to_file(path)
    with pytest.raises(InputError, match="::units=ft"):
        read_candidates(path)
    assert read_candidates(f"{path}::units=ft")[0].works[0].height_m == pytest.approx(3.048)


def test_a_height_may_have_its_unit_in_the_cell(tmp_path):
    (wall,) = read(tmp_path, "kind,cost,height,geometry", f"wall,5000,80 cm,{LINE}")
    assert wall.works[0].height_m == pytest.approx(0.8)
