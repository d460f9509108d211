"""A user's points, lines and areas: a boundary, sites, corrections, defences and flood marks."""
