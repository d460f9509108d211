"""Measured or modelled rain: grids in any common format, and gauge tables."""
