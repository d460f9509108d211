"""Small charts as inline SVG. They stretch to any width while their text keeps its size."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike

from gisplan.arrays import FloatArray
from gisplan.export import palette
from gisplan.export.frame.page import TEMPLATES
from gisplan.language.catalogue import Catalogue

MOST_STEP_LABELS = 5
AXIS_CHARACTERS = 36
WIDEST_COLUMN = 12  # per cent of the plot


@dataclass(frozen=True)
class ChartSeries:
    """One value for each step of a chart. NaN leaves a gap in a line."""

    label: str
    values: ArrayLike
    colour: str = palette.ACCENT
    dashed: bool = False
    band: tuple[ArrayLike, ArrayLike] | None = None  # low and high, shaded behind a line


@dataclass(frozen=True)
class Bar:
    """A row of `bar_chart`. With a `span` (low, high), it is a range with a dot at `value`."""

    label: str
    value: float
    colour: str = palette.ACCENT
    span: tuple[float, float] | None = None
    text: str | None = None  # in place of the value


def line_chart(
    words: Catalogue,
    title: str,
    steps: Sequence[str],
    series: Sequence[ChartSeries],
    pattern: str | None = None,
    top: float = 0,
) -> Markup:
    """Lines over evenly spaced steps. The axis reaches `top` at least, in a `pattern` like `0%`."""
    drawn = [_numbers(part) for one in series for part in (one.values, *(one.band or ()))]
    ticks = round_ticks(np.concatenate([*drawn, [top]]))
    x = np.linspace(0, 100, len(steps))
    bands = [
        _shape(one, _between(x, _heights(one.band[0], ticks), _heights(one.band[1], ticks)), "band")
        for one in series
        if one.band
    ]
    lines = [_shape(one, _path(x, _heights(one.values, ticks)), "line") for one in series]
    return _plot(words, title, steps, x, series, ticks, bands + lines, pattern)


def area_chart(
    words: Catalogue, title: str, steps: Sequence[str], series: Sequence[ChartSeries]
) -> Markup:
    """Areas stacked from the first series up."""
    levels = _stack(series)
    ticks = round_ticks(levels)
    x, y = np.linspace(0, 100, len(steps)), _heights(levels, ticks)
    areas = [_shape(one, _between(x, y[i], y[i + 1]), "area") for i, one in enumerate(series)]
    return _plot(words, title, steps, x, series, ticks, areas, None)


def column_chart(
    words: Catalogue,
    title: str,
    steps: Sequence[str],
    series: Sequence[ChartSeries],
    pattern: str | None = None,
) -> Markup:
    """A column for each step, stacked if there are several series."""
    levels = _stack(series)
    ticks = round_ticks(levels)
    pitch = 100 / len(steps)
    x, y = (np.arange(len(steps)) + 0.5) * pitch, _heights(levels, ticks)
    width, columns = min(0.8 * pitch, WIDEST_COLUMN), []
    for i, one in enumerate(series):
        boxes = (
            f"M{middle - width / 2:.2f} {foot:.2f}V{top:.2f}h{width:.2f}V{foot:.2f}z"
            for middle, foot, top in zip(x, y[i], y[i + 1], strict=True)
        )
        columns.append(_shape(one, "".join(boxes), "area"))
    return _plot(words, title, steps, x, series, ticks, columns, pattern)


def bar_chart(
    words: Catalogue, title: str, bars: Sequence[Bar], pattern: str | None = "#,##0"
) -> Markup:
    """Labelled horizontal bars or ranges, on one scale that includes zero."""
    ends = [0.0, *(end for bar in bars for end in (bar.value, *(bar.span or ())))]
    low, reach = min(ends), (max(ends) - min(ends)) or 1

    def place(value: float) -> float:
        return round(100 * (value - low) / reach, 2)

    rows = [
        {
            "bar": bar,
            "ends": sorted(map(place, bar.span or (0, bar.value))),
            "dot": place(bar.value),
            "text": bar.text or words.number(bar.value, pattern),
        }
        for bar in bars
    ]
    return _render("bars", title=title, rows=rows, zero=place(0))


def round_ticks(values: FloatArray) -> FloatArray:
    """Round values for an axis that covers zero and all of `values`.

    >>> round_ticks(np.array([3, 870])).tolist()
    [0.0, 500.0, 1000.0]
    """
    known = values[np.isfinite(values)]
    low, high = float(known.min(initial=0)), float(known.max(initial=0))
    high = high if high > low else 1.0
    power = 10.0 ** math.floor(math.log10((high - low) / 4))
    step = next(k * power for k in (1, 2, 5, 10) if (high - low) / (k * power) <= 4)
    step = max(step, 1.0) if np.all(known % 1 == 0) else step
    return np.arange(math.floor(low / step), math.ceil(high / step) + 1) * step


def _numbers(values: ArrayLike) -> FloatArray:
    return np.asarray(values, dtype=float)


def _stack(series: Sequence[ChartSeries]) -> FloatArray:
    layers = np.nan_to_num([_numbers(one.values) for one in series])
    return np.vstack([np.zeros_like(layers[0]), layers.cumsum(axis=0)])


def _heights(values: ArrayLike, ticks: FloatArray) -> FloatArray:
    """Per cent down from the top of the plot."""
    return np.asarray(100 * (ticks[-1] - _numbers(values)) / (ticks[-1] - ticks[0]))


def _path(x: FloatArray, y: FloatArray) -> str:
    known = np.isfinite(y)
    joined = np.append(False, known[:-1])
    # "h0" gives a lone point a length, so that its round cap shows.
    moves = (
        f"L{x[i]:.2f} {y[i]:.2f}" if joined[i] else f"M{x[i]:.2f} {y[i]:.2f}h0"
        for i in np.flatnonzero(known)
    )
    return "".join(moves)


def _between(x: FloatArray, low: FloatArray, high: FloatArray) -> str:
    known = np.isfinite(low + high)
    return _path(np.append(x[known], x[known][::-1]), np.append(high[known], low[known][::-1]))


def _shape(series: ChartSeries, path: str, kind: str) -> dict[str, Any]:
    return {"series": series, "path": path, "kind": kind}


def _plot(
    words: Catalogue,
    title: str,
    steps: Sequence[str],
    x: FloatArray,
    series: Sequence[ChartSeries],
    ticks: FloatArray,
    shapes: list[dict[str, Any]],
    pattern: str | None,
) -> Markup:
    stride = _label_stride(steps)
    labels = [words.number(tick, pattern or "#,##0.###") for tick in ticks]
    return _render(
        "plot",
        title=title,
        keys=[shape for shape in shapes if shape["kind"] != "band"] if len(series) > 1 else [],
        shapes=shapes,
        levels=list(zip(_heights(ticks, ticks).round(2), labels, strict=True)),
        steps=list(zip(x.round(2), steps, strict=True))[::stride],
        margin=max(*map(len, labels), len(steps[0]) // 2),
    )


def _label_stride(steps: Sequence[str]) -> int:
    """Few enough labels for a phone. Strides that divide or multiply six fall on round times."""
    if sum(map(len, steps)) <= AXIS_CHARACTERS:
        return 1
    labels = max(2, min(MOST_STEP_LABELS, AXIS_CHARACTERS // max(map(len, steps))))
    stride = math.ceil(len(steps) / labels)
    return stride if stride <= 3 else 6 * math.ceil(stride / 6)


def _render(macro: str, **values: Any) -> Markup:
    return Markup(
        getattr(TEMPLATES.get_template("export/frame/templates/charts.html").module, macro)(
            **values
        )
    )
