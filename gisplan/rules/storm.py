"""Figures about time and design storms."""

from gisplan.rules.section import Section, assumed


class Clock(Section):
    """The length of a turn and of an episode."""

    turn_min: int = assumed(
        10, "Minutes in a turn", "Street flooding changes class in about this time.", ge=1, le=1440
    )
    turns: int = assumed(
        24,
        "Turns in an episode; a longer storm gets more",
        "Four hours hold a cloudburst and the start of its recession.",
        ge=1,
        le=1000,
    )


class DesignStorm(Section):
    """The shape of a design storm."""
