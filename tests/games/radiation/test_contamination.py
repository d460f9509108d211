import pytest

from gisplan.errors import InputError
from gisplan.games.dice import Dice
from gisplan.games.radiation.rounds import Luck
from gisplan.rules.radiation import Contamination, Radiation
from tests.games.radiation.paper import Table

FIRST, SECOND, THIRD = (([15, 15], [place] * 3) for place in (12, 17, 19))


def table_of(*starts, **options):
    rules = {name: options.pop(name) for name in Contamination.model_fields if name in options}
    radiation = Radiation(contamination=Contamination(**rules))
    return Table(*starts, contamination=True, rules=radiation, **options)


def condition(table, seat=0):
    service = table.state.services[seat]
    return service.counters, service.stamina, service.supplies, service.cards_drawn


def test_each_player_has_their_own_deck_of_sixty_with_twenty_four_quiet():
    luck = Luck(table_of(FIRST, SECOND).board, Dice(1))
    assert (len(luck.deck(0)), (~luck.deck(0)).sum()) == (60, 24)
    assert luck.deck(0).tolist() != luck.deck(1).tolist()


def test_a_player_gains_a_counter_for_each_sievert_that_reaches_their_drivers():
    table = table_of(([15], [1, 2, 3])).tokens(2).finish_round()
    assert table.state.past[-1].services[0].counters == 2 + 1 + 0


def test_without_the_rule_there_are_no_counters_and_no_cards():
    table = Table(([15], [1, 2, 3])).tokens(2)
    for _ in range(7):
        table.finish_round()
    assert condition(table) == (0, 20, 0, 0)


def test_harmful_cards_cost_stamina_and_counters_and_the_reaction_fires_once():
    table = table_of(FIRST, harmful=[[1, 0, 1, 1, 0, 1]]).service(0, counters=5).finish_round()
    assert condition(table) == (2, 17, 1, 5)
    assert table.state.events[-1].values["counters"] == 2
    assert condition(table.give("stop", "stop")) == (2, 17, 1, 5)
    assert condition(table.finish_round()) == (1, 16, 2, 7)


def test_time_and_quiet_cards_remove_no_counter():
    table = table_of(FIRST).service(0, counters=3).finish_round().finish_round()
    assert condition(table) == (3, 20, 0, 6)


def test_a_short_deck_discards_only_what_is_left():
    table = table_of(FIRST, harmful=[[1, 1]], cards=2, quiet_cards=0).service(0, counters=5)
    assert condition(table.finish_round()) == (3, 18, 1, 2)
    assert condition(table.finish_round()) == (3, 18, 1, 2)


def test_a_player_discards_just_before_their_own_first_move():
    table = table_of(FIRST, SECOND, harmful=[[1]]).service(0, counters=1).finish_round()
    assert (table.mover, condition(table)) == ((1, "bus"), (1, 20, 0, 0))
    assert condition(table.give("stop")) == (0, 19, 1, 1)


def test_in_a_team_each_member_discards_from_their_own_deck_before_its_first_move():
    table = table_of(FIRST, SECOND, THIRD, teams=2, harmful=[[1, 1], [], [0, 1]])
    table.service(0, counters=2).service(2, counters=2).finish_round().give("stop")
    assert table.mover == (2, "bus")
    assert (condition(table, 0), condition(table, 2)) == ((0, 18, 1, 2), (1, 19, 1, 2))


def test_at_no_stamina_a_players_vehicles_stop():
    table = table_of(FIRST, SECOND, harmful=[[1, 1, 1]], stamina=2).service(0, counters=3)
    table.finish_round()
    movers = [table.mover] + [table.give("stop").mover for _ in range(3)]
    assert [seat for seat, _ in movers] == [1, 1, 1, 1]
    assert condition(table)[1] == 0


def test_a_supply_token_buys_one_more_hex():
    table = table_of(FIRST).service(0, supplies=2)
    with pytest.raises(InputError, match="can cover 4 more"):
        table.give("go 17")
    assert condition(table.give("go 14"))[2] == 2
    assert condition(table.give("go 15"))[2] == 1


def at_the_choice():
    table = table_of(FIRST, ([17, 17], [17] * 3)).give("stop", "load 1 healthy")
    for _ in range(3):
        table.finish_round()
    assert (table.state.round, table.state.task.step) == (4, "choice")
    return table


def test_salvage_destroys_one_chosen_vehicle_and_gains_four_supplies():
    table = at_the_choice().give("salvage 2 bus")
    assert (table.state.vehicle(1, "bus").fate, table.on_foot(17, 1)) == ("destroyed", [2, 0, 0])
    assert [service.supplies for service in table.state.services] == [4, 0]


def test_a_vehicle_that_is_gone_cannot_be_salvaged_and_the_card_must_be_played():
    table = at_the_choice()
    table.state = table.state.without_vehicle(table.state.vehicle(1, "car"), "flown_out")
    with pytest.raises(InputError, match="no longer on the board"):
        table.give("salvage 2 car")
    with pytest.raises(InputError, match="must salvage or vent"):
        table.give("stop")


def test_vent_gives_everyone_on_the_board_one_sievert_and_every_player_four_counters():
    table = at_the_choice().service(0, saved=(1, 0, 0)).give("vent")
    assert (table.on_foot(15), table.state.vehicle(1, "bus").aboard) == ([0, 2, 0], (0, 1, 0))
    assert [service.counters for service in table.state.services] == [4, 4]
    assert table.state.services[0].saved == (1, 0, 0)


def test_spread_in_round_six_adds_one_for_each_chosen_player_who_has_any():
    table = table_of(FIRST, SECOND, THIRD, choice_round=99)
    for _ in range(5):
        table.finish_round()
    table.service(0, counters=1).service(1, counters=2).give("spread 2 3")
    assert [service.counters for service in table.state.services] == [1, 3, 0]
