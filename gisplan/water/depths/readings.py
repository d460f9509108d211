"""A flood where people meet it: along streets, at homes and sites, and on walks over land."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, cast

import numpy as np
import shapely
from affine import Affine
from numpy.typing import NDArray

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.district.model import District
from gisplan.storage.cache import content_key
from gisplan.storage.kernels import kernel
from gisplan.water.depths.series import UNKNOWN, DepthSeries
from gisplan.water.depths.streets import (
    NOWHERE,
    StreetCells,
    cells_at,
    locate,
    locate_lines,
    to_grid,
)
from gisplan.water.hazard import FLOW_LIMITS_M2_S

WALKABLE_M2_S = FLOW_LIMITS_M2_S[0]  # depth times speed: the limit of the one safe class, H1
SAMPLED_CELLS = 50_000
SHORT_WALK_M = 30  # a home this near its door has no ground of its own between them


@dataclass(frozen=True, eq=False)
class Probes:
    """The raster cells that are watched. `stretches`, `homes`, `sites` and `walks` index them.

    A stretch is the part of a street in one cell. Street n has the stretches from `starts[n]` up to
    `starts[n + 1]`, in order from its node u.
    """

    cells: IntArray  # flat, or NOWHERE
    stretches: IntArray
    starts: IntArray
    along: FloatArray  # where each stretch begins, as a share of its street
    homes: IntArray
    sites: IntArray  # the district's own; those of works stand on their street
    walks: IntArray  # the cells that homes cross to reach their street
    walkers: IntArray  # the home of each of those

    @classmethod
    def on_no_street(cls, size: int) -> "Probes":
        """An even sample of a grid of that many cells, for a DEM that has no town."""
        cells, none = np.arange(0, size, -(-size // SAMPLED_CELLS)), np.zeros(0, np.int64)
        return cls(cells, none, np.zeros(1, np.int64), np.zeros(0), none, none, none, none)

    def read(self, depth_m: FloatArray) -> FloatArray:
        """A raster's values in the watched cells."""
        return np.where(self.cells == NOWHERE, np.float32(np.nan), depth_m.ravel()[self.cells])

    @cached_property
    def street(self) -> IntArray:
        """Each stretch's street."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    def stretch_at(self, street: IntArray, along: FloatArray) -> IntArray:
        """The stretch at that share of the way along each street, or -1 for street -1."""
        found = np.searchsorted(2 * self.street + self.along, 2 * street + along, "right") - 1
        return np.where(street < 0, -1, found)


@dataclass(frozen=True, eq=False)
class Readings:
    """Ground depth in the watched cells, from the start until the flood has gone down."""

    probes: Probes
    levels: DepthSeries
    timed: bool = True  # false for a flood map with no times, whose moments mean nothing
    lasts: bool = False  # whether the water of the last moment stays for good
    flows: DepthSeries | None = None  # depth times speed in m2/s, where it is known and matters
    hazard: NDArray[np.uint8] | None = None  # each cell's worst class, where speeds are known

    @classmethod
    def by_street(
        cls, district: District, minutes: FloatArray, street_m: FloatArray, timed: bool = True
    ) -> "Readings":
        """From (moments, streets) alone. Each home and site has the depth of its street."""
        each, none = np.arange(len(district.streets)), np.zeros(0, np.int64)
        homes, sites = (t["street"].to_numpy(np.int64) for t in (district.homes, district.sites))
        starts = np.append(each, len(each))
        probes = Probes(each, each, starts, np.zeros(len(each)), homes, sites, none, none)
        return cls(probes, DepthSeries.compact(minutes, street_m), timed)

    @property
    def minutes(self) -> FloatArray:
        return self.levels.minutes

    @cached_property
    def homes(self) -> DepthSeries:
        return self.levels.of(self.probes.homes)

    @cached_property
    def sites(self) -> DepthSeries:
        return self.levels.of(self.probes.sites)

    @cached_property
    def stretches(self) -> DepthSeries:
        return self.levels.of(self.probes.stretches)

    def hazard_at(self, places: IntArray) -> IntArray:
        """The worst hazard class at `probes.homes` or the like; 0 where none is known."""
        return np.zeros_like(places) if self.hazard is None else self.hazard[places].astype(int)

    @cached_property
    def swift(self) -> tuple[IntArray, BoolArray]:
        """The stretches where the current ever stops walkers, and (moments, those): when."""
        if self.flows is None:
            return np.zeros(0, np.int64), np.zeros((len(self.minutes), 0), bool)
        flows = self.flows.of(self.probes.stretches)
        stretches = np.flatnonzero(flows.peak_m >= np.float32(WALKABLE_M2_S))
        return stretches, flows.over(WALKABLE_M2_S, stretches)

    @cached_property
    def streets(self) -> DepthSeries:
        """Each street's deepest point. It is unknown if most of the street is, and none is wet."""
        deepest_m = _deepest(self.levels.depth_m, self.stretches.column, self.probes.starts)
        deepest_m[:, self._blank_streets] = np.nan
        return DepthSeries.compact(self.minutes, deepest_m)

    @cached_property
    def unknown_streets(self) -> BoolArray:
        """`streets.unknown`, found cheaply if no cell is known at only some moments."""
        has_gaps = np.isnan(self.levels.depth_m[:, UNKNOWN + 1 :]).any()
        return self.streets.unknown if has_gaps else self._blank_streets

    @cached_property
    def _blank_streets(self) -> BoolArray:
        stretches, street, sizes = self.stretches, self.probes.street, np.diff(self.probes.starts)
        blank = np.bincount(street, stretches.column == UNKNOWN, len(sizes))
        return np.asarray(
            (2 * blank > sizes) & (np.bincount(street, stretches.peak_m > 0, len(sizes)) == 0)
        )

    def to_arrays(self) -> dict[str, np.ndarray]:
        parts: list[tuple[str, Probes | DepthSeries]] = [
            ("probes", self.probes),
            ("levels", self.levels),
        ]
        parts += [("flows", self.flows)] if self.flows else []
        arrays = {f"{k}_{f.name}": getattr(part, f.name) for k, part in parts for f in fields(part)}
        arrays |= {} if self.hazard is None else {"probes_hazard": self.hazard}
        return arrays | {"timed": np.array(self.timed), "lasts": np.array(self.lasts)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Readings":
        probes = Probes(*(arrays[f"probes_{field.name}"] for field in fields(Probes)))
        levels, *flows = (
            DepthSeries(*(arrays[f"{part}_{field.name}"] for field in fields(DepthSeries)))
            for part in ("levels", "flows")
            if f"{part}_column" in arrays
        )
        timed, lasts = bool(arrays["timed"]), bool(arrays["lasts"])
        return cls(
            probes, levels, timed, lasts, next(iter(flows), None), arrays.get("probes_hazard")
        )


@kernel
def _deepest(depth_m: FloatArray, column: IntArray, starts: IntArray) -> FloatArray:
    """(moments, streets): the greatest known depth among each street's columns."""
    deepest_m = np.full((len(depth_m), len(starts) - 1), np.nan, np.float32)
    for moment in range(len(depth_m)):
        row, found = depth_m[moment], deepest_m[moment]
        for street in range(len(found)):
            for stretch in range(starts[street], starts[street + 1]):
                found[street] = np.fmax(found[street], row[column[stretch]])
    return deepest_m


# A study solves many storms on one district. Holding the district keeps the key's ids in use.
_last_probes: list[Any] = [(None,)]


def terrain_probes(district: District, solved: BoolArray) -> Probes:
    """Probes on the terrain's grid. A quay that the DEM puts in water is read from the shore."""
    terrain = district.terrain
    key = district.fingerprint, id(district.streets), id(district.homes), content_key(solved)
    if key == (last := _last_probes[0])[0]:
        return cast(Probes, last[2])
    grid = terrain.transform, terrain.crs, solved.shape
    beside = ~solved & (terrain.open_water | ~np.isnan(terrain.ground_m))
    streets = locate(district.streets, *grid).ashore(solved, beside, terrain.cell_m)
    probes = place_probes(district, *grid, streets)
    _last_probes[0] = key, district, probes
    return probes


def place_probes(
    district: District,
    transform: Affine,
    crs: str,
    shape: tuple[int, ...],
    streets: StreetCells | None = None,
) -> Probes:
    """Probes on any raster's grid."""
    streets = streets or locate(district.streets, transform, crs, shape)
    homes, sites = district.homes, district.sites[district.sites["source"] != "works"]
    first = np.diff(streets.cells, prepend=NOWHERE - 1) != 0
    first[streets.starts[:-1]] = True
    far = np.flatnonzero(homes["walk_m"] > SHORT_WALK_M)
    walks = locate_lines(_walks(district, far), transform, crs, shape)
    points = [shapely.get_coordinates(table.geometry.to_numpy()) for table in (homes, sites)]
    groups = [streets.cells[first], *(cells_at(to_grid(p, transform, crs), shape) for p in points)]
    cells, index = np.unique(np.concatenate([*groups, walks.cells]), return_inverse=True)
    stretches, at_homes, at_sites, on_walks = np.split(index, np.cumsum([*map(len, groups)]))
    starts = np.append(0, np.cumsum(first))[streets.starts]
    walkers = np.repeat(far, np.diff(walks.starts))
    along = streets.along[first]
    return Probes(cells, stretches, starts, along, at_homes, at_sites, on_walks, walkers)


def _walks(district: District, rows: IntArray) -> np.ndarray:
    """Straight lines from those homes to their doors."""
    homes = district.homes.iloc[rows]
    lines = district.streets.geometry.to_numpy()[homes["street"].to_numpy()]
    doors = shapely.line_interpolate_point(lines, homes["along"].to_numpy(), normalized=True)
    return np.asarray(shapely.shortest_line(homes.geometry.to_numpy(), doors))
