"""The radiological game, on the same districts. It has no input or output.

Start at `game`, which replays `orders` through `rounds`. `state` is what changes, and `board` what
does not: `ground` makes its hexes, and `layout` sets it up. `moves`, `doses` and `contamination`
are the rules, and `ranking` finds the winner. `players` are automatic, and use the `planner`.
"""
