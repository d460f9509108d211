"""Streets cut at hex edges, and the links between hexes. Start at `segments`.

A segment is a stretch of street in one hex. A part is a set of segments that are joined inside
their hex, and a hex's main network is one of its parts.

`networks` finds what is joined, `main_networks` picks each hex's part, and `passages` finds the
ways from part to part that make `links`. `tunnels` tells an underpass from a hill tunnel.
"""
