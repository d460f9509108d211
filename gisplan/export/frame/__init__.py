"""What every page shares: the shell, the map with its search, cards and controls, and charts.

Start with `page.py`, which renders a page, and `view.js`, which opens its map. `basemap.py` packs a
district, and `painter.js` draws on the map's canvases.
"""
