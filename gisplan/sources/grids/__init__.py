"""Grids of values over time, such as rain or depth, from the formats that hold them."""
