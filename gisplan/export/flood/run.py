"""A finished run, as its pages need it."""

from collections.abc import Sequence
from dataclasses import dataclass

from gisplan.district.model import District
from gisplan.games.flood.debrief import Debrief
from gisplan.games.flood.episode import Episode
from gisplan.water.flood import Depths, Flood


@dataclass(frozen=True, eq=False)
class Run:
    district: District  # resolved
    flood: Flood
    depths: Depths
    episode: Episode
    debrief: Debrief
    assumptions: Sequence[str]  # worded
    player: str | None = None  # an automatic player's name; None for a person or an orders file
