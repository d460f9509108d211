"""The game on districts from the real pipeline, with solved water."""

from dataclasses import replace

import numpy as np
import pytest

from gisplan.district.resolve import resolve
from gisplan.games.flood.board.hazard import make_hazard
from gisplan.games.flood.board.layout import make_board
from gisplan.games.flood.board.opening import Opening
from gisplan.games.flood.board.world import World
from gisplan.games.flood.board.zones import make_zones
from gisplan.games.flood.debrief import make_debrief
from gisplan.games.flood.episode import play
from gisplan.games.flood.players import PLAYERS, make_player
from gisplan.impact.count import count
from gisplan.rules.ruleset import Rules
from gisplan.rules.works import Work
from gisplan.water.depths.by_turn import read_depths
from gisplan.water.setup.runoff import hex_surface
from gisplan.water.simulate import flood_district
from gisplan.water.storms.design import design_storm, steady_storm
from tests.towns import shared_town

RULES = Rules()


def worlds(district, storms, opening):
    district = resolve(district, RULES)
    board = make_board(district, RULES, opening)
    floods = (
        flood_district(district, storm, RULES, keep_rasters=False, cached=True) for storm in storms
    )
    library = [
        make_hazard(board, flood.storm, read_depths(district, flood, RULES), impact)
        for flood in floods
        for impact in [count(board.town, flood.readings)]
    ]
    return [World(board, hazard, 0, make_zones(hazard, library)) for hazard in library]


def check_every_player(world):
    scores = {}
    for name in PLAYERS:
        episode = play(world, make_player(name, world, [world.hazard]))
        assert not [entry for entry in episode.log if entry.refusal]
        for state in episode.states:
            assert (sum(vars(state.people).values()) == world.board.present).all()
        scores[name] = episode.score
    assert scores["oracle"].total > max(scores["none"].total, scores["blanket"].total)
    assert scores["oracle"].saved > 0
    assert make_debrief(episode).comparisons["oracle"] == scores["oracle"]


def test_players_rank_as_designed_on_the_samples_five_year_storm(sample):
    storms = [design_storm(sample, RULES, years) for years in RULES.bulletin.return_periods_y]
    played = worlds(sample, storms, Opening(cards=False))
    library, total = [world.hazard for world in played], {}
    for name in PLAYERS:
        player = make_player(name, played[-1], library)
        scores = [play(replace(played[-1], seed=seed), player).score for seed in range(5)]
        total[name] = np.mean([score.total for score in scores])
    assert total["oracle"] > total["forecast"] > max(total[name] for name in PLAYERS[:3])
    assert total["oracle"] >= 0.75 * scores[0].bound
    assert total["forecast"] - total["none"] >= 0.7 * (total["oracle"] - total["none"])


def test_the_sample_has_18_shelters_of_1800_places_12_stations_3_police_stations_2_depots(sample):
    board = make_board(resolve(sample, RULES), RULES)
    assert board.shelters.places.tolist() == [1800] * 18
    assert [len(sites) for sites in (board.stations, board.police, board.depots)] == [12, 3, 2]


def test_works_add_2600_places_a_hex_always_observed_and_8_mm_of_drains_an_hour():
    town = shared_town(terrain="bowl")
    label, quarter = town.hexes.loc[0, ["label", "quarter"]]
    places = {"shelter": label, "station": label, "drains": quarter}
    works = tuple(Work(kind=kind, place=place) for kind, place in places.items())
    before, after = (make_board(resolve(town, RULES, w), RULES, works=w) for w in ((), works))
    assert after.shelters.places.tolist() == [*before.shelters.places, 2600]
    assert after.stations.tolist() == [*before.stations, 0]
    added = hex_surface(town, RULES, works).drains_mm_h - hex_surface(town, RULES).drains_mm_h
    assert added.tolist() == (8 * (town.hexes["quarter"] == quarter)).tolist()


def test_every_player_plays_porto_alegre(porto_alegre):
    (world,) = worlds(porto_alegre, [steady_storm(porto_alegre, RULES, 70, 120)], Opening())
    assert world.board.present.sum() == 812_935
    check_every_player(world)


@pytest.mark.parametrize("resolution", [8, 10])
def test_every_player_plays_at_another_resolution(resolution):
    sites = (("shelter", "Hill School", 5000, 40, -1100),)
    town = shared_town(resolution=resolution, rings=4, terrain="bowl", sites=sites)
    storm = design_storm(town, RULES, 50)
    check_every_player(*worlds(town, [storm], Opening(cards=False)))
