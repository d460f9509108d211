import pytest
from hypothesis import given
from hypothesis import strategies as st

from gisplan.errors import InputError
from gisplan.rules.works import Work
from gisplan.sources.typed.works import format_works, read_works


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("works") / "works.toml"

    def from_text(text):
        path.write_text(text, "utf-8")
        return read_works(path)

    return from_text


def test_format_1_stays_readable_and_a_label_needs_no_quotes(read):
    text = 'format = 1\n[[works]]\nkind = "shelter"\nplace = 2314\n'
    assert read(text) == (Work(kind="shelter", place="2314"),)


def test_a_quarter_known_by_a_number_keeps_it(read):
    assert read('[[works]]\nkind = "drains"\nplace = 7')[0].place == "7"


def test_no_file_or_no_works_is_no_works(read):
    assert read_works(None) == read(format_works(())) == ()


@given(st.text(min_size=1))
def test_any_place_name_survives_writing(read, place):
    works = (Work(kind="drains", place=place), Work(kind="station", place="0101"))
    assert read(format_works(works)) == works


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('[[works]]\nkind = "dam"\nplace = "1"', r"works\[1\].kind cannot be 'dam'.*'drains'"),
        ('[[works]]\nkind = "shelter"\nplaec = "1"', r"Did you mean place\?"),
        ('[[work]]\nkind = "shelter"', r"Did you mean works\?"),
        ("format = 9", "newer gisplan"),
    ],
)
def test_a_fault_is_named(read, text, said):
    with pytest.raises(InputError, match=said):
        read(text)


@given(
    st.text() | st.sampled_from(["works = 1", "works = [1]", "[works]\nkind = 1", "works = [[]]"])
)
def test_only_our_own_errors_come_out(read, text):
    try:
        assert isinstance(read(text), tuple)
    except InputError as error:
        assert "works.toml" in str(error)  # noqa: PT017
