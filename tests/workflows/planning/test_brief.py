from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from gisplan.errors import InputError
from gisplan.export.planning.assessment.folder import write_assessment
from gisplan.export.planning.brief.page import write_brief
from gisplan.language.catalogue import catalogue
from gisplan.planning.assessment import assess_study
from gisplan.planning.forecast import plan_forecast
from gisplan.workflows.planning.brief import brief, read_plan
from gisplan.workflows.results import write_summary
from gisplan.workflows.scenario import Scenario, StormRequest
from tests.planning.planted import mapped_study, planted_files, planted_town, run_here, water_on

CAP = {"": "urn:oasis:names:tc:emergency:cap:1.2"}


def tags(element):
    return [child.tag.partition("}")[2] for child in element]


def test_a_range_of_rain_gives_orders_on_the_clock_and_a_draft_alert_for_each_zone(tmp_path, page):
    town, scenario = planted_files(tmp_path)
    scenario = replace(scenario, storm=StormRequest("40-70mm/1h"), start="21:00")
    result = brief(town, scenario, workers=1, out=tmp_path / "out")
    summary, zones = result.summary, result.layer("zones").set_index("zone")
    assert summary["storms"] == 4
    assert len(summary["alerts"]) == len(zones) > 0
    for zone, file in zip(summary["zones"], summary["alerts"], strict=True):
        hours, minutes = divmod(int(21 * 60 + zone["order_by_min"]), 60)
        assert zone["order_by"] == f"{hours:02}:{minutes:02}"
        alert = ElementTree.parse(result.folder / file).getroot()
        assert " ".join(tags(alert)) == "identifier sender sent status msgType scope note info"
        assert alert.findtext("status", None, CAP) == "Draft"
        ring = alert.findtext("info/area/polygon", None, CAP).split()
        lat, lon = map(float, ring[0].split(","))
        west, south, east, north = zones.geometry[zone["zone"]].buffer(1e-4).bounds
        assert (ring[0], west < lon < east, south < lat < north) == (ring[-1], True, True)
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto((result.folder / "brief.html").as_uri())
    assert summary["zones"][0]["order_by"] in page.inner_text("h1")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_plan_lends_its_zones_and_those_flooded_outside_them_get_one_more(tmp_path):
    town, words = planted_town(), catalogue("en")
    east = town.streets.geometry.bounds["minx"].rank(pct=True).to_numpy()

    def flooded(share):
        return mapped_study(town, water_on(town, east < share, np.linspace(0, 0.6, 12)))

    study = flooded(0.25)
    assessment = assess_study(study, 1, 0, run_here(study))
    planned = write_summary(tmp_path, write_assessment(tmp_path, assessment, words))
    standing, wider = read_plan(tmp_path, town), flooded(0.45)
    forecast = plan_forecast(wider, run_here(wider), standing)
    zoned = assessment.plan.hex_zone >= 0
    assert (forecast.assessment.plan.hex_zone == assessment.plan.hex_zone)[zoned].all()
    (tmp_path / "brief").mkdir()
    found = write_brief(tmp_path / "brief", forecast, words, on_clock=False)
    assert len(found["zones"]) == len(planned["zones"]) + 1
    assert "outside the plan" in found["advice"]["zones"][-1]


def test_a_brief_with_no_forecast_or_no_plan_says_what_to_give(tmp_path):
    with pytest.raises(InputError, match="--storm 90-140mm/3h"):
        brief("sample", Scenario())
    with pytest.raises(InputError, match="gisplan assess wrote"):
        read_plan(tmp_path, planted_town())
