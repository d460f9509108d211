import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from gisplan.export.frame.packing import pack
from tests.export.reading import HOSTILE, unpack

SHAPES = array_shapes(max_dims=2, min_side=0)


@given(st.text())
@example(HOSTILE)
@example("\\${")
def test_any_text_comes_back_as_typed_and_holds_no_markup(text):
    packed = pack({"name": text})
    assert unpack(packed) == {"name": text}
    assert not any(mark in packed for mark in ("<", ">", "&", "${"))


@given(st.one_of(arrays(kind, SHAPES) for kind in (bool, np.int8, np.uint32, np.float32)))
def test_arrays_keep_every_value_and_nan(array):
    np.testing.assert_array_equal(unpack(pack(array)), array)


def test_something_that_is_not_data_is_refused():
    with pytest.raises(TypeError, match="object"):
        pack([object()])
