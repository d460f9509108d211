"""Text as people save and type it: in any encoding, and with any case or accents."""

import codecs
import re
import unicodedata

from gisplan.errors import InputError
from gisplan.sources.source import Source

BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
# Western text has single accented letters. Whole words of them are another alphabet.
FOREIGN_WORD = re.compile(rb"[\x80-\x9f\xa1-\xff]{4}")
CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")


def decode(source: Source, data: bytes) -> str:
    """UTF-8, UTF-16 or Western Windows text; any other needs the `::encoding` setting."""
    encoding = source.get("encoding") or guess_encoding(data)
    try:
        text = data.decode(encoding).lstrip("\ufeff").rstrip("\x00\x1a")
    except LookupError:
        raise InputError(
            f"{source}: {encoding!r} is not a known encoding. Use a name such as cp1251."
        ) from None
    except ValueError:
        text = None
    binary = CONTROL.search(data[:4096].decode("latin-1") if text is None else text[:4096])
    if binary:
        raise InputError(f"{source} is not a text file. Check that it is the right file.")
    if text is None:
        raise InputError(
            f"{source} is in an encoding that cannot be told. Save it as UTF-8, "
            f"or name the encoding, as in {source.spelled(encoding='cp1251')}."
        )
    return text


def guess_encoding(data: bytes) -> str:
    """UTF-8 also stands for an encoding that cannot be told, which it then fails to decode."""
    for mark, encoding in BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return encoding
    head = data[:400]
    for zeros, encoding in ((head[1::2], "utf-16-le"), (head[::2], "utf-16-be")):
        if zeros.count(0) > max(0.7 * len(zeros), 3):
            return encoding
    try:
        data.decode("utf-8")
    except UnicodeDecodeError:
        return "utf-8" if FOREIGN_WORD.search(data) else "cp1252"
    return "utf-8"


def plain(text: str) -> str:
    """Text without case, accents or punctuation, for matching what people type.

    >>> plain("  Capacité d'accueil "), plain("Care-Home")
    ('capacite_d_accueil', 'care_home')
    """
    letters = unicodedata.normalize("NFKD", text.casefold())
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return re.sub(r"[\W_]+", "_", bare).strip("_")
