"""A flood on the terrain's grid: its peaks, and its depths over time, which stay on disk."""

import tempfile
import weakref
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gisplan.arrays import FloatArray
from gisplan.errors import OutputError

PEAKS = "peak_depth_m", "peak_speed_m_s", "hazard"


class DepthSpool(Mapping[str, np.ndarray]):
    """Depth rasters by minute in a temporary file, each as its wet cells and their depths."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._places: dict[str, tuple[int, int]] = {}
        weakref.finalize(self, self._file.close)

    def add(self, minute: float, depth_m: FloatArray) -> None:
        wet = depth_m > 0
        packed = np.packbits(wet), depth_m[wet].astype("<f4").view(np.uint8)
        start = self._file.seek(0, 2)
        try:
            np.concatenate(packed).tofile(self._file)
        except OSError as error:
            folder = tempfile.gettempdir()
            raise OutputError(f"{folder} is full. Free some room, or set TMPDIR.") from error
        self._places[_name(minute)] = start, sum(map(len, packed))

    def __getitem__(self, name: str) -> np.ndarray:
        start, size = self._places[name]
        self._file.seek(start)
        return np.fromfile(self._file, np.uint8, size)

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)


@dataclass(frozen=True, eq=False)
class Rasters:
    """A flood's peaks and its depths over time.

    Float32 (rows, columns), NaN where the depth is unknown.
    """

    minutes: FloatArray
    frames: Mapping[str, np.ndarray]  # as a `DepthSpool` has them, for each of `minutes`
    peak_depth_m: FloatArray
    peak_speed_m_s: FloatArray | None = None  # None for another model's depths
    hazard: NDArray[np.uint8] | None = None  # the worst class, 1 to 6; 0 if dry or unknown

    def depth_m(self, minute: float) -> FloatArray:
        """Linear between the moments that were kept. After the last, the water stays."""
        position = float(np.interp(minute, self.minutes, np.arange(len(self.minutes))))
        before, share = int(position), np.float32(position % 1)
        depth_m = self._frame(before)
        return depth_m + share * (self._frame(before + 1) - depth_m) if share else depth_m

    def only(self, minutes: FloatArray, since_min: float = 0) -> "Rasters":
        """With the depths of those minutes alone, on a clock that starts at `since_min`."""
        frames = DepthSpool()
        for minute in minutes:
            frames.add(minute, self.depth_m(since_min + minute))
        return replace(self, minutes=minutes, frames=frames)

    def arrays(self) -> Iterator[tuple[str, np.ndarray]]:
        """Everything, by name and one at a time, for a file."""
        yield "raster_minutes", self.minutes
        yield from ((name, peak) for name in PEAKS if (peak := getattr(self, name)) is not None)
        yield from ((name, self.frames[name]) for name in map(_name, self.minutes))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Rasters":
        """Depths are taken from `arrays` only when they are asked for."""
        peaks = {name: arrays[name] for name in PEAKS if name in arrays}
        return cls(arrays["raster_minutes"], arrays, **peaks)

    def _frame(self, index: int) -> FloatArray:
        packed, depth_m = self.frames[_name(self.minutes[index])], self.peak_depth_m * 0
        mask_bytes = -(-depth_m.size // 8)
        wet = np.unpackbits(packed[:mask_bytes], count=depth_m.size).view(bool)
        depth_m[wet.reshape(depth_m.shape)] = np.frombuffer(packed[mask_bytes:].tobytes(), "<f4")
        return depth_m


def _name(minute: float) -> str:
    return f"depth_at_{round(minute * 60_000)}_ms"
