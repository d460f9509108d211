import re

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gisplan.export.frame import charts
from gisplan.export.frame.charts import Bar, ChartSeries
from gisplan.language.catalogue import catalogue

WORDS = catalogue("en")


def paths(chart):
    return re.findall(r' d="([^"]*)"', chart)


@given(st.lists(st.integers(-(10**9), 10**9).map(lambda n: n / 100), min_size=1))
def test_an_axis_covers_zero_and_every_value_in_a_few_ticks(values):
    ticks = charts.round_ticks(np.array(values))
    assert ticks[0] <= min(0, *values) + 1e-6
    assert ticks[-1] >= max(0, *values) - 1e-6
    assert 2 <= len(ticks) <= 6


def test_an_unknown_value_breaks_a_line_and_is_not_drawn_as_zero():
    chart = charts.line_chart(WORDS, "Depth", "abcde", [ChartSeries("m", [2, 4, np.nan, 1, 0])])
    assert paths(chart) == ["M0.00 50.00h0L25.00 0.00M75.00 75.00h0L100.00 100.00"]


def test_each_area_stands_on_the_one_before():
    chart = charts.area_chart(
        WORDS, "People", "ab", [ChartSeries("x", [1, 2]), ChartSeries("y", [3, 2])]
    )
    assert paths(chart)[1] == "M0.00 0.00h0L100.00 0.00L100.00 50.00L0.00 75.00"


def test_a_negative_bar_runs_left_from_zero():
    chart = charts.bar_chart(WORDS, "Points", [Bar("won", 300), Bar("lost", -100)])
    assert re.findall(r'<rect x="([\d.]+)%" width="([\d.]+)%"', chart) == [
        ("25.0", "75.0"),
        ("0.0", "25.0"),
    ]


def test_labels_stay_text_and_numbers_follow_the_language():
    chart = charts.bar_chart(catalogue("fr"), "<b>", [Bar("<img>{{7*7}}", 1234.5)], "#,##0.0")
    assert "&lt;img&gt;{{7*7}}" in chart
    assert "1\N{NARROW NO-BREAK SPACE}234,5" in chart
