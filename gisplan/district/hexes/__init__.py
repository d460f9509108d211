"""The H3 cells of a district. Start at `grid`, which has their shapes and neighbours.

`labels` numbers them, `quarters` groups and names them, and `fabric` says how each is built up.
"""
