"""A district: the facts about one place, and its GeoPackage.

Start at `model`, which lists its layers. `assemble` builds one from `hexes`, `streets`, `people`
and `terrain`. `store` writes and opens its file, and `edits` uses what an analyst changed there.
`corrections` and `defences` are two of the layers that they may change. `resolve` then applies a
ruleset and `works`. `sample` makes the sources of the bundled town.
"""
