"""Places and routes as one would tell them to a stranger: landmarks, turns and distances."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
import shapely
from geopandas import GeoDataFrame
from numpy.typing import NDArray

from gisplan.arrays import FloatArray, IntArray
from gisplan.export.planning.phrases import isolated
from gisplan.language.catalogue import Catalogue
from gisplan.language.message import Message, message
from gisplan.planning.plan.network import Network

POINTS = "n", "ne", "e", "se", "s", "sw", "w", "nw"
AT_M = 30
NEAR_M = 250
FARTHEST_M = 2000
# A building is easier to find than some point along a street, so it may be this much farther.
STREET_HANDICAP = 2
TURN_DEG, SHARP_DEG = 40, 135
HEADING_OVER_M = 12
LEAST_STEP_M = 15  # a shorter one is a jog in the road, or the width of a junction


def distance(metres: float) -> Message:
    """To 10 m, or to a tenth of a kilometre."""
    if metres >= 995:
        return message("way.km", km=metres / 1000)
    return message("way.m", m=max(10, round(metres / 10) * 10))


def compass(degrees: float, form: str) -> Message:
    return message(f"way.{form}.{POINTS[round(degrees / 45) % 8]}")


class Guide:
    """Describes places and routes by street names and landmarks.

    A site that gisplan placed is no landmark, nor is a shelter that is unconfirmed or closed.
    """

    def __init__(self, network: Network, words: Catalogue) -> None:
        self._district, self._roads, self._words = network.district, network.region.roads, words
        self._names = np.asarray(self._district.streets["name"], object)
        self._ways_out = np.bincount(self._roads.tail, minlength=self._roads.nodes)

    def place(self, lon_lat: FloatArray, node: int) -> str:
        """By the streets that meet at the node, and the nearest landmark."""
        here = self._streets_at(node)
        if len(here) > 1:
            corner = self._words("way.corner", a=isolated(here[0]), b=isolated(here[1]))
            near = self._landmark(lon_lat, here, NEAR_M, streets=False)
            return f"{corner}, {near}" if near else corner
        near = self.near(lon_lat, here)
        if here:
            return f"{isolated(here[0])}, {near}"
        return self._words("way.junction", near=near) if self._ways_out[node] > 2 else near

    def near(self, lon_lat: FloatArray, but: Sequence[str] = ()) -> str:
        """From the nearest landmark that has none of those names; with none, the coordinates."""
        found = self._landmark(lon_lat, but, FARTHEST_M, streets=True)
        return found or f"{lon_lat[1]:.5f}, {lon_lat[0]:.5f}"

    def steps(self, links: IntArray) -> list[str]:
        """A step for each turn at a junction, and for each new street name."""
        roads, heading = self._roads, self._heading_deg
        length_m = roads.length_m[links // 2]
        if length_m.sum() < LEAST_STEP_M:
            return []
        kept = np.flatnonzero(length_m >= min(LEAST_STEP_M, length_m.max()))
        junction = np.diff((self._ways_out[roads.tail[links]] > 2).cumsum()[kept]) > 0
        from_m = np.concatenate([[0], length_m.cumsum()[kept[1:] - 1], [length_m.sum()]])
        links = links[kept]
        names = self._names[links // 2]
        turn = (heading[links[1:]] - heading[links[:-1] ^ 1]) % 360 - 180
        turns = junction & (np.abs(turn) >= TURN_DEG)
        starts = np.flatnonzero(turns | ((names[1:] != names[:-1]) & (names[1:] != ""))) + 1
        steps = []
        for first, end in pairwise([0, *starts.tolist(), len(links)]):
            if first == 0:
                how = compass(heading[links[0]], "go")
            elif turns[first - 1]:
                sharp = "sharp_" * bool(abs(turn[first - 1]) >= SHARP_DEG)
                how = message(f"way.{sharp}{'right' if turn[first - 1] > 0 else 'left'}")
            else:
                how = message("way.straight")
            name = names[first] if first == 0 or names[first] != names[first - 1] else ""
            key, far = "way.named_step" if name else "way.step", from_m[end] - from_m[first]
            steps.append(self._words(key, how=how, name=isolated(name), distance=distance(far)))
        return steps

    def main_streets(self, links: IntArray, most: int) -> list[str]:
        """The named streets on which a route runs longest, in its order."""
        lengths: dict[str, float] = {}
        for street in (links // 2).tolist():
            if name := self._names[street]:
                lengths[name] = lengths.get(name, 0) + self._roads.length_m[street]
        longest = sorted(lengths, key=lengths.__getitem__)[-most:]
        return [isolated(name) for name in lengths if name in longest]

    def _streets_at(self, node: int) -> list[str]:
        return sorted(set(self._names[np.flatnonzero(self._roads.tail == node) // 2]) - {""})

    def _landmark(self, at: FloatArray, but: Sequence[str], reach_m: float, streets: bool) -> str:
        tree, names, handicap = self._landmarks
        point = shapely.Point(self._roads.in_metres(at[None])[0])
        # Most points have one nearby, which spares the wide search.
        for within_m in (NEAR_M, reach_m):
            found = tree.query(point, "dwithin", within_m)
            found = found[streets | (handicap[found] == 1)]
            found = found[[name not in but for name in names[found]]]
            if len(found):
                break
        else:
            return ""
        best = found[(shapely.distance(tree.geometries[found], point) * handicap[found]).argmin()]
        start, end = shapely.get_coordinates(shapely.shortest_line(tree.geometries[best], point))
        name, (east, north) = isolated(names[best]), end - start
        if (metres := np.hypot(east, north)) <= AT_M:
            return self._words("way.by", name=name)
        side = compass(np.degrees(np.arctan2(east, north)), "side")
        return self._words("way.from", distance=distance(metres), side=side, name=name)

    @cached_property
    def lines_m(self) -> NDArray[np.object_]:
        return np.asarray(
            shapely.transform(self._district.streets.geometry.to_numpy(), self._roads.in_metres)
        )

    @cached_property
    def _landmarks(self) -> tuple[shapely.STRtree, NDArray[np.object_], FloatArray]:
        sites, backdrop = public_sites(self._district.sites), self._district.backdrop
        backdrop = backdrop[backdrop["name"].fillna("") != ""]
        named = self._names != ""
        own = shapely.transform(
            np.array([*sites.geometry, *backdrop.geometry], object), self._roads.in_metres
        )
        names = np.array([*sites["name"], *backdrop["name"], *self._names[named]], object)
        handicap = np.where(np.arange(len(names)) < len(sites), 1.0, STREET_HANDICAP)
        return shapely.STRtree([*own, *self.lines_m[named]]), names, handicap

    @cached_property
    def _heading_deg(self) -> FloatArray:
        """By link, as one sets out along it; clockwise from north."""
        lines = np.column_stack([self.lines_m, shapely.reverse(self.lines_m)]).ravel()
        start = shapely.get_coordinates(shapely.get_point(lines, 0))
        ahead = shapely.get_coordinates(shapely.line_interpolate_point(lines, HEADING_OVER_M))
        return np.asarray(np.degrees(np.arctan2(*(ahead - start).T)) % 360)


def public_sites(sites: GeoDataFrame) -> GeoDataFrame:
    """Those with a real name that the public may be shown."""
    in_use = (sites["source"] == "given") & (sites["capacity"] > 0)
    candidate = (sites["kind"] == "shelter") & ~in_use
    return sites[(sites["name"] != "") & (sites["source"] != "assumed") & ~candidate]
