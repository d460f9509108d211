from dataclasses import replace

import numpy as np
import pytest

from gisplan.games.dice import Dice
from gisplan.games.flood.board.counters import CardKind, Status
from gisplan.games.flood.board.opening import Opening
from gisplan.games.flood.turn.cards import card_due
from gisplan.games.flood.turn.step import briefing
from gisplan.rules.ruleset import Rules
from tests.games.flood.boards import comparable, make_district, make_world, run, valley

SILENT = {"observation": {"report_share": 0}}


def test_a_card_comes_one_turn_in_five_from_turn_3_with_one_political_order_at_most():
    games = [[card_due(Dice(seed), Rules(), t) for t in range(1, 25)] for seed in range(300)]
    assert not any(kinds[0] or kinds[1] for kinds in games)
    dealt = [kind for kinds in games for kind in kinds if kind]
    assert len(dealt) / (300 * 22) == pytest.approx(0.2, abs=0.015)
    assert set(dealt) == set(CardKind)
    assert max(kinds.count(CardKind.POLITICAL) for kinds in games) == 1


def test_which_cards_come_and_when_depends_on_the_seed_alone():
    def dealt(years, orders, opening):
        return [card[:2] for card in run(valley(years, seed=2, opening=opening), orders)[24].cards]

    assert dealt(1.0, "", Opening()) == dealt(5.0, "1 evacuate 0603", Opening(180)) != []
    assert dealt(5.0, "", Opening(cards=False)) == []


def test_an_accident_cuts_a_road_of_class_2_or_more_for_four_turns():
    world = make_world(make_district(4, road=[1, 2, 1]))
    game = run(world, "1 evacuate only 0401; 2 facilitator card accident")
    assert (game[2].cards[0].link, game.arrival(3)) == (1, 6 + 4)
    assert not game.score.threatened


def test_roadworks_stay_on_the_players_map_until_someone_sees_them():
    world = make_world(rules=SILENT)
    game = run(world, "1 facilitator card roadworks 0801; 3 move 1 0801; 1 evacuate only 0801")
    before, after = game.episode.knowledge(2), game.episode.knowledge(3)
    assert (before.link_cut.any(), before.cards) == (False, ())
    assert not any(event.kind == "card" for event in game.episode.knowledge(1).events)
    assert (after.link_cut[6], game.unit(3, "1").hex) == (True, 6)
    assert game[24].status[7] == Status.BLOCKED


def test_a_jam_triples_move_costs_in_seven_hexes_for_six_turns():
    assert len(run(valley(), "1 facilitator card jam 0403")[1].cards[0].hexes) == 7
    world = make_world(make_district(40))
    reached = [
        run(world, f"1 facilitator card jam 0601; {turn} move P1 4001").unit(turn, "P1").hex
        for turn in (6, 7)
    ]
    assert reached == [18 - 4 * 2, 18]


def test_a_counterflow_costs_an_alerted_sector_two_turns_but_never_undoes_an_arrival():
    game = run(make_world(), "1 evacuate only 0201 0301; 5 facilitator card counterflow")
    assert (game.arrival(1), game.arrival(2)) == (4, 5 + 2)


def test_a_crush_closes_a_shelter_for_four_turns():
    assert run(make_world(), "1 evacuate only 0201; 4 facilitator card crush").arrival(1) == 4 + 4


def test_a_power_cut_silences_reports_stations_and_broadcasts_for_eight_turns():
    district = make_district(sites=(("station", 6),))
    world = make_world(district, rules={"observation": {"report_share": 1}}, seed=1)
    game = run(world, "1 facilitator card power_cut 0701; 1 evacuate only 0701")
    assert game[8].picture.hex_turn[4:].tolist() == [6, -1, 0, -1]
    assert game[9].picture.hex_turn[4:].tolist() == [7, 7, 9, 7]
    lucky = [turn for turn in range(1, 9) if world.dice.roll(turn, "alert") >= 11]
    assert game[24].set_off_turn[6] == min([*lucky, 9]) > 1


def test_a_rumour_looks_like_residents_reports_and_leaves_the_water_alone():
    game = run(make_world(rules=SILENT), "4 facilitator card rumour 0601")
    known = game.episode.knowledge(4)
    assert np.flatnonzero(known.picture.hex_class == 3).tolist() == [4, 5, 6]
    assert (known.cards, game[4].walk_class.any()) == ((), False)


def test_the_centre_cannot_tell_a_rumour_from_true_reports_of_that_water():
    rules = {"observation": {"report_share": 1, "report_error_share": 0}}
    district = make_district(people=[0] * 4 + [1000] * 3 + [0])
    water = {
        "hexes": dict.fromkeys((4, 5, 6), (0.6, 1)),
        "links": dict.fromkeys(range(3, 7), (0.6, 1)),
    }
    true, dry = make_world(district, rules=rules, **water), make_world(district, rules=rules)
    heard = run(true).episode.knowledge(3)
    rumoured = briefing(dry, run(dry)[3], ["facilitator card rumour 0601"])
    assert comparable(rumoured.picture) == comparable(heard.picture)
    assert rumoured.events[-1].message == heard.events[-1].message


def test_reinforcements_are_two_more_patrols_that_take_orders_at_once():
    game = run(make_world(), "3 facilitator card reinforcements; 2 move 12 0301; 3 move 12 0301")
    assert (len(game[24].units) - len(game[0].units), game.refusals) == (2, ["unit"])


def demanded(answer, **water):
    district = make_district(fabric=["towers"] * 5 + ["commercial"] + ["towers"] * 2)
    return run(make_world(district, **water), f"1 facilitator card political; {answer}")


def test_obeying_orders_the_sector_out_and_spends_no_order():
    game = demanded("1 move 1 0201; 1 move 2 0201; 1 move 3 0201; 1 obey")
    assert np.flatnonzero(game[24].people.sheltered).tolist() == [4, 5, 6]
    assert (game.refusals, game.score.capital, game.score.total) == ([], 60, -300)


@pytest.mark.parametrize("answer", ["1 refuse", "", "2 obey"])
def test_refusal_or_silence_costs_25_capital_and_wins_40_if_the_sector_was_never_threatened(answer):
    spared, hit = demanded(answer), demanded(answer, links={5: (0.3, 12)})
    assert (spared[1].capital, spared.score.capital, spared.score.total) == (35, 75, 150 * 15)
    assert (hit.score.capital, hit.score.total) == (35, 150 * -25)


@pytest.mark.parametrize(("start", "end"), [(10, 40), (100, 100)])
def test_capital_stays_between_0_and_100(start, end):
    assert demanded("", rules={"politics": {"capital": start}}).score.capital == end


def test_the_facilitators_acts_show_in_the_briefing_and_replay_from_the_log():
    world = replace(valley(), seed=5)
    acts = ["facilitator say <b>Phones</b> are down", "facilitator card political"]
    game = run(world, ";".join(f"1 {act}" for act in [*acts, acts[1], "facilitator card joker"]))
    known = briefing(world, game[0], acts)
    assert known.events[1].message.values == {"text": "<b>Phones</b> are down"}
    assert known.demand == game[1].refused[0]
    assert game.refusals == ["one_demand", "card"]
