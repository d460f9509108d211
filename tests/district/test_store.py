import shutil
import sqlite3
from contextlib import closing
from dataclasses import fields, replace

import numpy as np
import pytest
from geopandas.testing import assert_geodataframe_equal

from gisplan.district import store
from gisplan.district.fingerprint import with_fingerprint
from gisplan.district.store import LAYERS, load_district, save_district
from gisplan.errors import InputError
from gisplan.migrations.district import _with_voids
from tests.towns import make_town


@pytest.fixture(scope="module")
def town():
    return make_town(barrier="river", terrain=lambda x, y: np.where(x < 900, y / 77 + 30, np.nan))


@pytest.fixture(scope="module")
def saved(town, tmp_path_factory):
    path = tmp_path_factory.mktemp("un dossier à part") / "ma ville, l'été.gpkg"
    save_district(town, path)
    return path


def edited(saved, tmp_path, sql):
    path = shutil.copyfile(saved, tmp_path / "edited.gpkg")
    with closing(sqlite3.connect(path)) as package, package:
        for name in ("ST_IsEmpty", "ST_MinX", "ST_MaxX", "ST_MinY", "ST_MaxY"):
            package.create_function(name, 1, lambda _: 0)
        package.execute(sql)
    return path


def test_a_district_comes_back_exactly_as_it_was_saved(town, saved):
    loaded = load_district(saved)
    for layer in LAYERS:
        assert_geodataframe_equal(getattr(loaded, layer), getattr(town, layer))
    for field in fields(town.terrain):
        ours, theirs = getattr(town.terrain, field.name), getattr(loaded.terrain, field.name)
        np.testing.assert_array_equal(ours, theirs, strict=True)
    for field in fields(town):
        if field.name not in (*LAYERS, "terrain"):
            assert getattr(loaded, field.name) == getattr(town, field.name)


def test_the_file_is_geopackage_1_3_with_text_indexes_and_labels(saved):
    with closing(sqlite3.connect(saved)) as package:
        assert package.execute("PRAGMA user_version").fetchone() == (10300,)
        kinds = package.execute("SELECT DISTINCT typeof(h3), typeof(label) FROM hexes").fetchall()
    assert kinds == [("text", "text")]


def test_the_fingerprint_does_not_depend_on_the_types_that_a_library_chooses(town):
    streets = town.streets.astype({"name": object, "u": "int32", "walk": "boolean"})
    retyped = replace(town, streets=streets[sorted(streets)])
    assert with_fingerprint(retyped).fingerprint == town.fingerprint


def test_an_edit_in_a_gis_changes_the_fingerprint(town, saved, tmp_path):
    path = edited(saved, tmp_path, "UPDATE sites SET capacity = 7 WHERE fid = 1")
    assert load_district(path).fingerprint != town.fingerprint


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("UPDATE gisplan_district SET value = '99' WHERE key = 'format'", "newer gisplan"),
        ("DROP TABLE gisplan_district", "not a gisplan district"),
        ("DELETE FROM gisplan_district WHERE key = 'terrain'", "damaged"),
        ("DELETE FROM hexes WHERE fid = 3", "layer hexes was edited outside"),
        ("UPDATE hexes SET fabric = 'towers'", r"hexes.*\(fabric\).*layer corrections"),
        ("UPDATE streets SET walk = 0 WHERE fid = 3", r"streets.*\(walk\).*layer corrections"),
        ("UPDATE homes SET population = 1 WHERE fid = 3", "homes.*--population"),
        ("UPDATE sites SET kind = 'sheltr'", "layer sites, row 1.*Did you mean shelter"),
        ("UPDATE sites SET capacity = -4", "layer sites, row 1.*is negative. Put it right"),
        ("INSERT INTO corrections (street, closed) VALUES ('Nowhere', 1)", "row 1 matches no"),
        ("ALTER TABLE hexes DROP COLUMN jobs", "edited outside"),
        ("UPDATE links SET link_class = NULL WHERE fid = 3", "edited outside"),
        ("DROP TABLE terrain_bed", "damaged"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused(saved, tmp_path, sql, cause):
    with pytest.raises(InputError, match=cause):
        load_district(edited(saved, tmp_path, sql))


@pytest.mark.parametrize("kept", [0, 0.001, 0.5, 0.99])
def test_a_truncated_file_is_refused(saved, tmp_path, kept):
    path, content = tmp_path / "cut.gpkg", saved.read_bytes()
    path.write_bytes(content[: int(len(content) * kept)])
    with pytest.raises(InputError, match=r"cut\.gpkg"):
        load_district(path)


def test_a_tile_with_no_heights_in_format_1_is_not_ground_at_sea_level(town, tmp_path):
    heights = np.zeros((300, 600), np.float32)
    heights[:, 250:512], heights[-1, -1] = np.nan, 7
    names, path = ("raw_m", "ground_m", "bed_m"), tmp_path / "old.gpkg"
    terrain = replace(town.terrain, **dict.fromkeys(names, heights))
    for name in names:
        store._write_raster(path, name, terrain)
    with closing(sqlite3.connect(path)) as package, package:
        package.execute("UPDATE gpkg_2d_gridded_coverage_ancillary SET data_null = NULL")
    as_read = replace(terrain, **{name: store._read_raster(path, name) for name in names})
    assert as_read.bed_m[0, 300] == 0
    np.testing.assert_array_equal(_with_voids(path, as_read).bed_m, heights)
