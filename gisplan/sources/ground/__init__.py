"""What the ground is like: elevation, land cover, roughness and the user's own buildings.

Each module reads one option's file. Start at `dem`.
"""
