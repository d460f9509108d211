"""The local server, its pages and the terminal game."""
