"""Investments, as data: a list that is applied to a district when it is used."""

from typing import Literal

from gisplan.rules.section import Section

WorkKind = Literal["drains", "shelter", "underpass", "sirens", "station"]


class Work(Section):
    """One investment.

    `place` is a quarter's name for `drains` and `sirens`. For the others it is a hex, by label or
    H3 index; an `underpass` work raises the underpasses in that hex.
    """

    kind: WorkKind
    place: str


Works = tuple[Work, ...]
