"""Fetch what the user did not bring, into the cache.

Start at `catalogue`, which lists every source and the function that reads it. `transfer` makes the
requests, and `elevation` checks and joins heights from several sources. The rest are the readers.
"""
