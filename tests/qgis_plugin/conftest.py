collect_ignore = ["analyst.py"]  # only QGIS's own Python can import it
