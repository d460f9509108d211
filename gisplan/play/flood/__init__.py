"""The flood game as people play it: saved after every order, in a browser or a terminal."""
