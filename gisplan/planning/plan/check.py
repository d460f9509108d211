"""What becomes of those who must leave a storm, if every zone gets its order on time."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import IO

import numpy as np

from gisplan.arrays import BoolArray, FloatArray
from gisplan.evacuation.response import Response
from gisplan.evacuation.water import StreetWater
from gisplan.planning.plan.model import Plan
from gisplan.planning.plan.network import Network
from gisplan.planning.storms.outcome import Outcome
from gisplan.planning.stranded import by_fate, carry_out


@dataclass(frozen=True, eq=False)
class Encounter:
    """The little of a storm that a check needs."""

    must_leave: FloatArray  # by home
    site_flooded: BoolArray
    unwarned: FloatArray  # as in `Outcome`
    water: StreetWater
    response: Response

    @classmethod
    def of(cls, network: Network, storm: Outcome) -> "Encounter":
        must_leave = storm.must_leave(network.town)
        return cls(must_leave, storm.site_flooded, storm.unwarned, storm.water, storm.response)


class Spool:
    """Storms set aside in a scratch file until there is a plan, so that memory does not grow."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._responses: list[Response] = []

    def add(self, storm: Encounter) -> None:
        own = storm.must_leave, storm.site_flooded, storm.unwarned
        for array in (*own, *(getattr(storm.water, f.name) for f in fields(StreetWater))):
            np.save(self._file, array)
        self._responses.append(storm.response)

    def __iter__(self) -> Iterator[Encounter]:
        self._file.seek(0)
        for response in self._responses:
            must_leave, flooded, unwarned = (np.load(self._file) for _ in range(3))
            streets, *water = (np.load(self._file) for _ in fields(StreetWater))
            yield Encounter(
                must_leave, flooded, unwarned, StreetWater(int(streets), *water), response
            )


def check_plan(network: Network, plan: Plan, storm: Encounter) -> dict[str, float]:
    """People. Those `seeking` are `sheltered`, or meet another fate, or are `not_in_plan`.

    Those whom the plan does not move are `outside` it. They are ordered out once the flood has
    begun, as they would be with no plan, and only those of them who fail are `not_in_plan`.
    """
    parties, order_min = plan.parties, np.nan_to_num(plan.hex_order_min)[plan.groups.hex]
    done, needed = carry_out(
        network, parties, order_min, storm.must_leave, storm.site_flooded, storm.water,
        storm.response,
    )  # fmt: skip
    fates, must_leave = by_fate(done, needed), network.town.by_hex(storm.must_leave)
    covered = np.bincount(plan.groups.hex[parties.group], needed, len(must_leave))
    outside = max(float(must_leave.sum() - needed.sum()), 0)

    chance = np.nan_to_num(1 - storm.unwarned / np.maximum(must_leave, 1e-9)).clip(0, 1)
    out = min(float((must_leave - covered).clip(0) @ chance), outside)
    taken = (parties.people * (parties.shelter >= 0)) @ (1 - done.stayed)
    free = max(float(network.region.places @ ~storm.site_flooded - taken), 0)
    out = min(out, out * network.rules.friends_share + free)
    return {
        "seeking": float(must_leave.sum()),
        "sheltered": fates.pop("safe") + out,
        "sent": float(parties.everyone.sum()),
        "outside": outside,
        **fates,
        "not_in_plan": outside - out,
    }
