"""The shallow-water solver. `scheme` is the physics; `stepping` runs it through time."""
