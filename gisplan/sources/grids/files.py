"""The frames of a file, or of a folder or zip archive of files, in order of time."""

import gzip
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from gisplan.errors import InputError
from gisplan.progress import report
from gisplan.sources.archives import of_layer, unpacked
from gisplan.sources.grids.bands import raster_frames
from gisplan.sources.grids.frame import Frame, Wanted
from gisplan.sources.limits import MAX_FRAMES
from gisplan.sources.source import RASTER_SETTINGS, Source, open_source, reading
from gisplan.sources.tables.times import time_in_name

FRAME_SETTINGS = (*RASTER_SETTINGS, "step", "times", "gaps")
SUFFIXES = {
    ".tif", ".tiff", ".gtiff", ".asc", ".img", ".bil", ".flt", ".vrt", ".nc", ".nc4", ".cdf", ".h5",
    ".hdf", ".hdf5", ".rt-h5", ".grib", ".grib2", ".grb", ".grb2", ".gz",
}  # fmt: skip
HDF5, NETCDF = b"\x89HDF", b"CDF"


@contextmanager
def open_frames(source: Source, wanted: Wanted) -> Iterator[list[Frame]]:
    """Frames on one grid. Either all have a time, and are sorted by it, or none has."""
    with ExitStack() as files:
        frames: list[Frame] = []
        zipped = source.path.suffix.lower() == ".zip" and source.path.is_file()
        folder = files.enter_context(unpacked(source)) if zipped else source
        paths = _grid_files(folder) if folder.path.is_dir() else [source.path]
        for done, path in enumerate(paths):
            report(f"Opening {source.path.name}", done / len(paths))
            found = _file_frames(open_source(source.at(path)), wanted, files, len(paths) == 1)
            if frames and not frames[0].grid.matches(found[0].grid):
                raise InputError(
                    f"{path} is not on the same grid as {paths[0].name}. "
                    "Keep one product in the folder, and join any tiles first."
                )
            grid = (frames or found)[0].grid
            frames += [replace(frame, grid=grid) for frame in found]
        yield _in_order(source, frames)


def _grid_files(source: Source) -> list[Path]:
    """In the order that a person would count them: rain_2 before rain_10."""
    paths = [
        path
        for path in source.path.iterdir()
        if path.suffix.lower() in SUFFIXES and path.is_file() and not path.name.startswith(".")
    ]
    paths = list(map(Path, of_layer(source, list(map(str, paths)))))
    # HEC-RAS writes each map as a virtual raster and the tiles that it joins.
    paths = [path for path in paths if path.suffix.lower() == ".vrt"] or paths
    if not 0 < len(paths) <= MAX_FRAMES:
        raise InputError(
            f"{source} holds {len(paths):,} GeoTIFF, NetCDF, GRIB or HDF5 files. "
            f"Give a folder with from 1 to {MAX_FRAMES:,}."
        )
    return sorted(paths, key=lambda p: re.sub(r"\d+", lambda n: n[0].zfill(20), p.name.lower()))


def _file_frames(source: Source, wanted: Wanted, files: ExitStack, alone: bool) -> list[Frame]:
    gzipped = source.path.suffix.lower() == ".gz"
    with reading(source, "a grid"), (gzip.open if gzipped else open)(source.path, "rb") as file:
        magic = file.read(4)
    if gzipped and magic.startswith((HDF5, NETCDF)):
        source = source.at(files.enter_context(unpacked(source)).path / source.path.stem)
    if magic == NETCDF + b"\x05":
        raise InputError(f"{source} is in NetCDF's CDF-5 format. Convert it: nccopy -k nc4 IN OUT")
    if magic.startswith((HDF5, NETCDF)):
        # xarray and h5py take a second to load, and a GeoTIFF needs neither.
        from gisplan.sources.grids.netcdf import netcdf_frames
        from gisplan.sources.grids.odim import is_odim, odim_frames

        odim = magic == HDF5 and is_odim(source)
        frames = odim_frames(source, wanted) if odim else netcdf_frames(source, wanted, files)
    else:
        frames = raster_frames(source, wanted, files if alone else None)
    if band := source.get("band"):
        if not band.isdecimal() or not 1 <= int(band) <= len(frames):
            raise InputError(f"{source} has no band {band}. Choose from 1 to {len(frames)}.")
        frames = [frames[int(band) - 1]]
    if len(frames) == 1 and frames[0].end_min is None:
        return [replace(frames[0], end_min=time_in_name(source.path.name))]
    return frames


def _in_order(source: Source, frames: list[Frame]) -> list[Frame]:
    ends = [frame.end_min for frame in frames]
    # One time on every frame, such as the day in each file's name, times none of them.
    same = len(frames) > 1 and len(set(ends)) == 1 and frames[0].start_min is None
    if source.choice("times", "ignore") or same or all(end is None for end in ends):
        return [replace(frame, end_min=None, start_min=None) for frame in frames]
    for frame in frames:
        if frame.end_min is None or not abs(frame.end_min) < 1e10:
            raise InputError(
                f"{frame.source} has a step with no time, though others have one. Take it out, or "
                f"give {source.spelled(times='ignore', step='10min')} to go by order alone."
            )
    return sorted(frames, key=lambda frame: (frame.end_min, frame.start_min or 0))
