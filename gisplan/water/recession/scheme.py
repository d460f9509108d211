"""Long steps on a list of wet cells and the faces between them."""

import math
from typing import NamedTuple

import numpy as np

from gisplan.arrays import FloatArray, IntArray
from gisplan.storage.kernels import kernel

GRAVITY = 9.80665
FILM_M = 0.003  # thinner water stays where it is
PUSH = 0.3  # of the fall to a neighbour, added to a step's flow; waves grow from 0.5 / (1 + 2 LEAD)
LEAD = 0.25  # levels are taken this share of a step ahead, which damps waves
LEAST_LOSS_M = 1e-4  # of head, at which a drowned weir's resistance is taken
BOUNDLESS_M = 2.0**16  # what raised water can give in a step


class Cells(NamedTuple):
    """The cells that a block of steps works on, from the highest water down."""

    depth_m: FloatArray
    source_m: FloatArray  # in a step
    drains_m: FloatArray
    land: FloatArray  # 0 for an outlet, whose depth is held
    most_m: FloatArray  # past this depth, water may reach faces that are not worked on
    left_m: FloatArray  # so far: by the drains on land, else by the outlet


class Faces(NamedTuple):
    """The faces between them, by `high`. Flows go east or south, in metres of a cell a step."""

    high: IntArray
    low: IntArray
    sign: FloatArray  # 1 if `high` is the cell to the west or north, else -1
    drop_m: FloatArray  # of the bed, from `high` to `low`
    sill_m: FloatArray  # above the bed of `high`
    manning_n2: FloatArray
    across_m: FloatArray  # the flow at right angles, which adds to friction
    mixed: FloatArray  # 1 if the flow is smoothed with those `before` and `after`, else 0
    before: IntArray
    after: IntArray
    flow_m: FloatArray  # after a first entry of zero, for a face that is not worked on


class Weirs(NamedTuple):
    """The faces that carry a crest. The two columns are the crest and the gap of a breach."""

    face: IntArray
    sills_m: FloatArray  # above the higher bed
    widths: FloatArray  # as a share of the face


@kernel
def weir_m2_s(head_m: float, tail_m: float, opening_m: float) -> float:
    """The flow over a sill, from the water above it on each side, as in the full solver."""
    if head_m <= max(tail_m, 0.0):
        return 0.0
    surface_m = max(tail_m, min(2 / 3 * head_m, opening_m))
    return min(surface_m, opening_m) * math.sqrt(2 * GRAVITY * (head_m - surface_m))


@kernel
def recede(
    cells: Cells, faces: Faces, weirs: Weirs, steps: int, per_cell: float, cell_m: float,
    mixing: float,
) -> int:  # fmt: skip
    """Take those steps, or fewer if the water outgrows its cells; return how many.

    A face's next flow is its last + push (fall - friction - smoothing), up to the critical flow.
    The middle loop is in float32 and has no branches, so that it is vectorised.
    """
    depth_m, source_m, drains_m, land, most_m, left_m = cells
    high, low, sign, drop_m, sill_m, manning_n2, across_m, mixed, before, after, flow_m = faces
    f4, count = np.float32, len(high)
    real_push, rough = f4(GRAVITY * per_cell**2), f4(cell_m / per_cell**2)
    ahead_m, net_m, stiff = depth_m.astype(f4), np.zeros_like(depth_m), np.zeros_like(depth_m)
    high_m, low_m, fall_m = np.empty(count, f4), np.empty(count, f4), np.empty(count, f4)
    beside_m, down_m, gain = np.empty(count, f4), np.empty(count, f4), np.empty(count, f4)
    full_m, spare_m = np.zeros_like(depth_m), (1 - land) * BOUNDLESS_M
    for step in range(steps):
        for n in range(count):
            high_m[n] = depth_m[high[n]] - sill_m[n]
            low_m[n] = depth_m[low[n]] - drop_m[n] - sill_m[n]
            fall_m[n] = ahead_m[high[n]] - ahead_m[low[n]] + drop_m[n]
            beside_m[n] = flow_m[before[n]] + flow_m[after[n]]
        for n in range(count):
            over = max(high_m[n], low_m[n], f4(FILM_M))
            per_m, last = f4(1) / over, flow_m[n + 1] * sign[n]
            push = min(f4(PUSH), real_push * over)
            smoothing = push * per_m * f4(mixing / real_push) * mixed[n]
            free = last + push * fall_m[n] + smoothing * beside_m[n] * sign[n] * f4(0.5)
            fourth = np.sqrt(np.sqrt(per_m))
            sixteenth = np.sqrt(np.sqrt(fourth))
            # The cube root within 1 %, from square roots, which vectorise.
            third = fourth * sixteenth * (f4(0.31) * sixteenth + f4(0.69))
            drag = push * rough * manning_n2[n] * per_m * per_m * per_m * third
            sideways = np.sqrt(last * last + across_m[n] * across_m[n]) - abs(last)
            linear = f4(1) + smoothing + drag * sideways
            root = np.sqrt(linear * linear + f4(4) * drag * abs(free))
            size = f4(2) * abs(free) / (linear + root)
            power = (f4(5 / 3) * (root - linear) + linear - f4(1)) / root
            giving = max(high_m[n] if free > 0 else low_m[n], f4(FILM_M))
            critical = giving * np.sqrt(real_push * giving)
            power = f4(1.5) if size > critical else power
            size = min(size, critical) if giving > f4(FILM_M) else f4(0)
            growth = size * power / giving
            # Against the order of the cells a flow is explicit, so it must stay gentle.
            down_m[n] = size if free > 0 else -size / max(f4(1), f4(2) * growth)
            gain[n] = growth if free > 0 else f4(0)
        # A weir acts as friction. A mere cap on its flow would shut whenever the two sides came
        # level, and the false inertia would answer with a surge.
        for weir in range(len(weirs.face)):
            n = weirs.face[weir]
            way = 1.0 if down_m[n] > 0 else -1.0
            head_m, tail_m = (high_m[n], low_m[n]) if way > 0 else (low_m[n], high_m[n])
            loss_m = max(head_m - tail_m, LEAST_LOSS_M)
            steady = most = growth = 0.0
            for part in range(2):
                above_m = head_m - weirs.sills_m[weir, part]
                width = weirs.widths[weir, part] * per_cell
                flow = width * weir_m2_s(above_m, above_m - loss_m, np.inf)
                steady, growth = steady + flow, growth + 1.5 * flow / max(above_m, FILM_M)
                most += width * weir_m2_s(above_m, 0.0, np.inf)
            thrust = min(PUSH, real_push * max(head_m, FILM_M))
            driven = max(way * (flow_m[n + 1] * sign[n] + thrust * fall_m[n]), 0.0)
            braking = 4 * thrust * loss_m * driven / max(steady * steady, 1e-30)
            most = min(most, 2 * driven / (1 + math.sqrt(1 + braking)))
            if abs(down_m[n]) > most:
                gain[n] = growth * braking / (4 + braking) if way > 0 else 0.0
                down_m[n] = way * most
        for n in range(len(depth_m)):
            net_m[n], stiff[n] = source_m[n] - min(drains_m[n], depth_m[n]), 1.0
        for n in range(count):
            net_m[high[n]] -= down_m[n]
            net_m[low[n]] += down_m[n]
            stiff[high[n]] += gain[n]
        for n in range(len(depth_m)):
            stiff[n], full_m[n] = land[n] / stiff[n], depth_m[n] + source_m[n] + spare_m[n]
        for n in range(count):
            more = max(gain[n] * net_m[high[n]] * stiff[high[n]], -abs(down_m[n]))
            flow = min(max(down_m[n] + more, -full_m[low[n]]), full_m[high[n]])
            net_m[low[n]] += flow - down_m[n]
            full_m[high[n]] -= flow
            full_m[low[n]] += flow
            flow_m[n + 1] = flow * sign[n]
        outgrown = False
        for n in range(len(depth_m)):
            full = full_m[n] - spare_m[n]
            kept = max(full - drains_m[n], 0.0) if land[n] > 0 else depth_m[n]
            left_m[n] += full - kept
            ahead_m[n], depth_m[n] = kept + LEAD * (kept - depth_m[n]), kept
            outgrown |= depth_m[n] > most_m[n]
        if outgrown:
            return step + 1
    return steps
