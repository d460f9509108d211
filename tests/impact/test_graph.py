import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gisplan.impact.graph import Graph

NODES = 7
STREETS = st.lists(st.tuples(*[st.integers(0, NODES - 1)] * 2), min_size=1, max_size=12)


def both_graphs(streets, rng):
    u, v = np.array(streets).T.copy()
    graph = Graph(u, v, rng.random(len(u)) < 0.9, NODES)
    plain = nx.MultiGraph()
    plain.add_nodes_from(range(NODES))
    plain.add_edges_from((u[s], v[s], s) for s in np.flatnonzero(graph.usable))
    return graph, plain


@given(STREETS, st.integers(0, 99))
def test_a_node_is_joined_to_a_goal_when_networkx_finds_a_way(streets, seed):
    rng = np.random.default_rng(seed)
    graph, plain = both_graphs(streets, rng)
    is_open = rng.random((4, len(streets))) < 0.8
    always = is_open.all(axis=0)
    component, changing = graph.components(always), np.flatnonzero(graph.usable & ~always)
    found = graph.joined(component, changing, is_open[:, changing], np.array([0]))
    for moment, reached in zip(is_open, found[:, component], strict=True):
        dry = nx.restricted_view(plain, [], [e for e in plain.edges(keys=True) if not moment[e[2]]])
        joined = nx.node_connected_component(dry, 0)
        assert set(np.flatnonzero(reached)) == joined


@given(STREETS, st.integers(0, 99))
def test_the_latest_start_is_the_best_over_every_path(streets, seed):
    rng = np.random.default_rng(seed)
    graph, plain = both_graphs(streets, rng)
    walk_min = rng.uniform(1, 9, len(streets))
    close_min = np.where(rng.random(len(streets)) < 0.4, np.inf, rng.uniform(0, 60, len(streets)))
    latest = graph.latest_start(walk_min, close_min, np.array([0]))
    for node in range(1, NODES):
        paths = [[s for *_, s in path] for path in nx.all_simple_edge_paths(plain, node, 0)]
        starts = [(close_min[path] - walk_min[path].cumsum()).min() for path in paths]
        assert latest[node] == pytest.approx(max(starts, default=-np.inf))


@given(STREETS, st.integers(0, 99))
def test_a_path_takes_the_cheapest_of_parallel_streets(streets, seed):
    rng = np.random.default_rng(seed)
    graph, plain = both_graphs(streets, rng)
    cost = rng.uniform(1, 9, len(streets))
    tree = graph.weighted(cost).towards(np.array([0]))
    lengths = nx.shortest_path_length(plain, 0, weight=lambda a, b, keys: cost[list(keys)].min())
    assert {node: cost[tree.path(node)].sum() for node in lengths} == pytest.approx(lengths)
