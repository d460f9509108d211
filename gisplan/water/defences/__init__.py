"""A district's defences in a storm. `water/setup/basins.py` puts them together.

`walls` puts lines and banks on the faces of cells. `structures` opens breaches in them, and adds
pumps and gates. `impounded` finds the open water behind them. `failures` reads `--fail`, and
`fates` says what became of each defence.
"""
