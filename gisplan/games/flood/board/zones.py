"""The flood zone: the homes and shelters that the worst storm still possible would reach.

It follows from the bulletin and the town's flood maps, so the centre may see it. It shrinks when
the bulletin rules out the worst storm. Who in it is really threatened stays secret.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.games.flood.board.counters import Bulletin
from gisplan.games.flood.board.hazard import BoardFlood


class ForecastZone(NamedTuple):
    """The people and the shelters that one storm would reach."""

    people: IntArray  # by hex: those who would have to leave
    shelters: BoolArray  # those that would stand in deep water


@dataclass(frozen=True, eq=False)
class ForecastZones:
    """Row 0 is the true storm's zone, and the others are those of the storms of `sizes`."""

    sizes: FloatArray
    people: IntArray  # (rows, hexes)
    threatened: IntArray  # (rows, hexes): those of them whom the true storm threatens
    shelters: BoolArray  # (rows, shelters)
    leavers: IntArray  # by hex: all who leave when a whole hex is ordered out

    def row(self, bulletin: Bulletin) -> int:
        if bulletin.low == bulletin.high:
            return 0
        return 1 + int(np.abs(self.sizes - bulletin.high).argmin())

    def public(self, bulletin: Bulletin) -> ForecastZone:
        row = self.row(bulletin)
        return ForecastZone(self.people[row], self.shelters[row])


def make_zones(truth: BoardFlood, library: Sequence[BoardFlood] = ()) -> ForecastZones:
    """The flood zone of each storm that the bulletin may allow.

    `library` has at least the candidate storms from the true one up, rising.

    Without it no home can be ruled out, and the zone is the whole town until the bulletin is exact.
    """
    board, town = truth.board, truth.board.town
    # In water too deep or too lasting for an upper floor, more must leave than have none.
    worst = library[-1] if library else truth
    leaving = town.by_hex(np.maximum(town.no_upper_floor, worst.threatened_at_homes))
    leavers = np.minimum(np.ceil(leaving - 1e-6).astype(np.int64), board.present)

    def zone(storm: BoardFlood) -> tuple[IntArray, IntArray, BoolArray]:
        people = np.minimum(storm.threatened, leavers)
        outside = town.by_hex(np.maximum(truth.threatened_at_homes - storm.threatened_at_homes, 0))
        inside = (truth.threatened - np.rint(outside).astype(np.int64)).clip(0, people)
        return people, inside, storm.shelter_floods

    everywhere = leavers, np.minimum(truth.threatened, leavers), truth.shelter_floods & False
    rows = [zone(truth), *([zone(storm) for storm in library] or [everywhere])]
    people, threatened, shelters = map(np.array, zip(*rows, strict=True))
    sizes = np.array([storm.size for storm in library] or [0.0])
    return ForecastZones(sizes, people, threatened, shelters, leavers)
