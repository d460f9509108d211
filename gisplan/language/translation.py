"""A user's own file of texts: read it, check it against the English, and print one to fill in."""

import json
import re
import tomllib
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

from babel import Locale, UnknownLocaleError

from gisplan.errors import InputError

FIELD = re.compile(r"\{(\w+)(?::([^}]+))?\}")
PLURAL_FORMS = ("zero", "one", "two", "few", "many", "other")
LANGUAGE_CODE = "^[a-z]{2,3}(-[A-Za-z0-9]{2,8}){0,2}$"
LARGEST_BYTES = 5_000_000
COUNTS = range(200)  # enough to meet every plural form but those of millions

Entry = str | dict[str, str]


class Translation(NamedTuple):
    """A user's file of texts, read and checked."""

    lang: str
    like: str  # the language whose numbers, dates and plurals it follows
    entries: dict[str, Entry]
    text: str


def flatten(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """A TOML document's entries, by dotted key."""
    for name, entry in table.items():
        if isinstance(entry, dict) and not ("other" in entry and set(entry) <= set(PLURAL_FORMS)):
            yield from flatten(entry, f"{prefix}{name}.")
        else:
            yield prefix + name, entry


def known_locale(code: str) -> Locale | None:
    try:
        return Locale.parse(code.replace("-", "_"))
    except (ValueError, TypeError, UnknownLocaleError):
        return None


def read_translation(path: Path, english: Mapping[str, Entry]) -> Translation:
    """The file names its `language`, unless its own name does. An empty text is a missing one."""
    text, content = _read(path)
    if "language" not in content:
        text = f"language = {_quoted(path.stem)}\n{text}"  # so that a copy may have any name
    lang = str(content.pop("language", path.stem)).replace("_", "-")
    if not re.fullmatch(LANGUAGE_CODE, lang):
        raise InputError(f'{path} does not name its language. Begin it like this: language = "de"')
    locale = known_locale(str(content.pop("like", lang)))
    if locale is None:
        raise InputError(
            f"{path}: gisplan does not know how {lang!r} writes numbers and dates. Under "
            '`language`, name one that writes them alike, such as: like = "fr"'
        )
    entries = {}
    for key, given in flatten(content):
        try:
            if entry := _checked(key, given, english, locale):
                entries[key] = entry
        except ValueError as fault:
            raise InputError(f"{path}: {key[:80]} {fault}") from fault
    return Translation(lang, str(locale).replace("_", "-"), entries, text)


def template(
    lang: str, like: str, english: Mapping[str, Entry], translated: Mapping[str, Entry]
) -> str:
    """A file with every text under its English, left empty where it is not `translated`."""
    forms = {*map(Locale.parse(like, sep="-").plural_form, COUNTS), "other"}
    lines = [
        "# Write each text between its quotes, and keep every {placeholder} as it is.",
        "# A text that is empty or deleted stays as gisplan has it. Use the file with --lang FILE.",
        f"language = {_quoted(lang)}",
        f"like = {_quoted(like)}  # the language whose numbers, dates and plurals it follows",
    ]
    for key, original in english.items():
        entry = translated.get(key, "")
        lines += ["", *(f"# {_quoted(text)}" for text in _forms(original).values())]
        if isinstance(entry, str) and (entry or isinstance(original, str)):
            lines.append(f"{_quoted(key)} = {_quoted(entry)}")
            continue
        texts = _forms(entry)
        for form in filter(forms.__contains__, PLURAL_FORMS):
            lines.append(f"{_quoted(key)}.{form} = {_quoted(texts.get(form, texts['other']))}")
    return "\n".join(lines) + "\n"


def _read(path: Path) -> tuple[str, dict[str, Any]]:
    try:
        if path.stat().st_size > LARGEST_BYTES:
            raise InputError(f"{path} is over 5 MB. Give --lang the file of a translation.")
        data = path.read_bytes()
        # Windows PowerShell's > writes UTF-16.
        text = data.decode("utf-16" if data.startswith(b"\xff\xfe") else "utf-8-sig")
        return text, tomllib.loads(text)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check --lang.") from error
    except UnicodeError as error:
        raise InputError(f"{path} is not in UTF-8. Save it in that encoding.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}. Correct that line.") from error


def _checked(key: str, given: Any, english: Mapping[str, Entry], locale: Locale) -> Entry:
    """The entry less its empty forms. ValueError says what is wrong with it."""
    if key not in english:
        if key.rpartition(".")[0] in english:
            raise ValueError(f"is a plural form. Use {', '.join(PLURAL_FORMS)}; always give other.")
        close = get_close_matches(key, english, 1)
        advice = f"Did you mean {close[0]}?" if close else "Delete it."
        raise ValueError(f"is not a text of gisplan's. {advice}")
    forms = given if isinstance(given, dict) else {"other": given}
    if not all(isinstance(text, str) for text in forms.values()):
        raise ValueError("is not text. Put it between quotes.")
    forms = {form: text for form, text in forms.items() if text.strip()}
    if not forms:
        return ""
    original = _forms(english[key])
    allowed, needed = _placeholders(*original.values()), _placeholders(original["other"])
    counted = {field for field in allowed if field.startswith(("{count}", "{count:"))}
    if "other" not in forms:
        raise ValueError("has no text for its form `other`. Fill that in too.")
    if len(forms) > 1 and isinstance(english[key], str) and not counted:
        raise ValueError("has no {count}, so it takes no plural forms. Give one text.")
    for form, text in forms.items():
        fields = _placeholders(text)
        if strange := (fields - allowed) or set("{}") & set(FIELD.sub("", text)):
            choice = f"Use {', '.join(sorted(allowed))}." if allowed else "It takes none."
            raise ValueError(f"has {min(strange)}, which is not one of its placeholders. {choice}")
        # A form for one number alone, as "one" is in English, may spell that number out.
        alone = form != "other" and sum(locale.plural_form(n) == form for n in COUNTS[1:]) <= 1
        singular = _placeholders(original.get("one", original["other"])) - counted
        if missing := (needed & singular if alone else needed) - fields:
            raise ValueError(f"lacks {min(missing)}, which the English has. Put it back.")
    return forms if len(forms) > 1 else forms["other"]


def _forms(entry: Entry) -> dict[str, str]:
    return {"other": entry} if isinstance(entry, str) else entry


def _placeholders(*texts: str) -> set[str]:
    """The texts' fields, without spaces: a language may put one before a per cent sign."""
    return {"".join(field[0].split()) for text in texts for field in FIELD.finditer(text)}


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
