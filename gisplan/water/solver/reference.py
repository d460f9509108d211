"""The whole scheme in plain float64 NumPy: slow, readable, and what the fast kernels must match.

These are the local-inertial shallow-water equations (Bates et al. 2010) with the flow smoothing of
de Almeida et al. (2012). Depths belong to cells. Flows, in m2/s, belong to faces: `flows[1]` runs
east through each cell's east face, and `flows[0]` south through its south face. Inflows arrive as
part of `runoff_m_s`, and pumps and gates lead out of the basin.
"""

from dataclasses import dataclass

import numpy as np

from gisplan.arrays import FloatArray
from gisplan.water.solver.basin import Basin, beyond
from gisplan.water.solver.scheme import FACE_SHARE, GRAVITY, LEAST_LOSS_M


@dataclass(frozen=True, eq=False)
class ReferenceRun:
    """The depths and flows at one moment."""

    seconds: float
    depth_m: FloatArray
    flows: tuple[FloatArray, FloatArray]


def step(
    basin: Basin,
    water: ReferenceRun,
    seconds: float,
    smoothing: float,
    runoff_m_s: FloatArray | float,
) -> ReferenceRun:
    """The water one step later. `smoothing` is 1 - theta."""
    south, east = (face_flows(basin, water, axis, seconds, smoothing) for axis in (0, 1))
    net_m2_s = before(east, 1) - east + before(south, 0) - south
    depth_m = water.depth_m + seconds * (net_m2_s / basin.cell_m + runoff_m_s)
    depth_m = np.maximum(depth_m - seconds * basin.drains_mm_h / 3.6e6, 0)
    draw_water(basin, depth_m, water.seconds, seconds)
    # An outlet is emptied at every step, or filled to the level if it is raised.
    level_m = np.interp((water.seconds + seconds) / 60, basin.level_m.minutes, basin.level_m.values)
    raised = False if basin.raised is None else basin.raised
    held_m = np.where(raised, np.fmax(level_m - basin.bed_m.astype(float), 0), 0)
    return ReferenceRun(
        water.seconds + seconds, np.where(basin.land, depth_m, held_m), (south, east)
    )


def face_flows(
    basin: Basin, water: ReferenceRun, axis: int, seconds: float, smoothing: float
) -> FloatArray:
    """The next flow through every south face (axis 0) or every east face (axis 1)."""
    land, outlets, q, h = basin.land, basin.outlets, water.flows[axis], water.depth_m
    is_open = land & beyond(land | outlets, axis) | outlets & beyond(land, axis)
    bed_m = np.nan_to_num(basin.bed_m.astype(float))
    surface_m, surface_beyond_m = bed_m + h, beyond(bed_m + h, axis)
    sill_m = np.maximum(bed_m, beyond(bed_m, axis))
    depth_m = np.where(is_open, np.maximum(surface_m, surface_beyond_m) - sill_m, 0)

    # Each flow is drawn towards its neighbours', except at an outlet, where it has only one.
    weight = smoothing * ~(outlets | beyond(outlets, 0) | beyond(outlets, 1))
    smoothed = (1 - weight) * q + weight * (before(q, axis) + beyond(q, axis)) / 2
    slope = (surface_m - surface_beyond_m) / basin.cell_m
    push = smoothed + GRAVITY * depth_m * slope * seconds

    # Manning's friction acts on the whole flow: this face's, and the mean of the four across it.
    across = water.flows[1 - axis] + before(water.flows[1 - axis], 1 - axis)
    whole = np.hypot(q, (across + beyond(across, axis)) / 4)
    manning_n = np.broadcast_to(basin.manning_n, h.shape)
    manning_n = (manning_n + beyond(manning_n, axis)) / 2
    drag = GRAVITY * seconds * manning_n**2 * whole / np.maximum(depth_m, 1e-12) ** (7 / 3)
    # One Newton step from the last flow towards flow (1 + drag) = push, so thin sheets stay calm.
    flow = (push + drag * q) / (1 + 2 * drag)

    critical = depth_m * np.sqrt(GRAVITY * depth_m)
    share = FACE_SHARE * basin.cell_m / seconds
    forward, backward = (np.minimum(critical, share * giver) for giver in (h, beyond(h, axis)))
    for at in np.flatnonzero(basin.crests.south == (axis == 0)):
        face = basin.crests.rows[at], basin.crests.columns[at]
        here_m, there_m = surface_m[face], surface_beyond_m[face]
        sills = crest_sills(basin, int(at), sill_m[face], water.seconds)
        per_m = GRAVITY * depth_m[face] * seconds / basin.cell_m
        onward = crest_limit(sills, here_m, there_m, q[face], per_m)
        back = crest_limit(sills, there_m, here_m, -q[face], per_m)
        forward[face], backward[face] = min(forward[face], onward), min(backward[face], back)
    return np.asarray(np.clip(flow, -backward, forward))


def crest_sills(basin: Basin, at: int, ground_m: float, now_s: float) -> list[tuple[float, float]]:
    """The height of each part of a crest's face, with its share of the face's width."""
    crests = basin.crests
    crest_m = max(crests.height_m[at], ground_m)
    width = np.broadcast_to(crests.length_share, crests.rows.shape)[at]
    for breach in sorted(basin.breaches, key=lambda breach: breach.start_min):
        for face, floor_m in np.broadcast(breach.faces, breach.floor_m):
            if face == at:
                gap = min(breach.width_m / len(breach.faces) / basin.cell_m, width)
                done = np.clip(
                    (now_s / 60 - breach.start_min) / (breach.duration_min or 1e-5), 0, 1
                )
                sunk_m = done * (crest_m - np.clip(floor_m, ground_m, crest_m))
                return [(crest_m, width - gap), (crest_m - sunk_m, gap)]
    return [(crest_m, width)]


def crest_limit(
    sills: list[tuple[float, float]], head_m: float, tail_m: float, last: float, per_m: float
) -> float:
    """The most that passes in a step. Each metre of fall would add `per_m` to the `last` flow.

    A drowned weir's flow hangs on millimetres of fall, and as a plain limit would chatter. So it
    acts as friction, which leads to the same steady flow.
    """
    loss_m, lowest_m = max(head_m - tail_m, LEAST_LOSS_M), sills[-1][0]
    steady = sum(part * weir_flow(head_m - top, head_m - top - loss_m) for top, part in sills)
    if not steady or tail_m - lowest_m <= 2 / 3 * (head_m - lowest_m):
        return steady
    driven = max(last + per_m * (head_m - tail_m), 0)
    return float(2 * driven / (1 + np.sqrt(1 + 4 * per_m * loss_m * driven / steady**2)))


def weir_flow(head_m: float, tail_m: float, opening_m: float = np.inf) -> float:
    """Flow per metre over a broad sill, by Bernoulli, from the water above it on each side.

    The water on the sill is two thirds of the head, unless the tail water is higher and drowns it.

    >>> round(weir_flow(head_m=1.0, tail_m=-2.0), 3), round(weir_flow(head_m=1.0, tail_m=0.9), 3)
    (1.705, 1.26)
    """
    if head_m <= max(tail_m, 0):
        return 0.0
    surface_m = max(min(2 / 3 * head_m, opening_m), tail_m)
    return float(min(surface_m, opening_m) * np.sqrt(2 * GRAVITY * (head_m - surface_m)))


def draw_water(basin: Basin, depth_m: FloatArray, now_s: float, seconds: float) -> None:
    """Take out of `depth_m` what pumps lift and gates let out in a step."""
    for pump in basin.pumps:
        cells = pump.rows, pump.columns
        running_s = np.clip(pump.stops_min * 60 - now_s, 0, seconds)
        held_m3 = depth_m[cells].sum() * basin.cell_m**2
        depth_m[cells] *= max(1 - pump.flow_m3_s * running_s / max(held_m3, 1e-12), 0)
    for gate in basin.gates:
        head_m = depth_m[gate.intake]
        flow_m3_s = gate.width_m * weir_flow(head_m, 0, gate.height_m)
        taken_m = min(flow_m3_s * seconds / basin.cell_m**2, FACE_SHARE * head_m)
        depth_m[gate.intake] -= taken_m * np.clip((gate.stops_min * 60 - now_s) / seconds, 0, 1)


def before(values: FloatArray, axis: int) -> FloatArray:
    """The value across each cell's north face (axis 0) or west face (axis 1); zero off the grid."""
    return np.flip(beyond(np.flip(values), axis))
