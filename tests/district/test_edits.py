"""An analyst's work in a GIS is used on opening, and outlives a rebuild."""

import lzma
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pandas as pd
import pyogrio
import pytest
import rasterio
import shapely
from geopandas import GeoDataFrame

from gisplan.district.assemble import assemble
from gisplan.district.edits.merge import merge_rows
from gisplan.district.edits.rebuild import corrections_to_apply, read_earlier, write_district
from gisplan.district.store import load_district
from gisplan.errors import InputError
from gisplan.export.gis.editing import style_district
from gisplan.language.catalogue import catalogue
from gisplan.rules.ruleset import Rules
from gisplan.workflows.building.inputs import gather
from gisplan.workflows.building.request import BuildRequest
from tests.conftest import ROOT
from tests.towns import CENTRE, MAIN_X, hex_at, lon_lat, write_town

SITES = [("shelter", "Hall", 300, 0, -400), ("school", "School", 200, 300, -200)]
FIXES = (
    f"street,hex,closed,fabric,population,quarter\nTown Bridge,,yes,,,\n,{CENTRE},,towers,0,Docks\n"
)


def point(x, y):
    return shapely.Point(lon_lat(x, y))


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    """The same town without and with corrections, each as a District and as its file."""
    folder = tmp_path_factory.mktemp("town")
    files = write_town(folder, rings=2, barrier="river", sites=SITES)
    (folder / "fixes.csv").write_text(FIXES)
    request = BuildRequest("town", **files | {"dem": [files["dem"]]}, offline=True)
    made = {}
    for name, fixes in (("plain", None), ("fixed", folder / "fixes.csv")):
        district = assemble(gather(replace(request, corrections=fixes), "town"), Rules())
        made[name] = district, folder / f"{name}.gpkg"
        write(district, folder / f"{name}.gpkg", None)
    return made


@pytest.fixture
def town(builds):
    return builds["plain"][0]


@pytest.fixture
def path(builds, tmp_path):
    return shutil.copyfile(builds["plain"][1], tmp_path / "town.gpkg")


def write(district, path, earlier):
    return write_district(
        district, path, lambda p: style_district(p, district, catalogue()), earlier
    )


def rebuild(district, path, forgotten=()):
    draft = path.with_name("draft.gpkg")
    _, notes = write(district, draft, read_earlier(path, forgotten))
    draft.replace(path)
    return notes


def edit(path, layer, change):
    pyogrio.write_dataframe(change(pyogrio.read_dataframe(path, layer=layer)), path, layer=layer)


def add(path, layer, shape, **fields):
    row = GeoDataFrame([fields], geometry=[shape], crs=4326)
    pyogrio.write_dataframe(row, path, layer=layer, append=True)


def connect(path):
    package = sqlite3.connect(path, isolation_level=None)
    for name in ("ST_IsEmpty", "ST_MinX", "ST_MaxX", "ST_MinY", "ST_MaxY"):
        package.create_function(name, 1, lambda _: 0)
    return closing(package)


def move(name, x, y):
    return lambda sites: sites.set_geometry(sites.geometry.mask(sites["name"] == name, point(x, y)))


def site(district, name):
    return district.sites.set_index("name").loc[name]


def test_a_moved_site_takes_its_door_and_its_pupils_with_it(town, path):
    edit(path, "sites", lambda sites: move("School", -300, 400)(move("Hall", MAIN_X, 450)(sites)))
    edit(path, "sites", lambda sites: sites.to_crs(3857))
    moved = load_district(path)
    hall = site(moved, "Hall")
    assert hall["hex"] == hex_at(town, MAIN_X, 450)
    assert moved.streets.geometry[hall["street"]].distance(hall["geometry"]) < 1e-5
    assert moved.hexes["school_places"][hex_at(town, -300, 400)] == 200
    assert moved.hexes["population"].equals(town.hexes["population"])
    assert moved.fingerprint != town.fingerprint


def test_an_edit_that_is_still_in_the_write_ahead_log_is_used(path):
    with connect(path) as gis:
        gis.executescript("PRAGMA journal_mode = WAL; UPDATE sites SET capacity = 45 WHERE fid = 1")
        assert site(load_district(path), "Hall")["capacity"] == 45


def test_a_district_with_every_site_deleted_has_no_route(path):
    edit(path, "sites", lambda sites: sites[:0])
    assert not load_district(path).hexes["active"].any()


def assert_alike(reworked, built):
    for layer in ("hexes", "links", "streets"):
        ours, theirs = (pd.DataFrame(getattr(each, layer)) for each in (reworked, built))
        estimates = ["people", "jobs", "population", "geometry"]
        exact = [name for name in theirs if name not in estimates]
        pd.testing.assert_frame_equal(ours[exact], theirs[exact], check_dtype=False)
    for count in ("population", "jobs"):
        np.testing.assert_allclose(reworked.hexes[count], built.hexes[count], atol=1)


def test_corrections_added_in_a_gis_give_what_a_build_with_them_gives(builds, town, path):
    add(path, "corrections", point(MAIN_X, 100), closed=True)
    add(path, "corrections", None, hex=CENTRE, fabric="towers", population=0, quarter="Docks")
    corrected = load_district(path)
    assert not corrected.hexes["active"][hex_at(town, 0, 500)]
    assert_alike(corrected, builds["fixed"][0])


def test_corrections_deleted_in_a_gis_are_undone(builds, town, tmp_path):
    path = shutil.copyfile(builds["fixed"][1], tmp_path / "town.gpkg")
    assert load_district(path).fingerprint == builds["fixed"][0].fingerprint
    edit(path, "corrections", lambda rows: rows[:0])
    assert_alike(load_district(path), town)


def test_a_corrections_file_given_again_does_not_undo_the_edits_to_its_rows(builds, tmp_path):
    path = shutil.copyfile(builds["fixed"][1], tmp_path / "town.gpkg")
    edit(path, "corrections", lambda rows: rows[1:].assign(note="seen in May"))
    add(path, "corrections", None, street="Main Avenue", drive="no")
    earlier = read_earlier(path)
    kept = corrections_to_apply(earlier, earlier.listed)
    assert [(each.hex or each.street, each.notes) for each in kept] == [
        (CENTRE, {"note": "seen in May"}),
        ("Main Avenue", {}),
    ]


def test_a_rebuild_keeps_edits_and_own_layers_until_told_to_forget(town, path):
    edit(
        path, "sites", lambda s: s[s["kind"] != "police"].assign(phone="17", capacity=[9, 9, 0, 0])
    )
    add(path, "sites", point(9000, 0), kind="shelter", name="Beyond")
    wall = shapely.LineString([lon_lat(-200, 50), lon_lat(200, 50)])
    add(path, "defences", wall, kind="wall", height_m=1.5)
    edit(path, "hexes", lambda hexes: hexes.assign(warden="Ana"))
    add(path, "flood marks", point(0, 0), depth_m=1.2)
    pyogrio.write_dataframe(pd.DataFrame({"who": ["Ana"]}), path, layer="contacts")
    profile = {"width": 2, "height": 2, "count": 1, "dtype": "float32", "crs": 4326}
    profile |= {"transform": rasterio.Affine(1, 0, 5, 0, -1, 9), "RASTER_TABLE": "survey"}
    with rasterio.open(path, "w", "GPKG", APPEND_SUBDATASET="YES", **profile) as survey:
        survey.write(np.full((1, 2, 2), 2.5, np.float32))
    with connect(path) as gis:
        gis.execute("UPDATE layer_styles SET styleQML = 'mine' WHERE f_table_name = 'streets'")
    for _ in range(2):
        rebuild(town, path)
    again = load_district(path)
    assert "police" not in set(again.sites["kind"])
    assert site(again, "Hall")["capacity"] == 9
    assert again.defences[["kind", "height_m"]].to_numpy().tolist() == [["wall", 1.5]]
    assert "district.sites_outside" in {note.key for note in again.assumptions}
    with connect(path) as gis:
        for query, found in {
            "SELECT phone FROM sites WHERE name = 'School'": "17",
            "SELECT kind FROM sites WHERE name = 'Beyond'": "shelter",
            "SELECT DISTINCT warden FROM hexes_before_rebuild": "Ana",
            'SELECT depth_m FROM "flood marks"': 1.2,
            "SELECT who FROM contacts": "Ana",
            "SELECT useAsDefault FROM layer_styles WHERE styleQML = 'mine'": 1,
            "SELECT sum(useAsDefault) FROM layer_styles WHERE f_table_name = 'streets'": 1,
            "SELECT count(*) FROM layer_styles WHERE f_table_name = 'links'": 1,
        }.items():
            assert gis.execute(query).fetchall() == [(found,)]
    with rasterio.open(path, TABLE="survey") as survey:
        assert (survey.read() == 2.5).all()
    rebuild(town, path, ["sites", "defences"])
    assert load_district(path).fingerprint == town.fingerprint


def test_only_what_the_analyst_changed_outranks_a_new_source():
    def rows(*sites):
        table = pd.DataFrame(sites, columns=["name", "capacity", "x"])
        table = table.assign(kind="shelter", source="given")
        return GeoDataFrame(table.drop(columns="x"), geometry=[point(x, 0) for x in table["x"]])

    built = rows(("A", 10, 0), ("B", 20, 200), ("C", 30, 400), ("D", 40, 600))
    edited = rows(("B", 21, 200), ("A", 10, 90), ("D", 40, 600), ("Mine", 5, 800))
    fresh = rows(("A", 11, 0), ("B", 22, 210), ("C", 30, 400), ("Mine", 6, 805), ("E", 50, 999))
    wanted = rows(("A", 11, 90), ("B", 21, 210), ("Mine", 5, 800), ("E", 50, 999))
    assert merge_rows(built, edited, fresh).to_wkt().equals(wanted.to_wkt())


@pytest.fixture
def old(tmp_path):
    packed = ROOT / "tests" / "workflows" / "stored" / "district-1.gpkg.xz"
    (tmp_path / "old.gpkg").write_bytes(lzma.decompress(packed.read_bytes()))
    return tmp_path / "old.gpkg"


def test_edits_to_a_district_of_format_1_are_used_and_kept(town, old):
    before = load_district(old)
    assert not any(note.key == "read.edited" for note in before.assumptions)
    edit(old, "sites", move("Hall d'été", -300, 400))
    add(old, "sites", point(300, 400), kind="shelter", name="New", capacity=70.0)
    add(old, "homes", point(0, 0), owner="Ana")
    for _ in range(2):
        district = load_district(old)
        assert site(district, "Hall d'été")["hex"] == hex_at(district, -300, 400)
        assert site(district, "New")["street"] >= 0
        rebuild(town, old)
    assert pyogrio.read_dataframe(old, layer="homes_before_rebuild")["owner"].tolist() == ["Ana"]


def test_layers_that_a_gis_saved_as_collections_of_one_are_unchanged(town, path):
    for layer in ("sites", "streets"):
        rows = pyogrio.read_dataframe(path, layer=layer)
        pyogrio.write_dataframe(rows, path, layer=layer, promote_to_multi=True)
    district = load_district(path)
    assert {*district.sites.geom_type, *district.streets.geom_type} == {"Point", "LineString"}
    assert district.fingerprint == town.fingerprint


def test_own_fields_with_blanks_keep_their_types_through_a_rebuild(town, path):
    own = {"beds": pd.Series([12], dtype="Int64"), "ramp": pd.Series([True], dtype="boolean")}
    edit(path, "sites", lambda sites: sites.assign(**own))
    rebuild(town, path)
    assert pyogrio.read_info(path, layer="sites")["dtypes"][-2:].tolist() == ["int64", "bool"]


def test_fields_typed_into_a_district_of_format_1_are_read_like_any_others(old):
    typed = {"kind": "Refuge", "name": None, "capacity": 80.0}
    edit(old, "sites", lambda sites: sites.assign(**typed))
    sites = load_district(old).sites
    assert set(zip(sites["kind"], sites["name"], strict=True)) == {("shelter", "")}


def test_a_site_with_no_position_is_refused_by_its_row(path):
    add(path, "sites", None, kind="shelter")
    with pytest.raises(InputError, match=r"layer sites, row \d has no position"):
        load_district(path)
