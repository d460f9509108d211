import pytest
from hypothesis import given
from hypothesis import strategies as st

from gisplan.errors import InputError
from gisplan.games.log import Entry, parse_log, texts_of


def test_comments_blank_lines_and_separators_change_nothing():
    text = "# plan\r\n\r\n3:  evacuate\t2314 # the school\r\n#later\r\n3,stay Docks\r\n"
    assert parse_log(text, "a") == (Entry(3, "evacuate 2314"), Entry(3, "stay Docks"))


def test_orders_are_sorted_by_turn_and_keep_their_sequence_within_it():
    assert texts_of(parse_log("2 z\n1 b\n2 a", "a"), 2) == ("z", "a")


def test_a_hash_inside_a_name_is_no_comment():
    assert parse_log("1 stay Ward #4", "a")[0].text == "stay Ward #4"


def test_a_line_without_a_turn_is_named():
    with pytest.raises(InputError, match=r"plan.txt, line 2: 'evacuate 2314'"):
        parse_log("1 obey\nevacuate 2314", "plan.txt")


@pytest.mark.parametrize("error", ["#REF!", "#DIV/0!", "#N/A", "#NAME?"])
def test_a_spreadsheets_error_is_no_comment(error):
    with pytest.raises(InputError, match="line 1"):
        parse_log(f"{error},evacuate 2314", "plan.csv")


@given(st.text() | st.from_regex(r"([0-9]{1,8}[ :#]*[a-z #]*\n)*", fullmatch=True))
def test_any_text_is_refused_clearly_or_survives_a_round_trip(text):
    try:
        log = parse_log(text, "a")
    except InputError:
        return
    assert parse_log("\n".join(map(str, log)), "a") == log


@pytest.mark.parametrize(
    "text",
    [
        "3 evacuate 2314 #school\n4. stay Ward #3",
        'Turn,Order\n3,"evacuate 2314"\n,\n"4","stay Ward #3"',
        "tour;ordre;\n3;evacuate;2314;\n;;\n4;stay;Ward #3",
        'turn\torder\n3\tevacuate\t2314\n"# later, if need be",\n4: stay Ward #3',
    ],
)
def test_a_list_typed_by_hand_or_saved_from_a_spreadsheet_gives_the_same_orders(text):
    assert list(map(str, parse_log(text, "a.txt"))) == ["3 evacuate 2314", "4 stay Ward #3"]
