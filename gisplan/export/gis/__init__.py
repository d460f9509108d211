"""GeoPackages, rasters, CSV tables and QGIS projects, written without QGIS.

Start at `layers` and `styles`, which say what is drawn, and `results`, which writes a folder of
them. `editing` is a district's own project, and `run` a run's.
"""
