import json
from contextlib import suppress

import pytest
import shapely
from geopandas import GeoDataFrame
from hypothesis import given
from hypothesis import strategies as st

from gisplan.errors import InputError
from gisplan.sources.places.corrections import Correction, read_corrections

HEADER = "osm_id;street;hex;lon;lat;structure;closed;fabric;must_leave_share;note\n"


def read(folder, text):
    (folder / "fixes.csv").write_text(text, "utf-8")
    return read_corrections(folder / "fixes.csv", (7.40, 43.72, 7.44, 43.76))


def test_each_row_picks_a_target_and_changes_it(tmp_path):
    rows = (
        "way/12;;;;;Underpass;n/a;;;seen in 2023\n"
        ";Rue Basse;0203;;;;oui;Towers;;\n"
        ";;;7,42;43,73;;;;35 %;\n"
    )
    corrections = read(tmp_path, HEADER + rows)
    assert [(c.osm_id, c.street, c.hex, c.changes, c.on_streets) for c in corrections] == [
        (12, "", "", {"structure": "underpass"}, True),
        (None, "Rue Basse", "0203", {"closed": True}, True),
        (None, "", "0203", {"fabric": "towers"}, False),
        (None, "", "", {"must_leave_share": 0.35}, False),
    ]
    assert corrections[3].geometry == shapely.Point(7.42, 43.73)
    stored = json.loads(json.dumps([correction.to_json() for correction in corrections]))
    assert tuple(map(Correction.from_json, stored)) == corrections


def test_corrections_may_be_drawn_in_a_gis(tmp_path):
    shapes = [shapely.box(7.41, 43.73, 7.42, 43.74)] * 2
    columns = {"closed": [True, None], "must_leave_share": [None, 0.5]}
    GeoDataFrame(columns, geometry=shapes, crs=4326).to_file(tmp_path / "fixes.geojson")
    changes = [correction.changes for correction in read_corrections(tmp_path / "fixes.geojson")]
    assert changes == [{"closed": True}, {"must_leave_share": 0.5}]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER + "12;;;;;;;;;hm\n", "line 2 changes nothing"),
        (HEADER + ";;;;;bridge;;;;\n", "does not say where"),
        (HEADER + "12;;;;;tunnel;;;;\n", "road, bridge or underpass"),
        (HEADER + "12;;;;;;maybe;;;\n", "yes or no"),
        (HEADER + ";Rue Basse;;;;;;towers;;\n", "names only a street"),
        (HEADER + ";;0203;;;;;;35;\n", "a share from 0 to 1"),
        ("hex;fabrik;closed\n0203;towers;no\n", "Rename it fabric"),
    ],
)
def test_a_correction_that_would_be_lost_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


@given(st.lists(st.sampled_from(["", "", "7", "yes", "bridge", "-", "1e999", "%"]), max_size=10))
def test_any_row_raises_only_our_error(tmp_path_factory, cells):
    with suppress(InputError):
        assert read(tmp_path_factory.getbasetemp(), f"{HEADER}{';'.join(cells)}\n")
