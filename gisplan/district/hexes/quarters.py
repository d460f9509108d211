"""Quarters: the groups of hexes that share an alert and its dice."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import count, dropwhile

import h3
import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame

from gisplan.district.hexes.grid import HexGrid
from gisplan.district.streets.networks import best_in_each
from gisplan.sources.files.text import by_script, name_key, spelling_key

QUARTER_RESOLUTION = 7
LONGEST_NAME = 40
COMMON_WORD_STREETS, COMMON_WORD_SHARE = 3, 0.01
# Anything but spaces and ASCII punctuation, of which apostrophes and hyphens are let through.
WORD = re.compile(r"[^\s!-&(-,./:-@\[-`{-~]+")
PLACE_KINDS = ("suburb", "town", "village", "quarter", "city", "neighbourhood", "hamlet")


def quarters_from_polygons(polygons: GeoDataFrame, grid: HexGrid, homes: GeoDataFrame) -> list[str]:
    """The name of the polygon that covers most of each hex, or "" if the hex is mostly outside all.

    Inside and outside are measured in people, or in ground where there are none. A polygon always
    keeps its largest hex, and any that would only be left to a quarter with nobody in it.
    """
    shapes = polygons.geometry.to_numpy()
    shape, row = grid.tree.query(shapes, predicate="intersects")
    overlap = shapely.area(shapely.intersection(shapes[shape], grid.polygons[row]))
    overlap = (overlap / shapely.area(grid.polygons[row])).round(6)
    best = best_in_each(row, overlap, -shapely.area(shapes)[shape])

    people = homes[["population", "jobs", "school_places"]].to_numpy().sum(axis=1)
    within = np.unique(homes.sindex.query(shapes, predicate="intersects")[1])
    everyone = grid.total(homes["hex"], people)
    inside = grid.total(homes["hex"].iloc[within], people[within])
    outside = np.where(everyone > 0, 2 * inside < everyone, grid.total(row, overlap) < 0.5)
    parents = np.array([h3.cell_to_parent(cell, QUARTER_RESOLUTION) for cell in grid.cells])
    outside &= np.isin(parents, parents[outside & (everyone > 0)])
    outside[row[best][best_in_each(shape[best], overlap[best])]] = False

    names = np.full(len(grid), "", dtype=object)
    names[row[best]] = polygons["name"].to_numpy()[shape[best]]
    return list(np.where(outside, "", names))


def fill_quarters(
    given: list[str], grid: HexGrid, places: GeoDataFrame, streets: GeoDataFrame, town: str
) -> list[str]:
    """Group the hexes that have no quarter by H3 parent, and give each group a name of its own.

    A group is named after the place nearest its people, else after its two most lived-in streets,
    else as a numbered part of the nearest named quarter, or of the town. So no name reads as a
    street's, and none is in any one language. Given names that differ only in case or punctuation
    become the first of them.
    """
    spellings: dict[str, str] = {}
    names = [name and spellings.setdefault(spelling_key(name), name) for name in given]
    parents = [
        "" if name else h3.cell_to_parent(cell, QUARTER_RESOLUTION)
        for cell, name in zip(grid.cells, names, strict=True)
    ]
    chosen: dict[str, str] = {"": ""}
    taken = {*map(name_key, spellings.values()), ""}
    parent_of = np.array([*parents, ""], dtype=object)  # the last is for rows off the board
    candidates = (*_places(parent_of, grid, places, streets), *_street_pairs(parent_of, streets))
    for parent, name in candidates:
        if parent not in chosen and name_key(name) not in taken:
            chosen[parent] = name
            taken.add(name_key(name))
    names = [name or chosen.get(parent, "") for name, parent in zip(names, parents, strict=True)]
    named, centres_m = np.flatnonzero(list(map(bool, names))), grid.to_metres(grid.centres)
    for parent in Counter(parents):
        if parent not in chosen:
            away_m = np.hypot(*(centres_m[named] - centres_m[parent_of[:-1] == parent].mean(0)).T)
            beside = names[named[away_m.argmin()]] if named.size else town
            numbered = (f"{beside} ({number})" for number in count(2 if named.size else 1))
            chosen[parent] = next(name for name in numbered if name_key(name) not in taken)
            taken.add(name_key(chosen[parent]))
    return [name or chosen[parent] for name, parent in zip(names, parents, strict=True)]


def _places(
    parent_of: np.ndarray, grid: HexGrid, places: GeoDataFrame, streets: GeoDataFrame
) -> Iterator[tuple[str, str]]:
    """Parents and the names of places in them, best first."""
    weights = grid.total(streets["hex"], streets["people"]) + 1e-6
    sums = (
        pd.DataFrame(np.c_[grid.centres * weights[:, None], weights]).groupby(parent_of[:-1]).sum()
    )
    parents = parent_of[grid.locate(places.geometry.to_numpy())]
    middles = sums[[0, 1]].div(sums[2], axis=0).reindex(parents).to_numpy()
    away_m = grid.to_metres(shapely.get_coordinates(places.geometry)) - grid.to_metres(middles)
    order = np.lexsort([np.hypot(*away_m.T), places["kind"].map(PLACE_KINDS.index)])
    yield from zip(parents[order], map(_typable, places["name"].to_numpy()[order]), strict=True)


def _street_pairs(parent_of: np.ndarray, streets: GeoDataFrame) -> Iterator[tuple[str, str]]:
    """Parents and names such as "Azenha - Ipiranga". A street is used for one name only."""
    roads = pd.DataFrame(streets[streets["walk"] & streets["drive"]])
    totals = roads.groupby([parent_of[roads["hex"]], "name"])[["people", "length_m"]].sum()
    short = _short_names(set(roads["name"]))
    first, used = dict[str, str](), {""}
    for parent, street in totals.sort_values(
        ["people", "length_m"], ascending=False, kind="stable"
    ).index:
        if parent and short[street] not in used and first.get(parent) != "":
            used.add(short[street])
            if parent in first:
                yield parent, f"{first[parent]} - {short[street]}"
            first[parent] = "" if parent in first else short[street]


def _short_names(names: set[str]) -> dict[str, str]:
    """Street names less the word for a street, which is any that begins or ends many of them.

    >>> sorted(_short_names({"Rue du Port", "Rue Carnot", "Rue 12", "Le Mail"}).values())
    ['Carnot', 'Le Mail', 'Port', 'Rue 12']
    """
    parts = {name: _typable(name).split() for name in names}
    firsts, lasts = (Counter(words[end] for words in parts.values() if words) for end in (0, -1))
    common = max(COMMON_WORD_STREETS, COMMON_WORD_SHARE * len(names))

    def shortened(words: list[str]) -> str:
        rest = words
        if words and max(firsts[words[0]], lasts[words[-1]]) >= common:
            rest = words[1:] if firsts[words[0]] >= lasts[words[-1]] else words[:-1]
        rest = list(dropwhile(str.islower, rest))
        return " ".join(rest if sum(map(str.isalpha, "".join(rest))) > 2 else words)

    return {name: shortened(words) for name, words in parts.items()}


def _typable(name: str) -> str:
    """A name that is easy to type in an order, or "" if it could pass for a hex's label.

    >>> _typable("Rue de l'Église (est)"), _typable("Saint-Roman 圣罗曼"), _typable("101")
    ("Rue de l'Église", 'Saint-Roman', '')
    """
    kept = by_script(" ".join(WORD.findall(re.split(r"[(;/]| - ", name)[0])))[0]
    return kept if any(map(str.isalpha, kept)) and len(kept) <= LONGEST_NAME else ""
