"""Frames from CF NetCDF, and from HDF5 laid out like it, such as IMERG."""

import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import h5py
import numpy as np
import pandas as pd
import xarray as xr

from gisplan.arrays import FloatArray
from gisplan.errors import InputError
from gisplan.sources.files.limits import MAX_FRAMES
from gisplan.sources.files.source import Source, reading
from gisplan.sources.grids.formats import sfincs
from gisplan.sources.grids.formats.coordinates import find_grid, is_coordinate
from gisplan.sources.grids.frame import Frame, Window
from gisplan.sources.grids.names import Wanted
from gisplan.sources.tables.numbers import is_nodata
from gisplan.sources.tables.stamps import DAY_MIN
from gisplan.sources.tables.times import Times
from gisplan.sources.typed.quantities import minutes_in

DESCRIBING = ("standard_name", "long_name", "description")
NOT_THE_END = re.compile(r"start|begin|ref|init|bnds|bounds", re.IGNORECASE)
NOT_TIME = re.compile(r"memb|ens|numb|realiz|lev|height|alt|depth|^z$|perc|quant|period", re.I)
UNSET_FILL = 9e36  # what NetCDF leaves in values that were never written


def netcdf_frames(source: Source, wanted: Wanted, files: ExitStack) -> list[Frame]:
    """One frame per time of the wanted variable, whatever the order of its axes."""
    with _decoding(source):
        dataset = files.enter_context(_open(source))
        if any(v.attrs.get("cf_role") == "mesh_topology" for v in dataset.variables.values()):
            raise InputError(
                f"{source} holds a mesh or a quadtree, and not a grid. Export the {wanted.name} as "
                "a GeoTIFF."
            )
        variables = _gridded(dataset)
        frames_of = partial(_frames, source, wanted, dataset)
        if wanted.from_levels and sfincs.BED in variables:
            held = [name for name in variables if name in sfincs.SERIES + sfincs.MAXIMA]
            if held and source.get("variable"):
                held = [source.pick("variable", variables, dict.fromkeys(held, ""))]
            if frames := sfincs.depth_frames(held, frames_of):
                return frames
        return frames_of(wanted.choose(source, variables))


def _frames(source: Source, wanted: Wanted, dataset: xr.Dataset, name: str) -> list[Frame]:
    variable = dataset[name]
    grid, map_axes = find_grid(source, dataset, variable, wanted)
    clock = _clock(dataset, variable, map_axes)
    variable = _as_series(source, variable, clock, map_axes)
    units = str(variable.attrs.get("units", variable.attrs.get("Units", "")))
    frame = partial(
        Frame,
        source,
        grid,
        units=units,
        names=_names(variable),
        integers=variable.dtype.kind in "iu",
    )
    steps = range(variable.size // (grid.shape[0] * grid.shape[1]))
    reads = [partial(_read, source, variable, step, map_axes) for step in steps]
    if clock is None or not (abs(clock) < UNSET_FILL).any():
        return list(map(frame, reads))
    starts, ends = _periods(dataset, variable, clock)
    days = ends.dated and not (ends.minutes % DAY_MIN).any()
    return [
        frame(read, end_min=end, start_min=start, dated=ends.dated, whole_day=days)
        for read, start, end in zip(reads, starts, ends.minutes, strict=False)
        if not np.isnan(end)  # a model may stop before it has written every step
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


def _names(variable: xr.DataArray) -> tuple[str, ...]:
    return str(variable.name), *(str(variable.attrs[k]) for k in DESCRIBING if k in variable.attrs)


def _gridded(dataset: xr.Dataset) -> dict[str, tuple[str, ...]]:
    return {
        str(name): (*_names(variable), str(variable.attrs.get("units", "")))
        for name, variable in dataset.data_vars.items()
        if variable.ndim >= 2
        and variable.size
        and variable.dtype.kind in "fiu"
        and not is_coordinate(variable)
        and not re.search(r"bnds|bounds", str(name))
    }


def _times(variable: xr.DataArray, clock: xr.DataArray) -> Times:
    """Dates that xarray decodes, or time elapsed. What it lacks of units it takes from `clock`."""
    attributes = clock.attrs | variable.attrs
    units = re.sub(r"^.*since", lambda found: found[0].lower(), attributes["units"], flags=re.I)
    values = variable.to_numpy().astype(float).ravel()
    minutes, known = np.full(len(values), np.nan), np.abs(values) < UNSET_FILL
    if "since" not in units:
        return Times(values * (minutes_in(f"1{units}") or np.nan), dated=False)
    if known.any():
        coded = {"units": units, "calendar": attributes.get("calendar", "standard")}
        dates = xr.coders.CFDatetimeCoder().decode(xr.Variable("t", values[known], coded)).values
        # Counted from the first date, a model's calendar of 360 or 365 days serves like ours.
        elapsed_min = pd.to_timedelta(dates - dates[0]).total_seconds() / 60
        minutes[known] = pd.Timestamp(str(dates[0])).timestamp() / 60 + elapsed_min
    return Times(minutes, dated=True)


def _clock(dataset: xr.Dataset, variable: xr.DataArray, map_axes: tuple[str, str]) -> Any:
    """The variable that times each step: along one of its axes, else a single value."""
    others = set(variable.dims) - set(map_axes)
    clocks = [
        dataset[name]
        for name, found in dataset.variables.items()
        if found.ndim <= 1 and (set(found.dims) <= others or found.size == 1)
        if not NOT_THE_END.search(f"{name} {found.attrs.get('standard_name', '')}")
        if re.search(r"(?i)since|^(sec|min|hour|day)[a-z]*$", str(found.attrs.get("units", "")))
        if found.dtype.kind in "fiu"
    ]

    def fitness(clock: xr.DataArray) -> tuple[int, bool, bool]:
        return clock.size, "since" in clock.attrs["units"], "valid" in str(clock.name)

    best = max(clocks, key=fitness, default=None)
    several = any(variable.sizes[axis] > 1 for axis in others)
    return None if best is None or (several and best.size == 1 and not best.dims) else best


def _as_series(
    source: Source, variable: xr.DataArray, clock: Any, map_axes: tuple[str, str]
) -> xr.DataArray:
    """The variable with no axis but the map's two and that of its steps."""
    others = [axis for axis in variable.dims if axis not in map_axes]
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


def _periods(dataset: xr.Dataset, variable: xr.DataArray, clock: xr.DataArray) -> tuple[Any, Times]:
    """When each step starts, or None if the file does not say, and when it ends."""
    ends = _times(clock, clock)
    bounds = dataset.get(clock.attrs.get("bounds", f"{clock.name}_bnds"))
    if bounds is not None and bounds.size == 2 * clock.size:
        pairs = np.sort(_times(bounds, clock).minutes.reshape(-1, 2))
        return pairs[:, 0], Times(pairs[:, 1], ends.dated)
    if "start_time" in dataset.variables and dataset["start_time"].size == clock.size:
        starts = _times(dataset["start_time"], clock).minutes
        if (starts < ends.minutes).all():
            return starts, ends
    summed = re.search(r"sum \(interval: ([^)]+)\)", str(variable.attrs.get("cell_methods", "")))
    if clock.size == 1 and summed and (period_min := minutes_in(summed[1])):
        return ends.minutes - period_min, ends
    return [None] * clock.size, ends


def _read(
    source: Source, variable: xr.DataArray, step: int, map_axes: tuple[str, str], window: Window
) -> FloatArray:
    part: dict[Any, int | slice] = dict.fromkeys(variable.dims, step)
    part.update(zip(map_axes, window, strict=True))
    with _decoding(source):
        values = variable.variable.isel(part).transpose(*map_axes).to_numpy().astype(np.float32)
    # ::nodata is a stored value, from before xarray unpacked it.
    scale, offset = variable.encoding.get("scale_factor", 1), variable.encoding.get("add_offset", 0)
    stored = (values - offset) / scale
    stored = stored.round() if np.dtype(variable.encoding["dtype"]).kind in "iu" else stored
    values[(np.abs(values) > UNSET_FILL) | is_nodata(source, stored)] = np.nan
    return values
