from itertools import combinations

import numpy as np
import pytest

from gisplan.export import palette

# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
VISIONS = {
    "full": np.eye(3),
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
TO_XYZ = np.array([[0.434, 0.376, 0.190], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]])
SEEN_TOGETHER = {
    "water": palette.WATER,
    "people on water": (
        palette.DANGER,
        palette.SAFE_FILL,
        palette.PEOPLE["walking"],
        *palette.WATER[2:],
    ),
    "bars": (palette.BAR["walkers"], palette.BAR["vehicles"]),
    "orders": palette.ORDER.values(),
    "verdicts": palette.VERDICT.values(),
    "states": palette.PEOPLE.values(),
    "units": [palette.UNIT[look] for look in ("on_station", "on_its_way", "blocked")],
}


def lab(colour, vision="full"):
    srgb = np.array(list(bytes.fromhex(colour[1:]))) / 255
    linear = np.where(srgb > 0.04045, ((srgb + 0.055) / 1.055) ** 2.4, srgb / 12.92)
    x, y, z = np.cbrt(TO_XYZ @ np.clip(VISIONS[vision] @ linear, 0, 1))
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("marks", SEEN_TOGETHER)
def test_marks_seen_together_differ_for_colour_blind_readers(marks):
    for vision in VISIONS:
        for one, other in combinations(SEEN_TOGETHER[marks], 2):
            difference = np.linalg.norm(lab(one, vision) - lab(other, vision))
            assert difference > 15, (vision, one, other)


@pytest.mark.parametrize("ramp", ["WATER", "FLOODED_STREET", "DENSITY", "HEAT", "HOLLOW"])
def test_ramps_darken_at_every_step_so_that_they_print_in_grey(ramp):
    assert np.diff([lab(colour)[0] for colour in getattr(palette, ramp)]).max() < -8
