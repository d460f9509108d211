"""Figures for planning, which replace the game's where advice is given."""

from gisplan.rules.section import Section


class Planning(Section):
    """Figures for planning, which replace the game's where advice is given."""
