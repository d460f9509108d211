from dataclasses import replace

from gisplan.export.flood.season import write_season_page
from gisplan.games.flood.board.opening import Opening
from gisplan.games.flood.season import Chapter, Draw, Season
from gisplan.language.catalogue import catalogue
from gisplan.language.message import message
from gisplan.rules.works import Work
from tests.export.reading import open_page, page_data


def test_a_season_page_shows_episodes_credibility_and_works(page, run, tmp_path):
    hexes, score = run.district.hexes, run.episode.score
    works = (
        Work(kind="shelter", place=hexes["label"][3]),
        Work(kind="drains", place=hexes["quarter"][20]),
    )
    stands = [Season(0, 7, 0, ()), Season(1, 4, 0, works), Season(2, 5, 0, works)]
    draw, verdict = Draw(1, 5, Opening()), message("flood.nothing_new")
    last = replace(run.episode.states[-1], capital=35)
    refused = replace(run.episode, states=(*run.episode.states[:-1], last))
    chapters = [
        Chapter(draw, run.episode, stands[0], stands[1], works, verdict),
        Chapter(draw, refused, stands[1], stands[2], (), verdict),
    ]
    path = tmp_path / "index.html"
    write_season_page(path, run.district, chapters, catalogue("en"), [], ["a/1.html", "a/2.html"])
    assert page_data(path)["left_behind"].sum() == 2 * score.left_behind
    open_page(page, path)
    assert f"{2 * score.saved:,} of {2 * score.threatened:,}" in page.inner_text("h1")
    assert page.locator("#episodes td:last-child").all_inner_texts() == ["4", "5"]
    assert page.locator("#episodes td:nth-last-child(2)").all_inner_texts() == ["0", "-3,750"]
    assert page.get_attribute("#episodes a", "href") == "a/1.html"
    page.click("#works a")
    assert "New shelter" in page.inner_text(".leaflet-popup-content")
