"""Points, lines and polygons from any GIS file, and their CRS. Start at `vectors`."""
