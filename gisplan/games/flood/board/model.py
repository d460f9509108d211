"""The board: everything about an episode that is public and never changes.

Hexes, links and quarters are numbered by their rows in the district. Where an array of links or
hexes is padded, -1 stands for none.
"""

from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.games.flood.board.opening import Opening, is_dark, turn_span
from gisplan.impact.town import Town
from gisplan.language.message import Message
from gisplan.rules.ruleset import Rules
from gisplan.sources.files.text import by_script, name_key, spelling_key

REFERENCE_RESOLUTION = 9


@dataclass(frozen=True, eq=False)
class Links:
    """One entry for each edge that two hexes share."""

    ends: IntArray  # (links, 2)
    road_class: IntArray  # 0 to 4
    underpass: BoolArray
    bridge: BoolArray
    names: tuple[str, ...]
    walk_steps: FloatArray  # infinite where nobody can walk through
    drive_cost: FloatArray  # move points when dry; infinite where no vehicle gets through
    walkers: FloatArray  # carried in a step without slowing


@dataclass(frozen=True, eq=False)
class Shelters:
    """The board's shelters. In orders, each is called by its `shelter_code`."""

    names: tuple[str, ...]
    site: IntArray  # row in the district's sites
    hex: IntArray
    places: IntArray

    def title(self, shelter: int) -> str:
        """Its code, then its name if it has one."""
        code, name = shelter_code(shelter), self.names[shelter]
        return code if name in ("", code) else f"{code} {name}"


class Place(NamedTuple):
    """A quarter, site or street that an order may name."""

    name: str
    hexes: tuple[int, ...]


def shelter_code(shelter: int) -> str:
    """What orders and maps call the shelter in that row.

    >>> shelter_code(0)
    'S1'
    """
    return f"S{shelter + 1}"


@dataclass(frozen=True, eq=False)
class Board:
    """A district as the flood game sees it. Arrays are by hex unless they say otherwise."""

    town: Town  # the people, home by home
    rules: Rules
    opening: Opening
    resolution: int
    labels: tuple[str, ...]
    h3: tuple[str, ...]
    fabrics: tuple[str, ...]
    quarter: IntArray  # of each hex
    quarter_names: tuple[str, ...]
    neighbours: IntArray  # (hexes, 6)
    hex_links: IntArray  # (hexes, 6): the link to each of those neighbours
    links: Links
    exit: BoolArray  # a road leaves the board here
    routed: BoolArray  # has a dry-weather walking route to a shelter
    active: BoolArray  # routed, and has residents or people present
    present: IntArray  # people at the opening
    no_upper_floor: IntArray  # those of them with no floor to go up to
    gathering: IntArray  # hexes of the crowd, its venue first; empty if there is none
    sirens: BoolArray  # by quarter
    cell_coverage: BoolArray
    shelters: Shelters
    stations: IntArray  # hexes
    police: IntArray
    depots: IntArray
    underpasses: IntArray
    fleet_share: float  # residents, over the reference board's
    assumptions: tuple[Message, ...]
    _discs: dict[int, sparse.csr_array] = field(default_factory=dict, init=False, repr=False)

    @property
    def hexes(self) -> int:
        return len(self.labels)

    @property
    def scale(self) -> float:
        return hex_scale(self.resolution)

    @property
    def base_steps(self) -> float:
        """An evacuation's target, before the distance is added."""
        return self.rules.progress.base_min / self.rules.clock.step_min

    @cached_property
    def rows(self) -> dict[str, int]:
        """Each hex, by label and by H3 index."""
        return {name: row for names in (self.h3, self.labels) for row, name in enumerate(names)}

    @cached_property
    def peopled(self) -> BoolArray:
        """The hexes whose fate counts: the active ones, and any other where people are."""
        return self.active | (self.present > 0)

    @cached_property
    def places(self) -> dict[str, Place]:
        """By `spelling_key`. A quarter takes a name from a site, and a site from a street."""
        district, places = self.town.district, dict[str, Place]()
        quarters = (np.array(self.quarter_names)[self.quarter], range(self.hexes))
        for names, rows in (
            *((table["name"], table["hex"]) for table in (district.streets, district.sites)),
            quarters,
        ):
            hexes_of: dict[str, set[int]] = {}
            for name, row in set(zip(list(names), list(rows), strict=True)):
                if name and row >= 0:
                    hexes_of.setdefault(str(name), set()).add(row)
            alike: dict[str, Place] = {}
            for name, hexes in sorted(hexes_of.items()):
                first = alike.get(key := spelling_key(name), Place(name, ()))
                alike[key] = Place(first.name, tuple(sorted({*first.hexes, *hexes})))
            places |= alike
        return places

    def find_place(self, name: str) -> Place | None:
        """In any case, and with no accents or in one of its scripts if no other place fits."""
        alike = self._unaccented.get(name_key(name), [])
        return self.places.get(spelling_key(name)) or (alike[0] if len(alike) == 1 else None)

    @cached_property
    def _unaccented(self) -> dict[str, list[Place]]:
        whole: dict[str, list[Place]] = {}
        parts: dict[str, list[Place]] = {}
        for place in self.places.values():
            whole.setdefault(name_key(place.name), []).append(place)
            for key in set(map(name_key, by_script(place.name))):
                parts.setdefault(key, []).append(place)
        return parts | whole

    def quarter_of(self, row: int) -> str:
        return self.quarter_names[int(self.quarter[row])]

    def main_hex(self, hexes: IntArray) -> int:
        """The one with the most people who have no upper floor."""
        return int(hexes[self.no_upper_floor[hexes].argmax()])

    def is_night(self, turn: int) -> bool:
        """Whether a turn begins in the dark."""
        return self.is_dark(turn_span(self.rules, turn).start_min)

    def is_dark(self, minute: int) -> bool:
        return is_dark(self.opening, self.rules, minute)

    def find_hex(self, name: str) -> int | None:
        """The hex with that label or H3 index. A spreadsheet drops a label's first zeros."""
        return self.rows.get(name.lower().zfill(len(self.labels[0])))

    def link_between(self, a: int, b: int) -> int:
        """The link of two hexes, or -1 if they do not touch."""
        sides = np.flatnonzero(self.neighbours[a] == b)
        return int(self.hex_links[a, sides[0]]) if sides.size else -1

    def discs(self, size: int) -> sparse.csr_array:
        """Row h marks the hexes round h that cover the ground of `size` resolution-9 hexes."""
        radius = disc_radius(size, self.resolution)
        if radius not in self._discs:
            self._discs[radius] = _within(self.links.ends, self.hexes, radius)
        return self._discs[radius]

    def disc(self, centre: int, size: int) -> IntArray:
        """The hexes of one such disc, in order of label."""
        discs = self.discs(size)
        members: IntArray = discs.indices[discs.indptr[centre] : discs.indptr[centre + 1]]
        return members


def hex_scale(resolution: int) -> float:
    """The width of a hex, in resolution-9 hexes.

    >>> round(hex_scale(8), 2), hex_scale(9), round(hex_scale(10), 2)
    (2.65, 1.0, 0.38)
    """
    return float(7 ** ((REFERENCE_RESOLUTION - resolution) / 2))


@cache
def disc_radius(size: int, resolution: int) -> int:
    """The radius of the disc nearest in area to `size` resolution-9 hexes.

    >>> [[disc_radius(size, resolution) for size in (1, 7, 19, 37)] for resolution in (8, 9, 10)]
    [[0, 0, 1, 1], [0, 1, 2, 3], [1, 4, 6, 9]]
    """
    wanted = size / hex_scale(resolution) ** 2
    radii = np.arange(int(wanted**0.5) + 2)
    return int(np.argmin(np.abs(np.log((3 * radii * (radii + 1) + 1) / wanted))))


def _within(ends: IntArray, hexes: int, radius: int) -> sparse.csr_array:
    reach = sparse.eye_array(hexes, dtype=bool, format="csr")
    touching = sparse.csr_array((np.ones(len(ends), bool), tuple(ends.T)), shape=(hexes, hexes))
    one_step = reach + touching + touching.T
    for _ in range(radius):
        reach = reach @ one_step
    reach.sort_indices()
    return reach
