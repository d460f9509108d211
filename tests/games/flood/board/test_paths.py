import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from gisplan.games.flood.board.paths import (
    field_to,
    marked,
    redirect,
    shortest_path,
    shortest_paths,
)
from tests.games.flood.boards import make_district, make_world

BOARD = make_world(make_district(7, 6)).board


def some_ground(seed):
    """Costs with many ties and closed links, and SciPy's distances over them."""
    rng = np.random.default_rng(seed)
    costs = rng.choice([1.0, 1.0, 2.0, np.inf], len(BOARD.links.ends))
    graph = coo_array((costs, tuple(BOARD.links.ends.T.astype(np.int32))), (BOARD.hexes,) * 2)
    return rng, costs, dijkstra(graph, directed=False)


def check(path, costs, start, goal, distance):
    assert (path.hexes[0], path.hexes[-1]) == (start, goal)
    assert path.cost == costs[path.links].sum() == distance[start, goal]
    assert path.links.tolist() == list(map(BOARD.link_between, path.hexes[:-1], path.hexes[1:]))


@given(st.integers(0, 10**6))
def test_a_field_leads_to_the_nearest_goal_of_lowest_label_however_its_goals_change(seed):
    rng, costs, distance = some_ground(seed)
    field = field_to(BOARD, costs, marked(BOARD, ()))
    for _ in range(6):
        goals = rng.random(BOARD.hexes) < 0.08
        redirect(field, BOARD, costs, goals)
        to_goals = np.where(goals, distance, np.inf)
        assert field.cost.tolist() == to_goals.min(axis=1).tolist()
        for start in rng.choice(BOARD.hexes, 8):
            for path in (field.path(start), shortest_path(BOARD, costs, start, goals)):
                if np.isinf(field.cost[start]):
                    assert path is None
                else:
                    check(path, costs, start, to_goals[start].argmin(), distance)


@given(st.integers(0, 10**6))
def test_several_hexes_find_their_ways_to_one_goal_at_once(seed):
    rng, costs, distance = some_ground(seed)
    starts = rng.choice(np.flatnonzero(np.isfinite(distance[20])), 5)
    for start, path in zip(starts, shortest_paths(BOARD, costs, starts, 20), strict=True):
        check(path, costs, start, 20, distance)
