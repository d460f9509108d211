"""The scheme of `reference.py`, as fast kernels.

All fields share one float32 array of shape (rows, FIELDS, stride), passed here flat. A row is
worked on in lines of 16 cells, and a span is a run of lines. Flows pass through each cell's east
and south faces, in m2/s divided by the root of g, which takes g out of the inner loop. A wall is a
dry cell far above the rest.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.storage.kernels import inlined, kernel
from gisplan.water.solver.lanes import (
    WIDTH,
    Lanes,
    absolute,
    from_bits,
    greatest,
    larger,
    load,
    multiply_add,
    negative,
    positive,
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
FACE_SHARE = 0.25  # of a cell's water that may leave through one face in a step
OVERTOPPED_M = 0.001  # of water above a crest

# Water is still where it is this thin or this level, and flows no faster than these allow.
STILL_M, STILL_M_S, STILL_M2_S = 5e-4, 1e-4, 1e-5

FIELDS = 15
(
    DEPTH, CARRY, EAST, SOUTH, SOUTH_NEXT, PEAK,
    BED, EAST_N2, SOUTH_N2, BLEND, SOURCE, DRAIN,
    SPEED, PEAK_SPEED, PEAK_FLOW,
) = range(FIELDS)  # fmt: skip
CHANGING = SOUTH + 1  # the fields that carry the state from one block of steps to the next

# What the kernels know of each outlet, crest and intake. Widths are shares of a cell's width.
OUTLET = np.dtype([("column", int), ("floor_m", float), ("left_m", float)])
CREST = np.dtype(
    [("column", int), ("south", int), ("height_m", float), ("width", float), ("gap_width", float),
     ("gap_floor_m", float), ("gap_start_s", float), ("gap_duration_s", float),
     ("head_m", float), ("overtopped_s", float)]
)  # fmt: skip
INTAKE = np.dtype(
    [("column", int), ("pump_m_s", float), ("gate_width", float), ("gate_height_m", float),
     ("tail_m", float), ("stops_s", float), ("taken_m", float)]
)  # fmt: skip

FLUSH = 2.0**-9  # added and taken away again, it rounds flows under 1e-10 to zero
FRICTION_SCALE = 2.0**30  # on both sides of the friction equation: subnormal floats are slow
CUBE_ROOT_BITS, CUBE_ROOT_GAIN = 712_756_000, 1.89082  # fitted for the least error
SWEEP_FLOATS = 200_000  # of rows in hand at once, which should fit a core's own cache


class Layout(NamedTuple):
    """What lies in each line. The items of line i run from `starts[i]` to `starts[i + 1]`."""

    stride: int
    grid_rows: IntArray  # the row of the basin that each row holds
    outlet_starts: IntArray
    outlets: NDArray[np.void]  # `floor_m` is the bed where a level raises it, else infinity
    crest_starts: IntArray
    crests: NDArray[np.void]
    intake_starts: IntArray
    intakes: NDArray[np.void]


class Plan(NamedTuple):
    """What to work on in a block of steps. Spans are (first line, end line), by row of the grid."""

    moving: FloatArray  # (rows + 1, lines): 1 where water flows, 0 behind shut faces
    moving_starts: IntArray
    moving_spans: IntArray
    resting_starts: IntArray  # lines that only gain runoff and lose to drains, once in the block
    resting_spans: IntArray


class Survey(NamedTuple):
    """What a block leaves in each line of the grid, for planning the next."""

    deepest_m: FloatArray
    faces_m: FloatArray  # the greatest sum of a cell's four face depths
    speed_m_s: FloatArray  # the fastest flow out of a cell
    stirred: IntArray  # a bit for each cell whose water is not still
    draining: BoolArray  # whether runoff or drains would change anything


class Step(NamedTuple):
    """One time step's constants, as the kernels use them."""

    start_s: float  # of the block
    seconds: float
    per_cell: float  # root g dt / dx
    smoothing: float  # 1 - theta
    inertia_base: float

    @classmethod
    def of(cls, start_s: float, seconds: float, cell_m: float, smoothing: float) -> "Step":
        inertia = FRICTION_SCALE / (GRAVITY * ROOT_G * seconds)
        base = (inertia / CUBE_ROOT_GAIN) ** 0.75
        return cls(start_s, seconds, ROOT_G * seconds / cell_m, smoothing, base)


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
    q: Lanes, q_beside: Lanes, q_across: Lanes, h: Lanes, h_beyond: Lanes, rise: Lanes,
    n2: Lanes, blend: Lanes, step: Step,
) -> Lanes:  # fmt: skip
    """The next flow through a face.

    `q_beside` is the sum of the flows before and after it, and `q_across` of the four at right
    angles to it.
    """
    depth = _face_depth(h, h_beyond, rise)
    fall = h - (h_beyond + rise)
    smoothed = multiply_add(blend, q_beside, multiply_add(1.0 - (blend + blend), q, FLUSH))
    push = multiply_add(depth * step.per_cell, fall, smoothed) - FLUSH
    inertia, divisor = _inertia(depth, step)
    whole = root(multiply_add(q_across * (1 / 16), q_across, multiply_add(q, q, 1e-30)))
    drag = multiply_add(n2 * whole, divisor, 1e-25)
    flow = multiply_add(push, inertia, drag * q) / multiply_add(drag, 2.0, inertia)
    critical = depth * root(depth)
    share = FACE_SHARE / step.per_cell
    backward = negative(smaller(critical, h_beyond * share))
    return larger(smaller(flow, smaller(critical, h * share)), backward)


@inlined
def _flow_span(
    f: FloatArray, stride: int, first: int, end: int, odd: int, step: Step,
    moving: FloatArray, below: int,
) -> None:  # fmt: skip
    """Give a span its next flows, in place. The row to its north has already moved.

    `below` is the line of `moving` to the south of its first.
    """
    row = FIELDS * stride
    south_now, south_next = (SOUTH + odd) * stride, (SOUTH_NEXT - odd) * stride
    east_before = spread(0.0)
    for i in range(first, end, WIDTH):
        h, bed = load(f, i), load(f, i + BED * stride)
        blend = load(f, i + BLEND * stride) * (step.smoothing / 2)
        e, s = i + EAST * stride, i + south_now
        east, south, north = load(f, e), load(f, s), load(f, s - row)
        west = shifted(east_before, east)
        beside = west + load(f, e + 1)
        across = (south + north) + (load(f, s + 1) + load(f, s + 1 - row))
        rise, n2 = load(f, i + BED * stride + 1) - bed, load(f, i + EAST_N2 * stride)
        q_east = _face_flow(east, beside, across, h, load(f, i + 1), rise, n2, blend, step)
        beside = north + load(f, s + row)
        across = (east + west) + (load(f, e + row) + load(f, e + row - 1))
        rise, n2 = load(f, i + BED * stride + row) - bed, load(f, i + SOUTH_N2 * stride)
        q_south = _face_flow(south, beside, across, h, load(f, i + row), rise, n2, blend, step)
        store(f, e, q_east)
        store(f, i + south_next, q_south * moving[np.uint64(below)])
        east_before, below = east, below + 1
    f[np.uint64(end - 1 + EAST * stride)] = 0


@inlined
def _fill(f: FloatArray, stride: int, i: int, inflow_m: Lanes, seconds: float) -> Lanes:
    """Give a line its next depths, and return what its drains took."""
    h = load(f, i)
    # What float32 rounds away is carried to the next step (Kahan), so no water is lost.
    gain = multiply_add(load(f, i + SOURCE * stride), seconds, inflow_m)
    wet = larger(h + gain, 0.0)
    store(f, i + CARRY * stride, gain - (wet - h))
    h = larger(multiply_add(load(f, i + DRAIN * stride), -seconds, wet), 0.0)
    store(f, i, h)
    store(f, i + PEAK * stride, larger(h, load(f, i + PEAK * stride)))
    return wet - h


@inlined
def _fill_span(
    f: FloatArray, stride: int, first: int, end: int, odd: int, step: Step, drained: Lanes
) -> Lanes:
    """Give a span its next depths. A loop of its own lets the CPU overlap more of the flows."""
    row, south = FIELDS * stride, (SOUTH_NEXT - odd) * stride
    east_before = spread(0.0)
    for i in range(first, end, WIDTH):
        east = load(f, i + EAST * stride)
        net = shifted(east_before, east) - east + (load(f, i + south - row) - load(f, i + south))
        inflow_m = multiply_add(net, step.per_cell, load(f, i + CARRY * stride))
        drained = drained + _fill(f, stride, i, inflow_m, step.seconds)
        east_before = east
    return drained


@inlined
def _weir_flow(head_m: float, tail_m: float, opening_m: float) -> float:
    """Flow over a sill, from the water above it on each side. Zero unless `head_m` is higher."""
    if head_m <= max(tail_m, 0.0):
        return 0.0
    depth_m = min(2 / 3 * head_m, opening_m)
    surface_m = max(tail_m, depth_m)
    return min(surface_m, opening_m) * math.sqrt(2 * (head_m - surface_m))


@inlined
def _hold_crest(
    f: FloatArray, stride: int, start: int, odd: int, crest: np.void, now_s: float
) -> None:
    """Hold a face's new flow to what passes over its crest and through its breach."""
    here = start + crest["column"]
    there = here + (FIELDS * stride if crest["south"] else 1)
    face = here + (SOUTH_NEXT - odd if crest["south"] else EAST) * stride
    height_m = crest["height_m"]
    beds_m = np.float64(f[here + BED * stride]), np.float64(f[there + BED * stride])
    here_m, there_m = beds_m[0] + f[here] - height_m, beds_m[1] + f[there] - height_m
    for bed_m, depth_m, over_m in (beds_m[0], f[here], here_m), (beds_m[1], f[there], there_m):
        if depth_m > 0 and bed_m < height_m and over_m > crest["head_m"]:
            crest["head_m"] = over_m
            if over_m > OVERTOPPED_M:
                crest["overtopped_s"] = min(crest["overtopped_s"], now_s)
    head_m, tail_m = (here_m, there_m) if f[face] > 0 else (there_m, here_m)
    most = (crest["width"] - crest["gap_width"]) * _weir_flow(head_m, tail_m, np.inf)
    if crest["gap_width"] > 0:
        done = min(max((now_s - crest["gap_start_s"]) / crest["gap_duration_s"], 0.0), 1.0)
        sunk_m = done * (height_m - crest["gap_floor_m"])
        most += crest["gap_width"] * _weir_flow(head_m + sunk_m, tail_m + sunk_m, np.inf)
    f[face] = min(max(f[face], -most), most)


@inlined
def _draw_intake(
    f: FloatArray, stride: int, start: int, intake: np.void, step: Step, now_s: float
) -> None:
    """Take from a cell what its pump lifts, or its gate lets out, in a step."""
    cell = start + intake["column"]
    depth_m = np.float64(f[cell])
    tail_m = intake["tail_m"] - f[cell + BED * stride]
    gate = intake["gate_width"] * _weir_flow(depth_m, tail_m, intake["gate_height_m"])
    gate_m = min(gate * step.per_cell, FACE_SHARE * max(depth_m - max(tail_m, 0.0), 0.0))
    pump_m = intake["pump_m_s"] * step.seconds
    running = min(max((intake["stops_s"] - now_s) / step.seconds, 0.0), 1.0)
    f[cell] = max(depth_m - running * (gate_m + pump_m), 0.0)
    intake["taken_m"] += depth_m - f[cell]


@inlined
def _survey_line(f: FloatArray, stride: int, i: int, survey: Survey, line: int) -> None:
    """Record a line's speeds, and what the next block's plan and time step depend on."""
    row = FIELDS * stride
    h, bed = load(f, i), load(f, i + BED * stride)
    faces, uneven = spread(0.0), spread(0.0)
    for beyond in (i - row, i - 1, i + 1, i + row):
        h_beyond, rise = load(f, beyond), load(f, beyond + BED * stride) - bed
        depth = _face_depth(h, h_beyond, rise)
        faces = faces + depth
        uneven = larger(uneven, smaller(depth, absolute(h - (h_beyond + rise))))
    east, west = load(f, i + EAST * stride), load(f, i + EAST * stride - 1)
    south, north = load(f, i + SOUTH * stride), load(f, i + SOUTH * stride - row)
    critical, per_depth = h * root(h), ROOT_G / (h + 1e-6)
    out = larger(larger(east, south), negative(smaller(west, north)))

    eastward = smaller(absolute(east + west) * 0.5, critical)
    southward = smaller(absolute(south + north) * 0.5, critical)
    flow = root(multiply_add(eastward, eastward, multiply_add(southward, southward, 1e-30)))
    flow = smaller(flow, eastward + southward)  # exactly zero where nothing flows
    speed = flow * per_depth
    store(f, i + SPEED * stride, speed)
    store(f, i + PEAK_SPEED * stride, larger(speed, load(f, i + PEAK_SPEED * stride)))
    store(f, i + PEAK_FLOW * stride, larger(flow * ROOT_G, load(f, i + PEAK_FLOW * stride)))

    source, drain = load(f, i + SOURCE * stride), load(f, i + DRAIN * stride)
    flowing = out * ROOT_G - multiply_add(h, STILL_M_S, STILL_M2_S)
    survey.stirred[line] = positive(larger(larger(uneven - STILL_M, flowing), source - drain))
    survey.draining[line] = positive(larger(source, smaller(drain, h))) != 0
    survey.deepest_m[line] = greatest(h)
    survey.faces_m[line] = greatest(faces)
    survey.speed_m_s[line] = greatest(smaller(out, critical) * per_depth)


@inlined
def _survey_row(
    f: FloatArray, stride: int, row: int, grid_row: int, starts: IntArray, spans: IntArray,
    survey: Survey,
) -> None:  # fmt: skip
    for span in range(starts[grid_row], starts[grid_row + 1]):
        for line in range(spans[span, 0], spans[span, 1]):
            cell = row * FIELDS * stride + line * WIDTH
            _survey_line(f, stride, cell, survey, grid_row * (stride // WIDTH) + line)


@inlined
def _rest_row(
    f: FloatArray, stride: int, row: int, grid_row: int, plan: Plan, seconds: float
) -> Lanes:
    """Stop the flows of a row's resting lines, and give them a whole block's runoff and drains."""
    drained, spans = spread(0.0), plan.resting_spans
    for span in range(plan.resting_starts[grid_row], plan.resting_starts[grid_row + 1]):
        for line in range(spans[span, 0], spans[span, 1]):
            i = row * FIELDS * stride + line * WIDTH
            for field in (EAST, SOUTH, SOUTH_NEXT):
                store(f, i + field * stride, spread(0.0))
            drained = drained + _fill(f, stride, i, load(f, i + CARRY * stride), seconds)
    return drained


@kernel
def advance_strip(
    f: FloatArray, layout: Layout, plan: Plan, survey: Survey, strip: IntArray, step: Step,
    levels_m: FloatArray, drained_m: FloatArray,
) -> None:  # fmt: skip
    """Take a strip of rows through an even number of steps, one for each of `levels_m`.

    `strip` is its first row, first own row, end of own rows and end row. In a sweep from north to
    south each step follows one row behind the one before, so a row comes from memory once for all
    of them. Adds to `drained_m` by row, and writes its own rows' part of `survey`.
    """
    stride, grid_rows, outlet_starts, outlets, crest_starts, crests, intake_starts, intakes = layout
    moving, starts, spans = plan.moving.reshape(-1), plan.moving_starts, plan.moving_spans
    top, own_top, own_end, end = strip[0], strip[1], strip[2], strip[3]
    steps, row_floats, lines = len(levels_m), FIELDS * stride, stride // WIDTH
    sweeps = max(1, min(steps // 4, -(-steps * row_floats // SWEEP_FLOATS)))
    drained = np.zeros((end - top) * WIDTH, np.float32)
    for row in range(top + 1, end - 1):
        total = _rest_row(f, stride, row, grid_rows[row], plan, steps * step.seconds)
        store(drained, (row - top) * WIDTH, total)
    for sweep in range(sweeps):
        first_step, end_step = sweep * steps // sweeps, (sweep + 1) * steps // sweeps
        fetched = -(-FIELDS // max(end_step - first_step, 1))
        for front in range(top + 1, end + end_step - first_step):
            coming = grid_rows[min(front + 2, end - 1)]
            for behind, done in enumerate(range(first_step, end_step)):
                for field in range(behind * fetched, min((behind + 1) * fetched, FIELDS)):
                    ahead = (front + 2) * row_floats + field * stride
                    for span in range(starts[coming], starts[coming + 1]):
                        for line in range(spans[span, 0], spans[span, 1]):
                            prefetch(f, ahead + line * WIDTH)
                # Only rows that can still affect the strip's own are worth moving.
                row, reach = front - behind, steps - done
                if not max(top + 1, own_top - reach - 1) <= row < min(end - 1, own_end + reach):
                    continue
                grid_row, start, odd = grid_rows[row], row * row_floats, done % 2
                now_s = step.start_s + done * step.seconds
                total = load(drained, (row - top) * WIDTH)
                for span in range(starts[grid_row], starts[grid_row + 1]):
                    west, east = spans[span, 0], spans[span, 1]
                    first, last = start + west * WIDTH, start + east * WIDTH
                    below = (grid_row + 1) * lines + west
                    west, east = row * lines + west, row * lines + east
                    _flow_span(f, stride, first, last, odd, step, moving, below)
                    for at in range(crest_starts[west], crest_starts[east]):
                        _hold_crest(f, stride, start, odd, crests[at], now_s)
                    total = _fill_span(f, stride, first, last, odd, step, total)
                    for at in range(intake_starts[west], intake_starts[east]):
                        _draw_intake(f, stride, start, intakes[at], step, now_s)
                    for at in range(outlet_starts[west], outlet_starts[east]):
                        outlet = outlets[at]
                        held_m = np.float32(max(levels_m[done] - outlet["floor_m"], 0.0))
                        outlet["left_m"] += np.float64(f[start + outlet["column"]]) - held_m
                        f[start + outlet["column"]] = held_m
                store(drained, (row - top) * WIDTH, total)
            row = front - (end_step - first_step)
            if end_step == steps and own_top <= row < own_end:
                grid_row = grid_rows[row]
                _survey_row(f, stride, row, grid_row, starts, spans, survey)
                _survey_row(
                    f, stride, row, grid_row, plan.resting_starts, plan.resting_spans, survey
                )
                for lane in range((row - top) * WIDTH, (row - top + 1) * WIDTH):
                    drained_m[row] += drained[lane]
