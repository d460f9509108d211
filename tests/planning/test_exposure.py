import networkx as nx
import numpy as np
import pytest

from gisplan.planning.study import run_trial
from gisplan.planning.tally import totals_of
from gisplan.planning.trials import Trial
from gisplan.water.simulate import flood_district
from gisplan.water.storms.design import steady_storm
from tests.planning.planted import mapped_study, named, planning_rules, planted_town, water_on


def outcome_with(ground_m, **options):
    study = mapped_study(planted_town(), ground_m, **options)
    return study.network(), run_trial(study, Trial(0))


def underpass_at(*depths_m):
    return water_on(
        planted_town(), named(planted_town(), "Town Underpass"), np.array(depths_m) / 3.5
    )


def north():
    streets = planted_town().streets
    railway = streets[named(planted_town(), "Town Underpass")].bounds["maxy"].max()
    return (streets.bounds["miny"] >= railway).to_numpy() & (streets["people"] > 0).to_numpy()


def networkx_cut_off(district, way_m, ground_m):
    """Dry streets that lose every way to a dry shelter, found the plain way."""
    streets = district.streets
    dry = ~(ground_m >= 0.3).any(axis=0)
    doors = district.sites.loc[district.sites["kind"] == "shelter", "street"]

    def reached(is_open, shelters):
        graph = nx.Graph(zip(streets["u"][is_open], streets["v"][is_open], strict=True))
        graph.add_edges_from((streets[end][door], "safe") for door in shelters for end in "uv")
        joined = nx.node_connected_component(graph, "safe")
        return (streets["u"].isin(joined) | streets["v"].isin(joined)).to_numpy()

    turns = [reached(streets["walk"] & ~(row >= 0.3), doors[dry[doors]]) for row in way_m]
    return dry & reached(streets["walk"], doors) & ~np.all(turns, axis=0)


def test_access_on_porto_alegre_agrees_with_networkx(porto_alegre):
    rules = planning_rules()
    storm = steady_storm(porto_alegre, rules, 120, 120)
    ground_m = flood_district(porto_alegre, storm, rules, keep_rasters=False).street_ground_m[::4]
    study = mapped_study(porto_alegre, ground_m)
    cut_off = run_trial(study, Trial(0)).cut_off
    assert cut_off.sum() > 100
    way_m = study.water(study.maps[0]).way.depth_m
    assert (cut_off == networkx_cut_off(porto_alegre, way_m, ground_m)).all()


@pytest.mark.parametrize("seed", range(3))
def test_access_under_random_water_agrees_with_networkx(seed):
    town, rng = planted_town(), np.random.default_rng(seed)
    ground_m = rng.uniform(0, 0.45, len(town.streets)) * rng.uniform(0.6, 1, (5, len(town.streets)))
    ground_m[:, town.sites["street"]] = 0
    study = mapped_study(town, ground_m)
    way_m = study.water(study.maps[0]).way.depth_m
    assert (run_trial(study, Trial(0)).cut_off == networkx_cut_off(town, way_m, ground_m)).all()


def test_a_closed_underpass_cuts_off_dry_people_and_their_hospital():
    network, outcome = outcome_with(underpass_at(0, 0.4, 0))
    assert outcome.cut_off[north()].all()
    assert not outcome.flooded.any()
    assert network.district.sites["name"][outcome.site_cut_off].tolist() == ["North Clinic"]


def test_everybody_present_is_on_a_street_or_reported_without_a_route():
    network, _ = outcome_with(underpass_at(0, 0))
    counted = network.people[network.has_route].sum() + network.hex_without_route.sum()
    assert counted == pytest.approx(network.board.present.sum())


def test_unknown_depth_on_the_only_way_out_is_neither_dry_nor_cut_off():
    ground_m = np.where(underpass_at(1, 1) > 0, np.nan, 0)
    network, outcome = outcome_with(ground_m)
    assert outcome.unknown[north()].all()
    assert totals_of(network, outcome)["affected"] == 0


def test_a_shelter_that_floods_is_no_refuge_even_before_the_water():
    town = planted_town()
    door = np.arange(len(town.streets)) == town.sites["street"][0]
    network, outcome = outcome_with(water_on(town, door, [0, 0, 0.5]))
    assert outcome.cut_off[network.has_route & ~door].all()
    assert outcome.shelter_deficit == pytest.approx(totals_of(network, outcome)["seeking"], abs=0.1)


@pytest.mark.parametrize(
    ("depths_m", "everyone"),
    [
        ([0, 0.6, 0.4, 0.2, 0], False),
        ([0, 2.1, 1.0, 0.2, 0], True),  # too deep
        ([0, 0.6, 0.6, 0.6, 0.6], True),  # not falling
        ([0, 0.6, 0.599, 0.598, 0.597], True),  # falling, but for two days
        ([0, 0.9, 0.8, 0.7, 0.6], False),
    ],
)
def test_upstairs_is_a_refuge_only_up_to_a_depth_and_a_duration(depths_m, everyone):
    street = named(planted_town(), "Street 10")
    network, outcome = outcome_with(water_on(planted_town(), street, depths_m))
    share = outcome.must_leave(network)[street].sum() / network.people[street].sum()
    assert share == pytest.approx(1 if everyone else 0.3, abs=0.02)


def test_those_cut_off_for_too_long_must_all_leave():
    _, outcome = outcome_with(underpass_at(0, 0.5, 0.5, 0.5, 0.5))
    assert outcome.past_limits[north()].all()


def test_the_last_order_allows_for_warning_preparation_the_walk_and_the_margin():
    # The underpass passes the route depth at minute 105.
    network, outcome = outcome_with(underpass_at(*[0] * 10, 0.1, 0.2, 0.4))
    streets, underpass = network.district.streets, named(planted_town(), "Town Underpass")
    walk = nx.Graph()
    walk.add_weighted_edges_from(
        zip(streets["u"], streets["v"], streets["length_m"] / 60, strict=True)
    )
    south_end = max(streets.loc[underpass, ["u", "v"]].to_numpy().ravel(), key=lambda node: (
        -nx.shortest_path_length(walk, node, streets["u"][network.door[0]], weight="weight")
    ))  # fmt: skip
    minutes = nx.shortest_path_length(walk, south_end, weight="weight")
    row = int(streets["hex"][north()].max())
    own = streets[(streets["hex"] == row) & north()]
    longest = max(min(minutes[s.u], minutes[s.v]) + s.length_m / 120 for s in own.itertuples())
    assert outcome.order_min[row] == pytest.approx(
        105 - 10 - longest - network.delay_min[row], abs=0.01
    )


def test_a_flood_map_with_no_times_gives_no_deadlines():
    _, outcome = outcome_with(underpass_at(0, 0.5, 0.5), timed=False)
    assert outcome.cut_off.any()
    assert np.isnan(outcome.order_min).all()
    assert not outcome.past_limits.any()
