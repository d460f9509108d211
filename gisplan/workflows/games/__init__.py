"""Playing and saving games. Start at `run`, which plays the `exercise` that a scenario sets up.

`season` and `radiation` are the other games, and `advice` is a run under the planning rules.
`saves` writes and reads each, and `replay` plays one again.
"""
