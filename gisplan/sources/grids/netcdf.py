"""Frames from CF NetCDF, and from HDF5 laid out like it, such as IMERG."""

import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import h5py
import numpy as np
import xarray as xr

from gisplan.arrays import FloatArray
from gisplan.errors import InputError
from gisplan.sources.grids.coordinates import find_grid, is_coordinate
from gisplan.sources.grids.frame import Frame, Wanted, Window
from gisplan.sources.limits import MAX_FRAMES
from gisplan.sources.quantities import minutes_in
from gisplan.sources.source import Source, reading
from gisplan.sources.tables.numbers import is_nodata
from gisplan.sources.tables.times import Times, cf_times

DESCRIBING = ("standard_name", "long_name", "description", "cell_methods")
NOT_THE_END = re.compile(r"start|begin|ref|init|bnds|bounds", re.IGNORECASE)
NOT_TIME = re.compile(r"memb|ens|numb|realiz|lev|height|alt|depth|^z$|perc|quant|period", re.I)
UNSET_FILL = 9e36  # what NetCDF leaves in values that were never written


def netcdf_frames(source: Source, wanted: Wanted, files: ExitStack) -> list[Frame]:
    """One frame per time of the wanted variable, whatever the order of its axes."""
    with _decoding(source):
        dataset = files.enter_context(_open(source))
        name = wanted.choose(source, _gridded(dataset))
        variable = dataset[name]
        grid, plane = find_grid(source, dataset, variable, wanted)
        clock = _clock(dataset, variable, plane)
        variable = _as_series(source, variable, clock, plane)
        starts, ends = (None, None) if clock is None else _periods(dataset, variable, clock)
    about = "\n".join([name, *(str(variable.attrs.get(key, "")) for key in DESCRIBING)])
    units = str(variable.attrs.get("units", variable.attrs.get("Units", "")))
    return [
        Frame(
            source,
            grid,
            partial(_read, source, variable, step, plane),
            units,
            about,
            end_min=None if ends is None else float(ends.minutes[step]),
            start_min=None if starts is None else float(starts[step]),
            dated=ends is None or ends.dated,
        )
        for step in range(variable.size // (grid.shape[0] * grid.shape[1]))
    ]


@contextmanager
def _decoding(source: Source) -> Iterator[None]:
    with reading(source, "NetCDF or HDF5"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


def _open(source: Source) -> xr.Dataset:
    options: dict[str, Any] = {"engine": "scipy"}
    if h5py.is_hdf5(source.path):
        with h5py.File(source.path) as file:
            group = "Grid" if isinstance(file.get("Grid"), h5py.Group) else None
        options = {"engine": "h5netcdf", "group": group, "phony_dims": "sort"}
    return xr.open_dataset(
        source.path, decode_times=False, decode_timedelta=False, cache=False, **options
    )


def _gridded(dataset: xr.Dataset) -> dict[str, list[str]]:
    return {
        str(name): [str(name), str(variable.attrs.get("standard_name", ""))]
        for name, variable in dataset.data_vars.items()
        if variable.ndim >= 2
        and variable.dtype.kind in "fiu"
        and not is_coordinate(variable)
        and not re.search(r"bnds|bounds", str(name))
    }


def _times(variable: xr.DataArray, units: object = "") -> Times | None:
    if variable.dtype.kind not in "fiu":
        return None
    return cf_times(
        variable.to_numpy().astype(float).ravel(), str(variable.attrs.get("units", units))
    )


def _clock(dataset: xr.Dataset, variable: xr.DataArray, plane: tuple[str, str]) -> Any:
    """The variable that times each step: along one of its axes, else a single value."""
    others = set(variable.dims) - set(plane)
    clocks = [
        dataset[name]
        for name, found in dataset.variables.items()
        if found.ndim <= 1 and (set(found.dims) <= others or found.size == 1)
        if not NOT_THE_END.search(f"{name} {found.attrs.get('standard_name', '')}")
        if re.search(r"since|^(sec|min|hour|day)", str(found.attrs.get("units", "")), re.IGNORECASE)
        if _times(dataset[name]) is not None
    ]

    def fitness(clock: xr.DataArray) -> tuple[int, bool, bool]:
        return clock.size, "since" in clock.attrs["units"], "valid" in str(clock.name)

    best = max(clocks, key=fitness, default=None)
    several = any(variable.sizes[axis] > 1 for axis in others)
    return None if best is None or (several and best.size == 1 and not best.dims) else best


def _as_series(
    source: Source, variable: xr.DataArray, clock: Any, plane: tuple[str, str]
) -> xr.DataArray:
    """The variable with no axis but the plane's two and that of its steps."""
    others = [axis for axis in variable.dims if axis not in plane]
    long = [axis for axis in others if variable.sizes[axis] != 1]
    timing = (
        clock.dims
        if clock is not None
        else [axis for axis in long if not NOT_TIME.search(str(axis))]
    )
    if extra := [axis for axis in long if axis not in timing[:1]]:
        raise InputError(
            f"{source}: {variable.name} also varies along {extra[0]!r}, which is neither a place "
            "nor a time. Save one member or level of it as a file of its own."
        )
    if long and not 0 < variable.sizes[long[0]] <= MAX_FRAMES:
        raise InputError(
            f"{source} has {variable.sizes[long[0]]:,} time steps. Give from 1 to {MAX_FRAMES:,}."
        )
    return variable.isel({axis: 0 for axis in others if axis not in long}, drop=True)


def _periods(
    dataset: xr.Dataset, variable: xr.DataArray, clock: xr.DataArray
) -> tuple[FloatArray | None, Times | None]:
    """When each step starts, if the file says, and when it ends."""
    ends = _times(clock)
    assert ends is not None
    bounds_name = clock.attrs.get("bounds", f"{clock.name}_bnds")
    if bounds_name in dataset.variables:
        bounds = _times(dataset[bounds_name], clock.attrs["units"])
        if bounds is not None and bounds.minutes.size == 2 * clock.size:
            pairs = np.sort(bounds.minutes.reshape(-1, 2))
            return pairs[:, 0], Times(pairs[:, 1], ends.dated)
    if "start_time" in dataset.variables and dataset["start_time"].size == clock.size:
        starts = _times(dataset["start_time"])
        if starts is not None and (starts.minutes < ends.minutes).all():
            return starts.minutes, ends
    summed = re.search(r"sum \(interval: ([^)]+)\)", str(variable.attrs.get("cell_methods", "")))
    if clock.size == 1 and summed and (period_min := minutes_in(summed[1])):
        return ends.minutes - period_min, ends
    return None, ends


def _read(
    source: Source, variable: xr.DataArray, step: int, plane: tuple[str, str], window: Window
) -> FloatArray:
    part: dict[Any, int | slice] = dict.fromkeys(variable.dims, step)
    part.update(zip(plane, window, strict=True))
    with _decoding(source):
        values = variable.variable.isel(part).transpose(*plane).to_numpy().astype(np.float32)
    # ::nodata is a stored value, from before xarray unpacked it.
    scale, offset = variable.encoding.get("scale_factor", 1), variable.encoding.get("add_offset", 0)
    stored = (values - offset) / scale
    stored = stored.round() if np.dtype(variable.encoding["dtype"]).kind in "iu" else stored
    values[(np.abs(values) > UNSET_FILL) | is_nodata(source, stored)] = np.nan
    return values
