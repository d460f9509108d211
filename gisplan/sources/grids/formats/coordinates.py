"""The grid of a NetCDF variable, from its CF coordinates and grid mapping."""

import re
from contextlib import suppress

import numpy as np
import xarray as xr
from affine import Affine
from pyproj import CRS
from pyproj.exceptions import CRSError

from gisplan.arrays import FloatArray
from gisplan.errors import InputError
from gisplan.sources.files.source import Source
from gisplan.sources.geometry.crs import LON_LAT, project_points
from gisplan.sources.grids.grid import AffineGrid, CurvilinearGrid, Grid
from gisplan.sources.grids.names import Wanted

# For a coordinate's name, standard name or units.
ROLES = {
    "lon": r"(nav_|x)?lon(g|gitude|s)?(_\d)?|degrees?_?e(ast)?",
    "lat": r"(nav_|x)?lat(itude|s)?(_\d)?|degrees?_?n(orth)?",
    "x": r"xc?|rlon|easting|projection_x_coordinate|grid_longitude",
    "y": r"yc?|rlat|northing|projection_y_coordinate|grid_latitude",
}
CRS_VARIABLES = ("crs", "spatial_ref", "projection", "proj")
CRS_ATTRIBUTES = ("epsg_code", "epsg", "EPSG", "proj4", "proj4_params", "proj4string", "crs")
Axes = tuple[xr.DataArray, xr.DataArray]


def is_coordinate(variable: xr.DataArray) -> bool:
    """A variable that places others."""
    return any(_plays(variable, role) for role in ROLES)


def find_grid(
    source: Source, dataset: xr.Dataset, variable: xr.DataArray, wanted: Wanted
) -> tuple[Grid, tuple[str, str]]:
    """A variable's grid, and the names of its axes along rows and along columns."""
    degrees, xy = (_pair(dataset, variable, *roles) for roles in (("lon", "lat"), ("x", "y")))
    declared = _declared_crs(dataset, variable, xy)
    placed = xy is not None and (declared is not None or source.get("crs") is not None)
    if degrees and (degrees[0].ndim == 1 or not placed):
        return _grid(source, degrees, wanted.crs(source, LON_LAT) or LON_LAT)
    if xy is None:
        raise InputError(
            f"{source}: {variable.name} has no longitude and latitude, and no x and y. "
            "Save it with CF coordinates, or as a GeoTIFF."
        )
    x, y = xy
    crs = wanted.crs(source, declared)
    if crs is not None and crs.is_projected and _in_km(x):
        per_km = 1000 / crs.axis_info[0].unit_conversion_factor
        x, y = x.astype(float) * per_km, y.astype(float) * per_km
    return _grid(source, (x, y), crs)


def _plays(variable: xr.DataArray, role: str) -> bool:
    words = variable.name, variable.attrs.get("standard_name"), variable.attrs.get("units")
    return any(re.fullmatch(ROLES[role], str(word), re.IGNORECASE) for word in words)


def _in_km(axis: xr.DataArray) -> bool:
    return str(axis.attrs.get("units", "")).lower().startswith(("km", "kilomet"))


def _pair(dataset: xr.Dataset, variable: xr.DataArray, east: str, north: str) -> Axes | None:
    """Two coordinates that between them span two of the variable's axes."""
    over = [dataset[n] for n, v in dataset.variables.items() if set(v.dims) <= set(variable.dims)]
    # WRF repeats its coordinates at every time.
    over = [found[0] if found.ndim == 3 else found for found in over if found.ndim]
    for x in (found for found in over if _plays(found, east)):
        for y in (found for found in over if _plays(found, north)):
            if x.ndim == y.ndim and len({*x.dims, *y.dims}) == 2:
                return x, y
    return None


def _declared_crs(dataset: xr.Dataset, variable: xr.DataArray, xy: Axes | None) -> CRS | None:
    names = str(variable.attrs.get("grid_mapping", "")).split(":")[0], *CRS_VARIABLES
    holders = [dict(dataset[name].attrs) for name in names if name in dataset.variables]
    for attributes in (*holders, dict(dataset.attrs)):
        for key in ("false_easting", "false_northing"):
            if key in attributes and xy and _in_km(xy[0]) and abs(attributes[key]) < 2e4:
                attributes[key] = attributes[key] * 1000
        with suppress(CRSError, KeyError):
            # Without a meridian, pyproj spends a third of a second looking up Greenwich.
            return CRS.from_cf({"longitude_of_prime_meridian": 0.0, **attributes})
        for key in (key for key in CRS_ATTRIBUTES if key in attributes):
            with suppress(CRSError):
                return CRS.from_user_input(str(attributes[key]))
    with suppress(CRSError, KeyError, TypeError, ValueError):
        return CRS.from_epsg(int(dataset["crs"]))  # as SFINCS writes it
    return None


def _grid(source: Source, axes: Axes, crs: CRS | None) -> tuple[Grid, tuple[str, str]]:
    east, north = axes
    xy = (north.dims[0], east.dims[0]) if east.ndim == 1 else east.dims
    names = str(xy[0]), str(xy[1])
    x, y = east.to_numpy().astype(float), north.to_numpy().astype(float)
    if min(x.size, y.size, *x.shape) < 2:
        raise InputError(
            f"{source} is one pixel wide, so the size of its pixels is unknown. "
            "Cut a larger part, or give the values as a table."
        )
    if east.ndim == 1:
        x = np.unwrap(x, period=360) if crs is not None and crs.is_geographic else x
        x, y = np.broadcast_arrays(x, y[:, None])
    else:
        y = north.transpose(*xy).to_numpy().astype(float)
    if transform := _even(x, y):
        return AffineGrid((x.shape[0], x.shape[1]), transform, crs), names
    lon, lat = project_points(x, y, crs, LON_LAT)
    known = (np.abs(lat) <= 90) & (np.abs(lon) <= 720)
    if not known.any():
        raise InputError(f"{source} has no valid coordinates. Check its CRS, or export it again.")
    return CurvilinearGrid(np.where(known, lon, np.nan), np.where(known, lat, np.nan)), names


def _even(x: FloatArray, y: FloatArray) -> Affine | None:
    """The transform of evenly spaced centres, which may be rotated, allowing for their rounding."""
    rows, columns = (size - 1 for size in x.shape)
    (a, b), (d, e) = (((v[0, -1] - v[0, 0]) / columns, (v[-1, 0] - v[0, 0]) / rows) for v in (x, y))
    centres = Affine(a, b, x[0, 0], d, e, y[0, 0])
    if centres.is_degenerate:
        return None
    # SFINCS writes 32 bits, which round a northing to half a metre.
    rounding = np.spacing(np.float32(max(abs(x[0, 0]), abs(y[0, 0])))) / np.hypot(a, d)
    down, across = np.arange(rows + 1), np.arange(columns + 1)
    for row, column in ((rows, across), (rows // 2, across), (down, columns), (down, columns // 2)):
        found = ~centres @ (x[row, column], y[row, column])
        if not np.hypot(found[0] - column, found[1] - row).max() < 1 / 20 + min(2 * rounding, 0.5):
            return None
    return centres @ Affine.translation(-0.5, -0.5)
