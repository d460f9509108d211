"""People leaving along streets, minute by minute. All advice rests on this one simulation.

Start at `simulation.evacuate`. It takes `parties` (who goes where, how and on what order), the
`roads`, a `response` to the warning and the `water`. `traffic` moves walkers and cars through their
queues, and `fleet` sends buses, ambulances and boats on round trips.
"""
