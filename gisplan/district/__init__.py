"""A district: the facts about one place, and its GeoPackage.

Start at `model`, which lists its layers. `assemble` builds one from `hexes`, `streets`, `people`
and `terrain`. `store` writes and opens its file, with `migrations` for earlier formats and `edits`
for what an analyst changed. `resolve` then applies a ruleset and works.
"""
