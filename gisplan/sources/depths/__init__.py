"""Floods that others have mapped. Start at `read.open_depths`.

`rasters` reads a model's grids and `zones` reads polygons. Both hand on the `DepthMaps` of `model`,
and `classes` gives the depth of a class.
"""
