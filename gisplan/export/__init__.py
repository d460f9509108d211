"""Everything written for people or GIS: maps, reports, GeoPackages and QGIS projects."""
