"""The ground that water flows over, made from a DEM. Start at `model`."""
