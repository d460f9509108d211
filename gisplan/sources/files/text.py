"""Names as people type them, with any case, accents or punctuation."""

import re
import unicodedata


def plain(text: str) -> str:
    """Text without case, accents or punctuation, for matching what people type.

    >>> plain("  Capacité d'accueil "), plain("Care-Home")
    ('capacite_d_accueil', 'care_home')
    """
    letters = unicodedata.normalize("NFKD", text.casefold())
    unaccented = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return re.sub(r"[\W_]+", "_", unaccented).strip("_")


def words(name: str) -> str:
    """Like `plain`, with a break where a capital starts a word.

    >>> words("MaxDepth (ft).Terrain")
    'max_depth_ft_terrain'
    """
    return plain(re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name))


def meanings(**groups: str) -> dict[str, str]:
    """What each word means, from a list of words for each meaning.

    >>> meanings(water="lake sea", trees="wood")
    {'lake': 'water', 'sea': 'water', 'wood': 'trees'}
    """
    return {word: meaning for meaning, listed in groups.items() for word in listed.split()}


def spelling_key(name: str) -> str:
    """A name without case, spaces or punctuation. A mark may make it another place's, so it stays.

    >>> [spelling_key(name) == spelling_key("Tân Thành") for name in ("TÂN-THÀNH", "Tân Thạnh")]
    [True, False]
    """
    letters = unicodedata.normalize("NFKC", name).casefold()
    return "".join(each for each in letters if unicodedata.category(each)[0] in "LMN") or name


def name_key(name: str) -> str:
    """What two spellings of one name have in common.

    >>> name_key("São  João") == name_key("sao-joao")
    True
    """
    return "".join(filter(str.isalnum, plain(name))) or name


def by_script(name: str) -> list[str]:
    """The parts of a name that is given in several scripts. A number goes with the word before.

    >>> by_script("Route 2 Маршрут 2"), by_script("12 de Outubro")
    (['Route 2', 'Маршрут 2'], ['12 de Outubro'])
    """
    parts: list[list[str]] = [[]]
    current = ""
    for word in name.split():
        letter = next(filter(str.isalpha, word), "")
        script = unicodedata.name(letter, "?").split()[0] if letter else current
        if current and script != current:
            parts.append([])
        parts[-1].append(word)
        current = script
    return [" ".join(part) for part in parts]
