"""Files for GIS: styled GeoPackages, QGIS projects, depth rasters and CSV tables."""
