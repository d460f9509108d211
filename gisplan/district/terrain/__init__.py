"""The ground that water flows over, made from a DEM. Start at `model`.

`conditioning` makes a district's terrain, on a `grid`, with its `open_water` and its `banks`.
`catchment` finds the land upstream of it. Both use `drainage`. `dem_only` takes a DEM as it is, and
`cover` adds land cover. `ground` reads a terrain at places.
"""
