from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gisplan.games.flood.orders.desk import VERBS, check_order, preview_order
from gisplan.games.flood.orders.typed import in_log_words, in_own_words
from gisplan.games.flood.turn.step import briefing, opening_state
from gisplan.language import languages
from gisplan.language.catalogue import catalogue
from tests.games.flood.boards import make_district, make_world, run

QUARTERS = ["Old Town"] * 5 + ["Zone Industrielle"] * 2 + ["Tân Thành", "Tân Thạnh", "Way to Hill"]
PAPER = make_district(10, people=[1000, 1000, 1000, 1000, 3000] + [1000] * 5, quarters=QUARTERS)
TOWN = make_world(
    replace(
        PAPER,
        streets=PAPER.streets.assign(
            name=["High Street", "High Street", "Rua São João شارع", "Pont"], hex=[0, 1, 5, 2]
        ),
        links=PAPER.links.assign(name=["High Street"] * 2 + ["Pont"] + [""] * 6),
    )
)
KNOWN = briefing(TOWN, opening_state(TOWN))


def logged(text, lang="en"):
    return in_log_words(TOWN.board, text, catalogue(lang))


@pytest.mark.parametrize(
    ("typed", "log"),
    [
        ("ÉVACUER zone 0301 pinceau 7 vers S1", "evacuate zone 0301 brush 7 to S1"),
        ("evacuer seulement 0201, 0301 personnes 5", "evacuate only 0201 0301 people 5"),
        ("évacuer zone zone industrielle", "evacuate zone @zone_industrielle"),
        ("evacuate way to hill to School 1", "evacuate @way_to_hill to @School_1"),
        ("Evacuate 0201, 0301 TO s1", "Evacuate 0201, 0301 TO s1"),
        ("rester Old Town", "stay Old Town"),
        ("passerelle P1 pont", "footbridge P1 @pont"),
        ("déplacer 1 rua sao joao", "move 1 @rua_sao_joao"),
        ("déplacer 1 vers Old Town", "move 1 @Old_Town"),
        ("evacuate at Old Town to S1", "evacuate @Old_Town to S1"),
        ("déplacer 1 شارع", "move 1 @شارع"),
        ("déplacer 1 Rua São João شارع", "move 1 @Rua_São_João_شارع"),
    ],
)
def test_an_order_is_logged_in_english_with_its_names_marked(typed, log):
    assert logged(typed, "fr") == logged(log) == log
    assert check_order(KNOWN, [], log) is None


@pytest.mark.parametrize("lang", languages())
def test_the_log_as_a_reader_sees_it_can_be_typed_again(lang):
    for log in (
        "evacuate zone @Way_to_Hill brush 7 to S1 people 5",
        "evacuate only 0201 0301 at 20min",
        "stay Old Town",
        "footbridge P1 @Pont",
        "forecast @Old_Town",
    ):
        assert logged(in_own_words(log, catalogue(lang)), lang) == log


@pytest.mark.parametrize(
    ("log", "shown"),
    [
        ("evacuate zone @Way_to_Hill brush 7 to S1", "évacuer zone Way to Hill pinceau 7 vers S1"),
        ("stay Way to Hill", "rester Way to Hill"),
        ("facilitator card crush 0201", "{} 0201".format(catalogue("fr")("game.card_name.crush"))),
        ("panic now", "panic now"),
    ],
)
def test_the_log_is_shown_in_the_readers_words(log, shown):
    assert in_own_words(log, catalogue("fr")) == shown


@pytest.mark.parametrize(
    ("typed", "hexes"),
    [("evacuate Tân Thạnh", (8,)), ("evacuate high street", (0, 1)), ("move 1 Old Town", (4,)),
     ("pump P1 Pont", (2, 3)), ("forecast Zone Industrielle 0101", (5, 6, 0))],
)  # fmt: skip
def test_a_name_stands_for_its_own_hexes(typed, hexes):
    assert preview_order(KNOWN, [], logged(typed)).hexes == hexes


def test_a_quarter_larger_than_the_brush_goes_fullest_first_and_says_what_is_left():
    order = logged("evacuate old town")
    first, second = preview_order(KNOWN, [], order), preview_order(KNOWN, [order], order)
    assert (first.hexes, first.people, second.hexes, second.warnings) == (
        (2, 3, 4),
        500,
        (0, 1),
        (),
    )
    assert "200 more people in Old Town" in catalogue()(first.warnings[0])
    assert run(TOWN, f"1 {order}; 1 {order}")[1].ordered_out.tolist() == [True] * 5 + [False] * 5


@pytest.mark.parametrize(
    ("typed", "reason"),
    [
        ("evacuate Olde Towne", "“Olde Towne”. Give a hex, or a name such as: Old Town"),
        ("evacuate Old Town Hall", "“Old Town Hall”"),
        ("evacuate Tan Thanh", "Tân Th"),
        ("evacuate 0301 to Old Town", "no shelter “Old Town”"),
        (
            "pump P1 High Street",
            "2 crossings between hexes. Give the two hexes of one, such as: 0101",
        ),
    ],
)
def test_a_name_that_fits_no_place_or_several_is_refused(typed, reason):
    assert reason in catalogue()(check_order(KNOWN, [], logged(typed)))


def test_a_name_that_an_old_save_holds_as_a_refused_order_stays_refused():
    assert run(TOWN, "1 evacuate Old Town; 1 stay Old Town").refusals == ["hex"]


WORDS = "évacuer pomper move forecast zone vers to old town Pont P1 0301 @ @_ , - S1 people 3"


@given(st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=3), max_size=6).map(" ".join))
def test_anything_typed_is_an_order_or_a_worded_refusal(text):
    preview = preview_order(KNOWN, [], logged(text, "fr"))
    assert catalogue("fr")(preview.refusal or preview.title)


def test_staying_says_whom_it_turns_back_and_a_new_task_what_it_ends():
    stay = preview_order(KNOWN, ["evacuate only 0201 0301"], "stay Old Town")
    assert (stay.undoes, stay.warnings[0].values) == (True, {"count": 200})
    assert not preview_order(KNOWN, [], "stay Old Town").undoes
    game = run(TOWN, "1 pump P1 0101 0201")
    move = preview_order(briefing(TOWN, game[4]), [], "move P1 0501")
    assert move.undoes
    assert "Pump 0101-0201 (High Street)" in catalogue()(move.warnings[0])


@pytest.mark.parametrize("lang", languages())
def test_an_unknown_order_is_answered_with_every_order_word(lang):
    words = catalogue(lang)
    refusal = words("game.refused.verb", word="x")
    assert [verb for verb in VERBS if in_own_words(verb, words) not in refusal] == []
