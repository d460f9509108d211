import pytest

from gisplan.errors import InputError
from gisplan.rules.ruleset import Rules
from gisplan.workflows.planning.forecasts import across_range, forecast_storms
from gisplan.workflows.scenario import StormRequest
from tests.towns import shared_town


def test_a_range_of_rain_is_peaked_storms_with_its_totals():
    storms = forecast_storms(shared_town(), StormRequest("60-120mm/4h"), Rules())
    assert [storm.rain_mm[:, 0].sum() for storm in storms] == pytest.approx([60, 80, 100, 120])
    rates = storms[0].rain_mm[1:, 0] / storms[0].step_min[1:]
    assert rates.max() > 3 * 60 / 240


@pytest.mark.parametrize("level", ["../levels.csv", "3.5", "-1.5"])
def test_a_file_or_one_figure_is_no_range(level):
    assert not across_range(StormRequest("70mm/2h", level=level))


def test_a_range_that_falls_is_refused():
    with pytest.raises(InputError, match="lower end"):
        across_range(StormRequest(level="2..-1"))
