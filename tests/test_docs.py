"""The manual's commands work, and its links lead somewhere."""

import json
import re
import shlex
import shutil

import pytest

from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NUMBER = r"\d+(?:\.\d+)?"
OUTCOMES = {"holds": "held", "overtopped": "overtopped", "breaks": "failed"}


def test_the_tutorial_leads_from_raw_files_to_a_plan(gisplan, data, tmp_path):
    text = (ROOT / "docs" / "tutorial.md").read_text("utf-8")
    for folder in ("moroni", "rain/brisbane"):
        shutil.copytree(data / folder, tmp_path / "data" / folder)
    for name, table in re.findall(r"`(\w+\.csv)`:\n\n```csv\n(.*?)```", text, re.S):
        (tmp_path / name).write_text(table, "utf-8")
    script = "".join(re.findall(r"```sh\n(.*?)```", text, re.S)).replace("\\\n", "")
    for line in script.splitlines():
        outcome = gisplan(*shlex.split(line)[1:])
        assert (outcome.code, outcome.err) == (0, ""), line
    for path in re.findall(r"`((?:outputs|layers)/[\w./]+)`", text):
        assert (tmp_path / path).exists()
    works = json.loads((tmp_path / "outputs/works/summary.json").read_text("utf-8"))
    assert works["unsaved_after"] < works["unsaved_before"]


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
        said = re.search(re.sub(NUMBER, lambda _: f"({NUMBER})", quoted), outcome.out)
        expected = [float(number) for number in re.findall(NUMBER, quoted)]
        assert [float(number) for number in said.groups()] == pytest.approx(expected, rel=0.1)
    read = {n: json.loads((tmp_path / n / "summary.json").read_text("utf-8")) for n in OUTCOMES}
    assert {name: read[name]["defences"][0]["outcome"] for name in read} == OUTCOMES
    assert read["overtopped"]["flooded_ha"] > read["holds"]["flooded_ha"] + 30
    assert read["breaks"]["people"]["flooded"] > 500
