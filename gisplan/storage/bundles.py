"""Named arrays in one `.npz` file, written quickly and read without unpickling."""

import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from gisplan.errors import InputError

LARGEST_BYTES = 8_000_000_000
UNREADABLE = (OSError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)


def write_arrays(path: Path, arrays: Mapping[str, np.ndarray]) -> None:
    """Like `numpy.savez_compressed`, at the fastest level and with no time stamps."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bundle:
        for name, array in arrays.items():
            with bundle.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    try:
        with zipfile.ZipFile(path) as bundle:
            if sum(member.file_size for member in bundle.infolist()) > LARGEST_BYTES:
                raise ValueError("it unpacks to more than 8 GB")
            return {
                Path(name).stem: np.lib.format.read_array(bundle.open(name), allow_pickle=False)
                for name in bundle.namelist()
            }
    except UNREADABLE as error:
        raise InputError(f"{path} is damaged ({error}). Restore it from a copy.") from error
