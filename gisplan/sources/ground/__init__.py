"""Rasters that describe the ground: elevation and roughness."""
