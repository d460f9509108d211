import numpy as np
import pytest

from gisplan.evacuation.roads import Routes
from gisplan.evacuation.traffic import drive, trip_min, walk
from gisplan.evacuation.water import safe_kmh
from tests.evacuation.streets import RULES, dry, flood, line, roads_of


def cars(roads, paths, route, start_min, water=None):
    routes = Routes.of([np.array(path, int) for path in paths])
    route, start_min = np.array(route), np.array(start_min, float)
    return drive(roads, routes, route, start_min, water or dry(roads), RULES)


def test_a_lone_car_drives_at_the_streets_speeds():
    roads = line(2, speed_kmh=[60, np.nan])
    assert cars(roads, [[0, 2]], [0], [10]).arrive_min == pytest.approx([10 + 1 + 2])


@pytest.mark.parametrize(("lanes", "oneway", "per_hour"), [(2, 0, 923), (2, 1, 1846), (4, 0, 1846)])
def test_a_road_carries_what_its_lanes_allow(lanes, oneway, per_hour):
    arrive_min = cars(
        line(2, lanes=lanes, oneway=oneway), [[0, 2]], [0] * 500, [0] * 500
    ).arrive_min
    assert 499 / np.ptp(arrive_min) * 60 == pytest.approx(per_hour, rel=0.01)


def test_a_queue_spills_back_and_holds_up_a_car_that_turns_off_before_the_bottleneck():
    def through_min(approach_m):
        roads = roads_of(
            (0, 1, 500), (1, 2, approach_m), (2, 3, 100), (1, 4, 100), speed_kmh=[50, 50, 3, 50]
        )
        return cars(roads, [[0, 2, 4], [0, 6]], [0] * 200 + [1], [0] * 200 + [1]).arrive_min[-1]

    assert through_min(3000) < 13
    assert through_min(50) > 35


def test_a_ring_of_full_streets_unlocks():
    roads = roads_of((0, 1, 15), (1, 2, 15), (2, 0, 15))
    traffic = cars(roads, [[0, 2, 4], [2, 4, 0], [4, 0, 2]], [0, 1, 2] * 30, [0] * 90)
    assert (traffic.arrive_min > 0).all()
    assert np.isfinite(traffic.arrive_min).all()
    assert traffic.count[:6].tolist() == [90, 0, 90, 0, 90, 0]


def test_water_slows_a_car_then_traps_it_then_turns_it_back_then_goes():
    roads = line(2)
    slowed = cars(roads, [[0, 2]], [0], [0], flood(roads, 1, 0, 0.22)).arrive_min
    assert slowed == pytest.approx(2 + 60 / safe_kmh(np.array([0.225])))
    traffic = cars(roads, [[0, 2]], [0] * 4, [0, 7, 20, 100], flood(roads, 1, 10, until_min=60))
    assert traffic.arrive_min == pytest.approx([4, np.inf, np.inf, 104])
    assert traffic.in_water.tolist() == [False, True, False, False]


def test_a_bus_waits_behind_the_cars():
    roads, routes = line(2, speed_kmh=[50, 5], length_m=500), Routes.of([np.array([0, 2])])
    traffic = cars(roads, [[0, 2]], [0] * 100, [0] * 100)
    starts = np.array([[-60.0, 5, 300]])
    (taken,) = trip_min(roads, routes, np.zeros(1, int), starts, dry(roads), traffic, 30)
    ahead = (traffic.enter_min[:100] < 5).sum()
    assert taken == pytest.approx([7, traffic.arrive_min[ahead - 1] - 5, 7])
    assert taken[1] > 7


def test_walkers_queue_for_a_narrow_street_and_water_stops_the_last():
    roads, routes = line(1, length_m=600, width_m=1), Routes.of([np.array([0])])
    knots = np.zeros(4, int), np.full(4, 36.6), np.zeros(4)
    assert walk(roads, routes, *knots, flood(roads, 0, 13.5), RULES) == pytest.approx(
        [10, 11, 12, np.inf]
    )


def test_drivers_keep_to_one_way_streets_and_walkers_do_not():
    roads = roads_of((0, 1, 100), (1, 2, 400), (2, 0, 400), oneway=[-1, 0, 0])
    goal = np.array([1])
    assert roads.driving(roads.drive_min()).towards(goal).path(0).tolist() == [5, 3]
    assert roads.walking(roads.walk_min).towards(goal).path(0).tolist() == [0]
    assert roads.directed
    assert not line(1).directed
