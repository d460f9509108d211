"""Saved games and seasons. Start at `files`, which is what they share."""
