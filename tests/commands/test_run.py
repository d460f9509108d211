import json
import shutil

import geopandas
import numpy as np
import pytest
import rasterio
from affine import Affine

import gisplan as api
from gisplan.water import simulate

STORM = "--storm", "120mm/2h"
STATES = ["exposed", "upstairs", "walking", "sheltered", "out_of_area", "victims"]


def summary_of(outcome):
    assert (outcome.code, outcome.err) == (0, "")
    summary = json.loads(outcome.out)
    del summary["seconds"]
    return summary


def table(folder, layer="hex_turns"):
    return geopandas.read_file(folder / "results.gpkg", layer=layer, ignore_geometry=True)


def test_the_sample_runs_with_no_arguments_and_writes_a_whole_folder(gisplan, tmp_path):
    outcome = gisplan("run")
    (folder,) = (tmp_path / "outputs").iterdir()
    summary = json.loads((folder / "summary.json").read_text("utf-8"))
    assert outcome.code == 0
    assert outcome.out.rstrip().endswith("index.html")
    assert f"{summary['people']['saved']:,}" in outcome.out
    assert summary["people"]["saved"] > summary["people"]["threatened"] / 4
    assert len(list(folder.glob("turns/turn_*.html"))) == summary["turns"] + 1 == 25
    for name in ("project.qgz", "depth.tif", "peak_depth.tif", "game.json"):
        assert (folder / name).stat().st_size
    water = summary["water_m3"]
    gone = sum(water[term] for term in ("lost", "drained", "outflow", "stored"))
    assert gone == pytest.approx(water["rain"] + water["inflow"], rel=1e-4)
    people = table(folder).groupby("turn")[STATES].sum().sum(axis=1)
    assert people.tolist() == [summary["people"]["present"]] * 25


def test_the_command_python_and_a_replay_with_only_its_folder_give_the_same_results(
    gisplan, bowl, tmp_path, monkeypatch
):
    shutil.copy(bowl, "town.gpkg")
    played = summary_of(gisplan("run", "town.gpkg", *STORM, "--seed", 4, "--json", "--out", "a"))
    result = api.run("town.gpkg", storm=STORM[1], seed=4, out=str(tmp_path / "b"))
    assert played["people"]["saved"] > 0
    assert result.summary | {"seconds": 0} == played | {"seconds": 0}
    for name in ("index.html", "turns/turn_12.html", "game.json", "water.npz", "depth.tif"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()
    hexes = result.layer("hexes")
    assert hexes.crs.to_epsg() == 4326
    assert hexes["threatened_people"][hexes["threatened"]].sum() == played["people"]["threatened"]
    with pytest.raises(api.GisplanError, match="Choose from"):
        result.layer("nothing")

    (tmp_path / "town.gpkg").unlink()
    (tmp_path / "a").rename(tmp_path / "déplacé ici")
    monkeypatch.setattr(simulate, "follow", None)
    monkeypatch.setattr(simulate, "cache", None)
    again = gisplan("replay", "déplacé ici/game.json", "--json", "--no-maps", "--out", "c")
    assert summary_of(again) == played
    assert table(tmp_path / "c").equals(table(tmp_path / "déplacé ici"))


def test_an_orders_file_plays_alone_and_a_refusal_is_shown(gisplan, bowl, tmp_path):
    (tmp_path / "orders.txt").write_text(
        "1 evacuate 0404\r\n2 evacuate 9999\r\n3 evacuate main avenue", "utf-16"
    )
    outcome = gisplan("run", bowl, *STORM, "--orders", "orders.txt", "--no-maps", "--out", "a")
    save = json.loads((tmp_path / "a" / "game.json").read_text("utf-8"))
    assert save["orders"] == [
        [1, "evacuate 0404"],
        [2, "evacuate 9999"],
        [3, "evacuate @main_avenue"],
    ]
    assert "1 order was refused" in outcome.out
    assert table(tmp_path / "a", "shelters")["occupants"].sum() > 0


def test_rain_over_the_east_makes_runoff_in_the_east_only(gisplan, bowl, tmp_path):
    rain = np.zeros((3, 40, 40), np.float32)
    rain[:, :, 20:] = 10
    grid = {
        "width": 40,
        "height": 40,
        "crs": 4326,
        "transform": Affine(0.005, 0, 2.9, 0, -0.005, 47.1),
    }
    with rasterio.open("storm.tif", "w", count=3, dtype="float32", **grid) as file:
        file.write(rain)
    options = "--rain", "storm.tif", "--rain-units", "mm", "--rain-step", "10min"
    assert gisplan("run", bowl, *options, "--player", "none", "--no-maps", "--out", "a").code == 0
    sides = geopandas.read_file(bowl, layer="hexes").set_index("h3").bounds
    runoff_mm = table(tmp_path / "a").groupby("h3")["runoff_mm"].sum()[sides.index]
    assert set(runoff_mm[sides["maxx"] < 3]) == {0}
    assert runoff_mm[sides["minx"] > 3].to_numpy() == pytest.approx(30 * 0.70 * 0.82, abs=0.02)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--player", "genius"], "--player one of"),
        (["--start", "25:00"], "like 14:00"),
        (["--orders", "none.txt"], "none.txt"),
        (["--rain", "none.tif"], "none.tif"),
        (["--storm", "wet"], "wet"),
        (["--lang", "xx"], "--lang"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(gisplan, bowl, tmp_path, options, words):
    outcome = gisplan("run", bowl, *options)
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert words in outcome.err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("option", "text", "words"),
    [
        ("--works", '[[works]]\nkind = "shelter"\nplace = 9999', "no hex '9999'"),
        ("--works", '[[works]]\nkind = "drains"\nplace = "Docks"', "no quarter 'Docks'"),
        ("--rules", '[alert]\nsiren_quarters = ["Docks"]', "no quarter 'Docks'"),
        ("--rules", "[presence]\ngathering_at = 9999", "no hex '9999'"),
    ],
)
def test_a_place_that_the_district_lacks_is_named_with_its_file(
    gisplan, bowl, tmp_path, option, text, words
):
    (tmp_path / "mine.toml").write_text(text)
    outcome = gisplan("run", bowl, option, "mine.toml")
    assert (outcome.code, outcome.err[:17], words in outcome.err) == (2, "error: mine.toml:", True)


def test_a_season_carries_its_works_over_and_replays_exactly(gisplan, bowl, tmp_path):
    rules = "[storm.idf]\nhour_mm = 80\n[bulletin]\nreturn_periods_y = [3, 5]\n[clock]\nturns = 6"
    (tmp_path / "wet.toml").write_text(rules)
    options = "--episodes", 2, "--player", "reactive", "--rules", "wet.toml", "--json"
    played = summary_of(gisplan("season", bowl, *options, "--out", "a"))
    last = json.loads((tmp_path / "a/episodes/02/game.json").read_text("utf-8"))
    assert last["works"] == [w for episode in played["episodes"] for w in episode["bought"]] != []
    assert sum("moving cell" in note for note in played["assumptions"]) == 1
    assert any("default rainfall curve" in note for note in played["assumptions"])
    assert summary_of(gisplan("replay", "a", "--json", "--out", "b")) == played
