import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gisplan.arrays import round_together


@given(st.lists(st.floats(0, 1e6), min_size=1, max_size=30))
def test_rounding_keeps_the_total_and_moves_nobody_far(amounts):
    whole = round_together(np.array(amounts))
    assert whole.sum() == round(np.sum(amounts))
    assert np.abs(whole - amounts).max() <= 1
