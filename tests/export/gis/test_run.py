import json
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pyogrio
import pytest
import rasterio

from tests.export.gis.conftest import HOSTILE_NAME

PEOPLE = ["exposed", "upstairs", "walking", "sheltered", "out_of_area", "victims"]
TIMES = ["turn", "start", "end"]
PEAK = "cut_turn peak_depth_m"
PROMISED = {
    "hexes": "h3 label quarter fabric population active no_upper_floor threatened " + PEAK,
    "links": "h3_a h3_b link_class structure " + PEAK,
    "streets": "osm_id name highway structure " + PEAK,
    "shelters": "name h3 capacity occupants",
    "hex_turns": "h3 rain_mm runoff_mm depth_m water_class known_class " + " ".join(PEOPLE + TIMES),
    "link_turns": " ".join(TIMES),
    "unit_turns": " ".join(TIMES),
}


@pytest.fixture(scope="module")
def layers(run_folder):
    package = run_folder / "results.gpkg"
    return {n: pyogrio.read_dataframe(package, layer=n) for n in (*PROMISED, "street_spells")}


def test_every_promised_layer_and_field_is_there_in_degrees(layers):
    for name, fields in PROMISED.items():
        assert set(fields.split()) <= set(layers[name].columns), name
        assert layers[name].crs.to_epsg() == 4326
    assert all(isinstance(text, str) for text in layers["hex_turns"][["h3", "label"]].iloc[0])


def test_packages_are_of_a_version_that_old_qgis_reads_quietly(run_folder, town_file):
    for path in (run_folder / "results.gpkg", town_file):
        with closing(sqlite3.connect(path)) as package:
            assert package.execute("PRAGMA user_version").fetchone()[0] in (10200, 10300)
            assert package.execute("PRAGMA foreign_key_check").fetchall() == []


def test_people_and_rain_add_up_to_the_summary_at_every_turn(layers, run_folder):
    summary = json.loads((run_folder / "summary.json").read_text("utf-8"))
    turns, hexes = layers["hex_turns"], layers["hexes"]
    by_turn = turns.groupby("turn")[PEOPLE].sum()
    assert by_turn.sum(axis=1).tolist() == [summary["people"]["present"]] * 25
    assert by_turn["sheltered"].iloc[-1] == layers["shelters"]["occupants"].sum() > 0
    for name in ("no_upper_floor", "flooded", "cut_off", "unknown"):
        assert hexes[name].sum() == summary["people"][name]
    assert hexes["saved"].sum() == summary["people"]["saved"]
    assert np.allclose(turns.groupby("h3")["rain_mm"].sum(), 120, atol=0.01)


def test_turns_follow_the_clock_through_midnight_and_never_overlap(layers):
    spans = layers["hex_turns"].groupby("turn")[["start", "end"]].first()
    assert f"{spans['start'][1]:%a %X}, {spans['end'][7]:%a %X}" == "Sun 23:00:00, Mon 00:09:59"
    assert (spans["start"].shift(-1) - spans["end"]).dropna().unique() == [pd.Timedelta("1s")]


def test_a_cut_turn_is_the_first_at_class_two_and_else_null(layers):
    links, turns = layers["links"].set_index(["h3_a", "h3_b"]), layers["link_turns"]
    first = turns[turns["water_class"] >= 2].groupby(["h3_a", "h3_b"])["turn"].min()
    assert links["cut_turn"].dropna().to_dict() == first.to_dict() != {}
    streets = layers["streets"]
    assert streets["cut_turn"].notna().equals(streets["peak_depth_m"] >= 0.3)
    assert streets["cut_turn"].isna().any()


def test_a_streets_spells_begin_to_block_at_its_cut_turn(layers):
    spells, streets = layers["street_spells"], layers["streets"]
    blocked = spells[spells["water_class"] >= 2]
    first = blocked.groupby(blocked.geometry.to_wkb())["first_turn"].min()
    assert (
        first.to_dict()
        == streets.set_index(streets.geometry.to_wkb())["cut_turn"].dropna().to_dict()
    )
    assert (spells["first_turn"] <= spells["last_turn"]).all()


def test_band_n_is_the_end_of_turn_n(run_folder):
    with rasterio.open(run_folder / "depth.tif") as depth:
        assert (depth.count, depth.tags(7)["time"]) == (24, "2001-01-08T00:10:00")
        deepest = depth.read().max(axis=0)
    with rasterio.open(run_folder / "peak_depth.tif") as peak:
        assert (peak.read(1) >= deepest - 1e-3).all()


def test_a_name_is_as_typed_in_the_package_and_no_formula_in_the_table(layers, run_folder):
    assert HOSTILE_NAME in set(layers["shelters"]["name"])
    table = pd.read_csv(run_folder / "tables" / "shelters.csv")
    assert f"'{HOSTILE_NAME}" in set(table["name"])
    assert len(pd.read_csv(run_folder / "tables" / "hex_turns.csv")) == len(layers["hex_turns"])
