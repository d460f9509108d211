"""Saved games with one value replaced."""

import json

from hypothesis import strategies as st

VALUES = [None, -1, 0, 5, 99, 10**30, "x", "go 0101", [], {}, True, "8928308280fffff"]


def paths(value, path=()):
    items = value.items() if isinstance(value, dict) else []
    items = list(enumerate(value))[:2] if isinstance(value, list) else items
    for key, inner in items:
        if key != "rules":
            yield (*path, key)
            yield from paths(inner, (*path, key))


def replaced(text, path, value):
    save = inner = json.loads(text)
    for key in path[:-1]:
        inner = inner[key]
    inner[path[-1]] = value
    return json.dumps(save)


def damaged(text):
    """A strategy for the text of a `game.json`."""
    places = st.sampled_from(list(paths(json.loads(text))))
    return st.builds(lambda *change: replaced(text, *change), places, st.sampled_from(VALUES))
