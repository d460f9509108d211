"""Whom the plan moves: the people of a hex who can gather at one street corner."""

from dataclasses import dataclass

import numpy as np

from gisplan.arrays import FloatArray, IntArray
from gisplan.impact.graph import Graph
from gisplan.planning.network import Network
from gisplan.planning.tally import Tally

# A junction has a name that people can find, which is worth this much more walking.
MID_STREET_MIN = 2


@dataclass(frozen=True, eq=False)
class Groups:
    """Each group lies in one hex, and walks from its meeting point as one."""

    hex: IntArray
    leaving: IntArray  # people
    seeking: IntArray  # those of them who need a place in a shelter
    need_share: FloatArray  # of them, the share who must leave in the average storm
    meeting: IntArray  # a node
    gather_min: FloatArray  # the longest walk to it
    streets: IntArray  # the streets that are cleared
    street_group: IntArray
    street_leaving: FloatArray
    inside: Graph  # the streets, parted at the edges of hexes
    inside_meeting: IntArray

    def __len__(self) -> int:
        return len(self.hex)

    def total(self, values: FloatArray) -> FloatArray:
        """Add up a figure of `streets` in each group."""
        return np.bincount(self.street_group, values, len(self)).astype(float)

    def latest_start_min(self, walk_min: FloatArray, close_min: FloatArray) -> FloatArray:
        """The last minute to leave each of `streets` and still get to its meeting point."""
        return self.inside.latest_departure(walk_min, close_min, self.inside_meeting, self.streets)


def form_groups(network: Network, tally: Tally, to_safety: FloatArray) -> Groups:
    """Group the streets whose people must leave often enough; `to_safety` is each node's cost."""
    rules = network.rules
    often = rules.plan_share - 1e-9
    town = network.town
    leaving = np.where(tally.mean("past_limits") >= often, town.people, town.no_upper_floor)
    leaving = town.by_street(leaving * (tally.mean("affected") >= often) * town.routed)
    leaving *= network.street_hex >= 0
    inside, node = _parted(network)
    piece = inside.pieces(inside.usable)[inside.u]
    streets = np.flatnonzero((leaving > 0) & (np.bincount(piece, leaving)[piece] > 0.5))
    _, first, group = np.unique(piece[streets], return_index=True, return_inverse=True)

    # People meet at the corner of their streets that is closest to safety.
    corners, corner_group = inside.ends(streets), np.tile(group, 2)
    graph = network.walking
    mid_street = np.bincount(graph.ends(np.flatnonzero(graph.usable)), minlength=graph.nodes) < 3
    cost = to_safety + MID_STREET_MIN * mid_street
    order = np.lexsort((cost[node[corners]], corner_group))
    meeting = corners[order[np.unique(corner_group[order], return_index=True)[1]]]
    to_meeting = inside.weighted(network.walk_min).towards(meeting).cost
    nearer_end_min = to_meeting[corners].reshape(2, -1).min(axis=0)
    gather_min = np.zeros(len(first))
    np.maximum.at(gather_min, group, nearer_end_min + network.walk_min[streets] / 2)

    people = np.bincount(group, leaving[streets], len(first))
    needed = np.minimum(town.by_street(tally.mean("must_leave")), leaving)[streets]
    return Groups(
        hex=network.street_hex[streets[first]],
        leaving=np.rint(people).astype(np.int64),
        # At least one, or the group would be on no sheet.
        seeking=np.rint(people * (1 - rules.friends_share)).astype(np.int64).clip(1),
        need_share=np.bincount(group, needed, len(first)) / people,
        meeting=node[meeting],
        gather_min=gather_min,
        streets=streets,
        street_group=group,
        street_leaving=leaving[streets],
        inside=inside,
        inside_meeting=meeting,
    )


def _parted(network: Network) -> tuple[Graph, IntArray]:
    """The graph with a node of its own in each hex that it touches, and the node that each was."""
    graph = network.walking
    streets = np.arange(len(graph.u))
    keys = np.tile(network.street_hex + 1, 2) * graph.nodes + graph.ends(streets)
    unique, parted = np.unique(keys, return_inverse=True)
    u, v = parted.reshape(2, -1)
    # People who live along a street may walk it, whatever the map says of it.
    return Graph(u, v, graph.usable | (network.people > 0), len(unique)), unique % graph.nodes
