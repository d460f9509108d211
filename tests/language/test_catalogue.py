import re
from pathlib import Path

import pytest

from gisplan.errors import InputError
from gisplan.games.flood.orders.typed import vocabulary
from gisplan.language import languages
from gisplan.language.catalogue import Catalogue, catalogue, read_entries
from gisplan.language.message import Message, message
from gisplan.language.translation import FIELD
from gisplan.sources.files.text import plain

ENTRIES = {
    "cut": {"one": "{count} street in {place}", "other": "{count} streets in {place}"},
    "depth": "{depth_m:0.00} m",
}


def fields(entry):
    forms = [entry] if isinstance(entry, str) else entry.values()
    return {field[1] for form in forms for field in FIELD.finditer(form)}


@pytest.mark.parametrize("lang", sorted(set(languages()) - {"en"}))
def test_every_language_has_every_entry_with_the_same_fields(lang):
    english, other = read_entries("en"), read_entries(lang)
    assert {key: fields(e) for key, e in other.items()} == {
        key: fields(e) for key, e in english.items()
    }


def test_plurals_and_numbers_follow_the_language():
    english, french = Catalogue("en", ENTRIES), Catalogue("fr", ENTRIES)
    assert english("cut", count=1200, place="A") == "1,200 streets in A"
    assert english("cut", count=0, place="A") == "0 streets in A"
    assert french("cut", count=0, place="A") == "0 street in A"
    assert french("depth", depth_m=0.3) == "0,30 m"


@pytest.mark.parametrize("lang", ["fr", "pt"])
def test_a_form_that_spells_out_one_is_never_said_of_nobody(lang):
    words = Catalogue(lang, {"left": {"one": "one is left", "other": "{count} are left"}})
    assert [words("left", count=n) for n in (0, 1)] == ["0 are left", "one is left"]


def test_a_name_that_looks_like_a_field_stays_as_typed():
    assert Catalogue("en", ENTRIES)("cut", count=1, place="{count}") == "1 street in {count}"


def test_nested_messages_survive_being_stored():
    said = message("cut", count=2, place=message("depth", depth_m=1))
    assert Message.from_json(said.to_json()) == said
    assert Catalogue("en", ENTRIES)(said) == "2 streets in 1.00 m"


def test_an_unknown_language_is_refused_with_the_choices():
    with pytest.raises(InputError, match=r"--lang en or .*fr"):
        catalogue("xx")


def test_a_region_keeps_its_languages_texts_and_has_its_own_numbers():
    swiss = catalogue("fr-CH")
    assert swiss("play.cancel") == catalogue("fr")("play.cancel")
    assert catalogue("en-DE").number(1234.5) == "1.234,5"


@pytest.mark.parametrize("lang", languages())
def test_no_typed_word_has_two_meanings(lang):
    for table in ("order", "option", "command", "work"):
        spellings = vocabulary(catalogue(lang), table)
        for key, listed in catalogue(lang).section(f"word.{table}").items():
            meant = {spellings[plain(word)] for word in listed.split(",") if len(word.split()) == 1}
            assert meant == {key.rpartition(".")[2]}
    orders, commands = (vocabulary(catalogue(lang), table) for table in ("order", "command"))
    assert not set(orders) & set(commands)


@pytest.mark.parametrize("lang", languages())
def test_a_unit_has_one_name_in_orders_news_and_maps(lang):
    words = catalogue(lang)
    for kind in ("patrol", "pump", "boat"):
        name = words(f"game.unit.{kind}")
        assert name in words(f"game.unit_subject.{kind}", unit="1").lower()
        assert name in words(f"flood.unit.kind.{kind}", name="1").lower()


def test_french_has_one_word_for_a_pump_truck():
    assert "motopompe" not in str(read_entries("fr")).lower()


@pytest.mark.parametrize("lang", languages())
def test_help_and_refusals_teach_the_words_that_the_game_takes(lang):
    words = catalogue(lang)
    usage, terminal = str(words.section("game.usage")), str(words.section("play.terminal"))
    refusal = words("game.refused.verb", word="")
    for table, lesson in (("order", usage), ("order", refusal), ("command", terminal)):
        for listed in words.section(f"word.{table}").values():
            assert listed.split(",")[0] in lesson


def test_every_key_that_the_code_spells_out_is_in_the_catalogues():
    call = re.compile(r"""\b(?:message|words|error_from|t)\(\s*"([a-z_]+(?:\.\w+)+)"\s*[,)]""")
    package = Path(__file__).parents[2] / "gisplan"
    files = (file for suffix in ("py", "html") for file in package.rglob(f"*.{suffix}"))
    used = {key for file in files for key in call.findall(file.read_text("utf-8"))}
    assert len(used) > 500
    assert used - set(read_entries("en")) == set()
