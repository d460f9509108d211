"""Where people live, from a table, a vector file or a raster. Start at `read`."""
