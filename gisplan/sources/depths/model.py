"""What counts as depth, the ground that it is read for, and the map that is handed on."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from affine import Affine
from pyproj import CRS

from gisplan.arrays import FloatArray
from gisplan.language.message import Message
from gisplan.sources.grids.names import Wanted
from gisplan.sources.grids.rasters import apply

MOST_CELLS = 25_000_000
DEEPEST_M = 100
NOT_WATER = (
    r"(?!.*(veloc|speed|depth_(x_|x?v(_|$)|min(_|$))"
    r"|(precip[a-z]*|rain(fall)?|snow|infiltration)_depth))"
)
DEPTH = Wanted(
    "water depth",
    (
        r"h|(water_?|flood_?)?depth|wd",
        NOT_WATER + r".*(depth|profond|profund|tiefe|diepte|calado|hauteur_(d_)?eau).*",
        r"(.*_)?(hmax|d_max|dmax)(_.*)?",
    ),
    {
        "velocity": r"veloc[a-z]*|vel|speed|vitesse|[a-z]*geschwindigkeit|v_?max"
        r"|depth_x?v|^[uv]$|m_s",
        "rainfall": r"precip[a-z]*|rain(fall)?|cumprcp|pluie|chuva|lluvia|niederschlag|snow",
        "water levels": r"wsel?|wsp|zs(max)?|(water|sea)_?(surface|level(?!_rise))|stage"
        r"|(flood|max)_?level|^level|niveau|nivel|wasserspiegel[a-z]*",
        "ground levels": r"zb|dem|dtm|dep$|elev(ation)?|altitude|^terrain|bed_level|subgrid",
        "times": r"duration|arrival|recession|t_?max|percent_time",
        "a mask": r"msk|^mask$",
        "a hazard rating": r"hazard_(rating|index)|z0|zuk\d|zaem\d",
        "other model output": r"depth_min|[a-z]*inf(iltration)?|shear|froude|courant|discharge"
        r"|manning|roughness|wind|wave|hm0|pressure|sfincs_his",
    },
    from_levels=True,
)


@dataclass(frozen=True)
class Canvas:
    """A north-up grid in metres."""

    shape: tuple[int, int]
    transform: Affine
    crs: CRS

    def finer(self, cell_m: float) -> "Canvas":
        """The same ground in cells of about that size, as far as memory allows."""
        rows, columns = self.shape
        most = int((MOST_CELLS / (rows * columns)) ** 0.5)
        parts = max(1, min(round(self.transform.a / cell_m), most))
        return Canvas(
            (rows * parts, columns * parts), self.transform @ Affine.scale(1 / parts), self.crs
        )

    def points(self, rows: FloatArray, columns: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The x and y of every pairing of those fractional rows and columns."""
        return apply(self.transform, *np.meshgrid(columns, rows))


@dataclass(frozen=True, eq=False)
class DepthMaps:
    """`read(i)` is map i in float32 metres: 0 where dry, NaN where unknown."""

    read: Callable[[int], FloatArray]
    minutes: FloatArray | None  # since the opening, for each map; None for one map with no time
    transform: Affine
    crs: CRS
    notes: tuple[Message, ...]
    lasts_min: float | None = None  # how long the water of a map with no time stands, if known
    return_period_y: float | None = None
