"""Fetch what the user did not bring, into the cache, as files that the readers take."""
