"""Dikes, breaches, pumps and gates, as the solver takes them: on the grid, in metres."""

from dataclasses import dataclass, field

import numpy as np

from gisplan.arrays import BoolArray, FloatArray, IntArray

Cell = tuple[int, int]  # row, column


@dataclass(frozen=True, eq=False)
class Crests:
    """Thin walls on cell faces, at most one to a face. Each array has one entry per face.

    Water crosses only above the crest, as over a broad-crested weir. A crest under the bed on
    either side is at that bed.
    """

    rows: IntArray = field(default_factory=lambda: np.zeros(0, int))
    columns: IntArray = field(default_factory=lambda: np.zeros(0, int))
    south: BoolArray = field(default_factory=lambda: np.zeros(0, bool))  # else the east face
    height_m: FloatArray = field(default_factory=lambda: np.zeros(0))  # on the bed's datum
    # Metres of wall per metre of face: 0.71 on the staircase that stands for a diagonal wall.
    length_share: FloatArray | float = 1.0


@dataclass(frozen=True, eq=False)
class Breach:
    """A gap whose floor sinks steadily from the crest to `floor_m`. The bed does not change."""

    faces: IntArray  # positions in `Crests`
    width_m: float  # shared equally between the faces; no face gives more than its own length
    start_min: float
    duration_min: float
    floor_m: FloatArray | float = -np.inf  # by face; never under the higher bed beside it


@dataclass(frozen=True, eq=False)
class Pump:
    """Lifts water from its intake cells, in proportion to their depth, while there is any."""

    rows: IntArray
    columns: IntArray
    flow_m3_s: float
    outfall: Cell | None = None  # None, or a cell that is not land: the water leaves the basin
    stops_min: float = np.inf


@dataclass(frozen=True, eq=False)
class Gate:
    """An opening that lets water from `intake` to `outfall` while that is lower, and never back."""

    intake: Cell
    outfall: Cell | None  # land or an outlet, at any distance; None falls freely out of the basin
    width_m: float
    height_m: float = np.inf  # of the opening, above the intake's bed
    stops_min: float = np.inf
