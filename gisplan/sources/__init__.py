"""Read or download what users bring, and return clean, checked, standard types.

Start at `files.source`: a file, its `::` settings, and the rule for readings that are in doubt.

- By format: `tables`, `grids`, `geometry`, `osm`, and `typed` for what users write themselves.
- By subject: `ground`, `population`, `places`, `rain`, `hydrographs` and `depths`.
- `records` puts a storm's series on one clock, and `downloads` fetches open data.
"""
