"""The scheme of `reference.py`, as fast kernels.

A row of the grid is cut into lines of 16 cells. All fields share one
float32 array of shape (rows, lines, FIELDS, 16), passed here flat as `f`, so that all there is to
know about a line lies together in memory. Flows pass through each cell's east and south faces, in
m2/s divided by the root of g, which takes g out of the inner loop. A face is shut by an endless
rise in the bed, which leaves it no depth.
"""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.storage.kernels import inlined, kernel
from gisplan.water.solver.lanes import (
    WIDTH,
    Lanes,
    absolute,
    cube_root_guess,
    east_of,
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
    total,
    west_of,
)

GRAVITY = 9.80665
ROOT_G = GRAVITY**0.5
FACE_SHARE = 0.25  # of a cell's water that may leave through one face in a step
MOST_SMOOTHING = 0.4  # of a flow, that is replaced by its neighbours' at once
OVERTOPPED_M = 0.001  # of water above a crest
LEAST_LOSS_M = 1e-4  # of head, at which a drowned weir's resistance is taken
PUDDLE_M = 0.03  # so little water beside a crest is rain, and does not stand against it

# Water is still where it is this thin or this level, and flows no faster than these allow.
STILL_M, STILL_M_S, STILL_M2_S = 5e-4, 1e-4, 1e-5

# Where each field starts in a line. A rise is how much higher the bed is beyond a face.
FIELDS = 14
LINE = FIELDS * WIDTH
(
    DEPTH, CARRY, EAST, SOUTH, SOUTH_NEXT, PEAK,
    EAST_RISE, SOUTH_RISE, EAST_N2, SOUTH_N2, BLEND, SOURCE, DRAIN, DRAINED,
) = range(0, LINE, WIDTH)  # fmt: skip
CHANGING = SOUTH_NEXT  # the fields before it carry the state from one block of steps to the next
SPEED, PEAK_SPEED, PEAK_FLOW = range(0, 3 * WIDTH, WIDTH)  # likewise, in `Survey.speeds`

# What the kernels know of each outlet, crest and intake. `cell` is the place of its depth in `f`,
# and `line` is in the grid. Heights are above the cell's bed, and widths are shares of its width.
PLACE = ("cell", np.uint64), ("line", np.uint64)
OUTLET = np.dtype([*PLACE, ("floor_m", float), ("left_m", float)])
CREST = np.dtype(
    [*PLACE, ("beyond", np.uint64), ("south", int), ("rise_m", float),
     ("height_m", float), ("width", float),
     ("gap_width", float), ("gap_floor_m", float), ("gap_start_s", float), ("gap_opens_s", float),
     ("head_m", float), ("overtopped_s", float), ("last", float)]
)  # fmt: skip
INTAKE = np.dtype(
    [*PLACE, ("pump_m_s", float), ("gate_width", float), ("gate_height_m", float),
     ("tail_m", float), ("stops_s", float), ("taken_m", float)]
)  # fmt: skip
# The constants that depend on how long a flow lasts. `blend` is (1 - theta) / 2.
PACE = np.dtype([(name, np.float32) for name in ("per_cell", "blend", "inertia_base", "share")])

FLUSH = 2.0**-9  # added and taken away again, it rounds flows under 1e-10 to zero
FRICTION_SCALE = 2.0**46  # on both sides of the friction equation: subnormal floats are slow
N2_SCALE = FRICTION_SCALE / 4  # see `_face_flow`
CUBE_ROOT_GAIN = 1.89082  # fitted for the least error
MOVING, RESTING, QUICK = range(3)
ONE = np.uint64(1)  # an index with no sign spares Numba the test for a negative one
BAND_LINES, MOST_BAND_ROWS = 40, 16  # a band has enough lines to keep the CPU's pipeline full
SWEEP_LINES = 800  # in hand at once, which should fit a core's own cache


Face: TypeAlias = tuple[Lanes, ...]  # a flow that is half worked out
# A strip's first, first own, end of own and end row in the grid; and where row 0 would be in `f`.
Rows: TypeAlias = tuple[int, int, int, int, int]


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
    block. All others are left alone. Of the moving lines, the quick get new flows at every step,
    and the calm at every second step.
    """

    moving: FloatArray  # 1 for each moving line of the grid, else 0; and a row of zeros after it
    calm: IntArray  # likewise
    starts: IntArray  # (MOVING, RESTING or QUICK, rows + 1): where each grid row starts in the list
    listed: IntArray  # the lines of each of those states in order, and room to read past them


class Survey(NamedTuple):
    """What a block leaves in each line of the grid, for the results and for planning the next."""

    speeds: FloatArray  # flat, of shape (rows, lines, 3, 16)
    deepest_m: FloatArray
    faces_m: FloatArray  # the greatest sum of a cell's four face depths
    speed_m_s: FloatArray  # the fastest flow out of a cell
    spilling: IntArray  # a bit for each cell whose water is not level, or is gaining runoff
    flowing: IntArray  # a bit for each cell with a current
    drained_m: FloatArray  # float64: all that the drains of its cells have taken so far
    draining: BoolArray  # whether runoff or drains would change anything


class Step(NamedTuple):
    """One time step's constants, as the kernels use them."""

    start_s: float  # of the block
    seconds: float
    per_cell: float  # root g dt / dx
    paces: NDArray[np.void]  # for a flow that lasts one step, and for one that lasts two

    @classmethod
    def of(cls, start_s: float, seconds: float, cell_m: float, smoothing_per_s: float) -> "Step":
        def pace(lasts_s: float) -> tuple[float, ...]:
            per_cell = ROOT_G * lasts_s / cell_m
            base = (FRICTION_SCALE / (GRAVITY * ROOT_G * lasts_s) / CUBE_ROOT_GAIN) ** 0.75
            blend = min(smoothing_per_s * lasts_s, MOST_SMOOTHING) / 2
            return per_cell, blend, base, FACE_SHARE / per_cell

        paces = np.array([pace(seconds), pace(2 * seconds)], PACE)
        return cls(start_s, seconds, ROOT_G * seconds / cell_m, paces)


@inlined
def _inertia(h: Lanes, times: Lanes, pace: np.void) -> tuple[Lanes, Lanes]:
    """`times` h^(7/3) / (g^(3/2) dt) within 0.05 %, as a numerator and a denominator.

    The cube root of 2x is guessed from the bits of x and refined by one Newton step, whose division
    is left to the caller's own.
    """
    x = multiply_add(h, pace["inertia_base"], 1e-20)
    guess = cube_root_guess(x)
    square = guess * guess
    return multiply_add(square, guess, x) * (x * (h * times)), square


@inlined
def _face_depth(h: Lanes, h_beyond: Lanes, rise: Lanes) -> Lanes:
    """The higher surface above the higher bed."""
    return larger(h, h_beyond + rise) - larger(rise, 0.0)


@inlined
def _start_face(
    q: Lanes, q_beside: Lanes, q_across: Lanes, h: Lanes, h_beyond: Lanes, rise: Lanes,
    n2: Lanes, blend: Lanes, pace: np.void,
) -> Face:  # fmt: skip
    """All of a face's next flow that needs no division or root.

    `q_beside` is the sum of the flows before and after it, and `q_across` of the four at right
    angles to it. The size of the whole flow is (guess2 + square) / (8 guess) within 0.06 %. The
    terms of the friction equation are multiplied out, so that one division serves for all.
    """
    depth = _face_depth(h, h_beyond, rise)
    smoothed = multiply_add(blend, q_beside, multiply_add(blend, -2.0, 0.5) * q)
    push = multiply_add(depth * pace["per_cell"], h - (h_beyond + rise), smoothed)  # less q / 2
    square = multiply_add(q_across, q_across, multiply_add(q * 16.0, q, 1e-18))
    guess = root_guess(square)
    inertia, divisor = _inertia(depth, guess, pace)
    resistance = multiply_add(n2 * multiply_add(guess, guess, square), divisor, inertia)
    return q, push, inertia, resistance, depth, h * pace["share"], h_beyond * pace["share"]


@inlined
def _finish_face(face: Face) -> Lanes:
    """The next flow, held to a Froude number of 1 and to its share of the giving cell."""
    q, push, inertia, resistance, depth, forward, backward = face
    critical = depth * root(depth)
    flow = multiply_add(push, inertia / resistance, multiply_add(q, 0.5, FLUSH)) - FLUSH
    forward, backward = smaller(critical, forward), smaller(critical, backward)
    return larger(smaller(flow, forward), negative(backward))


@inlined
def _start_line(
    f: FloatArray, row: int, i: int, south_now: int, east_before: Lanes, pace: np.void
) -> tuple[Face, Face]:
    """Start a line's east and south faces. `east_before` is the last flow of the line before."""
    h, blend, s = load(f, i), load(f, i + BLEND) * pace["blend"], i + south_now
    east, south, north = load(f, i + EAST), load(f, s), load(f, s - row)
    west, souths = west_of(east_before, east), south + north
    beside = west + east_of(east, load(f, i + LINE + EAST))
    across = souths + east_of(souths, load(f, s + LINE) + load(f, s + LINE - row))
    h_beyond, rise, n2 = east_of(h, load(f, i + LINE)), load(f, i + EAST_RISE), load(f, i + EAST_N2)
    eastward = _start_face(east, beside, across, h, h_beyond, rise, n2, blend, pace)
    below = load(f, i + row + EAST)
    beside = north + load(f, s + row)
    across = (east + west) + (below + west_of(load(f, i + row - LINE + EAST), below))
    h_beyond, rise, n2 = load(f, i + row), load(f, i + SOUTH_RISE), load(f, i + SOUTH_N2)
    return eastward, _start_face(south, beside, across, h, h_beyond, rise, n2, blend, pace)


@inlined
def _place(line: int, shift: int) -> int:
    """Where a line of the grid is in `f`. `shift` is where the grid's first would be."""
    return shift + line * LINE


@inlined
def _flow_lines(
    f: FloatArray, row: int, plan: WorkList, first: int, end: int, shift: int, odd: int, step: Step
) -> None:
    """Give some listed lines their next flows, in place. The rows to their north have moved.

    `row` is the length of a row in `f`. Each line is started while the slow divisions of the one
    before are under way.
    """
    south_now, south_next = SOUTH + odd * WIDTH, SOUTH_NEXT - odd * WIDTH
    moving, calm, _, listed = plan
    line, down = listed[np.uint64(first)], np.uint64(row // LINE)
    i = _place(line, shift)
    before = load(f, i - LINE + EAST)
    east, south = _start_line(f, row, i, south_now, before, step.paces[calm[line]])
    for at in range(first + 1, end):
        coming = listed[np.uint64(at)]
        j = _place(coming, shift)
        before = load(f, j - LINE + EAST)
        store(f, i + EAST, _finish_face(east) * east_of(spread(1.0), moving[line + ONE]))
        store(f, i + south_next, _finish_face(south) * moving[line + down])
        east, south = _start_line(f, row, j, south_now, before, step.paces[calm[coming]])
        i, line = j, coming
    store(f, i + EAST, _finish_face(east) * east_of(spread(1.0), moving[line + ONE]))
    store(f, i + south_next, _finish_face(south) * moving[line + down])


@inlined
def _fill(f: FloatArray, i: int, inflow_m: Lanes, seconds: float) -> None:
    """Give a line its next depths."""
    h = load(f, i)
    # What float32 rounds away is carried to the next step (Kahan), so no water is lost.
    gain = multiply_add(load(f, i + SOURCE), seconds, inflow_m)
    wet = larger(h + gain, 0.0)
    store(f, i + CARRY, gain - (wet - h))
    h = larger(multiply_add(load(f, i + DRAIN), -seconds, wet), 0.0)
    store(f, i, h)
    store(f, i + PEAK, larger(h, load(f, i + PEAK)))
    store(f, i + DRAINED, load(f, i + DRAINED) + (wet - h))


@inlined
def _fill_line(f: FloatArray, row: int, i: int, odd: int, calm: int, step: Step) -> None:
    """Move a line's water by its flows. In an odd step a calm line keeps those of the last."""
    new = SOUTH_NEXT - odd * WIDTH
    east, south = load(f, i + EAST), load(f, i + new + (odd & calm) * WIDTH)
    store(f, i + new, south)
    net = west_of(load(f, i - LINE + EAST), east) - east + (load(f, i + new - row) - south)
    _fill(f, i, multiply_add(net, step.per_cell, load(f, i + CARRY)), step.seconds)


@inlined
def _weir_flow(head_m: float, tail_m: float, opening_m: float) -> float:
    """Flow over a sill, from the water above it on each side. Zero unless `head_m` is higher."""
    if head_m <= max(tail_m, 0.0):
        return 0.0
    depth_m = min(2 / 3 * head_m, opening_m)
    surface_m = max(tail_m, depth_m)
    return min(surface_m, opening_m) * math.sqrt(2 * (head_m - surface_m))


@inlined
def _crest_face(crest: np.void, south: int) -> Any:
    return crest["cell"] + np.uint64(south if crest["south"] else EAST)


@inlined
def _hold_crest(f: FloatArray, odd: int, crest: np.void, step: Step, now_s: float) -> None:
    """Hold a face's new flow to what passes over its crest and through its breach."""
    face = _crest_face(crest, SOUTH_NEXT - odd * WIDTH)
    height_m, rise_m = crest["height_m"], crest["rise_m"]
    h, h_beyond = f[crest["cell"]], f[crest["beyond"]]
    here_m, there_m = h - height_m, h_beyond + rise_m - height_m
    if h > PUDDLE_M and height_m > 0:
        crest["head_m"] = max(crest["head_m"], here_m)
    if h_beyond > PUDDLE_M and height_m > rise_m:
        crest["head_m"] = max(crest["head_m"], there_m)
    if crest["head_m"] > OVERTOPPED_M:
        crest["overtopped_s"] = min(crest["overtopped_s"], now_s)
    way = 1.0 if f[face] > 0 else -1.0
    head_m, tail_m = (here_m, there_m) if way > 0 else (there_m, here_m)
    loss_m = max(head_m - tail_m, LEAST_LOSS_M)
    most = (crest["width"] - crest["gap_width"]) * _weir_flow(head_m, head_m - loss_m, np.inf)
    drowned = tail_m > 2 / 3 * head_m
    if crest["gap_width"] > 0:
        done = min(max((now_s - crest["gap_start_s"]) / crest["gap_opens_s"], 0.0), 1.0)
        sunk_m = done * (height_m - crest["gap_floor_m"])
        most += crest["gap_width"] * _weir_flow(head_m + sunk_m, head_m + sunk_m - loss_m, np.inf)
        drowned = tail_m + sunk_m > 2 / 3 * (head_m + sunk_m)
    if drowned and most > 0:  # it acts as friction: see `reference.crest_limit`
        push = (max(head_m, tail_m) + height_m - max(rise_m, 0.0)) * step.per_cell
        driven = max(way * crest["last"] + push * (head_m - tail_m), 0.0)
        most = 2 * driven / (1 + math.sqrt(1 + 4 * push * loss_m * driven / most**2))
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
    for field in (SPEED, PEAK_SPEED, PEAK_FLOW):
        prefetch(speeds, at + field + row // LINE * 3 * WIDTH)
    store(speeds, at + SPEED, speed)
    store(speeds, at + PEAK_SPEED, larger(speed, load(speeds, at + PEAK_SPEED)))
    store(speeds, at + PEAK_FLOW, larger(flow * ROOT_G, load(speeds, at + PEAK_FLOW)))

    source, drain, own = load(f, i + SOURCE), load(f, i + DRAIN), np.uint64(line)
    survey.spilling[own] = positive(larger(uneven - STILL_M, source - drain))
    survey.flowing[own] = positive(out * ROOT_G - multiply_add(h, STILL_M_S, STILL_M2_S))
    survey.draining[own] = positive(larger(source, smaller(drain, h))) != 0
    survey.drained_m[own] += total(load(f, i + DRAINED))
    store(f, i + DRAINED, spread(0.0))
    survey.deepest_m[own] = greatest(h)
    survey.faces_m[own] = greatest(faces)
    survey.speed_m_s[own] = greatest(smaller(out, critical) * per_depth)


@inlined
def _rest_line(f: FloatArray, i: int, seconds: float) -> None:
    """Stop a line's flows, and give it a whole block's runoff and drains at once."""
    for field in (EAST, SOUTH, SOUTH_NEXT):
        store(f, i + field, spread(0.0))
    _fill(f, i, load(f, i + CARRY), seconds)


@inlined
def _step_band(
    f: FloatArray, layout: Layout, plan: WorkList, band: tuple[int, int], shift: int, done: int,
    step: Step, level_m: float, ahead: tuple[int, int],
) -> None:  # fmt: skip
    """Take the grid rows from `band[0]` up to `band[1]` through one step. Those north have had it.

    `ahead` is the place in the list of the first line that the sweep has yet to meet, and the
    field of those lines to fetch meanwhile.
    """
    lines, _, outlet_starts, outlets, crest_starts, crests, intake_starts, intakes = layout
    moving, calm, starts, listed = plan
    north, south, odd, row = np.uint64(band[0]), np.uint64(band[1]), done & 1, lines * LINE
    first, end = starts[MOVING, north], starts[MOVING, south]
    if first == end:
        return
    since, until = shift // LINE + band[0] * lines, shift // LINE + band[1] * lines
    for at in range(crest_starts[since], crest_starts[until]):
        crests[at]["last"] = f[_crest_face(crests[at], SOUTH + odd * WIDTH)]
    if starts[odd * QUICK, north] < starts[odd * QUICK, south]:
        due = starts[odd * QUICK, north], starts[odd * QUICK, south]
        _flow_lines(f, row, plan, due[0], due[1], shift, odd, step)
    now_s = step.start_s + done * step.seconds
    for at in range(crest_starts[since], crest_starts[until]):
        if moving[crests[at]["line"]]:
            _hold_crest(f, odd, crests[at], step, now_s)
    for at in range(first, end):  # a loop of its own lets the CPU overlap more of the flows
        line = listed[np.uint64(at)]
        prefetch(f, _place(listed[np.uint64(ahead[0] + at - first)], shift) + ahead[1])
        _fill_line(f, row, _place(line, shift), odd, calm[line], step)
    for at in range(intake_starts[since], intake_starts[until]):
        if moving[intakes[at]["line"]]:
            _draw_intake(f, intakes[at], step, now_s)
    for at in range(outlet_starts[since], outlet_starts[until]):
        outlet = outlets[at]
        if moving[outlet["line"]]:
            held_m = np.float32(max(level_m - outlet["floor_m"], 0.0))
            outlet["left_m"] += np.float64(f[outlet["cell"]]) - held_m
            f[outlet["cell"]] = held_m


@inlined
def _sweep(
    f: FloatArray, layout: Layout, plan: WorkList, survey: Survey, rows: Rows, step: Step,
    levels_m: FloatArray, first_step: int, end_step: int, surveying: bool,
) -> None:  # fmt: skip
    """Take a strip through some of its steps, from north to south in bands of rows.

    Each step follows one row behind the one before, so a row comes from memory once for all.
    """
    top, own_top, own_end, end, shift = rows
    starts, row = plan.starts, layout.lines * LINE
    count = np.int64(starts[MOVING, end]) - starts[MOVING, top]
    band = min(BAND_LINES * (end - top) // max(count, 1) + 1, MOST_BAND_ROWS)
    for front in range(top, end + end_step - first_step, band):
        coming = starts[MOVING, min(front + band + 1, end)]
        for done in range(first_step, end_step):
            # Only rows that can still affect the strip's own are worth moving.
            north, reach = front - (done - first_step), len(levels_m) - done
            due = max(north, top, own_top - reach - 1), min(north + band, end, own_end + reach)
            if due[0] < due[1]:
                ahead = coming, (done - first_step) * WIDTH
                _step_band(f, layout, plan, due, shift, done, step, levels_m[done], ahead)
        north = front - (end_step - first_step)
        north, south = max(north, own_top), min(north + band, own_end)
        for state in range(RESTING + 1 if surveying and north < south else 0):
            for at in range(starts[state, north], starts[state, south]):
                _survey_line(f, row, _place(plan.listed[at], shift), survey, plan.listed[at])


@kernel
def advance_strip(
    f: FloatArray, layout: Layout, plan: WorkList, survey: Survey, strip: IntArray, step: Step,
    levels_m: FloatArray, surveying: bool,
) -> None:  # fmt: skip
    """Take a strip of rows through an even number of steps, one for each of `levels_m`.

    `strip` is its first row, first own row, end of own rows and end row, in `f`. If `surveying`,
    it then writes its own rows' part of `survey`.
    """
    above, steps = strip[1] - layout.grid_rows[strip[1]], len(levels_m)
    top, own_top, own_end, end = strip - above
    shift = above * layout.lines * LINE
    rows = top + 1, own_top, own_end, end - 1, shift
    for at in range(plan.starts[RESTING, top + 1], plan.starts[RESTING, end - 1]):
        _rest_line(f, _place(plan.listed[at], shift), steps * step.seconds)
    sweeps = max(1, min(steps // 4, -(-steps * layout.lines // SWEEP_LINES)))
    for sweep in range(sweeps):
        first, last = sweep * steps // sweeps, (sweep + 1) * steps // sweeps
        looking = surveying and last == steps
        _sweep(f, layout, plan, survey, rows, step, levels_m, first, last, looking)
