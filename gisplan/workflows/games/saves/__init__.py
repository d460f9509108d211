"""Saved games and seasons. `files` is what they share."""
