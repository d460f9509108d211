"""Which cells and faces a block of steps works on, and in what order.

Arrays are flat, over a grid with `row` cells in a row and a ring of walls around it. Face 2n is
east of cell n, and face 2n + 1 south of it. `place` is scratch, by face or cell, and is left at 0.
"""

import numpy as np

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.storage.kernels import kernel

NEAR_M = 0.05  # a face is worked on if the water is within this of topping it


@kernel
def choose(
    wet: IntArray, others: IntArray, row: int, bed_m: FloatArray, depth_m: FloatArray,
    land: BoolArray, chosen: BoolArray, place: IntArray,
) -> IntArray:  # fmt: skip
    """Mark in `chosen` the faces that water may cross. Return their cells, and the `others`."""
    cells, count = np.empty(5 * len(wet) + len(others), np.int64), 0
    for n in range(len(wet) + len(others)):
        cell = wet[n] if n < len(wet) else others[n - len(wet)]
        if not place[cell]:
            place[cell], cells[count], count = 1, cell, count + 1
    for cell in wet:
        top_m = bed_m[cell] + depth_m[cell] + NEAR_M
        for side in range(4):
            stride = row if side & 1 else 1
            beyond = cell - stride if side & 2 else cell + stride
            if top_m > bed_m[beyond] and (land[cell] or land[beyond]):
                chosen[2 * min(cell, beyond) + (side & 1)] = True
                if not place[beyond]:
                    place[beyond], cells[count], count = 1, beyond, count + 1
    for n in range(count):
        place[cells[n]] = 0
    return cells[:count]


@kernel
def list_faces(
    cells: IntArray, row: int, chosen: BoolArray, place: IntArray, flow_m2_s: FloatArray
) -> tuple[IntArray, IntArray, FloatArray]:
    """The chosen faces, in the order of the first of their two `cells`. It clears `chosen`.

    Returns them; their `high`, `low`, `before` and `after`, as `Faces` has those; and the sum of
    the four flows at right angles to each.
    """
    faces, links, count = (
        np.empty(2 * len(cells), np.int64),
        np.empty((4, 2 * len(cells)), np.uint32),
        0,
    )
    for n in range(len(cells)):
        place[cells[n]] = n
    for n in range(len(cells)):
        for side in range(4):
            stride = row if side & 1 else 1
            beyond = cells[n] - stride if side & 2 else cells[n] + stride
            face = 2 * min(cells[n], beyond) + (side & 1)
            if face >= 0 and chosen[face]:
                chosen[face], faces[count] = False, face
                links[0, count], links[1, count] = n, place[beyond]
                count += 1
    for cell in cells:
        place[cell] = 0
    for n in range(count):
        place[faces[n]] = n + 1
    across = np.empty(count, np.float32)
    for n in range(count):
        face = faces[n]
        on, back = (2 * row, 2) if face & 1 else (2, 2 * row)
        links[2, n], links[3, n] = place[face - on], place[face + on]
        here, there = face ^ 1, (face ^ 1) + on
        across[n] = (
            flow_m2_s[here] + flow_m2_s[here - back] + flow_m2_s[there] + flow_m2_s[there - back]
        )
    for n in range(count):
        place[faces[n]] = 0
    return faces[:count], links, across
