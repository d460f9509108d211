"""Streets cut at hex edges, and the links between hexes. Start at `segments`."""
