"""The local-inertial shallow-water scheme (Bates et al. 2010; de Almeida et al. 2012), as kernels.

All fields share one float32 array of shape (rows, FIELDS, stride), passed here flat. Flows pass
through each cell's east and south faces, in m2/s divided by the root of g, which takes g out of the
inner loop. A wall is a dry cell far above the rest.
"""

from typing import NamedTuple

import numpy as np

from gisplan.arrays import FloatArray, IntArray
from gisplan.storage.kernels import inlined, kernel
from gisplan.water.solver.lanes import (
    WIDTH,
    Lanes,
    absolute,
    from_bits,
    larger,
    load,
    multiply_add,
    negative,
    prefetch,
    root,
    shifted,
    smaller,
    spread,
    store,
    to_bits,
)

GRAVITY = 9.80665
ROOT_G = GRAVITY**0.5
FIELDS = 12
(
    DEPTH, CARRY, EAST, SOUTH, SOUTH_NEXT, PEAK,
    BED, EAST_N2, SOUTH_N2, BLEND, SOURCE, DRAIN,
) = range(FIELDS)  # fmt: skip
CHANGING = SOUTH + 1  # the fields that carry the state from one block of steps to the next

FACE_SHARE = 0.25  # of a cell's water that may leave through one face in a step
FLUSH = 2.0**-9  # added and taken away again, it rounds flows under 1e-10 to zero
FRICTION_SCALE = 2.0**30  # on both sides of the friction equation: subnormal floats are slow
CUBE_ROOT_BITS, CUBE_ROOT_GAIN = 712_756_000, 1.89082  # fitted for the least error
SWEEP_FLOATS = 160_000  # of rows in hand at once, which should fit a core's own cache


class Layout(NamedTuple):
    """Which cells of each row are worked on. `*_starts` index each row's share of a list."""

    stride: int
    span_starts: IntArray
    spans: IntArray  # (first column, end column) of runs that are not all wall
    outlet_starts: IntArray
    outlet_columns: IntArray
    outlet_floor_m: FloatArray  # the bed where a level raises the outlet, else infinity


class Step(NamedTuple):
    """One time step's constants, as the kernels use them."""

    seconds: float
    per_cell: float  # root g dt / dx
    smoothing: float  # 1 - theta
    inertia_base: float
    froude: float  # faster currents count as this fast when the next step is chosen

    @classmethod
    def of(cls, seconds: float, cell_m: float, smoothing: float, froude: float) -> "Step":
        inertia = FRICTION_SCALE / (GRAVITY * ROOT_G * seconds)
        base = (inertia / CUBE_ROOT_GAIN) ** 0.75
        return cls(seconds, ROOT_G * seconds / cell_m, smoothing, base, froude)


@inlined
def _inertia(h: Lanes, step: Step) -> tuple[Lanes, Lanes]:
    """h^(7/3) / (g^(3/2) dt) within 0.05 %, as a numerator and a denominator.

    The cube root of 2x is guessed from the bits of x and refined by one Newton step, whose division
    is left to the caller's own.
    """
    x = multiply_add(h, step.inertia_base, 1e-20)
    guess = from_bits(multiply_add(to_bits(x), 1 / 3, CUBE_ROOT_BITS))
    square = guess * guess
    return multiply_add(square, guess, x) * (x * h), square


@inlined
def _face_depth(h: Lanes, h_beyond: Lanes, rise: Lanes) -> Lanes:
    """The higher surface above the higher bed."""
    return larger(h, h_beyond + rise) - larger(rise, 0.0)


@inlined
def _face_flow(
    q: Lanes, q_beside: Lanes, h: Lanes, h_beyond: Lanes, rise: Lanes,
    n2: Lanes, blend: Lanes, step: Step,
) -> Lanes:  # fmt: skip
    """The next flow through a face. `q_beside` is the sum of the flows before and after it.

    Friction, q + g dt n2 q|q| / h^(7/3) = push, is solved by a Newton step from the last flow, so
    that thin, fast sheets do not flicker. The flow is then held to a Froude number of 1 and to its
    share of the giving cell.
    """
    depth = _face_depth(h, h_beyond, rise)
    fall = h - (h_beyond + rise)
    smoothed = multiply_add(blend, q_beside, multiply_add(1.0 - (blend + blend), q, FLUSH))
    push = multiply_add(depth * step.per_cell, fall, smoothed) - FLUSH
    inertia, divisor = _inertia(depth, step)
    drag = multiply_add(n2 * absolute(q), divisor, 1e-25)
    flow = multiply_add(push, inertia, drag * q) / multiply_add(drag, 2.0, inertia)
    critical = depth * root(depth)
    share = FACE_SHARE / step.per_cell
    backward = negative(smaller(critical, h_beyond * share))
    return larger(smaller(flow, smaller(critical, h * share)), backward)


@inlined
def _flow_span(f: FloatArray, stride: int, first: int, end: int, odd: int, step: Step) -> None:
    """Give a run of cells its next flows, in place. The row to its north has already moved."""
    row = FIELDS * stride
    south, south_next = (SOUTH + odd) * stride, (SOUTH_NEXT - odd) * stride
    east_before = spread(0.0)
    for i in range(first, end, WIDTH):
        h, bed = load(f, i), load(f, i + BED * stride)
        blend = load(f, i + BLEND * stride) * (step.smoothing / 2)
        east = load(f, i + EAST * stride)
        beside = shifted(east_before, east) + load(f, i + EAST * stride + 1)
        rise, n2 = load(f, i + BED * stride + 1) - bed, load(f, i + EAST_N2 * stride)
        q_east = _face_flow(east, beside, h, load(f, i + 1), rise, n2, blend, step)
        beside = load(f, i + south - row) + load(f, i + south + row)
        rise, n2 = load(f, i + BED * stride + row) - bed, load(f, i + SOUTH_N2 * stride)
        q_south = _face_flow(load(f, i + south), beside, h, load(f, i + row), rise, n2, blend, step)
        store(f, i + EAST * stride, q_east)
        store(f, i + south_next, q_south)
        east_before = east


@inlined
def _fill_span(
    f: FloatArray, stride: int, first: int, end: int, odd: int, step: Step, drained: Lanes
) -> Lanes:
    """Give the run its next depths. A loop of its own lets the CPU overlap more of the flows."""
    row, south = FIELDS * stride, (SOUTH_NEXT - odd) * stride
    east_before = spread(0.0)
    for i in range(first, end, WIDTH):
        h, east = load(f, i), load(f, i + EAST * stride)
        net = shifted(east_before, east) - east + (load(f, i + south - row) - load(f, i + south))
        east_before = east
        # What float32 rounds away is carried to the next step (Kahan), so no water is lost.
        gain = multiply_add(load(f, i + SOURCE * stride), step.seconds, load(f, i + CARRY * stride))
        gain = multiply_add(net, step.per_cell, gain)
        wet = larger(h + gain, 0.0)
        store(f, i + CARRY * stride, gain - (wet - h))
        h = larger(multiply_add(load(f, i + DRAIN * stride), -step.seconds, wet), 0.0)
        drained = drained + (wet - h)
        store(f, i, h)
        store(f, i + PEAK * stride, larger(h, load(f, i + PEAK * stride)))
    return drained


@inlined
def _survey_span(
    f: FloatArray, stride: int, first: int, end: int, froude: float, most: FloatArray
) -> None:
    """Raise `most` to the greatest depth, sum of a cell's four face depths, and outflow speed."""
    row = FIELDS * stride
    for i in range(first, end, WIDTH):
        h, bed = load(f, i), load(f, i + BED * stride)
        faces = spread(0.0)
        for beyond in (i - row, i - 1, i + 1, i + row):
            faces = faces + _face_depth(h, load(f, beyond), load(f, beyond + BED * stride) - bed)
        forward = larger(load(f, i + EAST * stride), load(f, i + SOUTH * stride))
        backward = smaller(load(f, i + EAST * stride - 1), load(f, i + SOUTH * stride - row))
        speed = smaller(larger(forward, negative(backward)) / (h + 1e-6), root(h) * froude) * ROOT_G
        store(most, 0, larger(h, load(most, 0)))
        store(most, WIDTH, larger(faces, load(most, WIDTH)))
        store(most, 2 * WIDTH, larger(speed, load(most, 2 * WIDTH)))


@kernel
def advance_strip(
    f: FloatArray, layout: Layout, strip: IntArray, step: Step, levels_m: FloatArray,
    drained_m: FloatArray, left_m: FloatArray,
) -> tuple[float, float, float]:  # fmt: skip
    """Take a strip of rows through an even number of steps, one for each of `levels_m`.

    `strip` is its first row, first own row, end of own rows and end row. In a sweep from north to
    south each step follows one row behind the one before, so a row comes from memory once for all
    of them. Adds to `drained_m` by row and `left_m` by outlet; returns `_survey_span`'s maxima.
    """
    stride, span_starts, spans, outlet_starts, outlet_columns, outlet_floor_m = layout
    top, own_top, own_end, end = strip[0], strip[1], strip[2], strip[3]
    steps, row_floats = len(levels_m), FIELDS * stride
    sweeps = max(1, min(steps // 4, -(-steps * row_floats // SWEEP_FLOATS)))
    drained = np.zeros((end - top) * WIDTH, np.float32)
    most = np.zeros(3 * WIDTH, np.float32)
    for sweep in range(sweeps):
        first_step, end_step = sweep * steps // sweeps, (sweep + 1) * steps // sweeps
        ahead = WIDTH * (row_floats // WIDTH // max(end_step - first_step, 1) + 1)
        for front in range(top + 1, end + end_step - first_step):
            for behind, done in enumerate(range(first_step, end_step)):
                coming = (front + 2) * row_floats + behind * ahead
                for line in range(coming, coming + ahead, WIDTH):
                    prefetch(f, line)
                # Only rows that can still affect the strip's own are worth moving.
                row, reach = front - behind, steps - done
                if not max(top + 1, own_top - reach - 1) <= row < min(end - 1, own_end + reach):
                    continue
                start, total = row * row_floats, load(drained, (row - top) * WIDTH)
                for span in range(span_starts[row], span_starts[row + 1]):
                    first, last = start + spans[span, 0], start + spans[span, 1]
                    _flow_span(f, stride, first, last, done % 2, step)
                    total = _fill_span(f, stride, first, last, done % 2, step, total)
                store(drained, (row - top) * WIDTH, total)
                for outlet in range(outlet_starts[row], outlet_starts[row + 1]):
                    cell = start + outlet_columns[outlet]
                    held_m = np.float32(max(levels_m[done] - outlet_floor_m[outlet], 0.0))
                    left_m[outlet] += np.float64(f[cell]) - held_m
                    f[cell] = held_m
            row = front - (end_step - first_step)
            if end_step == steps and own_top <= row < own_end:
                start = row * row_floats
                for span in range(span_starts[row], span_starts[row + 1]):
                    first, last = start + spans[span, 0], start + spans[span, 1]
                    _survey_span(f, stride, first, last, step.froude, most)
                for lane in range((row - top) * WIDTH, (row - top + 1) * WIDTH):
                    drained_m[row] += drained[lane]
    return most[:WIDTH].max(), most[WIDTH : 2 * WIDTH].max(), most[2 * WIDTH :].max()
