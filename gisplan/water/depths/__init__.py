"""Depth where people meet it. Start at `readings`, which holds a `series` for each kind of place.

Games and maps choose a window with `turns`, and read it with `by_turn`.
"""
