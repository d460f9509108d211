from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
import shapely
from capvalidator import check_schema

from gisplan.district.store import save_district
from gisplan.errors import InputError
from gisplan.export.planning.brief.alerts import draft_alert
from gisplan.export.planning.brief.page import write_brief
from gisplan.language.catalogue import catalogue
from gisplan.language.message import message
from gisplan.planning.forecast import plan_forecast
from gisplan.workflows.planning.brief import brief
from gisplan.workflows.planning.forecasts import worst_flood
from gisplan.workflows.planning.studies import open_study
from gisplan.workflows.scenario import Scenario, StormRequest
from tests.export.reading import HOSTILE
from tests.planning.planted import mapped_study, planted_files, planted_town, run_here, water_on

CAP = {"": "urn:oasis:names:tc:emergency:cap:1.2"}
TEXTS = "note", "event", "headline", "description", "instruction", "areaDesc"


def flooded(share):
    """The west of the planted town."""
    town = planted_town()
    east = town.streets.geometry.bounds["minx"].rank(pct=True).to_numpy()
    return mapped_study(town, water_on(town, east < share, np.linspace(0, 0.6, 12)))


def test_a_range_of_rain_gives_orders_on_the_clock_and_a_draft_alert_for_each_zone(tmp_path, page):
    town, scenario = planted_files(tmp_path)
    scenario = replace(scenario, storm=StormRequest("40-70mm/1h"), start="21:00")
    result = brief(town, scenario, workers=1, out=tmp_path / "out", lang="fr")
    summary, zones = result.summary, result.layer("zones").set_index("zone")
    assert summary["storms"] == 4
    assert len(summary["alerts"]) == len(zones) > 0
    for zone, file in zip(summary["zones"], summary["alerts"], strict=True):
        hours, minutes = divmod(int(21 * 60 + zone["order_by_min"]), 60)
        assert zone["order_by"] == f"{hours:02}:{minutes:02}"
        assert check_schema((result.folder / file).read_bytes()).passed
        alert = ElementTree.parse(result.folder / file).getroot()
        assert alert.findtext("status", None, CAP) == "Draft"
        assert alert.findtext("info/language", None, CAP) == "fr"
        ring = alert.findtext("info/area/polygon", None, CAP).split()
        lat, lon = map(float, ring[0].split(","))
        west, south, east, north = zones.geometry[zone["zone"]].buffer(1e-4).bounds
        assert (ring[0], west < lon < east, south < lat < north) == (ring[-1], True, True)
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto((result.folder / "brief.html").as_uri())
    assert summary["zones"][0]["order_by"] in page.inner_text("h1")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_plan_for_a_range_is_replayed_on_its_top_end(tmp_path):
    town, scenario = planted_files(tmp_path)
    request = StormRequest("40-70mm/1h")
    study = open_study(town, replace(scenario, storm=request))
    flood = worst_flood(study.district, request, study.rules, ())
    assert (flood.storm.rain_mm == study.storms[-1].rain_mm).all()
    assert flood.storm.rain_mm[:, 0].sum() == pytest.approx(70, rel=1e-3)


def test_an_alert_is_valid_whatever_its_names_and_the_schema_notices_one_that_is_not():
    holed = shapely.box(0, 0, 1, 1).difference(shapely.box(0.4, 0.4, 0.6, 0.6))
    alert = draft_alert(dict.fromkeys(TEXTS, f"{HOSTILE}\x07"), "pt-BR", holed, likely=False)
    assert check_schema(alert).passed
    assert not check_schema(alert.replace(b"Draft", b"Sketch")).passed


def test_a_level_below_the_shore_is_no_all_clear(tmp_path):
    too_low = message("water.level_too_low", level_m=4.5, shore_m=19)
    study = replace(flooded(0), solver_notes=(too_low,))
    found = write_brief(tmp_path, plan_forecast(study, run_here(study)), catalogue("en"), False)
    assert "datum" in found["headline"]
    assert not (tmp_path / "alerts").exists()


def test_an_ensemble_may_be_a_file_for_each_member(tmp_path):
    save_district(planted_town(), tmp_path / "town.gpkg")
    (tmp_path / "members").mkdir()
    for name, rain_cm in (("a", 3), ("b", 7), ("c", 5)):
        (tmp_path / "members" / f"{name}.csv").write_text(f"minutes,rain\n30,1\n60,{rain_cm}\n")
    scenario = Scenario(StormRequest(rain=tmp_path / "members::units=cm"))
    storms = open_study(tmp_path / "town.gpkg", scenario).storms
    assert [storm.rain_mm[:, 0].sum() for storm in storms] == pytest.approx([40, 80, 60])


def test_a_brief_with_no_forecast_or_no_plan_says_what_to_give(tmp_path):
    with pytest.raises(InputError, match="--storm 90-140mm/3h"):
        brief("sample", Scenario())
    with pytest.raises(InputError, match="gisplan assess wrote"):
        brief("sample", Scenario(StormRequest("50mm/1h")), plan=tmp_path)
