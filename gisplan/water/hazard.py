"""Flood hazard classes H1 to H6, of the Australian guideline (Smith, Davey and Cox 2014)."""

import numpy as np
from numpy.typing import NDArray

from gisplan.arrays import FloatArray

# The most that each of H1 to H5 allows. H6 is anything beyond.
FLOW_LIMITS_M2_S = (0.3, 0.6, 0.6, 1.0, 4.0)
DEPTH_LIMITS_M = (0.3, 0.5, 1.2, 2.0, 4.0)
SPEED_LIMITS_M_S = (2.0, 2.0, 2.0, 2.0, 4.0)
UNSAFE_FOR_BUILDINGS = 5  # from this class on


def hazard_class(
    depth_m: FloatArray, speed_m_s: FloatArray, flow_m2_s: FloatArray | None = None
) -> NDArray[np.uint8]:
    """The first class whose three limits all hold; 0 where it is dry or the depth is unknown.

    `flow_m2_s` is depth times speed unless it is given. No limit falls from one class to the
    next, so the three peaks of a flood give the worst class of any one moment in it.

    >>> hazard_class(np.array([0, 0.2, 0.2, 1.0, 1.5, 3]), np.array([0, 1, 2.5, 0.5, 0, 2]))
    array([0, 1, 5, 3, 4, 6], dtype=uint8)
    """
    flow_m2_s = depth_m * speed_m_s if flow_m2_s is None else flow_m2_s
    classes = np.ones(np.shape(depth_m), np.uint8)
    for flow, depth, speed in zip(FLOW_LIMITS_M2_S, DEPTH_LIMITS_M, SPEED_LIMITS_M_S, strict=True):
        classes += (flow_m2_s > flow) | (depth_m > depth) | (speed_m_s > speed)
    return classes * (depth_m > 0)
