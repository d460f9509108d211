"""What one flood does to people. Every command takes its counts from here.

Start at `count`. `town` places people at homes for an hour of the week, `safety` finds who has no
dry walk to safety, and `deadlines` says by when they must leave. `graph` has the searches.
`damage` counts what the water does to buildings, and `lives` who is in danger.
"""
