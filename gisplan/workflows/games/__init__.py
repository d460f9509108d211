"""Playing and saving games. Start at `run`, which plays the `exercise` that a scenario sets up."""
