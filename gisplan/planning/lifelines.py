"""The few stretches of street that, kept open, keep most dry people joined to a shelter."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.impact.graph import Graph
from gisplan.planning.plan.network import Network
from gisplan.planning.storms.outcome import Outcome

CANDIDATES = 150
ISLANDS_PER_STORM = 40
SAFE = 0


@dataclass(frozen=True, eq=False)
class Islands:
    """The components that the network falls into without the streets that one storm ever closes."""

    component: IntArray  # of each node; all that hold a dry shelter or a road out are SAFE
    people: FloatArray  # dry and cut off, in each component
    closed: BoolArray


@dataclass(frozen=True, eq=False)
class Lifeline:
    """A stretch of street that is worth keeping open.

    People are those it reconnects once the lifelines before it are open.
    """

    streets: IntArray
    people_mean: float
    people_most: float
    storm_share: float  # of the storms, those in which it reconnects anyone


def islands_of(network: Network, outcome: Outcome) -> Islands:
    graph, shelters = network.walking, network.shelters
    closed = np.isfinite(outcome.close_min)
    component = graph.components(~closed) + 1
    doors = network.door[shelters[~outcome.site_flooded[shelters]]]
    exits = np.flatnonzero(network.district.streets["exit"] & graph.usable & ~closed)
    component[np.isin(component, component[graph.ends(np.append(doors, exits))])] = SAFE
    cut_off = network.town.by_street(network.town.people * outcome.cut_off)
    people = np.bincount(
        component[graph.u], cut_off * (component[graph.v] != SAFE), component.max() + 1
    )
    people[SAFE] = 0
    return Islands(component.astype(np.int32), people.astype(float), closed)


def find_lifelines(network: Network, storms: list[Islands]) -> list[Lifeline]:
    """Take the best stretch over all the storms, then the best with that one open, and so on."""
    stretch = _stretches(network)
    promise: Counter[tuple[int, ...]] = Counter()
    for islands in storms:
        for streets, people in _ways_out(network, islands):
            promise[tuple(np.unique(stretch[streets]).tolist())] += round(people)
    ever_closed = np.flatnonzero(np.any([islands.closed for islands in storms], axis=0))
    candidates = [
        ever_closed[np.isin(stretch[ever_closed], stretches)]
        for stretches, _ in promise.most_common(CANDIDATES)
    ]
    reconnection = _Reconnection(network.walking, storms)
    lifelines: list[Lifeline] = []
    kept_open, so_far = np.empty(0, np.int64), np.zeros(len(storms))
    while candidates and len(lifelines) < network.rules.lifelines:
        gains = [reconnection.people(np.append(kept_open, each)) - so_far for each in candidates]
        best = int(np.argmax(np.mean(gains, axis=1)))
        gain, streets = gains[best], np.setdiff1d(candidates.pop(best), kept_open)
        if gain.max() < 1:
            break
        lifelines.append(Lifeline(streets, gain.mean(), gain.max(), (gain >= 0.5).mean()))
        kept_open, so_far = np.append(kept_open, streets), so_far + gain
    return lifelines


def _stretches(network: Network) -> IntArray:
    """Number the stretches: the part of one named street, or one nameless way, in one hex."""
    streets = network.district.streets
    way = streets["osm_id"].where(streets["name"] == "", 0)
    return np.asarray(streets.groupby(["hex", "name", "structure", way]).ngroup())


def _ways_out(network: Network, islands: Islands) -> list[tuple[IntArray, float]]:
    """The shortest flooded way to safety from the fullest islands, if a crew could hold it."""
    graph, component = network.walking, islands.component.astype(np.int64)
    between = Graph(
        component[graph.u], component[graph.v], graph.usable & islands.closed, component.max() + 1
    )
    limit_m = network.rules.lifeline_length_m
    tree = between.weighted(network.length_m).towards(np.array([SAFE]), limit_m)
    people = np.where(np.isfinite(tree.cost), islands.people, 0)
    fullest = np.argsort(-people, kind="stable")[:ISLANDS_PER_STORM]
    return [(tree.path(island), people[island]) for island in fullest if people[island] >= 1]


class _Reconnection:
    """All the storms' components in one numbering, to try a set of streets on them at once."""

    def __init__(self, graph: Graph, storms: list[Islands]) -> None:
        sizes = [len(islands.people) for islands in storms]
        first = np.cumsum([0, *sizes[:-1]], dtype=np.int32)[:, None]
        components = np.stack([islands.component for islands in storms])
        self._graph = graph
        self._component = np.where(components == SAFE, SAFE, components + first)
        self._people = np.concatenate([islands.people for islands in storms])
        self._storm = np.repeat(np.arange(len(storms)), sizes)

    def people(self, streets: IntArray) -> FloatArray:
        """For each storm, the people joined to a shelter again if those streets stay open."""
        streets = streets[self._graph.usable[streets]]
        ends = self._component[:, self._graph.ends(streets)].T.ravel()
        components, local = np.unique(np.append(ends, SAFE), return_inverse=True)
        u, v = local[:-1].reshape(2, -1)
        every = np.ones(len(u), bool)
        joined = Graph(u, v, every, len(components)).components(every)
        saved = components[joined == joined[local[-1]]]
        return np.bincount(self._storm[saved], self._people[saved], len(self._component)).astype(
            float
        )
