"""Text as people save and type it: in any encoding, and with any case or accents."""

import re
import unicodedata

import chardet

from gisplan.errors import InputError
from gisplan.sources.files.source import Source


def decode(source: Source, data: bytes) -> str:
    """A file's text, in the encoding that `::encoding` names or else the one that chardet finds."""
    encoding = source.get("encoding") or chardet.detect(
        data, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(data), prefer_superset=True
    ).get("encoding")
    if encoding is None:
        raise InputError(f"{source} is not a text file. Check that it is the right file.")
    try:
        return data.decode(encoding).lstrip("\ufeff")
    except (LookupError, ValueError):
        raise InputError(
            f"{source} cannot be read in the encoding {encoding}. Save it as UTF-8, "
            f"or name its encoding, as in {source.spelled(encoding='cp1251')}."
        ) from None


def plain(text: str) -> str:
    """Text without case, accents or punctuation, for matching what people type.

    >>> plain("  Capacité d'accueil "), plain("Care-Home")
    ('capacite_d_accueil', 'care_home')
    """
    letters = unicodedata.normalize("NFKD", text.casefold())
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return re.sub(r"[\W_]+", "_", bare).strip("_")
