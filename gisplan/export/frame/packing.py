"""Data for a page's scripts: JSON in which arrays are compressed. `packing.js` reads it."""

import base64
import json
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gisplan.language.message import Message

# None of these can close a script element, or mean anything to a template engine, once escaped.
ESCAPES = (("<", "\\u003c"), (">", "\\u003e"), ("&", "\\u0026"), ("${", "\\u0024{"))
INTEGER_TYPES = ("|u1", "|i1", "<u2", "<i2", "<i4")


def pack(content: Any) -> str:
    r"""JSON that is safe inside a script element. NumPy arrays and messages may be anywhere in it.

    Arrays of numbers arrive as typed arrays (a list of them for two dimensions), NaN included.

    >>> pack({"name": "</script>", "count": np.int64(3)})
    '{"name":"\\u003c/script\\u003e","count":3}'
    """
    text = json.dumps(content, default=_plain, separators=(",", ":"), allow_nan=False)
    for mark, escape in ESCAPES:
        text = text.replace(mark, escape)
    return text


def _plain(value: Any) -> Any:
    if isinstance(value, Message):
        return value.to_json()
    if isinstance(value, np.generic):
        return value.item()
    array = np.asarray(value)
    if array.ndim == 0:
        raise TypeError(f"A page cannot hold a {type(value).__name__}.")
    if array.dtype.kind not in "biuf":
        return array.tolist()
    kind = _narrowest(array)
    squeezed = zlib.compress(array.astype(kind).tobytes(), 4)
    return {"packed": kind[1:], "shape": array.shape, "bytes": base64.b64encode(squeezed).decode()}


def _narrowest(array: NDArray[Any]) -> str:
    if array.dtype.kind == "f":
        return "<f4"
    low, high = int(array.min(initial=0)), int(array.max(initial=0))
    fits = (k for k in INTEGER_TYPES if np.iinfo(k).min <= low and high <= np.iinfo(k).max)
    return next(fits, "<f8")
