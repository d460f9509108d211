import json
import re
import shlex
import shutil
from dataclasses import replace

import numpy as np
import pytest

from gisplan.district.store import save_district
from gisplan.errors import InputError
from gisplan.export.planning.works import note
from gisplan.export.planning.works.figures import Appraisal
from gisplan.export.planning.works.findings import damage_prevented, doubt, findings, harm, headline
from gisplan.export.planning.works.tables import works_table
from gisplan.language.catalogue import catalogue, languages
from gisplan.language.message import message
from gisplan.planning.risk import Years
from gisplan.planning.storms.trials import Family
from gisplan.planning.works.investment import invest_in
from gisplan.planning.works.options import OUR_KINDS, Option, Terms
from gisplan.rules.works import Costs, Investments
from gisplan.sources.places.candidates import Candidate
from gisplan.sources.typed.works import format_works, read_works
from gisplan.workflows.planning.assess import assess
from gisplan.workflows.planning.compare import read_side
from gisplan.workflows.planning.invest import invest, terms_for
from gisplan.workflows.planning.studies import open_study
from gisplan.workflows.scenario import Scenario, StormRequest
from tests.conftest import ROOT
from tests.district.test_works import drawn
from tests.export.reading import open_page
from tests.planning.planted import run_here
from tests.planning.works.test_investment import HALL, study
from tests.towns import BARRIER_Y, lon_lat, make_town

NUMBER = r"\d[\d,]*(?:\.\d+)?"
DAM = drawn("wall", [(-20, BARRIER_Y - 250), (-20, BARRIER_Y + 250)], height_m=1.5)
GAINSAID = {"people": -500, "damage": -500}


def pages(page):
    """How many it prints on, if nothing runs off them."""
    page.emulate_media(media="print")
    over = "(p) => Math.max(p.scrollHeight - p.clientHeight, p.scrollWidth - p.clientWidth)"
    assert max(page.evaluate(f"[...document.querySelectorAll('.paper')].map({over})")) <= 1
    return len(re.findall(rb"/Type /Page\b", page.pdf(prefer_css_page_size=True)))


def test_the_manual_takes_a_drawn_wall_to_a_two_page_note(gisplan, tmp_path, page):
    text = (ROOT / "docs" / "works.md").read_text("utf-8").split("\n## ")[1]
    shutil.copytree(ROOT / "docs" / "examples" / "seawick", tmp_path, dirs_exist_ok=True)
    assert all((tmp_path / n).read_text("utf-8") in text for n in ("candidates.csv", "town.toml"))
    for script, quoted in re.findall(r"```sh\n(.*?)```\n\n(?:> ([^\n]*))?", text, re.S):
        words = shlex.split(script.replace("\\\n", ""))[1:]
        outcome = gisplan(*words, *["--workers=1"] * (words[0] == "invest"))
        assert (outcome.code, outcome.err) == (0, ""), script
        pattern = f"({NUMBER})".join(map(re.escape, re.split(NUMBER, quoted)))
        said = re.search(pattern, " ".join(outcome.out.split())).groups()
        found, expected = (
            [float(n.replace(",", "")) for n in each] for each in (said, re.findall(NUMBER, quoted))
        )
        assert found == pytest.approx(expected, rel=0.15)
    summary = json.loads((tmp_path / "case" / "summary.json").read_text("utf-8"))
    assert [each["verdict"] for each in summary["candidates"]] == ["chosen", "over_budget"]
    assert (summary["unsaved_after"], summary["checked_on_unseen_storms"]) == (0, False)
    whole, annuity = summary["damage"], (1 - 1.035**-50) / 0.035
    yearly = whole["floor_m2_prevented_per_year"] * 1500 * 0.6 * 0.6 * 1.5
    assert whole["benefit"] == pytest.approx(yearly * annuity, rel=1e-4)
    assert whole["life_cost"] == pytest.approx(4e6 + 4e4 * annuity)
    assert whole["benefit_cost_ratio"] == round(whole["benefit"] / whole["life_cost"], 2)
    assert (whole["saved"], summary["worse_off"]) == (summary["unsaved_before"], [])
    page.goto((tmp_path / "case" / "note.html").as_uri())
    assert ("Sea wall" in page.inner_text("h1"), pages(page)) == (True, 2)
    open_page(page, tmp_path / "case" / "report.html")
    assert page.locator(".pin").count() == 1


@pytest.fixture(scope="module")
def valley(tmp_path_factory):
    """A river comes in from the east, and most people live downstream of the middle."""
    folder = tmp_path_factory.mktemp("valley")
    town = make_town(
        rings=2,
        terrain=lambda x, y: 50 + 0.01 * abs(y - BARRIER_Y) + 0.002 * x,
        people=lambda x, y: 900 if x < -100 else 50,
        sites=[("shelter", "School", 9000, 280, -440)],
    )
    save_district(town, folder / "town.gpkg")
    (folder / "river.csv").write_text(
        "lon,lat,minutes,flow_m3_s\n"
        + "".join(
            "{},{},{},{}\n".format(*lon_lat(700, BARRIER_Y), *each)
            for each in ((0, 0), (20, 40), (40, 0))
        )
    )
    (folder / "rules.toml").write_text("[planning.doubt]\nglobal_dem_error_m = 0\n")
    storm = StormRequest(inflow=folder / "river.csv")
    return folder / "town.gpkg", Scenario(storm, rules=str(folder / "rules.toml"))


@pytest.fixture(scope="module")
def dammed(valley):
    found = open_study(*valley, price="9000000IDR")
    dam = Option("wall", ("Dam",), (), 1e9, (DAM,))
    return invest_in(found, Terms(1e9, "damage", (), (dam,), True, "IDR"), 2, 0, run_here(found))


def test_a_wall_across_a_valley_moves_its_water_onto_the_homes_upstream(dammed):
    appraisal, wall_lon = Appraisal(dammed, catalogue("en")), lon_lat(-20, 0)[0]
    lon, changes = dammed.study.district.homes.geometry.x, appraisal.changes
    assert lon[changes.better_off].max() < wall_lon + 1e-4
    assert lon[changes.worse_off].min() > wall_lon - 1e-4
    assert 0.5 < changes.deeper_m.max() < 1.5
    assert -changes.added_m2.sum() == pytest.approx(appraisal.whole["floor_m2_prevented"], abs=0.1)
    residents = sum(each["residents"] for each in appraisal.worse_off)
    assert residents == pytest.approx(appraisal.candidates[0]["worse_off"], abs=0.5)
    gross, added = re.findall(NUMBER, appraisal.words(harm(appraisal)[1]).replace(",", ""))
    assert float(gross) - float(added) == pytest.approx(
        appraisal.whole["damage_prevented"], rel=0.2
    )
    assert re.search("Street|Avenue", appraisal.worse_off[0]["streets"])


def test_compare_finds_what_the_note_claims_for_the_same_wall(valley, dammed, tmp_path):
    """`invest` adds a work to its floods, and `assess` builds it into the district."""
    (tmp_path / "dam.toml").write_text(format_works((DAM,)), "utf-8")
    for name, works in (("before", None), ("after", tmp_path / "dam.toml")):
        assess(valley[0], replace(valley[1], works=works), storms=1, workers=1, out=tmp_path / name)
    before, after = (read_side(tmp_path / name) for name in ("before", "after"))
    whole = Appraisal(dammed, catalogue("en")).whole
    prevented_m2 = before.damage["storm m²"] - after.damage["storm m²"]
    assert prevented_m2 == pytest.approx(whole["floor_m2_prevented"], abs=0.2)
    assert prevented_m2 == pytest.approx(dammed.in_choice["damage"], abs=0.2)
    spared = before.totals["must_leave"] - after.totals["must_leave"]
    assert spared == pytest.approx(whole["spared"], abs=0.2)


def test_a_saving_that_the_other_storms_gainsay_is_not_claimed(dammed):
    words = catalogue("en")
    assert not doubt(Appraisal(dammed, words), "damage")
    gainsaid = Appraisal(replace(dammed, in_choice=GAINSAID), words)
    assert "may prevent" in words(headline(gainsaid))
    assert "add 2,400,000,000 IDR in damage" in note.render_note(gainsaid)
    assert "500 more people stranded. So they are not shown" in note.render_note(gainsaid)


def test_works_that_do_harm_on_balance_say_so_first(dammed):
    floods = np.ones((1, 2))
    harmful = replace(dammed.chosen, saved=-30 * floods, prevented_m2=-500 * floods)
    appraisal = Appraisal(replace(dammed, chosen=harmful), catalogue("en"))
    people, damage = map(appraisal.words, findings(appraisal)[:2])
    assert "30 more people stranded" in people
    assert "add 2,400,000,000 IDR" in damage


def test_a_range_names_its_unit_once(dammed, monkeypatch):
    monkeypatch.setattr(dammed.check, "years", Years.given(np.array([0.1, 0.01])))
    monkeypatch.setattr(dammed.check, "study", replace(dammed.study, price=None))
    prevented = replace(dammed.chosen, prevented_m2=np.full((1, 2), 1000.0))
    appraisal = Appraisal(replace(dammed, chosen=prevented), catalogue("en"))
    said = appraisal.words(damage_prevented(appraisal)[0])
    assert said.endswith("the works prevent 100 m² of floor (70 to 390).")


def test_the_note_says_what_climate_and_what_other_works_it_supposes(dammed, monkeypatch):
    storm = replace(dammed.study.storms[0], assumptions=(message("storm.climate", percent=20),))
    monkeypatch.setattr(
        dammed.check, "study", replace(dammed.study, storms=(storm,), works=(HALL,))
    )
    text = note.render_note(Appraisal(dammed, catalogue("en")))
    assert "All rain is changed by 20 %" in text
    assert "One work is taken as already built" in text


def test_the_note_writes_the_ratio_one_way(dammed):
    appraisal = Appraisal(dammed, catalogue("en"))
    ratios = {"": 0.333, "_low": 0.0712, "_high": 0.818}
    for row in (appraisal.whole, *appraisal.works):
        row |= {f"benefit_cost_ratio{end}": ratio for end, ratio in ratios.items()}
    assert ("0.33", "benefit-cost ratio (0.07 to 0.82)") in note.key_figures(appraisal)
    assert works_table(appraisal)["rows"][0][-1] == "0.33 (0.07 to 0.82)"


def test_a_note_that_chooses_nothing_maps_the_candidates(dammed):
    terms = replace(dammed.terms, budget=1)
    nothing = invest_in(dammed.study, terms, 1, 0, run_here(dammed.study))
    assert "Candidates, not chosen" in note.render_note(Appraisal(nothing, catalogue("en")))


def test_a_note_with_everything_in_it_still_has_two_pages(dammed, page, monkeypatch):
    long, credits = "Promenade de la Très Longue Rive " * 9, ("© Un fournisseur de données",) * 30
    town = replace(dammed.study.district, name=long, credits=credits)
    monkeypatch.setattr(dammed.check, "years", Years.given(np.array([0.1, 0.01])))
    family = Family(None, 2, (10, 100))
    monkeypatch.setattr(dammed.check, "study", replace(dammed.study, district=town, family=family))
    for lang in languages():
        full = Appraisal(
            replace(dammed, in_choice=GAINSAID, disputed=dammed.chosen.options), catalogue(lang)
        )
        texts = dict.fromkeys(("description", "place", "quarter", "streets"), long)
        for name in ("works", "candidates", "worse_off"):
            vars(full)[name] = [getattr(full, name)[0] | texts] * 12
        full.choices["people"]["works"] = [long + str(n) for n in range(9)]
        page.set_content(note.render_note(full))
        assert pages(page) == 2, lang


def test_a_budget_that_buys_nothing_says_so_and_keeps_the_works_already_built(valley, tmp_path):
    (tmp_path / "built.toml").write_text(format_works((DAM, HALL)), "utf-8")
    built, out = replace(valley[1], works=tmp_path / "built.toml"), tmp_path / "out"
    summary = invest(valley[0], built, budget=0.5, storms=1, workers=1, out=out, lang="fr").summary
    assert (read_works(out / "works.toml"), summary["works"]) == ((DAM, HALL), [])
    assert summary["unsaved_after"] == summary["unsaved_before"]
    assert "ne permet rien" in summary["headline"]


def test_notice_brings_the_order_forward_as_it_does_in_assess(valley, dammed, tmp_path):
    told = invest(*valley, budget=0.1, notice="12h", storms=2, workers=1, out=tmp_path).summary
    assert any("12 h" in line for line in told["assumptions"])
    assert told["unsaved_before"] < dammed.average(dammed.today.unsaved) / 2


def candidate(work=HALL, currency=""):
    return Candidate("Ours", (work,), 5e5, None, None, currency, "ours.csv, line 2")


@pytest.mark.parametrize(
    ("budget", "currency", "drawn_", "sirens", "competing"),
    [
        (20, "", 0, 1, OUR_KINDS),
        (500, "", 0, 1, OUR_KINDS),
        (20, "", 1, 1, OUR_KINDS),
        (1e6, "", 1, 1, ()),
        (1e6, "", 0, 4e4, ("sirens",)),
        (1e6, "EUR", 1, 4e4, ("sirens",)),
    ],
)
def test_points_never_compete_for_money(budget, currency, drawn_, sirens, competing):
    rules = study().rules.model_copy(update={"works": Investments(costs=Costs(sirens=sirens))})
    found = replace(study(), rules=rules)
    assert terms_for(found, budget, currency, "people", [candidate()] * drawn_).kinds == competing


def test_a_wall_cannot_compete_on_a_given_map():
    terms = terms_for(study(), 1e6, "", "people", [candidate(DAM), candidate()])
    assert [each.kind for each in terms.candidates] == ["shelter"]
    assert terms.notes[-1].key == "invest.left_out.on_maps"


@pytest.mark.parametrize(
    ("budget", "currency", "drawn_", "cause"),
    [
        (float("inf"), "", [], "--budget is missing"),
        (1e6, "EUR", [], "no work has a cost in money"),
        (1e6, "USD", [candidate()], "--budget is in USD"),
        (1e6, "$", [candidate()], "--price is in EUR"),
        (1e6, "", [candidate(currency="BRL")], "line 2 is in BRL"),
        (1e6, "", [candidate(drawn("pump", [(0, 9000)], flow_m3_s=1))], "line 2: .* lies off"),
    ],
)
def test_terms_that_cannot_be_met_are_refused(budget, currency, drawn_, cause):
    with pytest.raises(InputError, match=cause):
        terms_for(study(), budget, currency, "people", drawn_)


@pytest.mark.parametrize("budget", ["-1", "nan", "inf", "1,200", "5 shells"])
def test_a_budget_must_be_one_sum(gisplan, budget):
    outcome = gisplan("invest", "anywhere", f"--budget={budget}")
    assert (outcome.code, "--budget" in outcome.err) == (2, True)
