"""Measured or modelled rain. Start at `read`, which calls `gauges` or `gridded`.

Both lay values on a `timeline`, take `totals` apart into each step's `amounts`, and fill `gaps`.
`transpose` moves a storm, and `idf` reads a town's rainfall curve.
"""
