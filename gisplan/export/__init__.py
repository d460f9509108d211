"""Everything written for people or GIS: maps, reports, GeoPackages and QGIS projects.

Start at `frame`, which every page is built on, or at `gis`, which every GIS file is. `themes`
declares a map layer once for both, and `palette` has their colours.

Each job's own output is in `checking` (for `build`), `flood`, `radiation`, `planning` and
`verification`. `defences`, `ruleset` and `console` serve several.
"""
