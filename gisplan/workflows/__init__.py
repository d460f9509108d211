"""Whole jobs: load, cache, run, save and write."""
