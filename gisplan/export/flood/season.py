"""Write a season's page: its episodes, credibility and works."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gisplan.arrays import IntArray
from gisplan.district.model import District
from gisplan.export import palette
from gisplan.export.flood.works import works_data
from gisplan.export.frame.basemap import district_basemap, land_data
from gisplan.export.frame.charts import ChartSeries, column_chart, line_chart
from gisplan.export.frame.page import render_page, write_page
from gisplan.games.flood.board.opening import clock
from gisplan.games.flood.score import Score, unsaved_by_hex
from gisplan.games.flood.season import Chapter
from gisplan.language.catalogue import Catalogue


def write_season_page(
    path: Path,
    district: District,
    chapters: Sequence[Chapter],
    words: Catalogue,
    assumptions: Sequence[str],
    links: Sequence[str] = (),
) -> None:
    """`links` holds the relative address of each episode's own page, if it has one."""
    scores = [chapter.episode.score for chapter in chapters]
    works = [
        work | {"episode": number}
        for number, chapter in enumerate(chapters, 1)
        for work in works_data(district, chapter.bought, chapter.episode.board.rules, words)
    ]
    headline = _headline(scores, words)
    data = {
        "land": land_data(district, words),
        "left_behind": left_behind(chapters),
        "works": works,
    }
    html = render_page(
        "export/flood/templates/season.html",
        words,
        title=f"{district.name} · {headline}",
        basemap=district_basemap(district),
        script="export/flood/templates/season.js",
        data=data,
        wording=["season_page"],
        district=district,
        headline=headline,
        chapters=chapters,
        scores=scores,
        starts=[clock(c.episode.board.opening, c.episode.board.rules, 0) for c in chapters],
        works=works,
        charts=[_credibility_chart(chapters, words), _people_chart(scores, words)],
        links=links,
        assumptions=assumptions,
    )
    write_page(path, html)


def left_behind(chapters: Sequence[Chapter]) -> IntArray:
    """For each hex, the threatened who were not saved, over all those episodes."""
    unsaved = [unsaved_by_hex(each.episode.world, each.episode.states[-1]) for each in chapters]
    return np.asarray(np.sum(unsaved, axis=0), np.int64)


def _headline(scores: Sequence[Score], words: Catalogue) -> str:
    threatened = sum(score.threatened for score in scores)
    key = "season_page.headline" if threatened else "season_page.headline_no_threat"
    saved = sum(score.saved for score in scores)
    return words(key, count=len(scores), saved=saved, threatened=threatened)


def _credibility_chart(chapters: Sequence[Chapter], words: Catalogue) -> str:
    values = [chapters[0].before.credibility, *(chapter.after.credibility for chapter in chapters)]
    steps = [words("season_page.start"), *(str(n) for n in range(1, len(values)))]
    line = ChartSeries(words("season_page.credibility"), values, palette.INK)
    most = len(chapters[0].episode.board.rules.season.roll_modifiers) - 1
    return line_chart(words, words("season_page.chart.credibility"), steps, [line], top=most)


def _people_chart(scores: Sequence[Score], words: Catalogue) -> str:
    series = [
        ChartSeries(words(f"debrief.measure.{name}"), [getattr(s, name) for s in scores], colour)
        for name, colour in (("saved", palette.VERDICT["right"]), ("left_behind", palette.DANGER))
    ]
    steps = [str(number) for number in range(1, len(scores) + 1)]
    return column_chart(words, words("season_page.chart.people"), steps, series)
