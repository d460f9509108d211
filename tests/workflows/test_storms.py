from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from gisplan.errors import InputError
from gisplan.rules.ruleset import Rules
from gisplan.water.area import area_of
from gisplan.workflows.scenario import StormRequest
from gisplan.workflows.storms import obtain_flood, resolve_dem_storm, resolve_storm
from tests.rain_files import said, write_raster, write_text
from tests.towns import shared_town

RULES = Rules()
FILE = Path("any")


def storm_of(**options):
    storm = resolve_storm(shared_town(), StormRequest(**options), RULES)
    said([storm.title, *storm.assumptions])
    return storm


def western_rain(folder, steps_mm, step="10min", labels=()):
    x, y = area_of(shared_town()).centres_m.mean(axis=0)
    bands = np.multiply.outer(steps_mm, [[1, 0]])
    crs = shared_town().terrain.crs
    path = write_raster(folder / "r.tif", bands, 5000, (x - 5000, y + 2500), crs, labels)
    return {"rain": path, "rain_units": "mm", "rain_step": step}


def test_no_option_means_the_5_year_storm_and_a_level_alone_means_no_rain():
    assert np.array_equal(storm_of().rain_mm, storm_of(storm="5y").rain_mm)
    tide = storm_of(level="51")
    assert (tide.rain_mm.max(), tide.level_m.values.tolist()) == (0, [51])
    assert {"storm.level_datum", "storm.level_global_dem"} <= set(said(tide.assumptions))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"storm": "5y", "rain": FILE}, "--storm and --rain"),
        ({"rain": FILE, "depth": FILE}, "--rain and --depth"),
        ({"depth": FILE, "level": "0"}, "--level would have no effect"),
        ({"storm": "5y", "transpose": True}, "--transpose applies to a rain file"),
        ({"rain_step": "10min"}, "--rain-step applies"),
        ({"storm": "7000mm/2h"}, "world record"),
        ({"rain": FILE}, "does not exist"),
    ],
)
def test_options_that_make_no_storm_are_refused(options, words):
    with pytest.raises(InputError, match=words):
        obtain_flood(shared_town(), StormRequest(**options), RULES)


def test_rain_on_one_half_runs_off_in_that_half_only(tmp_path):
    flood = obtain_flood(shared_town(), StormRequest(**western_rain(tmp_path, [20, 10])), RULES)
    shapes = area_of(shared_town()).shapes
    west, _, east, _ = (shapes.bounds - shapes.centroid.x.mean()).to_numpy().T
    np.testing.assert_allclose(flood.storm.rain_mm.sum(axis=0)[east < 0], 30)
    assert flood.runoff_mm[1, east < 0].all()
    assert not flood.runoff_mm[:, west > 0].any()


@pytest.mark.parametrize(
    ("step", "first_turns_mm", "minutes"),
    [("4min", [15, 9], 16), ("15min", [4, 5, 6], 60), ("2h", [0.5], 480)],
)
def test_any_step_is_put_on_the_turns_with_its_depth_kept(tmp_path, step, first_turns_mm, minutes):
    storm = storm_of(**western_rain(tmp_path, [6, 9, 0, 9], step))
    wettest_mm = storm.rain_by(np.arange(0, 500, 10)).max(axis=1)
    assert wettest_mm[1 : len(first_turns_mm) + 1] == pytest.approx(first_turns_mm)
    assert (wettest_mm.sum(), storm.lasts_min) == (pytest.approx(24), minutes)


def test_a_record_of_more_than_two_months_is_refused(tmp_path):
    with pytest.raises(InputError, match="limit is 62"):
        storm_of(**western_rain(tmp_path, [6, 9, 0, 9] * 16, "1d"))


def test_climate_adds_to_every_kind_of_rain_and_to_nothing_else(tmp_path):
    for options in {}, {"storm": "70mm/2h", "level": "51"}, western_rain(tmp_path, [6, 9]):
        today, later = storm_of(**options), storm_of(climate=25, **options)
        assert later.rain_mm == pytest.approx(1.25 * today.rain_mm)
        assert "storm.climate" in said(later.assumptions)
    for options in {"climate": 25, "level": "51"}, {"climate": 2050}, {"climate": float("nan")}:
        with pytest.raises(InputError, match="--climate"):
            storm_of(**options)


def test_a_dated_tide_keeps_its_timing_against_dated_rain(tmp_path):
    rain = western_rain(tmp_path, [5, 2], labels=["2024-05-03 14:10", "2024-05-03 14:20"])
    tide = write_text(tmp_path, "time,level\n2024-05-03 13:00,50\n2024-05-03 15:00,52\n")
    level_m = storm_of(level=str(tide), **rain).level_m
    assert (level_m.minutes.tolist(), level_m.values.tolist()) == ([0, 60], [51, 52])


def test_a_tide_that_is_over_before_the_rain_opens_the_storm(tmp_path):
    rain = western_rain(tmp_path, [5, 2], labels=["2024-05-03 14:10", "2024-05-03 14:20"])
    tide = write_text(tmp_path, "time,level\n2024-05-03 13:00,50\n2024-05-03 13:30,52\n")
    storm = storm_of(level=str(tide), **rain)
    assert storm.level_m.minutes.tolist() == [0, 30]
    assert storm.rain_by(np.arange(9) * 10.0).max(axis=1) == pytest.approx([0] * 7 + [5, 2])


def test_a_bare_dem_takes_rain_by_blocks_of_cells_even_with_no_crs(tmp_path):
    terrain = replace(shared_town().terrain, crs="")
    storm, blocks = resolve_dem_storm(terrain, StormRequest(**western_rain(tmp_path, [8])), RULES)
    assert blocks.shape == terrain.raw_m.shape
    assert storm.rain_mm[1, blocks[0, [0, -1]]] == pytest.approx([8, 0])
    analytic, _ = resolve_dem_storm(terrain, StormRequest(storm="3600mm/1h"), RULES)
    assert "storm.beyond_record" in said(analytic.assumptions)
