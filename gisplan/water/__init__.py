"""Depth and speed over time. It knows nothing about people.

Start at `simulate`, which turns a storm (`storms`) into a `flood`; `mapped` makes one from someone
else's maps.

- What the solver is given: `setup` and `defences`.
- How the water moves: `following` runs the full `solver`, then the cheaper `recession`.
- What is kept of it: `depths` where people are, and `rasters` on the grid.
"""
