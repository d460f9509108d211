"""Grids of values over time, such as rain or depth. Start at `files.open_frames`.

`frame` is one time step, `names` what a name says of it, `grid` where its pixels lie and `coverage`
how they overlap hexes. `formats/` reads each format, and `rasters` reads a single band.
"""
