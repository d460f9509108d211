"""The frames of a file, or of a folder or archive of files, in order of time."""

import filecmp
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np

from gisplan.errors import InputError
from gisplan.progress import report
from gisplan.sources.files.archives import is_bundle, of_layer, open_bytes, unpacked
from gisplan.sources.files.limits import MAX_FRAMES
from gisplan.sources.files.source import (
    RASTER_SETTINGS,
    SERIES_SETTINGS,
    Source,
    open_source,
    reading,
)
from gisplan.sources.files.text import plain, words
from gisplan.sources.grids.formats import radolan
from gisplan.sources.grids.formats.bands import raster_frames
from gisplan.sources.grids.frame import Frame
from gisplan.sources.grids.names import OtherQuantityError, Wanted, timed_by
from gisplan.sources.tables.times import in_utc

FRAME_SETTINGS = (*RASTER_SETTINGS, *SERIES_SETTINGS, "step", "times", "gaps")
# Providers name GRIB, HDF5 and RADOLAN files freely, so those are also known by their first bytes.
GRID_NAME = re.compile(r"(?i)\.(g?tiff?|asc|img|bil|flt|vrt|nc4?|h5|hdf5?|gri?b2?)(\.gz|\.bz2)?$")
PEAK = re.compile(r"(?<![a-z])(max|peak)(?![a-z])")
HDF5, NETCDF = b"\x89HDF", b"CDF"


@contextmanager
def open_frames(source: Source, wanted: Wanted) -> Iterator[list[Frame]]:
    """Frames on one grid. Either all have a time, and are sorted by it, or none has."""
    with ExitStack() as files:
        several = source.path.is_dir() or is_bundle(source)
        paths = _chosen(source, _inside(source, files), wanted) if several else [source.path]
        held = _held(source, paths, wanted, files)
        _need_one_product(source, [found[0] for found in held])
        first = held[0][0]
        for other, *_ in held[1:]:
            if other.grid is not first.grid:
                raise InputError(
                    f"{other.source} is not on the same grid as {first.source.path.name}. "
                    "Keep one product in the folder, and join any tiles first."
                )
        yield _in_order(source, [frame for found in held for frame in found])


def _held(source: Source, paths: list[Path], wanted: Wanted, files: ExitStack) -> list[list[Frame]]:
    """The frames of each file, less files of another quantity and copies such as `latest`."""
    held: list[list[Frame]] = []
    refusals, seen = [], dict[float, Path]()
    for done, path in enumerate(paths):
        report(f"Opening {source.path.name}", done / len(paths))
        try:
            found = _file_frames(open_source(source.at(path)), wanted, files, len(paths) == 1)
        except OtherQuantityError as refusal:
            refusals.append(refusal)
            continue
        # A date alone may be in the name of each of a day's files, and dry ones are all alike.
        first = found[0]
        twin = seen.setdefault(first.end_min, path) if first.end_min and first.utc else path
        if twin == path or not filecmp.cmp(twin, path, shallow=False):
            same = held and held[0][0].grid.matches(first.grid)  # shared, as a curved one is large
            held.append(
                [replace(frame, grid=held[0][0].grid) for frame in found] if same else found
            )
    if not held:
        raise refusals[0]
    return held


def _need_one_product(source: Source, frames: list[Frame]) -> None:
    """Of a provider's folder with several products, offer the word that names each one's files."""
    named: dict[str, list[set[str]]] = {}
    for frame in frames:
        named.setdefault(frame.product, []).append(set(plain(frame.source.path.stem).split("_")))
    if len(named) < 2:
        return
    answers = {}
    for product, own in named.items():
        others = (name for other in named if other != product for name in named[other])
        telling = set.intersection(*own).difference(*others)
        answers[min(telling, key=lambda word: (word.isdigit(), word), default="")] = product
    if "" in answers:
        raise InputError(f"{source} mixes {', '.join(filter(None, named))}. Keep to one product.")
    source.ask("layer", "It holds several products. Which is meant?", answers)
    source.settle()


def is_grid(source: Source) -> bool:
    """A file in one of the gridded formats."""
    if not source.path.is_file() or source.path.name.startswith(".") or is_bundle(source):
        return False
    if GRID_NAME.search(source.path.name):
        return True
    magic = _magic(source)
    return bool(magic.startswith((HDF5, NETCDF + b"\1", b"GRIB")) or radolan.HEADER.match(magic))


def _magic(source: Source) -> bytes:
    with reading(source, "a grid"), open_bytes(source.path) as file:
        return file.read(32)


def _inside(source: Source, files: ExitStack, levels: int = 2) -> list[Path]:
    """The grids in a folder or archive, else those in its archives: a month may hold days."""
    folder = source if source.path.is_dir() else files.enter_context(unpacked(source))
    entries = [source.at(path) for path in folder.path.iterdir()]
    archives = [entry for entry in entries if levels and is_bundle(entry)]
    grids = [entry.path for entry in entries if is_grid(entry)]
    return grids or [path for archive in archives for path in _inside(archive, files, levels - 1)]


def _chosen(source: Source, paths: list[Path], wanted: Wanted) -> list[Path]:
    """The files of the quantity, as a person would count them: rain_2 before rain_10."""
    paths = list(map(Path, of_layer(source, list(map(str, paths)), strict=True)))
    paths = list(compress(paths, wanted.among([path.name for path in paths])))
    # HEC-RAS writes each map as a virtual raster and the tiles that it joins.
    paths = [path for path in paths if path.suffix.lower() == ".vrt"] or paths
    # OPERA publishes each map twice.
    twins = {path.with_suffix(".tiff") for path in paths if path.suffix == ".h5"}
    paths = [path for path in paths if path not in twins]
    if not 0 < len(paths) <= MAX_FRAMES:
        raise InputError(
            f"{source} holds {len(paths):,} GeoTIFF, NetCDF, GRIB, HDF5 or RADOLAN files. "
            f"Give a folder with from 1 to {MAX_FRAMES:,}."
        )
    return sorted(paths, key=lambda p: re.sub(r"\d+", lambda n: n[0].zfill(20), p.name.lower()))


def _file_frames(source: Source, wanted: Wanted, files: ExitStack, alone: bool) -> list[Frame]:
    magic, suffix = _magic(source), source.path.suffix.lower()
    is_radolan, is_netcdf = radolan.HEADER.match(magic), magic.startswith((HDF5, NETCDF))
    if (suffix == ".gz" and is_netcdf) or (suffix == ".bz2" and not is_radolan):
        source = source.at(files.enter_context(unpacked(source)).path / source.path.stem)
    if magic.startswith(NETCDF + b"\x05"):
        raise InputError(f"{source} is in NetCDF's CDF-5 format. Convert it: nccopy -k nc4 IN OUT")
    if is_radolan:
        frames = [radolan.radolan_frame(source, wanted)]
    elif is_netcdf:
        # xarray and h5py take a second to load, and a GeoTIFF needs neither.
        from gisplan.sources.grids.formats.netcdf import netcdf_frames
        from gisplan.sources.grids.formats.odim import is_odim, odim_frames

        odim = magic.startswith(HDF5) and is_odim(source)
        frames = odim_frames(source, wanted) if odim else netcdf_frames(source, wanted, files)
    else:
        frames = raster_frames(source, wanted, files if alone else None)
    if not frames:
        raise InputError(f"{source} has no step with a time. Check that it was written whole.")
    if band := source.get("band"):
        if not band.isdecimal() or not 1 <= int(band) <= len(frames):
            raise InputError(f"{source} has no band {band}. Choose from 1 to {len(frames)}.")
        frames = [frames[int(band) - 1]]
    first, name = frames[0], source.path.name
    units = "" if "units" in source.settings else first.units
    if isinstance(other := wanted.judge([*first.names, units, source.path.stem]), str):
        raise wanted.refusal(source, other)
    if len(frames) > 1 or first.end_min is not None:
        return frames
    first = timed_by(first, name)
    if first.end_min is not None and (product := radolan.GRID_NAME.match(name)):
        first = replace(first, start_min=first.end_min - radolan.PERIODS_MIN[product[1]], utc=True)
    return [first]


def _in_order(source: Source, frames: list[Frame]) -> list[Frame]:
    ends = [frame.end_min for frame in frames]
    # One time on every frame, such as the day in each file's name, times none of them.
    same = len(frames) > 1 and len(set(ends)) == 1 and frames[0].start_min is None
    if source.choice("times", "ignore") or same or all(end is None for end in ends):
        return [replace(frame, end_min=None, start_min=None, whole_day=False) for frame in frames]
    # A model may write the maximum of its run beside the series.
    peaks = [
        f
        for f in frames
        if (f.end_min is None or f.whole_day) and PEAK.search(words(f.source.path.name))
    ]
    timed = (
        [replace(f, peak=peaks[0].read) for f in frames if f is not peaks[0]]
        if len(peaks) == 1 < len(frames)
        else frames
    )
    for frame in timed:
        if frame.end_min is None or not abs(frame.end_min) < 1e10:
            raise InputError(f"{frame.source} has a step with no time, unlike others. Take it out.")
    timed.sort(key=lambda frame: (frame.end_min, frame.start_min or 0))
    if timed[0].utc or all(frame.whole_day for frame in timed) or not timed[0].dated:
        return timed
    ends_min = in_utc(source, np.array([frame.end_min for frame in timed]))
    utc = "tz" in source.settings
    return [replace(f, end_min=end, utc=utc) for f, end in zip(timed, ends_min, strict=True)]
