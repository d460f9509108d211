"""What every page shares: the shell, the map with its search, cards and controls, and charts.

Start with `page.py`, which fills the `templates/`. `basemap.py` gathers a district's data, and
`packing.py` compresses it. In the browser, `content.js` holds the page's data and texts.

- `map/`: `view.js` opens the map, and `painter.js` draws on its canvases.
- `layers/`: what many maps show, such as the base map, names, pins and colour scales.
- `controls/`: search, cards, the legend, the list of layers and the time slider.
"""
