import json
import shutil
import zipfile
from contextlib import suppress

import pytest
import shapely
from geopandas import GeoDataFrame
from hypothesis import given
from hypothesis import strategies as st

from gisplan.errors import InputError
from gisplan.sources.places.area import check_area, parse_bbox, read_boundary, read_quarters

NEAR = (7.40, 43.72, 7.44, 43.76)
RING = shapely.box(7.40, 43.72, 7.42, 43.74) - shapely.box(7.405, 43.725, 7.41, 43.73)
PAIR = shapely.box(7.43, 43.72, 7.44, 43.73) | shapely.box(7.43, 43.74, 7.44, 43.75)
QUARTERS = GeoDataFrame({"Name": ["Moneghetti", "Rêve"]}, geometry=[RING, PAIR], crs=4326)


DRIVERS = {"q.kml": "KML", "q.gdb": "OpenFileGDB"}


def same_ground(a, b):
    return a.symmetric_difference(b).area < 1e-3 * b.area


def collection(feature):
    sound = json.loads(QUARTERS.to_json(drop_id=True))["features"]
    return json.dumps({"type": "FeatureCollection", "features": [feature, *sound]})


def shapefile(tmp_path, crs=2154):
    (tmp_path / "parts").mkdir()
    QUARTERS.to_crs(crs).to_file(tmp_path / "parts" / "q.shp")
    return tmp_path / "parts" / "q.shp"


@pytest.mark.parametrize(
    ("name", "crs"),
    [
        *[("q.gpkg", 2154), ("q.geojson", 3857), ("q.shp", 32632), ("q.kml", 4326)],
        *[("q.fgb", 3035), ("q.gdb", 2154), ("l'été (1) #2!.gpkg", 4326), ("a;b!.shp", 4326)],
    ],
)
def test_every_format_and_crs_gives_the_same_quarters(tmp_path, name, crs):
    raised = QUARTERS.to_crs(crs)
    draft, driver = tmp_path / f"plain{name[name.index('.') :]}", DRIVERS.get(name)
    shapes = [shapely.multipolygons(shapely.get_parts(shape)) for shape in raised.force_3d(12)]
    raised.set_geometry(shapes, crs=crs).to_file(draft, driver)
    for file in list(tmp_path.iterdir()):
        file.rename(tmp_path / (name[: name.index(".")] + file.suffix))
    quarters = read_quarters(tmp_path / name, NEAR).sort_values("name")
    assert list(quarters.name) == ["Moneghetti", "Rêve"]
    assert all(map(same_ground, quarters.geometry, [RING, PAIR]))
    assert not quarters.has_z.any()


def test_a_zipped_shapefile_is_found_in_its_folder_even_without_a_code_page(tmp_path):
    shapefile(tmp_path).with_suffix(".cpg").unlink()
    path = shutil.make_archive(tmp_path / "mes données", "zip", tmp_path, "parts")
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("__MACOSX/parts/._q.shp", "junk")
    assert list(read_quarters(path).name) == ["Moneghetti", "Rêve"]


def test_the_folders_of_a_kmz_are_one_drawing(tmp_path):
    folders = "".join(
        f"<Folder><name>Folder {x}</name><Placemark><name>Q{x}</name><Polygon><outerBoundaryIs>"
        f"<LinearRing><coordinates>{x},0,9 {x},1,9 {x}.5,1,9</coordinates></LinearRing>"
        "</outerBoundaryIs></Polygon></Placemark></Folder>"
        for x in (1, 2)
    )
    with zipfile.ZipFile(tmp_path / "q.kmz", "w") as archive:
        archive.writestr("doc.kml", f"<kml><Document>{folders}</Document></kml>")
    assert list(read_quarters(tmp_path / "q.kmz").name) == ["Q1", "Q2"]


def test_a_lost_projection_is_asked_for(tmp_path):
    path = shapefile(tmp_path)
    path.with_suffix(".prj").unlink()
    with pytest.raises(InputError, match=r"q\.shp::crs=EPSG"):
        read_boundary(path)
    assert same_ground(read_boundary(f"{path}::crs=EPSG:2154"), RING | PAIR)
    with pytest.raises(InputError, match="not a known coordinate system"):
        read_boundary(f"{path}::crs=lambert")


@pytest.mark.parametrize("part", [".shp", ".dbf", ".shx"])
def test_a_shapefile_cut_short_is_refused(tmp_path, part):
    path = shapefile(tmp_path)
    path.with_suffix(part).write_bytes(path.with_suffix(part).read_bytes()[:-12])
    with pytest.raises(InputError):
        read_boundary(path)


def test_a_layer_is_chosen_by_its_shapes_or_by_name(tmp_path):
    path = tmp_path / "town.gpkg"
    QUARTERS.set_geometry(QUARTERS.representative_point()).to_file(path, layer="labels")
    QUARTERS.to_file(path, layer="wards")
    assert same_ground(read_boundary(path), RING | PAIR)
    assert same_ground(read_boundary(f"{path}::name=reve"), PAIR)
    QUARTERS[:1].to_file(path, layer="centre")
    with pytest.raises(InputError, match="::layer="):
        read_boundary(path)
    assert same_ground(read_boundary(f"{path}::layer=Centre"), RING)


@pytest.mark.parametrize(
    ("kind", "coordinates", "area"),
    [
        ("Polygon", [[[0, 0], [1, 1], [1, 0], [0, 1], [0, 0]]], 0.5),
        ("Polygon", [[[0, 0], [1, 0], [1, 1], [0, 1]]], 1),
        ("LineString", [[0, 0], [1, 0], [1, 1], [0, 0]], 0.5),
    ],
)
def test_a_badly_drawn_outline_is_mended(tmp_path, kind, coordinates, area):
    path = tmp_path / "outline.json"
    path.write_text(json.dumps({"type": kind, "coordinates": coordinates}), "utf-16")
    assert read_boundary(path).area == pytest.approx(area)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"type": "Point", "coordinates": [1, 2]}', "no polygons"),
        ('{"type": "Point", "coordinates": [372000, 4843000]}', "should be in degrees"),
        ('{"type": "Point", "coordinates": [35, 139]}', "swapped"),
        ('{"type": "FeatureCollection", "features": []}', "no features"),
        (collection({"type": "Feature", "geometry": None}), "feature 1 has no position"),
        (collection({"type": "Featur", "geometry": None}), 'not "Feature"'),
        ('{"type": "FeatureCollection", "feat', "cannot be read as a vector file"),
    ],
)
def test_a_file_that_is_no_boundary_is_refused(tmp_path, content, cause):
    (tmp_path / "a.geojson").write_text(content, "utf-8")
    with pytest.raises(InputError, match=cause):
        read_boundary(tmp_path / "a.geojson")


def test_quarter_names_in_doubt_are_asked_for(tmp_path):
    path = tmp_path / "q.gpkg"
    QUARTERS.rename(columns={"Name": "NM_BAIRRO"}).assign(code=[1, 2]).to_file(path)
    assert read_quarters(path).name[1] == "Rêve"
    QUARTERS.rename(columns={"Name": "a"}).assign(b=["N", "S"]).to_file(path)
    with pytest.raises(InputError, match="::name=a"):
        read_quarters(path)
    assert list(read_quarters(f"{path}::name=b").name) == ["N", "S"]


@pytest.mark.parametrize(
    "text", ["7.4,43.72,7.44,43.76", "7,4; 43,72; 7,44; 43,76", "7.4 43.72 7.44 43.76"]
)
def test_a_box_may_be_typed_in_several_ways(text):
    assert parse_bbox(text).bounds == NEAR


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,2,3", "not four numbers"),
        ("1,2,nan,4", "not four numbers"),
        ("3,2,1,4", "wrong order"),
        ("1,95,2,96", "range of degrees"),
        ("179.9,-17,-179.9,-16.9", "180th meridian"),
        ("-179.9,-17,179.9,-16.9", "180th meridian"),
        ("0,88,0.1,88.1", "beyond latitude"),
        ("0,0,50,50", "km from side to side"),
        ("0,0,2,2", "hexes at resolution 9, and the limit is 100,000"),
    ],
)
def test_an_impossible_area_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        check_area(parse_bbox(text), 9)


def test_fifty_thousand_hexes_are_within_the_limits():
    assert check_area(shapely.box(0, 0, 0.7, 0.7), 9) is None


@given(st.text("0123456789,.;- e[]", max_size=24))
def test_any_box_text_raises_only_our_error(text):
    with suppress(InputError):
        assert parse_bbox(text).area > 0


@pytest.mark.parametrize(("header", "before"), [("wkt", ""), ("name,wkt", ",")])
def test_an_outline_in_a_table_is_neither_a_name_nor_a_footnote(tmp_path, header, before):
    rows = [f'{before}"{shapely.box(x, 51, x + 0.01, 51.01).wkt}"' for x in (9, 9.02)]
    (tmp_path / "areas.csv").write_text("\n".join([header, *rows, ""]))
    assert list(read_quarters(tmp_path / "areas.csv")["name"]) == ["1", "2"]
