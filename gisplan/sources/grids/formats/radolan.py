"""RADOLAN, the German weather service's radar composite: a text header, then 16 bits a pixel."""

import re
from datetime import UTC, datetime
from typing import Any

import numpy as np
from affine import Affine
from pyproj import CRS, Proj

from gisplan.arrays import FloatArray
from gisplan.errors import InputError
from gisplan.sources.files.archives import open_bytes
from gisplan.sources.files.source import Source, reading
from gisplan.sources.grids.frame import Frame, Window
from gisplan.sources.grids.grid import AffineGrid
from gisplan.sources.grids.names import Wanted

HEADER = re.compile(rb"([A-Z%][A-Z\d])(\d{6})\d{5}(\d{4})BY")
GRID_NAME = re.compile(r"(RW|RY|YW|SF)[-_]?(2017\.002_)?20\d{6}[-_]\d{4}")  # of an ASCII grid
PERIODS_MIN = {"RW": 60, "RY": 5, "YW": 5, "SF": 1440}
PROJECTION = "+proj=stere +lat_0=90 +lat_ts=60 +lon_0=10"
SPHERE, ELLIPSOID = CRS(f"{PROJECTION} +R=6370040"), CRS(f"{PROJECTION} +ellps=WGS84")
# By rows and columns, the kilometres from a grid's west and south edges to 9 E, 51 N.
REFERENCE_KM = {
    (900, 900): (450, 450),
    (1100, 900): (370, 550),
    (1200, 1100): (470, 600),
    (1500, 1400): (600, 800),
}
NOT_RAIN = {
    **dict.fromkeys(("RX", "EX", "WX", "WN", "PG", "PC"), "radar reflectivity"),
    **{"RE": "the share of snow and hail", "HG": "kinds of precipitation", "RD": "differences"},
}
VALUE, MISSING, CLUTTER = 0x0FFF, 0x2000, 0x8000


def on_its_grid(dataset: Any) -> bool:
    """A raster of 1 km cells over Germany in RADOLAN's projection. Its ASCII grids name no CRS."""
    x, y = dataset.transform.c, dataset.transform.f
    there = dataset.res == (1000, 1000) and -7e5 < x < 8e5 and -5.1e6 < y < -3.5e6
    return there and (not dataset.crs or "radolan" in dataset.crs.to_wkt().lower())


def radolan_frame(source: Source, wanted: Wanted) -> Frame:
    """The total of a period that ends at the header's time, or for a forecast that much later."""
    with reading(source, "RADOLAN"), open_bytes(source.path) as file:
        header = file.read(4096).partition(b"\x03")[0].decode("latin-1")
        product, fields = (
            header[:2],
            dict(re.findall(r"(VS|PR|INT|U|VV)(?: E)? *([-+]?\d+)", header)),
        )
        if product in NOT_RAIN or product[0] == "%":
            raise wanted.refusal(source, NOT_RAIN.get(product, "percentages"))
        sizes = re.search(r"GP *(\d+)x *(\d+)", header)
        shape = (int(sizes[1]), int(sizes[2])) if sizes else (0, 0)
        if shape not in REFERENCE_KM or not {"PR", "INT"} <= fields.keys():
            raise InputError(
                f"{source} is no RADOLAN composite of rain. Give RW, RY, YW, RV or SF."
            )
        stamp = datetime.strptime(header[2:8] + header[13:17], "%d%H%M%m%y").replace(tzinfo=UTC)
        end_min = stamp.timestamp() / 60 + int(fields.get("VV", 0))
        period_min = int(fields["INT"]) * (1440 if fields.get("U") == "1" else 1)
        mm = np.float32(10.0 ** int(fields["PR"]))
    crs = ELLIPSOID if int(fields.get("VS", 0)) >= 5 else SPHERE
    west, south = np.array(Proj(crs)(9, 51)) - 1000 * np.array(REFERENCE_KM[shape])

    def read(window: Window) -> FloatArray:
        with reading(source, "RADOLAN"), open_bytes(source.path) as file:
            data = file.read(len(header) + 1 + 2 * shape[0] * shape[1])[len(header) + 1 :]
            stored = np.frombuffer(data, "<u2").reshape(shape)[window]
        return np.where(stored & (MISSING | CLUTTER), np.float32(np.nan), (stored & VALUE) * mm)

    grid = AffineGrid(shape, Affine(1000, 0, west, 0, 1000, south), wanted.crs(source, crs))
    names = product, "precipitation"
    return Frame(source, grid, read, "mm", names, end_min, end_min - period_min, product=product)
