"""Find what an analyst did to a layer, and do the same to that layer of a new build.

A GIS may number rows afresh when it saves, so rows are told apart by their place and their name.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame

from gisplan.arrays import BoolArray, IntArray
from gisplan.language.message import Message, message
from gisplan.sources.geometry.crs import DEGREES, METRES_PER_DEGREE
from gisplan.sources.places.corrections import Correction
from gisplan.sources.places.defences import KIND_OF

NO_MATCH = -1
UNMOVED_M = 0.05  # a GIS rounds coordinates, and may convert them there and back
SAME_PLACE_M = 50
MAY_BE_BLANK = {"i": "Int64", "b": "boolean"}  # for NumPy's kinds of type that may not


class Edits(NamedTuple):
    """How a layer differs from the one that was built."""

    origin: IntArray  # for each row, the built row that it was, or NO_MATCH if it was added
    changed: pd.DataFrame  # for each row, whether each of the built fields differs
    deleted: IntArray  # built rows

    @property
    def touched(self) -> BoolArray:
        return np.asarray(self.changed.any(axis=1))

    @property
    def counts(self) -> dict[str, int]:
        added = int((self.origin == NO_MATCH).sum())
        changed = int(self.touched.sum()) - added
        return {"added": added, "changed": changed, "deleted": len(self.deleted)}


def find_edits(built: GeoDataFrame, edited: GeoDataFrame) -> Edits:
    origin = match_rows(edited, built)
    before = built.reset_index(drop=True).reindex(origin).set_axis(edited.index)
    fields = [name for name in built if name != "geometry"]
    changed = pd.DataFrame(
        {name: ~_equal(before[name], edited[name]) | (origin == NO_MATCH) for name in fields}
    )
    changed["geometry"] = ~(_apart_m(before.geometry.array, edited.geometry.array) <= UNMOVED_M)
    return Edits(origin, changed, np.setdiff1d(np.arange(len(built)), origin))


def with_edits_marked(
    edited: GeoDataFrame, built: GeoDataFrame, layer: str
) -> tuple[GeoDataFrame, list[Message]]:
    """The layer with each row that the analyst added or changed as `given`, and a note of it."""
    edits = find_edits(built, edited)
    if not any(edits.counts.values()):
        return edited, []
    marked = edited.assign(source=edited["source"].mask(edits.touched, "given"))
    return marked, [message("read.edited", layer=layer, **edits.counts)]


def merge_rows(built: GeoDataFrame, edited: GeoDataFrame, fresh: GeoDataFrame) -> GeoDataFrame:
    """`fresh` with the edits that made `edited` out of `built`. An edit outranks a new source.

    Fields of `edited` that `built` lacks are the analyst's, and stay with their rows.
    """
    edits, successor = find_edits(built, edited), match_rows(built, fresh)
    target = np.append(successor, NO_MATCH)[edits.origin]
    new = np.setdiff1d(np.arange(len(fresh)), successor)
    # What the analyst added may since have been put in the sources too.
    added = np.flatnonzero(edits.origin == NO_MATCH)
    target[added] = np.append(new, NO_MATCH)[match_rows(edited.iloc[added], fresh.iloc[new])]
    own = [name for name in edited if name not in built]
    noted = (edited[own].notna() & edited[own].ne("")).any(axis=1).to_numpy(bool)
    rows = dict(enumerate(fresh[built.columns].to_dict("records")))
    orphans = []
    for row, values in enumerate(edited.to_dict("records")):
        if target[row] != NO_MATCH:
            kept = [*own, *edits.changed.columns[edits.changed.iloc[row]]]
            rows[target[row]] |= {name: values[name] for name in kept}
        elif edits.touched[row] or noted[row]:
            orphans.append(values)
    # Whoever deletes an assumed site wants none of its kind, wherever a new build would put it.
    deleted = built.iloc[edits.deleted]
    unwanted = fresh["kind"].isin(deleted["kind"][deleted["source"] == "assumed"])
    unwanted = np.flatnonzero(unwanted & (fresh["source"] == "assumed"))
    gone = {*successor[edits.deleted], *np.intersect1d(unwanted, new)} - set(target)
    merged = [values for row, values in rows.items() if row not in gone]
    # Rows of one name are one defence, so a number that the new build has used cannot be kept.
    taken = set(fresh["name"][_is_numbered(fresh)])
    merged += [values | {"name": ""} if values["name"] in taken else values for values in orphans]
    table = pd.DataFrame(merged, columns=[*built.columns, *own])
    types = fresh.dtypes[built.columns].to_dict()
    types |= {name: MAY_BE_BLANK.get(edited[name].dtype.kind, edited[name].dtype) for name in own}
    return GeoDataFrame(table.astype(types), geometry="geometry", crs=DEGREES)


def merge_corrections(
    listed: Sequence[Correction], edited: Sequence[Correction], fresh: Sequence[Correction]
) -> tuple[Correction, ...]:
    """A new file's corrections, less those that the analyst deleted, then the analyst's own."""
    noted = {each.content: each.notes for each in edited}
    old, new = ({each.content for each in rows} for rows in (listed, fresh))
    return (
        *(
            replace(each, notes=noted.get(each.content, {}), kept=each.content in noted)
            for each in fresh
            if each.content in noted or each.content not in old
        ),
        *(each for each in edited if each.content not in old | new),
    )


def match_rows(rows: GeoDataFrame, others: GeoDataFrame) -> IntArray:
    """For each row, the one of `others` that is the same thing, or NO_MATCH. None serves twice.

    Two rows of one kind are the same if they have one name or stand in one place. Those that do
    both pair off first, and then the nearest.
    """
    shapes, other_shapes = rows.geometry.to_numpy(), others.geometry.to_numpy()
    middles, other_middles = shapely.centroid(shapes), shapely.centroid(other_shapes)
    reach = SAME_PLACE_M / METRES_PER_DEGREE
    pairs = shapely.STRtree(other_middles).query(middles, "dwithin", reach).T.tolist()
    names, other_names = _proper_names(rows), _proper_names(others)
    namesakes = defaultdict(list)
    for place, name in enumerate(other_names):
        namesakes[name].append(place)
    pairs += [[row, other] for row, name in enumerate(names) if name for other in namesakes[name]]
    row, other = np.array(pairs, np.int64).reshape(-1, 2).T
    apart_m = _apart_m(shapes[row], other_shapes[other])
    one_name = (names[row] == other_names[other]) & (names[row] != "")
    two_names = ~one_name & (names[row] != "") & (other_names[other] != "")
    one_kind = rows["kind"].to_numpy()[row] == others["kind"].to_numpy()[other]
    fits = one_kind & (one_name | (apart_m <= np.where(two_names, UNMOVED_M, SAME_PLACE_M)))
    order = np.lexsort((apart_m, ~one_name, apart_m > UNMOVED_M))
    found, taken = np.full(len(rows), NO_MATCH), set()
    for pair in order[fits[order]]:
        if found[row[pair]] == NO_MATCH and other[pair] not in taken:
            found[row[pair]] = other[pair]
            taken.add(other[pair])
    return found


def _proper_names(table: GeoDataFrame) -> np.ndarray:
    """Each row's name, or "" if it is only a number that another build may give to another row."""
    return np.where(_is_numbered(table), "", table["name"].to_numpy(object))


def _is_numbered(table: GeoDataFrame) -> BoolArray:
    """Defences called "Dike 1", "Dike 2" and so on for want of a name."""
    numbered = table["name"].astype(str).str.fullmatch(rf"(?i)({'|'.join(KIND_OF)}) \d+")
    return np.asarray(numbered, bool)


def _apart_m(shapes: np.ndarray, others: np.ndarray) -> np.ndarray:
    shapes, others = np.asarray(shapes), np.asarray(others)
    moved, apart = ~shapely.equals_exact(shapes, others), np.zeros(len(shapes))
    apart[moved] = shapely.hausdorff_distance(shapes[moved], others[moved])
    return apart * METRES_PER_DEGREE


def _equal(before: pd.Series, after: pd.Series) -> BoolArray:
    same = before.to_numpy(object) == after.to_numpy(object)
    return np.asarray(same | (before.isna() & after.isna()), bool)
