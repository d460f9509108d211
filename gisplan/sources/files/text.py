"""Names as people type them, with any case, accents or punctuation."""

import re
import unicodedata


def plain(text: str) -> str:
    """Text without case, accents or punctuation, for matching what people type.

    >>> plain("  Capacité d'accueil "), plain("Care-Home")
    ('capacite_d_accueil', 'care_home')
    """
    letters = unicodedata.normalize("NFKD", text.casefold())
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return re.sub(r"[\W_]+", "_", bare).strip("_")


def words(name: str) -> str:
    """Like `plain`, with a break where a capital starts a word.

    >>> words("MaxDepth (ft).Terrain")
    'max_depth_ft_terrain'
    """
    return plain(re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name))
