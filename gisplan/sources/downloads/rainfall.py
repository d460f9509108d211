"""A place's rainfall curve, from NOAA's Atlas 14 or from the global PXR-4."""

import io
from pathlib import Path

import numpy as np

from gisplan.errors import InputError
from gisplan.sources.downloads.transfer import Transfer
from gisplan.sources.geometry.crs import Bounds
from gisplan.sources.rain.idf import Idf, read_idf
from gisplan.sources.typed.quantities import record_mm

PXR_SHAPE = -0.114  # of its extreme value law, the same everywhere (Courty and others, 2019)
PXR_YEARS = (2, 5, 10, 20, 50, 100, 200, 500)
PXR_HOURS = (1, 2, 3, 6, 12, 24, 48, 72, 120, 240)


def read_atlas14(transfer: Transfer, bounds: Bounds) -> Idf | None:
    """The curve at the middle of a box. Outside its area the service sends an error text."""
    lon, lat = _middle(bounds)
    query = f"lat={lat:.4f}&lon={lon:.4f}&data=depth&units=metric&series=pds"
    path = transfer.file(f"{transfer.url}?{query}", ".csv", _has_table)
    try:
        return read_idf(path) if _has_table(path.read_bytes()) else None
    except InputError as error:
        path.unlink(missing_ok=True)
        raise transfer.failure("its table could not be read") from error


def read_pxr4(transfer: Transfer, bounds: Bounds) -> Idf | None:
    """The curve of the nearest cell. The file holds the whole world, and is fetched once."""
    path = transfer.file(transfer.url, ".nc", lambda body: _parameters(io.BytesIO(body), 0, 0))
    a, alpha, b, beta = _parameters(path, *_middle(bounds))
    years, hours = np.meshgrid(np.array(PXR_YEARS, float), PXR_HOURS, indexing="ij")
    rarity = (1 - (-np.log(1 - 1 / years)) ** PXR_SHAPE) / PXR_SHAPE
    depths_mm = np.maximum.accumulate((a * hours**alpha + b * hours**beta * rarity) * hours, 1)
    rows = np.column_stack([years.ravel(), 60 * hours.ravel(), depths_mm.ravel().round(2)])
    curve = tuple((years, minutes, mm) for years, minutes, mm in rows.tolist())
    return curve if all(0 < mm < record_mm(minutes) for _, minutes, mm in curve) else None


def _middle(bounds: Bounds) -> tuple[float, float]:
    west, south, east, north = bounds
    return (west + east) / 2, (south + north) / 2


def _has_table(body: bytes) -> bool:
    if b"24-hr" not in body and b"project area" not in body:
        raise ValueError("neither a table nor a refusal")
    return b"24-hr" in body


def _parameters(file: Path | io.BytesIO, lon: float, lat: float) -> list[float]:
    import xarray

    with xarray.open_dataset(file, engine="scipy", decode_times=False) as world:
        east = np.abs((world["longitude"].to_numpy() - lon + 180) % 360 - 180).argmin()
        cell = world.isel(longitude=east).sel(latitude=lat, method="nearest")
        return [float(cell[name]) for name in ("a", "alpha", "b", "beta")]
