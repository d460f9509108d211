"""Storms, runoff, the flow solver and depth on streets. Knows nothing about people."""
