"""Depth and speed over time. It knows nothing about people.

Start at `simulate`, which turns a storm (`storms`) into a `flood`; `mapped` makes one from someone
else's maps.

- What the solver is given: `basins`, from `runoff`, `level`, `catchment` and `defences`.
- How the water moves: `following` runs the full `solver`, then the cheaper `recession`.
- What is kept of it: `readings` where people are, as `levels`, and `rasters` on the grid.
- How games and maps see it: `turns` chooses the window, and `depths` reads it turn by turn.
"""
