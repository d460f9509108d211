"""What is fixed for an episode: the hexes, the opening, and the water. Start at `model`."""
