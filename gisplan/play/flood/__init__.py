"""The flood game as people play it: saved after every order, in a browser or a terminal.

Start with `session`, through which both act. `player` and `facilitator` are the browser's two
roles, with their scripts in `pages/`. `terminal` reads typed lines, and `screen` prints.
"""
