"""The map that `build` writes, for checking a district against the real place.

Start at `page.py`. `page.js` draws the map, and `marking.js` lets a reader mark corrections on it.
"""
