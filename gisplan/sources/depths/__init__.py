"""Floods that others have mapped. Start at `read.open_depths`.

`rasters` reads a model's grids and `zones` reads polygons. `model` has what they share.
"""
