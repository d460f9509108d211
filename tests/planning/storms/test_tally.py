import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gisplan.planning.storms.tally import Histograms


@given(
    st.lists(st.integers(-3000, 30_000).map(lambda n: n / 10), min_size=1, max_size=30),
    st.floats(0.01, 1),
)
def test_a_quantile_is_never_later_than_the_truth_and_within_a_bin_of_it(minutes, share):
    spread = Histograms(1, low=0, high=240, finest=5)
    for minute in minutes:
        spread.add(np.array([minute]))
    exact = sorted(minutes)[max(int(np.ceil(share * len(minutes) - 1e-9)), 1) - 1]
    found = spread.quantile(share)[0]
    assert min(minutes) <= found <= exact
    assert exact - found < 5.001 or not 0 <= exact <= 240


def test_a_street_that_seldom_closes_has_no_closing_time_among_all_storms():
    spread = Histograms(1, low=0, high=240, finest=5)
    for minute in (70, np.inf, np.inf, np.inf):
        spread.add(np.array([minute]))
    assert spread.quantile(0.25, of=4) == [70]
    assert np.isnan(spread.quantile(0.5, of=4))
