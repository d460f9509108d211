"""The radiological game for people and for GIS. Start at `pages`.

`picture` turns a game into data, which `board.js` draws. `layers` writes the GIS files.
"""
