"""The slow end of a flood: water that only runs off, drains away or settles, in long steps.

The full solver steps over every cell at the pace of the fastest wave, though by now few cells are
wet and no wave matters. This one solves the same balance of slope and friction on the wet cells
alone. It gives the water more inertia than it has, so that waves cross less than a cell in a step,
and makes each cell's outflow implicit in its own depth, from the highest cell down, so that a
current may cross many. Neither changes a steady flow. Steps grow with the age of the flood, so
that weeks cost little more than hours.

Start at `stepping`. `layout` lists the cells, `scheme` moves their water, and `lifts` adds pumps
and gates.
"""
