"""Who lives and works where, and the sites that serve them.

Start at `homes`. It uses `buildings` for floor space, and `residents` to share out each count.
`sites` gathers shelters and bases, and `placement` puts those that nobody listed.
"""
