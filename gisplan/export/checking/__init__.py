"""The map that `build` writes, for checking a district against the real place."""
