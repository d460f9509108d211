"""The manual's commands work, and its links lead somewhere."""

import json
import re
import shlex
import shutil

import pytest

from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NUMBER = r"\d+(?:\.\d+)?"
MORONI = {
    "osm": "comoros.osm.pbf",
    "dem": "S12E043.SRTMGL1.hgt.zip",
    "population": "com_ppp_2020_UNadj.tif",
}
OUTCOMES = {"holds": "held", "overtopped": "overtopped", "breaks": "failed"}


def test_the_tutorial_leads_from_a_place_to_a_plan(gisplan, data, tmp_path):
    text = (ROOT / "docs" / "tutorial.md").read_text("utf-8")
    for name, table in re.findall(r"`(\w+\.csv)`:\n\n```csv\n(.*?)```", text, re.S):
        (tmp_path / name).write_text(table, "utf-8")
    # The middle of the town, from files and on coarse cells, stands in for the download.
    files = [f"--{flag}={data / 'moroni' / name}" for flag, name in MORONI.items()]
    downloaded = shlex.join(["--offline", "--bbox=43.245,-11.712,43.259,-11.692", *files])
    downloaded += " --cell-size=60"
    script = "".join(re.findall(r"```sh\n(.*?)```", text, re.S))
    for line in script.replace('--place "Moroni, Comoros"', downloaded).splitlines():
        command = shlex.split(line)[1:]
        outcome = gisplan(
            *command, *["--workers=1"] * (command[0] in ("assess", "brief", "invest"))
        )
        assert (outcome.code, outcome.err) == (0, ""), line
    for path in re.findall(r"`((?:outputs|layers)/[\w./]+)`", text):
        assert (tmp_path / path).exists()
    works, cyclone = (
        json.loads((tmp_path / "outputs" / name / "summary.json").read_text("utf-8"))
        for name in ("works", "cyclone")
    )
    assert works["unsaved_after"] < works["unsaved_before"]
    assert all(-720 <= z["order_by_min"] < z["in_by_min"] <= -120 for z in cyclone["zones"])
    assert cyclone["plan"]["placed"] > 0


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_page_and_a_heading(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_town_behind_a_dike_does_what_the_manual_says(gisplan, tmp_path):
    text = (ROOT / "docs" / "defences.md").read_text("utf-8")
    shutil.copytree(ROOT / "docs" / "examples" / "seawick", tmp_path, dirs_exist_ok=True)
    assert (tmp_path / "defences.csv").read_text("utf-8") in text
    for script, quoted in re.findall(r"```sh\n(.*?)```\n\n(?:> ([^\n]*))?", text, re.S):
        outcome = gisplan(*shlex.split(script.replace("\\\n", ""))[1:])
        assert (outcome.code, outcome.err) == (0, ""), script
        pattern = f"({NUMBER})".join(map(re.escape, re.split(NUMBER, quoted)))
        said = re.search(pattern, outcome.out)
        expected = [float(number) for number in re.findall(NUMBER, quoted)]
        assert [float(number) for number in said.groups()] == pytest.approx(expected, rel=0.1)
    read = {n: json.loads((tmp_path / n / "summary.json").read_text("utf-8")) for n in OUTCOMES}
    assert {name: read[name]["defences"][0]["outcome"] for name in read} == OUTCOMES
    assert read["overtopped"]["flooded_ha"] > read["holds"]["flooded_ha"] + 30
    assert read["breaks"]["people"]["flooded"] > 500
