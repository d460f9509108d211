"""A hex is a sum of homes, of which some are threatened: the count, flood zone and score."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gisplan.games.flood.board.counters import NEVER
from gisplan.games.flood.board.hazard import make_hazard
from gisplan.games.flood.board.zones import make_zones
from gisplan.games.flood.orders.desk import check_order, preview_order
from gisplan.games.flood.simulated import SimulatedPeople, as_episode
from gisplan.games.flood.turn.step import briefing, opening_state
from gisplan.language.message import message
from gisplan.water.flood import Depths
from gisplan.water.storms.storm import Storm
from tests.games.flood.boards import make_district, make_world, run

# Hex 0401 has four homes, each with 250 people, of whom 25 have no upper floor.
FLOODED_MIN = {1: (), 2: (100,), 3: (100, 150), 5: (60, 100, 150)}


def terrace(years=3, shelters=((0, 1800),), flooded_shelters=(), no_refuge=False):
    """A rarer storm floods more of the homes. The links stay dry."""
    district = make_district(shelters=shelters)
    quarters = pd.concat([district.homes.iloc[[3]].assign(population=250)] * 4)
    homes = pd.concat([quarters, district.homes.drop(index=3)], ignore_index=True)
    world = make_world(replace(district, homes=homes))
    dry = world.hazard

    def hazard(period):
        minutes = np.full(len(homes), np.inf)
        minutes[: len(FLOODED_MIN[period])] = FLOODED_MIN[period][::-1]
        wet, sites = np.isfinite(minutes), np.isin(range(len(shelters)), flooded_shelters)
        impact = replace(dry.impact, flooded=wet, flooded_min=minutes, no_refuge=wet & no_refuge)
        depths = Depths(None, dry.walk_m, dry.walk_m, dry.hex_m, dry.shelter_closed * 0.0)
        storm = Storm(message("storm"), 10.0 * np.arange(25), np.ones((25, 8)), period)
        return make_hazard(world.board, storm, depths, replace(impact, site_flooded=sites))

    library = [hazard(period) for period in FLOODED_MIN]
    return replace(world, hazard=hazard(years), mapped_zones=make_zones(hazard(years), library))


def outcome(world, orders):
    score = run(world, orders).score
    return score.saved, score.needless, score.late


def test_a_hex_counts_only_the_homes_that_the_water_reaches():
    hazard = terrace().hazard
    assert (hazard.flooded[3], hazard.threatened.tolist()) == (500, [0, 0, 0, 50, 0, 0, 0, 0])
    assert hazard.cut_turn[2:4].tolist() == [NEVER, 10]


def test_ordering_a_whole_hex_out_moves_its_safe_homes_needlessly():
    assert outcome(terrace(), "1 evacuate only 0401") == (50, 50, 0)


def test_the_zone_is_that_of_the_worst_storm_still_possible():
    assert outcome(terrace(), "1 evacuate zone 0401") == (50, 25, 0)
    assert outcome(terrace(1), "1 evacuate zone 0401") == (0, 75, 0)


def test_those_whom_the_water_reaches_first_are_too_late_while_their_neighbours_are_saved():
    assert outcome(terrace(), "8 evacuate zone 0401") == (25, 0, 25)


def test_the_rest_of_a_hex_can_follow_its_zone():
    assert outcome(terrace(), "1 evacuate zone 0401; 12 evacuate only 0401") == (50, 50, 0)


def test_too_few_places_are_shared_evenly_over_the_homes_that_were_called():
    assert outcome(terrace(shelters=((0, 30),)), "1 evacuate zone 0401") == (20, 10, 0)


def test_where_upstairs_will_not_do_the_zone_order_moves_everyone():
    assert outcome(terrace(5, no_refuge=True), "1 evacuate zone 0401") == (750, 0, 0)


@pytest.mark.parametrize(
    ("given", "order", "refusal"),
    [([], "evacuate zone only 0601", "no_zone"),
     (["evacuate zone 0401"], "evacuate zone 0401", "already_out")],
)  # fmt: skip
def test_a_zone_order_that_would_move_nobody_is_refused(given, order, refusal):
    world = terrace()
    assert check_order(briefing(world, opening_state(world)), given, order).key.endswith(refusal)


def test_a_preview_counts_only_those_whom_no_earlier_order_has_called():
    world = terrace()
    known, zone = briefing(world, opening_state(world)), "evacuate zone 0401 at -85min"
    assert preview_order(known, [], zone).people == 75
    assert preview_order(known, [zone], "evacuate only 0401").people == 25


def test_with_no_flood_maps_the_zone_is_the_whole_town_until_the_bulletin_is_exact():
    world = replace(terrace(), mapped_zones=None)
    assert [world.zone(turn).people.sum() for turn in (7, 8)] == [800, 50]


def test_nobody_is_saved_in_a_shelter_that_floods_even_after_the_last_turn():
    world = terrace(shelters=((2, 1800), (7, 1800)), flooded_shelters=[0])
    sent = run(world, "1 evacuate zone 0401 to S1").score
    assert (sent.saved, sent.in_flooded_shelter, sent.left_behind) == (0, 50, 50)
    assert run(world, "1 evacuate zone 0401")[24].occupants.tolist() == [0, 75]


def test_an_unknown_depth_is_counted_apart_is_never_borrowed_and_is_never_seen():
    water = {"hexes": {1: (0.6, 4), 2: (np.nan, 0)}, "links": {1: (np.nan, 0)}}
    district = make_district(3, sites=(("station", 2),), quarters=["Hill", "Hill", "Marsh"])
    world = make_world(district, **water)
    hazard = world.hazard
    assert (hazard.unknown.tolist(), hazard.threatened.tolist()) == ([0, 0, 1000], [0, 100, 0])
    assert hazard.assumptions[0].values == {"count": 1000, "quarters": "Marsh"}
    assert run(world)[24].picture.hex_class[2] == NEVER


def test_a_simulated_evacuation_is_scored_as_it_was_simulated():
    arrived, none = np.zeros((2, 25, 8))
    arrived[6:, 3] = 60
    ordered_min = np.where(np.arange(8) == 3, 15.0, np.nan)
    simulated = SimulatedPeople(ordered_min, none, arrived * 0.75, arrived / 6, arrived[:, 3:4])
    episode = as_episode(terrace(), simulated)
    score, last = episode.score, episode.states[-1]
    assert (score.saved, score.needless, score.left_behind, last.ordered_turn[3]) == (45, 10, 5, 2)
    assert (np.sum(list(vars(last.people).values()), axis=0) == episode.board.present).all()
