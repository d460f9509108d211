import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gisplan.games.flood.orders.desk import Desk, check_order, preview_order
from gisplan.games.flood.turn.step import briefing, opening_state
from gisplan.language.catalogue import catalogue
from tests.games.flood.boards import make_district, make_world, run

TOWN = make_world(
    make_district(
        people=[1000] * 6 + [0, 1000], road=[3] * 6 + [0], quarters=["São João"] * 7 + ["Isle"]
    )
)
KNOWN = briefing(TOWN, opening_state(TOWN))


def test_the_centre_fills_up_over_an_hour():
    game = run(make_world(make_district(9, 9), turns=9)).episode
    limits = [(game.knowledge(t).orders_allowed, game.knowledge(t).brush) for t in range(1, 10)]
    assert limits == [(3, 7)] * 2 + [(5, 19)] * 2 + [(8, 37)] * 2 + [(12, 37)] * 3


@pytest.mark.parametrize(
    ("order", "hexes"),
    [("1 evacuate 0505", 7), ("3 evacuate 0505", 19), ("5 evacuate 0505", 37),
     ("5 evacuate 0505 brush 7", 7), ("1 evacuate only 0504 0506", 2),
     ("1 evacuate only 0503 0506", 0), ("1 evacuate 0505 brush 19", 0)],
)  # fmt: skip
def test_one_order_covers_one_brush_at_most(order, hexes):
    assert run(make_world(make_district(9, 9), turns=5), order)[5].ordered_out.sum() == hexes


def test_an_illegal_order_costs_nothing_and_a_fourth_legal_one_is_refused():
    orders = "1 evacuate 9999; 1 move 1 0201; 1 move 2 0201; 1 move 3 0201; 1 move 4 0201"
    assert run(TOWN, orders + "; 25 obey").refusals == ["hex", "no_orders", "after_end"]
    assert Desk(KNOWN, ["evacuate 9999", "forecast 0201", "stay isle"]).orders_left == 2


@pytest.mark.parametrize(
    "text",
    ["EVACUATE 0301", "evacuate 301", "evacuate 890000000000002", "evacuate 0201, 0301",
     "stay sao-joao", "stay 0301", "pump p1 0201 0101", "evacuate 0301 people 5 to s1"],
)  # fmt: skip
def test_orders_can_be_spelt_in_any_reasonable_way(text):
    assert check_order(KNOWN, [], text) is None


@pytest.mark.parametrize(
    ("given_before", "text", "reason"),
    [
        ([], "flee 0301", "verb"),
        ([], "evacuate", "usage"),
        ([], "evacuate 0301 to", "usage"),
        ([], "pump P1 0301", "usage"),
        ([], "evacuate 0301 people -4", "count"),
        ([], "evacuate 0301 to S2", "shelter"),
        ([], "evacuate only 0701", "nobody"),
        ([], "evacuate only 0801", "nobody"),
        ([], "stay Docks", "quarter"),
        ([], "move P9 0301", "unit"),
        ([], "pump 1 0101 0201", "unable"),
        ([], "corridor P1 0101 0201", "unable"),
        ([], "move B1 0201", "unable"),
        ([], "pump P1 0101 0301", "no_link"),
        ([], "footbridge P1 0701 0801", "no_link"),
        ([], "clear 1 0101 0201", "nothing_to_clear"),
        ([], "corridor 1 0101 0801", "no_corridor"),
        ([], "move 1 0801", "no_route"),
        ([], "convoy 0301", "no_exit"),
        ([], "obey", "no_demand"),
        ([], "facilitator card jam", "facilitator"),
        (["evacuate 0301"], "evacuate only 0201", "already_out"),
        (["stay Isle"], "stay Isle", "already_staying"),
        (["move 1 0201"], "move 1 0301", "busy"),
    ],
)
def test_an_illegal_order_is_refused_with_its_reason(given_before, text, reason):
    refusal = check_order(KNOWN, given_before, text)
    assert refusal.key == f"game.refused.{reason}"
    assert catalogue("en")(refusal) != catalogue("fr")(refusal)


def test_the_forecast_map_is_painted_before_turn_1_and_changes_nothing():
    game = run(TOWN, "0 forecast 0201 0301; 2 forecast 0401")
    assert np.flatnonzero(game[24].forecast).tolist() == [1, 2]
    assert (game.refusals, game.score) == (["forecast_late"], run(TOWN).score)


WORDS = "evacuate only to people brush stay convoy move pump corridor clear supply forecast S1 S0"
WORD = st.sampled_from([*WORDS.split(), "P1", "B1", "1", "0", "0101", "0201", "²", "9" * 5000])


@given(st.text() | st.lists(WORD, max_size=6).map(" ".join))
def test_any_text_is_an_order_or_a_worded_refusal(text):
    refusal = preview_order(KNOWN, [], text).refusal
    assert refusal == check_order(KNOWN, [], text)
    assert refusal is None or len(catalogue()(refusal)) < 400


def test_a_brushs_preview_counts_the_places_that_earlier_orders_take():
    world = make_world(make_district(shelters=((0, 250),)))
    known, earlier = briefing(world, opening_state(world)), "evacuate only 0801"
    preview = preview_order(known, [earlier], "evacuate 0301")
    assert (preview.hexes, preview.people, preview.unplaced) == ((1, 2, 3), 300, 150)
    assert [trip[:3] for trip in preview.trips] == [(1, 0, 100), (2, 0, 50)]
    assert preview.arrival_min / 10 == run(world, f"1 {earlier}; 1 evacuate 0301").arrival(2) == 5


def test_a_units_preview_gives_its_route_and_the_turn_of_its_effect():
    world, order = make_world(make_district(12, road=1)), "footbridge P1 0901 1001"
    preview = preview_order(briefing(world, opening_state(world)), [], order)
    effective = run(world, f"1 {order}").first(lambda state: state.units[10].status == "on_station")
    assert (preview.route, preview.arrival_min, effective) == (tuple(range(9)), 40, 4)
