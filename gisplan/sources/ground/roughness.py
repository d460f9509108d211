"""Manning's roughness, as one number or a raster."""

from dataclasses import replace

import numpy as np

from gisplan.errors import InputError
from gisplan.language.message import message
from gisplan.sources.files.source import split_source
from gisplan.sources.geometry.crs import Bounds
from gisplan.sources.grids.rasters import Raster, read_raster

SMOOTHEST_N, ROUGHEST_N = 0.005, 1.0


def read_roughness(given: str, bounds: Bounds | None) -> Raster | float:
    """A value of n, or the part of a raster of them that lies over `bounds`.

    >>> read_roughness("0,035", None)
    0.035
    """
    roughness: Raster | float
    try:
        roughness = float(given.replace(",", "."))
    except ValueError:
        roughness = read_raster(given, bounds)
    values = np.array([roughness]) if isinstance(roughness, float) else roughness.values
    known = values[~np.isnan(values)]
    wrong = known[(known < SMOOTHEST_N) | (known > ROUGHEST_N)]
    if wrong.size or not known.size:
        raise InputError(
            f"--manning {given} gives {f'{wrong[0]:g}' if wrong.size else 'no value'}. Manning's n "
            f"runs from {SMOOTHEST_N} to {ROUGHEST_N:g}, such as 0.02 for a road: convert "
            "Strickler's K as 1/K, and in a raster mark unknown cells as nodata."
        )
    if isinstance(roughness, float):
        return roughness
    line = split_source(given).understood(
        message("read.manning", low=known.min(), high=known.max())
    )
    return replace(roughness, notes=(line,))
