import pytest

from gisplan.errors import InputError
from gisplan.language import languages
from gisplan.language.catalogue import Catalogue, catalogue, read_entries, translation_template

OUT = "flood.hex.out"


@pytest.fixture
def own(tmp_path):
    def load(text, name="mine.toml", encoding="utf-8"):
        (tmp_path / name).write_text(text, encoding)
        return catalogue(tmp_path / name)

    return load


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_new_language_has_its_own_texts_and_numbers_and_english_for_the_rest(own, encoding):
    words = own('[play]\ncancel = "Zurück"\nconfirm = ""', "de.toml", encoding)
    assert (words.lang, words("play.cancel"), words("play.confirm")) == ("de", "Zurück", "Confirm")
    assert words(OUT, count=1200) == "1.200 people have got out."


def test_a_correction_keeps_the_rest_of_its_language(own):
    words = own('language = "fr"\n"play.cancel" = "Renoncer"')
    assert (words("play.cancel"), words("play.confirm")) == ("Renoncer", "Confirmer")


def test_plurals_follow_the_language_but_english_stand_ins_keep_their_own(own):
    forms = 'one = "{count} a", few = "{count} b", other = "{count} c"'
    words = own(f'language = "ru"\n"{OUT}" = {{ {forms} }}')
    assert [words(OUT, count=n) for n in (21, 3, 5)] == ["21 a", "3 b", "5 c"]
    assert [words("flood.hex.upstairs", count=n)[:3] for n in (1, 21)] == ["One", "21 "]


def test_a_language_with_no_known_formats_borrows_anothers(own):
    with pytest.raises(InputError, match='like = "fr"'):
        own('language = "zdj"')
    assert own('language = "zdj"\nlike = "fr"').number(0.5) == "0,5"


@pytest.mark.parametrize("lang", [*languages(), "pl", "zdj"])
def test_a_template_reads_back_as_the_language_that_it_was_made_from(own, lang):
    words = own(translation_template(lang))
    expected = Catalogue("en", read_entries(lang) or catalogue().entries).entries
    assert words.lang == lang
    assert {key: words.entries[key] for key in expected} == expected


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ('"land.hex" = "Feld {Nummer}"', r"land.hex has \{Nummer\}.*Use \{label\}"),
        ('"land.hex" = "Feld {label"', r"land.hex has \{,"),
        ('"land.hex" = "Feld"', r"land.hex lacks \{label\}"),
        ('"frame.share" = "{share}"', r"Use \{share:0%\}"),
        ('"land.hexx" = "Feld {label}"', "Did you mean land.hex?"),
        ('"land.hex" = 3', "between quotes"),
        ('"land.hex" = { one = "a {label}", other = "b {label}" }', "no plural forms"),
        (f'"{OUT}" = {{ one = "Один", other = "{{count}}" }}', r"lacks \{count\}"),
        (f'"{OUT}".one = "{{count}}"', "always give other"),
        ("land.hex = Feld", "not valid TOML"),
    ],
)
def test_a_faulty_file_is_refused_by_key(own, line, fault):
    with pytest.raises(InputError, match=f"mine.toml.*{fault}"):
        own(f'language = "ru"\n{line}')


def test_the_command_prints_a_template_and_names_a_missing_file(gisplan):
    assert '# "Cancel"\n"play.cancel" = ""' in gisplan("language", "de").out
    for wrong in ("none.toml", "Deutsch!"):
        outcome = gisplan("language", wrong)
        assert (outcome.code, wrong in outcome.err) == (2, True)
