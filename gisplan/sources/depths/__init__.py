"""Floods that others have mapped: depth rasters from a model, and official flood zones."""
