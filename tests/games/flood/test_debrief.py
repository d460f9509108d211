from gisplan.games.flood.debrief import make_debrief
from gisplan.language.catalogue import catalogue
from tests.games.flood.boards import make_district, make_world, run

WORLD = make_world(make_district(4), links={2: (0.6, 12)})  # only hex 0401 is threatened


def said(orders):
    decisions = make_debrief(run(WORLD, orders).episode).decisions
    assert all(catalogue("fr")(decision.message) for decision in decisions)
    return [catalogue()(decision.message) for decision in decisions]


def test_the_same_storm_and_dice_are_played_by_none_blanket_and_oracle():
    comparisons = make_debrief(run(WORLD).episode).comparisons
    totals = {name: score.total for name, score in comparisons.items()}
    assert totals == {"none": 0, "blanket": 200 - 300, "oracle": 200}


def test_a_late_order_is_replayed_in_good_time():
    assert said("9 evacuate only 0401") == [
        "The order for hex 0401 (Town) came at turn 9; turn 5 would have saved 100 more people."
    ]


def test_a_missing_order_is_tried_at_a_turn_with_an_order_to_spare():
    busy = ";".join(f"5 move {patrol} 0201" for patrol in range(1, 9))
    assert said(busy) == [
        "Nobody ordered out hex 0401 (Town); an order at turn 4 would have saved 100 people."
    ]


def test_good_and_needless_orders_are_found_by_taking_them_away():
    assert said("1 evacuate only 0201; 2 evacuate only 0401") == [
        "“Evacuate 100 people in Town”, at turn 2, saved 100 people.",
        "“Evacuate 100 people in Town”, at turn 1, moved 100 people who were never threatened.",
    ]
