"""Cut out the stretches of a way that differ from the rest: at barriers, fords and culverts."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count, pairwise
from typing import Any, NamedTuple

import numpy as np
import shapely
from geopandas import GeoDataFrame

from gisplan.arrays import FloatArray
from gisplan.sources.geometry.crs import EARTH
from gisplan.sources.osm import ways as meaning
from gisplan.sources.osm.scan import Found, Way

BARRIER_M = 2.0  # the stretch of street that a barrier closes
FORD_M = 10.0  # on each side of a ford that is mapped as a point
# From the middle of a channel to where a street over its culvert is clear of both banks.
CLEAR_OF_BANKS_M = {"river": 30.0, "canal": 30.0, "stream": 20.0, "drain": 15.0, "ditch": 15.0}
BANK_M = 10.0
MOST_SKEW = 2.0  # times as far, for a street that crosses the channel at a slant
LONGEST_CULVERT_M = 120  # a longer one is a buried stream, under streets that lie on the ground
FIRST_NEW_NODE = 1 << 60


class Stretch(NamedTuple):
    """A stretch of a way that differs from the rest, in metres from the way's start."""

    start_m: float
    end_m: float
    values: dict[str, bool]


def split_ways(found: Found, waterways: GeoDataFrame) -> list[tuple[Way, dict[str, bool]]]:
    """The parts of all streets, each with the columns in which it differs from its way."""
    spans: dict[int, list[Stretch]] = defaultdict(list)
    for row, span in (*_barriers(found), *_fords(found), *_culverts(found, waterways)):
        spans[row].append(span)
    new_nodes = count(FIRST_NEW_NODE)
    parts: list[tuple[Way, dict[str, bool]]] = []
    for row, way in enumerate(found.streets):
        parts += _split(way, spans[row], new_nodes) if row in spans else [(way, {})]
    return parts


def _barriers(found: Found) -> Iterator[tuple[int, Stretch]]:
    """The stretches that barriers close. At a junction, only the lesser street is closed."""
    arms: dict[int, list[tuple[int, bool, int, tuple[float, float]]]] = defaultdict(list)
    for row, index, at_m in _visits(found.streets, set(found.barriers)):
        way = found.streets[row]
        highway, last = way.tags["highway"], len(way.nodes) - 1
        rank = meaning.ROADS.index(highway) if highway in meaning.ROADS else len(meaning.ROADS)
        sides = [(at_m - BARRIER_M, at_m)] * (index > 0) + [(at_m, at_m + BARRIER_M)] * (
            index < last
        )
        arms[way.nodes[index]] += [(rank, len(sides) == 1, row, side) for side in sides]
    for node, streets in arms.items():
        stopped = dict.fromkeys(found.barriers[node], False)
        for _, _, row, side in sorted(streets)[2 if len(streets) > 2 else 1 :]:
            yield row, Stretch(*side, stopped)


def _fords(found: Found) -> Iterator[tuple[int, Stretch]]:
    for row, _, at_m in _visits(found.streets, found.fords):
        if meaning.level(found.streets[row].tags) == "ground":
            yield row, Stretch(at_m - FORD_M, at_m + FORD_M, {"ford": True})


def _culverts(found: Found, waterways: GeoDataFrame) -> Iterator[tuple[int, Stretch]]:
    """Where a street on the ground passes over a culvert, from one bank to the other."""
    ways, ends = found.streets, defaultdict(list)
    for row, way in enumerate(ways):
        for end in (0, -1):
            ends[way.nodes[end]].append((row, end))

    def span(row: int, start_m: float, end_m: float, onward: tuple[int, ...]) -> Iterator[Any]:
        way = ways[row]
        if meaning.level(way.tags) != "ground" or meaning.is_ford(way.tags):
            return
        yield row, Stretch(start_m, end_m, {"culvert": True})
        # The map may end a way short of the bank, and carry the street on in another.
        for end in onward:
            left_m = end_m - _along_m(way)[-1] if end else -start_m
            others = [other for other in ends[way.nodes[end]] if other != (row, end)]
            if left_m > BARRIER_M and len(others) == 1 and np.ptp(way.points, axis=0).any():
                ((other, its_end),) = others
                at_m = _along_m(ways[other])[its_end]
                yield from span(other, at_m - left_m, at_m + left_m, (-1 - its_end,))

    for row, at_m, clear_m in (*_over_pipes(ways, waterways), *_marked_culverts(found)):
        yield from span(row, at_m - clear_m, at_m + clear_m, (0, -1))


def _over_pipes(ways: list[Way], waterways: GeoDataFrame) -> Iterator[tuple[int, float, float]]:
    """Each way over a waterway's culvert: its row, the distance along it, and that to the banks."""
    culverts = waterways[waterways["culvert"] | waterways["below"]]
    short = [EARTH.geometry_length(line) <= LONGEST_CULVERT_M for line in culverts.geometry]
    if not any(short):
        return
    culverts = culverts[short]
    reach_m = np.fmax(culverts["kind"].map(CLEAR_OF_BANKS_M), culverts["width_m"] / 2 + BANK_M)
    owner = np.repeat(np.arange(len(ways)), [len(way.points) for way in ways])
    lines = shapely.linestrings(np.concatenate([way.points for way in ways]), indices=owner)
    for row, culvert in culverts.sindex.query(lines, "intersects").T:
        way, pipe = ways[row], culverts.geometry.iloc[culvert]
        degrees = np.r_[0, np.hypot(*np.diff(way.points, axis=0).T).cumsum()]
        for place in shapely.points(shapely.get_coordinates(lines[row] & pipe)):
            at_m = np.interp(lines[row].project(place), degrees, _along_m(way))
            across = abs(np.sin(_bearing(lines[row], place) - _bearing(pipe, place)))
            yield row, at_m, reach_m.iloc[culvert] / max(across, 1 / MOST_SKEW)


def _marked_culverts(found: Found) -> Iterator[tuple[int, float, float]]:
    """The same for culverts that are mapped on the street, or at one of its nodes."""
    clear_m = CLEAR_OF_BANKS_M["stream"]
    yield from ((row, at_m, clear_m) for row, _, at_m in _visits(found.streets, found.culverts))
    for row, way in enumerate(found.streets):
        if (
            meaning.is_over_culvert(way.tags)
            and (length_m := _along_m(way)[-1]) <= LONGEST_CULVERT_M
        ):
            yield row, length_m / 2, max(length_m / 2, clear_m)


def _bearing(line: Any, place: Any) -> float:
    """In radians, over a few metres of the line around a place on it."""
    around = (line.project(place) + np.array([-3e-5, 3e-5])).clip(0)
    ends = shapely.get_coordinates(shapely.line_interpolate_point(line, around))
    return float(np.radians(EARTH.inv(*ends.ravel())[0]))


def _visits(ways: list[Way], nodes: set[int]) -> Iterator[tuple[int, int, float]]:
    """Each way that passes one of `nodes`: its row, the node's index in it, and its distance."""
    for row, way in enumerate(ways):
        if not nodes.isdisjoint(way.nodes):
            along_m = _along_m(way)
            yield from ((row, i, along_m[i]) for i, node in enumerate(way.nodes) if node in nodes)


def _along_m(way: Way) -> FloatArray:
    return np.asarray(np.r_[0, np.cumsum(EARTH.line_lengths(*way.points.T))])


def _split(way: Way, spans: list[Stretch], new_nodes: Iterator[int]) -> Iterator[tuple[Way, Any]]:
    """The way cut at both ends of each span, and for each part what the spans say of it."""
    along_m, nodes, cuts_m = _along_m(way), list(way.nodes), []
    for end_m in np.clip([end_m for span in spans for end_m in span[:2]], 0, along_m[-1]):
        if np.abs(along_m - end_m).min() > 0.1:
            index = int(np.searchsorted(along_m, end_m))
            along_m = np.insert(along_m, index, end_m)
            nodes.insert(index, next(new_nodes))
        cuts_m.append(end_m)
    points = np.column_stack([np.interp(along_m, _along_m(way), axis) for axis in way.points.T])
    cuts = {0, len(nodes) - 1, *(int(np.abs(along_m - cut_m).argmin()) for cut_m in cuts_m)}
    for first, last in pairwise(sorted(cuts)):
        middle_m, part = (along_m[first] + along_m[last]) / 2, slice(first, last + 1)
        over = (span.values for span in spans if span.start_m <= middle_m <= span.end_m)
        values = {column: value for values in over for column, value in values.items()}
        yield way._replace(nodes=nodes[part], points=points[part]), values
