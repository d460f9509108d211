"""The scheme of `reference.py`, as fast kernels.

A row of the grid is cut into lines of 16 cells, and a span is a run of lines. All fields share one
float32 array of shape (rows, lines, FIELDS, 16), passed here flat as `f`, so that all there is to
know about a line lies together in memory. Flows pass through each cell's east and south faces, in
m2/s divided by the root of g, which takes g out of the inner loop. A face is shut by an endless
rise in the bed, which leaves it no depth.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.storage.kernels import inlined, kernel
from gisplan.water.solver.lanes import (
    WIDTH,
    Lanes,
    absolute,
    east_of,
    from_bits,
    greatest,
    larger,
    load,
    multiply_add,
    negative,
    positive,
    prefetch,
    root,
    root_guess,
    smaller,
    spread,
    store,
    to_bits,
    west_of,
)

GRAVITY = 9.80665
ROOT_G = GRAVITY**0.5
FACE_SHARE = 0.25  # of a cell's water that may leave through one face in a step
OVERTOPPED_M = 0.001  # of water above a crest

# Water is still where it is this thin or this level, and flows no faster than these allow.
STILL_M, STILL_M_S, STILL_M2_S = 5e-4, 1e-4, 1e-5

# Where each field starts in a line. A rise is how much higher the bed is beyond a face.
FIELDS = 13
LINE = FIELDS * WIDTH
(
    DEPTH, CARRY, EAST, SOUTH, SOUTH_NEXT, PEAK,
    EAST_RISE, SOUTH_RISE, EAST_N2, SOUTH_N2, BLEND, SOURCE, DRAIN,
) = range(0, LINE, WIDTH)  # fmt: skip
CHANGING = SOUTH_NEXT  # the fields before it carry the state from one block of steps to the next
SPEED, PEAK_SPEED, PEAK_FLOW = range(0, 3 * WIDTH, WIDTH)  # likewise, in `Survey.speeds`

# What the kernels know of each outlet, crest and intake. `cell` is the place of its depth in `f`.
# Heights are above that cell's bed, and widths are shares of a cell's width.
OUTLET = np.dtype([("cell", np.uint64), ("floor_m", float), ("left_m", float)])
CREST = np.dtype(
    [("cell", np.uint64), ("beyond", np.uint64), ("south", int), ("rise_m", float),
     ("height_m", float), ("width", float),
     ("gap_width", float), ("gap_floor_m", float), ("gap_start_s", float), ("gap_opens_s", float),
     ("head_m", float), ("overtopped_s", float)]
)  # fmt: skip
INTAKE = np.dtype(
    [("cell", np.uint64), ("pump_m_s", float), ("gate_width", float), ("gate_height_m", float),
     ("tail_m", float), ("stops_s", float), ("taken_m", float)]
)  # fmt: skip

FLUSH = 2.0**-9  # added and taken away again, it rounds flows under 1e-10 to zero
FRICTION_SCALE = 2.0**46  # on both sides of the friction equation: subnormal floats are slow
N2_SCALE = FRICTION_SCALE / 4  # see `_face_flow`
CUBE_ROOT_BITS, CUBE_ROOT_GAIN = 712_756_000, 1.89082  # fitted for the least error
MOVING, RESTING = 0, 1
ONE = np.uint64(1)  # an index with no sign spares Numba the test for a negative one
SWEEP_LINES = 800  # in hand at once, which should fit a core's own cache


Face: TypeAlias = tuple[Lanes, ...]  # a flow that is half worked out


class Layout(NamedTuple):
    """What lies in each line. The items of line i run from `starts[i]` to `starts[i + 1]`."""

    lines: int  # in a row
    grid_rows: IntArray  # the row of the basin that each row holds
    outlet_starts: IntArray
    outlets: NDArray[np.void]  # `floor_m` is the bed where a level raises it, else infinity
    crest_starts: IntArray
    crests: NDArray[np.void]
    intake_starts: IntArray
    intakes: NDArray[np.void]


class WorkList(NamedTuple):
    """What to work on in a block of steps.

    Water flows in moving lines. Resting lines only gain runoff and lose to drains, once in the
    block. All others are left alone.
    """

    moving: FloatArray  # 1 for each moving line of the grid, else 0; and a row of zeros after it
    starts: IntArray  # (MOVING or RESTING, rows + 1): where each grid row's spans start
    spans: IntArray  # (first line, end line)


class Survey(NamedTuple):
    """What a block leaves in each line of the grid, for the results and for planning the next."""

    speeds: FloatArray  # flat, of shape (rows, lines, 3, 16)
    deepest_m: FloatArray
    faces_m: FloatArray  # the greatest sum of a cell's four face depths
    speed_m_s: FloatArray  # the fastest flow out of a cell
    spilling: IntArray  # a bit for each cell whose water is not level, or is gaining runoff
    flowing: IntArray  # a bit for each cell with a current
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
def _start_face(
    q: Lanes, q_beside: Lanes, q_across: Lanes, h: Lanes, h_beyond: Lanes, rise: Lanes,
    n2: Lanes, blend: Lanes, step: Step,
) -> Face:  # fmt: skip
    """All of a face's next flow that needs no division or root.

    `q_beside` is the sum of the flows before and after it, and `q_across` of the four at right
    angles to it. The size of the whole flow is (guess2 + square) / (8 guess) within 0.06 %. The
    terms of the friction equation are multiplied out, so that one division serves for all.
    """
    depth = _face_depth(h, h_beyond, rise)
    smoothed = multiply_add(blend, q_beside, multiply_add(blend, -2.0, 0.5) * q)
    push = multiply_add(depth * step.per_cell, h - (h_beyond + rise), smoothed)  # less half of q
    square = multiply_add(q_across, q_across, multiply_add(q * 16.0, q, 1e-18))
    guess = root_guess(square)
    inertia, divisor = _inertia(depth, step)
    inertia = inertia * guess
    resistance = multiply_add(n2 * multiply_add(guess, guess, square), divisor, inertia)
    return q, push, inertia, resistance, depth, h, h_beyond


@inlined
def _finish_face(face: Face, step: Step) -> Lanes:
    """The next flow, held to a Froude number of 1 and to its share of the giving cell."""
    q, push, inertia, resistance, depth, h, h_beyond = face
    flow = multiply_add(push, inertia / resistance, multiply_add(q, 0.5, FLUSH)) - FLUSH
    critical, share = depth * root(depth), FACE_SHARE / step.per_cell
    backward = negative(smaller(critical, h_beyond * share))
    return larger(smaller(flow, smaller(critical, h * share)), backward)


@inlined
def _start_line(
    f: FloatArray, row: int, i: int, south_now: int, east_before: Lanes, step: Step
) -> tuple[Face, Face]:
    """Start a line's east and south faces. `east_before` is the last flow of the line before."""
    h, blend, s = load(f, i), load(f, i + BLEND) * (step.smoothing / 2), i + south_now
    east, south, north = load(f, i + EAST), load(f, s), load(f, s - row)
    west, souths = west_of(east_before, east), south + north
    beside = west + east_of(east, load(f, i + LINE + EAST))
    across = souths + east_of(souths, load(f, s + LINE) + load(f, s + LINE - row))
    h_beyond, rise, n2 = east_of(h, load(f, i + LINE)), load(f, i + EAST_RISE), load(f, i + EAST_N2)
    eastward = _start_face(east, beside, across, h, h_beyond, rise, n2, blend, step)
    below = load(f, i + row + EAST)
    beside = north + load(f, s + row)
    across = (east + west) + (below + west_of(load(f, i + row - LINE + EAST), below))
    h_beyond, rise, n2 = load(f, i + row), load(f, i + SOUTH_RISE), load(f, i + SOUTH_N2)
    return eastward, _start_face(south, beside, across, h, h_beyond, rise, n2, blend, step)


@inlined
def _flow_span(
    f: FloatArray, row: int, first: int, end: int, odd: int, step: Step,
    moving: FloatArray, below: int,
) -> None:  # fmt: skip
    """Give a span its next flows, in place. The row to its north has already moved.

    `row` is the length of a row in `f`, and `below` the line of `moving` south of the span's first.
    Each line is started while the slow divisions of the one before are under way.
    """
    south_now, south_next = SOUTH + odd * WIDTH, SOUTH_NEXT - odd * WIDTH
    east, south = _start_line(f, row, first, south_now, spread(0.0), step)
    last = end - LINE
    for i in range(first, last, LINE):
        store(f, i + EAST, _finish_face(east, step))
        store(f, i + south_next, _finish_face(south, step) * moving[np.uint64(below)])
        east, south = _start_line(f, row, i + LINE, south_now, east[0], step)
        below += 1
    store(f, last + EAST, _finish_face(east, step) * east_of(spread(1.0), 0.0))
    store(f, last + south_next, _finish_face(south, step) * moving[np.uint64(below)])


@inlined
def _fill(f: FloatArray, i: int, inflow_m: Lanes, seconds: float) -> Lanes:
    """Give a line its next depths, and return what its drains took."""
    h = load(f, i)
    # What float32 rounds away is carried to the next step (Kahan), so no water is lost.
    gain = multiply_add(load(f, i + SOURCE), seconds, inflow_m)
    wet = larger(h + gain, 0.0)
    store(f, i + CARRY, gain - (wet - h))
    h = larger(multiply_add(load(f, i + DRAIN), -seconds, wet), 0.0)
    store(f, i, h)
    store(f, i + PEAK, larger(h, load(f, i + PEAK)))
    return wet - h


@inlined
def _fill_span(
    f: FloatArray, row: int, first: int, end: int, odd: int, step: Step, drained: Lanes,
    ahead: int,
) -> Lanes:  # fmt: skip
    """Give a span its next depths. A loop of its own lets the CPU overlap more of the flows."""
    south, east_before = SOUTH_NEXT - odd * WIDTH, spread(0.0)
    for i in range(first, end, LINE):
        east = load(f, i + EAST)
        net = west_of(east_before, east) - east + (load(f, i + south - row) - load(f, i + south))
        prefetch(f, i + ahead)
        inflow_m = multiply_add(net, step.per_cell, load(f, i + CARRY))
        drained = drained + _fill(f, i, inflow_m, step.seconds)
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
def _hold_crest(f: FloatArray, odd: int, crest: np.void, now_s: float) -> None:
    """Hold a face's new flow to what passes over its crest and through its breach."""
    face = crest["cell"] + np.uint64(SOUTH_NEXT - odd * WIDTH if crest["south"] else EAST)
    height_m, rise_m = crest["height_m"], crest["rise_m"]
    h, h_beyond = f[crest["cell"]], f[crest["beyond"]]
    here_m, there_m = h - height_m, h_beyond + rise_m - height_m
    if h > 0 and height_m > 0:
        crest["head_m"] = max(crest["head_m"], here_m)
    if h_beyond > 0 and height_m > rise_m:
        crest["head_m"] = max(crest["head_m"], there_m)
    if crest["head_m"] > OVERTOPPED_M:
        crest["overtopped_s"] = min(crest["overtopped_s"], now_s)
    head_m, tail_m = (here_m, there_m) if f[face] > 0 else (there_m, here_m)
    most = (crest["width"] - crest["gap_width"]) * _weir_flow(head_m, tail_m, np.inf)
    if crest["gap_width"] > 0:
        done = min(max((now_s - crest["gap_start_s"]) / crest["gap_opens_s"], 0.0), 1.0)
        sunk_m = done * (height_m - crest["gap_floor_m"])
        most += crest["gap_width"] * _weir_flow(head_m + sunk_m, tail_m + sunk_m, np.inf)
    f[face] = min(max(f[face], -most), most)


@inlined
def _draw_intake(f: FloatArray, intake: np.void, step: Step, now_s: float) -> None:
    """Take from a cell what its pump lifts, or its gate lets out, in a step."""
    cell, tail_m = intake["cell"], intake["tail_m"]
    depth_m = np.float64(f[cell])
    gate = intake["gate_width"] * _weir_flow(depth_m, tail_m, intake["gate_height_m"])
    gate_m = min(gate * step.per_cell, FACE_SHARE * max(depth_m - max(tail_m, 0.0), 0.0))
    pump_m = intake["pump_m_s"] * step.seconds
    running = min(max((intake["stops_s"] - now_s) / step.seconds, 0.0), 1.0)
    f[cell] = max(depth_m - running * (gate_m + pump_m), 0.0)
    intake["taken_m"] += depth_m - f[cell]


@inlined
def _survey_line(f: FloatArray, row: int, i: int, survey: Survey, line: int) -> None:
    """Record a line's speeds, and what the next block's plan and time step depend on."""
    h, rise = load(f, i), load(f, i + EAST_RISE)
    faces, uneven = spread(0.0), spread(0.0)
    for h_before, h_beyond, up in (
        (h, east_of(h, load(f, i + LINE)), rise),
        (h, load(f, i + row), load(f, i + SOUTH_RISE)),
        (west_of(load(f, i - LINE), h), h, west_of(load(f, i - LINE + EAST_RISE), rise)),
        (load(f, i - row), h, load(f, i - row + SOUTH_RISE)),
    ):
        depth = _face_depth(h_before, h_beyond, up)
        faces = faces + depth
        uneven = larger(uneven, smaller(depth, absolute(h_before - (h_beyond + up))))
    east, south, north = load(f, i + EAST), load(f, i + SOUTH), load(f, i + SOUTH - row)
    west = west_of(load(f, i - LINE + EAST), east)
    critical, per_depth = h * root(h), ROOT_G / (h + 1e-6)
    out = larger(larger(east, south), negative(smaller(west, north)))

    eastward = smaller(absolute(east + west) * 0.5, critical)
    southward = smaller(absolute(south + north) * 0.5, critical)
    flow = root(multiply_add(eastward, eastward, multiply_add(southward, southward, 1e-30)))
    flow = smaller(flow, eastward + southward)  # exactly zero where nothing flows
    speed, speeds, at = flow * per_depth, survey.speeds, 3 * WIDTH * line
    store(speeds, at + SPEED, speed)
    store(speeds, at + PEAK_SPEED, larger(speed, load(speeds, at + PEAK_SPEED)))
    store(speeds, at + PEAK_FLOW, larger(flow * ROOT_G, load(speeds, at + PEAK_FLOW)))

    source, drain, own = load(f, i + SOURCE), load(f, i + DRAIN), np.uint64(line)
    survey.spilling[own] = positive(larger(uneven - STILL_M, source - drain))
    survey.flowing[own] = positive(out * ROOT_G - multiply_add(h, STILL_M_S, STILL_M2_S))
    survey.draining[own] = positive(larger(source, smaller(drain, h))) != 0
    survey.deepest_m[own] = greatest(h)
    survey.faces_m[own] = greatest(faces)
    survey.speed_m_s[own] = greatest(smaller(out, critical) * per_depth)


@inlined
def _rest_line(f: FloatArray, i: int, seconds: float) -> Lanes:
    """Stop a line's flows, and give it a whole block's runoff and drains at once."""
    for field in (EAST, SOUTH, SOUTH_NEXT):
        store(f, i + field, spread(0.0))
    return _fill(f, i, load(f, i + CARRY), seconds)


@kernel
def advance_strip(
    f: FloatArray, layout: Layout, plan: WorkList, survey: Survey, strip: IntArray, step: Step,
    levels_m: FloatArray, drained_m: FloatArray, surveying: bool,
) -> None:  # fmt: skip
    """Take a strip of rows through an even number of steps, one for each of `levels_m`.

    `strip` is its first row, first own row, end of own rows and end row. In a sweep from north to
    south each step follows one row behind the one before, so a row comes from memory once for all
    of them. Adds to `drained_m` by row, and may write its own rows' part of `survey`.
    """
    lines, grid_rows, outlet_starts, outlets, crest_starts, crests, intake_starts, intakes = layout
    moving, starts, spans = plan
    top, own_top, own_end, end = strip[0], strip[1], strip[2], strip[3]
    steps, row_floats = len(levels_m), lines * LINE
    sweeps = max(1, min(steps // 4, -(-steps * lines // SWEEP_LINES)))
    drained = np.zeros((end - top) * WIDTH, np.float32)
    for row in range(top + 1, end - 1):
        total, grid_row = spread(0.0), grid_rows[row]
        for span in range(starts[RESTING, grid_row], starts[RESTING, grid_row + 1]):
            for line in range(spans[span, 0], spans[span, 1]):
                total = total + _rest_line(f, (row * lines + line) * LINE, steps * step.seconds)
        store(drained, (row - top) * WIDTH, total)
    for sweep in range(sweeps):
        first_step, end_step = sweep * steps // sweeps, (sweep + 1) * steps // sweeps
        for front in range(top + 1, end + end_step - first_step):
            for done in range(first_step, end_step):
                # Only rows that can still affect the strip's own are worth moving.
                row, reach = front - (done - first_step), steps - done
                if not max(top + 1, own_top - reach - 1) <= row < min(end - 1, own_end + reach):
                    continue
                grid_row, odd = np.uint64(grid_rows[np.uint64(row)]), done & 1
                # Each step fetches one field of the row that the sweep is coming to.
                ahead = (front + 2 - row) * row_floats + (done - first_step) * WIDTH
                now_s = step.start_s + done * step.seconds
                for span in range(starts[MOVING, grid_row], starts[MOVING, grid_row + ONE]):
                    west, east = spans[span, 0], spans[span, 1]
                    below = (np.int64(grid_row) + 1) * lines + west
                    west, east = row * lines + west, row * lines + east
                    first, last = west * LINE, east * LINE
                    since, until = np.uint64(west), np.uint64(east)
                    _flow_span(f, row_floats, first, last, odd, step, moving, below)
                    for at in range(crest_starts[since], crest_starts[until]):
                        _hold_crest(f, odd, crests[at], now_s)
                    total = load(drained, (row - top) * WIDTH)
                    total = _fill_span(f, row_floats, first, last, odd, step, total, ahead)
                    store(drained, (row - top) * WIDTH, total)
                    for at in range(intake_starts[since], intake_starts[until]):
                        _draw_intake(f, intakes[at], step, now_s)
                    for at in range(outlet_starts[since], outlet_starts[until]):
                        outlet = outlets[at]
                        held_m = np.float32(max(levels_m[done] - outlet["floor_m"], 0.0))
                        outlet["left_m"] += np.float64(f[outlet["cell"]]) - held_m
                        f[outlet["cell"]] = held_m
            row = front - (end_step - first_step)
            if end_step == steps and own_top <= row < own_end:
                own = grid_rows[row]
                for state in range(len(starts) if surveying else 0):
                    for span in range(starts[state, own], starts[state, own + 1]):
                        for line in range(spans[span, 0], spans[span, 1]):
                            i = (row * lines + line) * LINE
                            _survey_line(f, row_floats, i, survey, own * lines + line)
                for lane in range((row - top) * WIDTH, (row - top + 1) * WIDTH):
                    drained_m[row] += drained[lane]
