import pytest
from hypothesis import given
from hypothesis import strategies as st

from gisplan.errors import InputError
from gisplan.rules.ruleset import Rules
from gisplan.sources.typed.rulesets import read_rules


@pytest.fixture
def read(tmp_path):
    def from_text(text, encoding="utf-8", **options):
        (tmp_path / "town.toml").write_bytes(text.encode(encoding))
        return read_rules(tmp_path / "town.toml", **options)

    return from_text


def test_the_exercise_preset_is_the_defaults():
    assert read_rules() == read_rules("exercise") == Rules()


def test_the_planning_preset_switches_the_game_off():
    rules = read_rules("planning")
    assert not any(
        [rules.score.kept, rules.losses.counted, rules.centre.limited, rules.cards.chance]
    )
    assert (rules.advice, rules.water.bridge_factor) == (True, 1)


def test_a_file_holds_only_what_differs(read):
    rules = read("[clock]\nturn_min = 30\n[fabrics.park]\ndrains_mm_h = 2")
    assert (rules.clock.turn_min, rules.clock.turns) == (30, 24)
    assert (rules.fabrics["park"].drains_mm_h, rules.fabrics["park"].retention) == (2, 0.45)
    assert rules.fabrics["towers"] == Rules().fabrics["towers"]


def test_a_file_starts_from_the_preset_that_it_names_or_else_the_commands(read):
    assert read('preset = "planning"').advice
    assert read("format = 1", default="planning").advice
    assert not read('preset = "exercise"', default="planning").advice


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_any_editors_encoding_gives_the_same_rules(read, encoding):
    text = '[alert]\r\nsiren_quarters = ["São João"]\r\n'
    assert read(text, encoding).alert.siren_quarters == ("São João",)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[clock]\nturn_mins = 5", r"no key clock.turn_mins. Did you mean turn_min\?"),
        ("[clok]\nturns = 5", r"no key clok. Did you mean clock\?"),
        ("[fabrics.park]\nretension = 0.1", r"fabrics.park.retension. Did you mean retention\?"),
        ("[fabrics.marsh]\nretention = 0.1", "fabrics.marsh.people_per_ha is missing"),
        ("[cards]\nchance = 1.5", "cards.chance cannot be '1.5': it should be less than"),
        ("[cards]\nchance = nan", "cards.chance cannot be"),
        ("[clock]\nturns = true", "clock.turns cannot be true or false"),
        ("clock = 3", "clock cannot be '3'"),
        ("[centre]\norders = [3, 0, 8, 12]", r"centre.orders\[2\] cannot be '0'"),
        ("[centre]\norders = [3]", r"in \[centre\], .* equally long"),
        ("[season]\ncredibility = 11", "credibility must be at most 10"),
        ("[water]\nblocking_m = 30", r"in \[water\], .* must rise, and be in metres"),
        ('[politics]\nfabrics = ["oldtown"]', "the fabric 'oldtown' is none of old_town"),
        ('[alert]\nno_cell_fabrics = ["farm"]', r"in \[alert\], the fabric 'farm'"),
        ("format = 3", "newer gisplan"),
        ('preset = "drill"', "no preset 'drill'"),
        ("[clock\n", "not valid TOML.*line 1"),
        (" \n", "is empty"),
        ("\0\1", "not a text file"),
    ],
)
def test_a_fault_is_named_with_its_file(read, text, said):
    with pytest.raises(InputError, match=f"town.toml.*{said}"):
        read(text)


def test_a_misspelt_preset_lists_the_presets():
    with pytest.raises(InputError, match="exercise, planning"):
        read_rules("planing")


KEYS = [
    f"{table}.{key}"
    for table, keys in Rules().model_dump().items()
    if isinstance(keys, dict)
    for key in keys
]
VALUES = [
    "-1",
    "0",
    "1e400",
    "9" * 30,
    '"x"',
    "[]",
    "[[1]]",
    "{a = 1}",
    "true",
    "2020-01-01",
    "[{}]",
]


@given(st.text() | st.builds("{} = {}".format, st.sampled_from(KEYS), st.sampled_from(VALUES)))
def test_only_our_own_errors_come_out(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "fuzzed-rules.toml"
    path.write_bytes(text.encode("utf-8", "replace"))
    try:
        assert isinstance(read_rules(path), Rules)
    except InputError as error:
        assert path.name in str(error)  # noqa: PT017


def test_a_figure_in_turns_keeps_the_time_that_it_stood_for(read):
    rules = read(
        "[clock]\nturn_min = 30\n[bulletin]\nexact_turn = 4\nnarrowing_turns = [2]\n"
        "[supplies]\nturns = 2\n[progress]\nalone = 3\nbase_turns = 6\n"
        "[centre]\norders = [9, 9, 9, 30]"
    )
    assert (rules.bulletin.exact_min, rules.bulletin.narrowing_min) == (90, (30,))
    assert (rules.supplies.lasts_min, rules.centre.orders) == (60, (3, 3, 3, 10))
    assert (rules.progress.alone, rules.progress.base_min) == (1, 60)


def test_defaults_in_turns_become_the_defaults_in_minutes_whatever_the_turn(read):
    old = "[progress]\nbase_turns = 3\nalone = 1\n[centre]\nfrom_turn = [1, 3, 5, 7]\n"
    longer = "[clock]\nturn_min = 50\n"
    assert read(f"format = 1\n{longer}{old}") == read(longer)


@pytest.mark.parametrize("value", ['"long"', "-1", "[2]", "1e400"])
def test_a_wrong_figure_in_turns_is_refused(read, value):
    with pytest.raises(InputError, match=r"town\.toml: cards\.jam_min cannot be"):
        read(f"[cards]\njam_turns = {value}")


def test_an_old_exercise_ruleset_keeps_the_limits_of_an_upper_floor_when_it_gives_advice(read):
    old = 'format = 1\npreset = "exercise"'
    assert read(old).presence.upstairs_always_safe
    assert not read(old, default="planning").presence.upstairs_always_safe
