"""Lines of defence, and the DEM's banks, as crests on the faces between cells."""

import math
from dataclasses import dataclass, field

import numpy as np
import shapely
from geopandas import GeoDataFrame
from pandas import Series
from scipy import ndimage

from gisplan.arrays import BoolArray, FloatArray, IntArray, unroll
from gisplan.district.terrain.banks import WIDEST_M
from gisplan.district.terrain.model import Terrain
from gisplan.language.message import Message, message
from gisplan.sources.places.defences import LINE_KINDS

JOINED_WITHIN_M = 5  # lines that end this near another were meant to meet it
LOWEST_M = 0.1  # above the ground at its foot, for a crest to be a defence at all
TOP_WITHIN_M = 0.02
NUDGE = np.array([1.37e-4, 0.71e-4])  # of a cell, so that no line runs exactly through a centre


@dataclass(frozen=True, eq=False)
class Walls:
    """The lines of defence on the grid.

    Arrays are (2, rows, columns): each cell's east face, and its south face.
    """

    crest_m: FloatArray  # NaN where there is none
    owner: IntArray  # the row of `defences` that a crest belongs to, or -1
    top: BoolArray  # water that passes here has overtopped it: this is not a flank or an end
    length_share: FloatArray  # metres of wall to a metre of face
    superseded: dict[str, str] = field(default_factory=dict)  # names: by a higher one on its line


def make_walls(lines: GeoDataFrame, terrain: Terrain) -> tuple[Walls, list[Message]]:
    """The crests on the cells' faces, and what was assumed.

    `lines` are rows of `defences` in grid units, as `on_grid` gives them.

    A line with no height is as high as the DEM shows it. One with `height_m` stands that high
    above the ground at its foot, so that a dike which the DEM shows is not counted twice.
    """
    shape = (2, *terrain.bed_m.shape)
    crest_m, owner = np.full(shape, np.nan, np.float32), np.full(shape, -1, np.int32)
    walls = Walls(crest_m, owner, np.zeros(shape, bool), np.ones(shape, np.float32))
    lines = lines[lines["kind"].isin(LINE_KINDS)]
    if terrain.crest_east_m is not None and terrain.crest_south_m is not None:
        crest_m[:] = terrain.crest_east_m, terrain.crest_south_m
    if lines.empty:
        return walls, []
    reach = bank_cells(terrain)
    line, faces, share = crossed_faces(_with_joints(lines, terrain.cell_m), shape)
    given_m, height_m = lines[["crest_m", "height_m"]].to_numpy(float)[line].T
    rows = lines.index.to_numpy()[line]
    if np.isfinite(crest_m).any() and line.size:
        _claim_banks(walls, rows, faces, given_m, terrain)
    ground_m = np.fmax(*sides(terrain.raw_m, faces))
    foot_m = ground_m
    if not np.isnan([given_m, height_m]).all():
        foot_m = np.fmax(*sides(_without_banks(terrain.raw_m, reach), faces))
    own_m = np.where(np.isnan(given_m), np.maximum(foot_m + height_m, ground_m), given_m)
    order = np.flatnonzero(~np.isnan(own_m))
    order = order[np.argsort(own_m[order], kind="stable")]  # of two lines, the higher is last
    drawn = tuple(faces[:, order])
    crest_m[drawn], owner[drawn] = np.fmax(crest_m[drawn], own_m[order]), rows[order]
    walls.length_share[drawn] = share[order]
    walls.top[drawn] = ~(own_m[order] < foot_m[order] + LOWEST_M)
    # A bank too wide to need a crest holds by itself, and its line only watches it.
    wide = np.isnan(own_m) & ~np.isin(rows, owner[walls.top])
    wide &= _stands_above(terrain.raw_m, faces, ground_m, 4 * reach) & terrain.fine
    watched = tuple(faces[:, wide])
    crest_m[watched], owner[watched], walls.top[watched] = ground_m[wide], rows[wide], True
    walls.superseded.update(_superseded(lines["name"], walls, rows, faces))
    notes = [message("defences.superseded", name=a, higher=b) for a, b in walls.superseded.items()]
    return walls, notes + _idle_notes(
        lines[~lines["name"].isin(walls.superseded)], owner[walls.top]
    )


def on_grid(defences: GeoDataFrame, terrain: Terrain) -> GeoDataFrame:
    """Defences with x in columns and y in rows, where each cell's centre is a whole number."""
    if defences.empty:
        return defences

    def move(points: FloatArray) -> FloatArray:
        return np.asarray(np.column_stack(terrain.to_grid(*points.T)[::-1]) - 0.5 + NUDGE)

    shapes = shapely.transform(defences.geometry.to_numpy(), move)
    return GeoDataFrame(defences.drop(columns="geometry"), geometry=shapes)


def bank_cells(terrain: Terrain) -> int:
    """How far a bank reaches on each side of its line, smoothing included."""
    return max(math.ceil(WIDEST_M / 2 / terrain.cell_m) + 1, 2)


def crossed_faces(
    lines: FloatArray, shape: tuple[int, ...]
) -> tuple[IntArray, IntArray, FloatArray]:
    """Wherever a line passes between two cells' centres: the line, the face, and its length share.

    A face is a column of (south, row, column). They leave no gap, whatever the line's bearing.

    >>> crossed_faces([shapely.LineString([(0.5, -1), (0.5, 9)])], (2, 2, 2))[1].T.tolist()
    [[0, 0, 0], [0, 1, 0]]
    """
    parts, line = shapely.get_parts(lines, return_index=True)
    points, part = shapely.get_coordinates(parts, return_index=True)
    joined = np.flatnonzero(part[1:] == part[:-1])
    start, step = points[joined], np.diff(points, axis=0)[joined]
    found = []
    for south, (across, along) in enumerate(((1, 0), (0, 1))):
        ends = np.sort([start[:, across], start[:, across] + step[:, across]], axis=0)
        first, last = np.ceil(ends).clip(0, shape[1 + south]).astype(int)
        segment, offset = unroll(last - first)
        whole = first[segment] + offset
        gone = (whole - start[segment, across]) / step[segment, across]
        other = np.floor(start[segment, along] + gone * step[segment, along]).astype(int)
        cell = (other, whole) if south else (whole, other)
        inside = (other >= 0) & (other < shape[2 - south] - 1)
        found.append(np.stack([segment, np.full(whole.size, south), *cell])[:, inside])
    segment, *faces = np.concatenate(found, axis=1)
    share = np.hypot(*step[segment].T) / np.abs(step[segment]).sum(axis=1)
    return line[part[joined][segment]], np.array(faces), share


def sides(values: FloatArray, faces: IntArray, steps: int = 0) -> tuple[FloatArray, FloatArray]:
    """A grid's values on the two sides of faces, `steps` cells further away."""
    south, row, column = faces

    def at(offset: int) -> FloatArray:
        rows = (row + south * offset).clip(0, values.shape[0] - 1)
        return np.asarray(
            values[rows, (column + (1 - south) * offset).clip(0, values.shape[1] - 1)]
        )

    return at(-steps), at(steps + 1)


def regions(cells: BoolArray, shut: BoolArray) -> IntArray:
    """Number the groups of `cells` that water can join without crossing a `shut` face; else 0."""
    if not shut.any():
        return np.asarray(ndimage.label(cells)[0])
    fine = np.zeros((2 * cells.shape[0], 2 * cells.shape[1]), bool)
    fine[::2, ::2], fine[::2, 1::2], fine[1::2, ::2] = cells, ~shut[0], ~shut[1]
    return np.asarray(ndimage.label(fine)[0][::2, ::2])


def _with_joints(lines: GeoDataFrame, cell_m: float) -> FloatArray:
    """Each line, drawn on from its ends to any line, itself included, that they nearly meet."""
    parts, line = shapely.get_parts(lines.geometry.to_numpy(), return_index=True)
    ends = np.concatenate([shapely.get_point(parts, 0), shapely.get_point(parts, -1)])
    targets = np.concatenate([parts, ends])
    end, target = shapely.STRtree(targets).query(ends, "dwithin", JOINED_WITHIN_M / cell_m)
    joints = shapely.shortest_line(ends[end], targets[target])
    # A little past the meeting point, or rounding could leave a gap there.
    start, stop = shapely.get_coordinates(joints).reshape(-1, 2, 2).transpose(1, 0, 2)
    joints = shapely.linestrings(np.stack([start, stop + 0.01 * (stop - start)], axis=1))
    owners = np.r_[line, np.tile(line, 2)[end]]
    order = np.argsort(owners, kind="stable")
    return np.asarray(shapely.multilinestrings(np.r_[parts, joints][order], indices=owners[order]))


def _claim_banks(
    walls: Walls, rows: IntArray, faces: IntArray, given_m: FloatArray, terrain: Terrain
) -> None:
    """Give each of the DEM's crests to the line beside it, whose `crest_m` overrules it."""
    reach, drawn = bank_cells(terrain), np.full(terrain.bed_m.shape, -1)
    drawn[faces[1], faces[2]] = np.arange(rows.size)
    away, nearest = ndimage.distance_transform_edt(drawn < 0, return_indices=True)
    banks = np.array(np.nonzero(np.isfinite(walls.crest_m) & (away <= reach)))
    beside, where = drawn[tuple(nearest)][banks[1], banks[2]], tuple(banks)
    walls.crest_m[where] = crest_m = np.fmin(walls.crest_m[where], given_m[beside])
    walls.owner[where] = rows[beside]
    top = _stands_above(terrain.raw_m, banks, crest_m, 2 * reach)
    for south, steps in np.ndindex(2, reach):
        one_way = banks[0] == south
        for other_m in (
            sides(walls.crest_m[south], banks[:, one_way], steps + 1)[0],
            sides(walls.crest_m[south], banks[:, one_way], steps)[1],
        ):
            top[one_way] &= ~(other_m > crest_m[one_way] + TOP_WITHIN_M)
    walls.top[where] = top


def _stands_above(raw_m: FloatArray, faces: IntArray, crest_m: FloatArray, reach: int) -> BoolArray:
    """Whether the ground falls away on both sides of a face, within `reach` cells."""
    lowest_m = np.min([sides(raw_m, faces, steps) for steps in range(reach)], axis=0)
    return np.asarray((~(lowest_m > crest_m - 3 * LOWEST_M)).all(axis=0))


def _without_banks(raw_m: FloatArray, reach: int) -> FloatArray:
    """The ground with all that is as narrow as a bank cut off. Nodata takes the nearest height."""
    unknown = np.isnan(raw_m)
    if unknown.any():
        nearest = ndimage.distance_transform_edt(
            unknown, return_distances=False, return_indices=True
        )
        raw_m = raw_m[tuple(nearest)]
    opened_m = ndimage.grey_opening(np.pad(raw_m, reach, "edge"), 2 * reach - 1)
    return np.asarray(opened_m[reach:-reach, reach:-reach])


def _superseded(names: Series, walls: Walls, rows: IntArray, faces: IntArray) -> dict[str, str]:
    """Each line that holds nothing because another has most of its faces, with that other."""
    standing = names[np.unique(walls.owner[walls.top & (walls.owner >= 0)])]
    own, holder = (names.reindex(each).to_numpy() for each in (rows, walls.owner[*faces]))
    shares = Series(holder).groupby(own).value_counts(normalize=True, dropna=False)
    found = shares.index[shares > 0.5]
    return {name: by for name, by in found if by in standing.array and name not in standing.array}


def _idle_notes(lines: GeoDataFrame, standing: IntArray) -> list[Message]:
    """Name the lines that hold nothing back: with no height, or with a crest under the ground."""
    idle = lines[~lines["name"].isin(lines["name"][np.unique(standing)])]
    if idle.empty:
        return []
    idle = idle[(idle["kind"] != "embankment") | (idle["source"] == "given")]
    measured = idle["crest_m"].notna() | idle["height_m"].notna()
    groups = {"defences.buried": idle[measured], "defences.no_height": idle[~measured]}
    return [
        message(key, count=group["name"].nunique(), names=some_names(group["name"].tolist()))
        for key, group in groups.items()
        if len(group)
    ]


def some_names(names: list[str], most: int = 5) -> str:
    """The first few different names, for a sentence.

    >>> some_names(["A", "B", "A", "C"], most=2)
    'A, B, …'
    """
    different = list(dict.fromkeys(names))
    return ", ".join(different[:most] + ["…"] * (len(different) > most))
