import networkx as nx
import numpy as np
import pytest

from gisplan.planning.storms.tally import totals_of
from gisplan.planning.storms.trials import Purpose, Trial
from gisplan.planning.study import run_trial
from tests.planning.planted import mapped_study, named, planted_town, water_on


def outcome_with(ground_m, **options):
    study = mapped_study(planted_town(), ground_m, **options)
    return study.network(), run_trial(study, Trial(0, purpose=Purpose.CHOOSE))


def underpass_at(*depths_m):
    return water_on(
        planted_town(), named(planted_town(), "Town Underpass"), np.array(depths_m) / 3.5
    )


def north():
    streets = planted_town().streets
    railway = streets[named(planted_town(), "Town Underpass")].bounds["maxy"].max()
    return (streets.bounds["miny"] >= railway).to_numpy()[planted_town().homes["street"]]


def test_a_closed_underpass_keeps_vehicles_from_the_hospital():
    network, outcome = outcome_with(underpass_at(0, 0.4, 0))
    assert network.district.sites["name"][outcome.site_cut_off].tolist() == ["North Clinic"]


def test_a_shelter_that_floods_gives_no_places_even_before_the_water():
    town = planted_town()
    door = np.arange(len(town.streets)) == town.sites["street"][0]
    network, outcome = outcome_with(water_on(town, door | named(town, "Street 10"), [0, 0, 0.5]))
    seeking = totals_of(network, outcome)["seeking"]
    # None of the care home's 25 residents goes to friends.
    assert outcome.stranded.shelter_deficit == pytest.approx(seeking + 25 / 4, abs=1)
    assert seeking > 100


def test_the_last_order_allows_for_warning_preparation_the_walk_and_the_margin():
    # The underpass passes the route depth at minute 105.
    network, outcome = outcome_with(underpass_at(*[0] * 10, 0.1, 0.2, 0.4))
    homes = network.district.homes
    streets, underpass = network.district.streets, named(planted_town(), "Town Underpass")
    walk = nx.Graph()
    walk.add_weighted_edges_from(
        zip(streets["u"], streets["v"], streets["length_m"] / 60, strict=True)
    )
    south_end = max(streets.loc[underpass, ["u", "v"]].to_numpy().ravel(), key=lambda node: (
        -nx.shortest_path_length(walk, node, streets["u"][network.door[0]], weight="weight")
    ))  # fmt: skip
    minutes = nx.shortest_path_length(walk, south_end, weight="weight")
    row = int(homes["hex"][north() & outcome.reached].max())
    own = streets.iloc[homes["street"][(homes["hex"] == row) & north()]]
    longest = max(min(minutes[s.u], minutes[s.v]) + s.length_m / 120 for s in own.itertuples())
    assert outcome.order_min[row] == pytest.approx(
        105 - 10 - longest - network.delay_min[row], abs=0.01
    )


def test_a_flood_map_with_no_times_gives_no_deadlines():
    _, outcome = outcome_with(underpass_at(0, 0.5, 0.5), timed=False)
    assert outcome.cut_off.any()
    assert np.isnan(outcome.order_min).all()
    assert not outcome.no_refuge.any()
