"""A finished run, as its pages need it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gisplan.arrays import FloatArray
from gisplan.district.model import District
from gisplan.games.flood.debrief import Debrief
from gisplan.games.flood.episode import Episode
from gisplan.water.depths.turns import turn_ends_min
from gisplan.water.flood import Depths, Flood


@dataclass(frozen=True, eq=False)
class Run:
    """A finished episode with its district, water and debrief."""

    district: District  # resolved
    flood: Flood
    depths: Depths
    episode: Episode
    debrief: Debrief
    assumptions: Sequence[str]  # worded
    player: str | None = None  # an automatic player's name; None for a person or an orders file

    @property
    def rain_mm(self) -> FloatArray:
        """The district's mean rain in each turn."""
        ends_min = turn_ends_min(self.episode.board.rules.clock)
        return np.asarray(self.flood.storm.rain_by(ends_min).mean(axis=1))
