"""The plan on paper: a page for the mayor, the police, transport, each shelter and each quarter.

Start at `folder.py`. `press.py` keeps every paper to one A4 page, and `sketch.py` draws its map.
"""
