"""Figures for the radiological game."""

from gisplan.rules.section import Section


class Radiation(Section):
    """Figures for the radiological game."""
