"""Under the planning ruleset, no game rule may become advice."""

from gisplan.games.flood.episode import play
from gisplan.games.flood.opening import Opening
from gisplan.games.flood.players import make_player
from gisplan.sources.rulesets import read_rules
from tests.games.flood.boards import NIGHT, SURE, make_district, make_world, rules_with, run, valley


def planning(**figures):
    preset = read_rules("planning").model_dump()
    return rules_with(preset, presence=SURE["presence"], alert={"siren_share": 0}, planning=figures)


def test_there_is_no_score_no_card_no_order_limit_and_no_death():
    orders = ";".join(f"1 evacuate only 0{column}01" for column in range(1, 8))
    world = make_world(rules=planning(), opening=Opening(), hexes={7: (3.0, 2)})
    game = run(world, orders + "; 2 facilitator card political")
    assert (game.refusals, game[24].cards, game.score.victims) == (["one_demand"], (), 0)
    assert (game.score.total, game.score.bound, game.score.capital) == (None, None, None)


def test_a_walk_takes_its_warning_delay_and_its_length_over_the_speed_on_any_seed():
    for seed in range(3):
        game = run(make_world(rules=planning(), opening=NIGHT, seed=seed), "1 evacuate only 0601")
        assert game.arrival(5) == (20 + 15 + 5 * 300 / 60) / 10


def test_a_share_go_to_friends_and_take_no_place():
    people = run(
        make_world(rules=planning()), "1 evacuate only 0301; 1 evacuate only 0501 people 30"
    )[24].people
    assert people.sheltered[[2, 4]].tolist() == [75, 30]
    assert people.out_of_area[[2, 4]].tolist() == [25, 10]


def test_upstairs_is_safe_only_up_to_a_depth_and_a_duration():
    water = {1: (2.0, 20), 2: (2.1, 20), 3: (0.3, 12), 4: (0.3, 13)}
    hazard = make_world(rules=planning(upstairs_max_hours=2), hexes=water).hazard
    assert hazard.must_leave[1:5].tolist() == [100, 1000, 1000, 100]


def test_a_shelter_that_floods_later_is_not_used_at_all():
    district = make_district(shelters=((0, 1800), (7, 1800)))
    game = run(make_world(district, rules=planning(), sites={0: (0.3, 20)}), "1 evacuate only 0201")
    assert game[24].occupants.tolist() == [0, 75]


def test_nobody_is_routed_through_15_cm():
    assert not run(make_world(rules=planning(), links={0: (0.15, 0)}), "1 evacuate 0301").arrival(2)


def test_the_planner_plays_these_rules_too():
    world = valley(rules=planning())
    episode = play(world, make_player("forecast", world, [world.hazard]))
    assert episode.score.saved > 0.7 * episode.score.threatened
    assert not any(e.refusal or e.text.startswith(("pump", "move")) for e in episode.log)
