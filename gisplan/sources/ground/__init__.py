"""What the ground is like: elevation, land cover, roughness and the user's own buildings."""
