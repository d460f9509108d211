"""What counts as depth, how people write it, and the map that is handed on."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from affine import Affine
from pyproj import CRS

from gisplan.arrays import FloatArray
from gisplan.errors import InputError
from gisplan.language.message import Message
from gisplan.sources.files.source import Source
from gisplan.sources.files.units import metres_in
from gisplan.sources.grids.names import Wanted
from gisplan.sources.grids.rasters import apply
from gisplan.sources.typed.quantities import NUMBER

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
        r"|vmag|[a-z]*snelheid|max_vc|uv|dx?v|depth_x?v|^[uv]$|m_s",
        "rainfall": r"precip[a-z]*|rain(fall)?|cumprcp|pluie|chuva|lluvia|niederschlag|snow",
        "water levels": r"wsel?|wsp|zs(max)?|(water|sea)_?(surface|level(?!_rise))|stage"
        r"|(flood|max)_?level|^level|niveau|nivel|wasserspiegel[a-z]*|(max)?wl|mxe|^cota"
        r"|wa(ss|t)erstand",
        "ground levels": r"zb|dem|dtm|dep$|elev(ation)?|altitude|^terrain|bed_level|subgrid",
        "times": r"duration|arrival|recession|t_?max|percent_time",
        "a mask": r"msk|^mask$",
        "a hazard rating": r"hazard_(rating|index)|z0|zuk\d|zaem\d",
        "other model output": r"depth_min|[a-z]*inf(iltration)?|shear|froude|courant|discharge"
        r"|manning|roughness|wind|wave|hm0|pressure|sfincs_his",
    },
    from_levels=True,
)
OVER = r"^(>|≥|over|more|above|greater|plus|sup)|\+$"
JUST_OVER_M = 0.01


@dataclass(frozen=True)
class Canvas:
    """The ground onto which a flood map is read: a north-up grid in metres."""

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
    """A flood as one map or a series of them.

    `read(i)` is map i in float32 metres: 0 where dry, NaN where unknown.
    """

    read: Callable[[int], FloatArray]
    minutes: FloatArray | None  # since the opening, for each map; None for one map with no time
    transform: Affine
    crs: CRS
    notes: tuple[Message, ...]
    lasts_min: float | None = None  # how long the water of a map with no time stands, if known
    return_period_y: float | None = None


def class_depth_m(text: str, usual_m: float = 1.0) -> float | None:
    """The deep end of a depth class, as its shallow end would understate the danger.

    >>> [class_depth_m(text) for text in ("0,5 - 1 m", "< 30 cm", "> 2", "deep")]
    [0.99, 0.29, 2.01, None]
    """
    words = text.strip().lower()
    found = re.findall(rf"({NUMBER}) ?([a-z]*)", words)
    if not 1 <= len(found) <= 2:
        return None
    last_m = metres_in(found[-1][1]) or usual_m
    ends_m = [
        float(number.replace(",", ".")) * (metres_in(unit) or last_m) for number, unit in found
    ]
    if len(found) == 1 and re.search(OVER, re.sub(r"^h ?", "", words)):
        return round(ends_m[0] + JUST_OVER_M, 4)
    if len(found) == 2 or re.search(r"<|≤|under|less|below|up to|moins|inf", words):
        return round(max(max(ends_m) - JUST_OVER_M, 0), 4)
    return ends_m[0] if re.fullmatch(rf"{NUMBER} ?[a-z]*", words) else None


def typed_m(source: Source, text: str) -> float:
    """A depth that the user typed after the file's name."""
    depth_m = class_depth_m(text)
    if depth_m is None or depth_m > DEEPEST_M:
        raise InputError(f"{source}: {text!r} is not a depth. Give metres, as in 0.5.")
    return depth_m


def typed_classes_m(source: Source, found: Iterable[str]) -> dict[str, float]:
    """The depth that `::classes=low:0.3,high:1` gives each class in the file. Class 0 is dry."""
    pairs = (pair.rpartition(":") for pair in (source.get("classes") or "").split(",") if pair)
    typed = {"0": 0.0} | {name.strip().casefold(): typed_m(source, m) for name, _, m in pairs}
    names = sorted(set(found) - {""})
    if missing := [name for name in names if name.casefold() not in typed]:
        form = ",".join(f"{name}:METRES" for name in names[:12] if name != "0")
        question = f"How deep is the class {missing[0]!r}, and every other?"
        source.ask("classes", question, {form: "0 for one that is dry"})
        source.settle()
    return {name: typed[name.casefold()] for name in names}
