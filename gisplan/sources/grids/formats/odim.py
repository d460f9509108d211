"""Frames from ODIM HDF5, the format of European radar composites."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import h5py
import numpy as np
from affine import Affine
from pyproj import CRS

from gisplan.arrays import FloatArray
from gisplan.errors import InputError
from gisplan.sources.files.source import Source, reading
from gisplan.sources.geometry.crs import LON_LAT, project_points
from gisplan.sources.grids.formats.bands import ODIM_UNITS
from gisplan.sources.grids.frame import Frame, Window
from gisplan.sources.grids.grid import AffineGrid
from gisplan.sources.grids.names import Wanted, time_in_name
from gisplan.sources.tables.numbers import is_nodata


def is_odim(source: Source) -> bool:
    """An HDF5 file with ODIM's groups."""
    with reading(source, "HDF5"), h5py.File(source.path) as file:
        return "dataset1" in file and "what" in file


def odim_frames(source: Source, wanted: Wanted) -> list[Frame]:
    """One frame for each dataset of the wanted quantity."""
    with reading(source, "an ODIM radar product"), h5py.File(source.path) as file:
        layers = list(_layers(file))
        if any("projdef" not in facts for _, facts in layers):
            raise InputError(
                f"{source} holds a radar's raw sweeps, not a map of rain. "
                "Give a composite or image of the quantity RATE or ACRR."
            )
        chosen = wanted.choose(source, {f["quantity"]: [f["quantity"]] for _, f in layers})
        return [
            _frame(source, wanted, data, facts)
            for data, facts in layers
            if facts["quantity"] == chosen
        ]


def _layers(file: h5py.File) -> Iterator[tuple[h5py.Dataset, dict[str, Any]]]:
    """Each array with its attributes, where those of a nearer group prevail."""
    for dataset in (file[name] for name in file if name.startswith("dataset")):
        for layer in (dataset[name] for name in dataset if name.startswith("data")):
            facts: dict[str, Any] = {}
            for group in (file, dataset, layer):
                for part in ("what", "where"):
                    facts.update(group[part].attrs if part in group else {})
            plain = {key: np.ravel(value)[0] for key, value in facts.items() if np.size(value)}
            yield (
                layer["data"],
                {k: v.decode() if isinstance(v, bytes) else v for k, v in plain.items()},
            )


def _frame(source: Source, wanted: Wanted, data: h5py.Dataset, facts: dict[str, Any]) -> Frame:
    crs = wanted.crs(source, CRS(str(facts["projdef"])))
    west, north = project_points(facts["UL_lon"], facts["UL_lat"], LON_LAT, crs)
    east, south = project_points(facts["LR_lon"], facts["LR_lat"], LON_LAT, crs)
    rows, columns = data.shape
    transform = Affine((east - west) / columns, 0, west, 0, (south - north) / rows, north)
    nominal, start, end = (
        (time_in_name(f"{facts.get(f'{when}date')}_{facts.get(f'{when}time')}") or [None])[0]
        for when in ("", "start", "end")
    )
    quantity = str(facts["quantity"])
    # A rate's start and end are those of its scans, which leave holes between them.
    summed = quantity == "ACRR" and start is not None and end is not None and start < end
    return Frame(
        source,
        AffineGrid((rows, columns), transform, crs),
        partial(_read, source, data.name, facts),
        ODIM_UNITS.get(quantity, quantity),
        (quantity,),
        end_min=end if summed or nominal is None else nominal,
        start_min=start if summed else None,
        product=quantity,
    )


def _read(source: Source, name: str, facts: dict[str, Any], window: Window) -> FloatArray:
    with reading(source, "an ODIM radar product"), h5py.File(source.path) as file:
        stored = file[name][window]
        values = np.asarray(
            stored * float(facts.get("gain", 1)) + facts.get("offset", 0), np.float32
        )
        values[stored == facts.get("undetect", np.nan)] = 0
        values[(stored == facts.get("nodata", np.nan)) | is_nodata(source, stored)] = np.nan
        return values
