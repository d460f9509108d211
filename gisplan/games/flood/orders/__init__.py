"""Orders, from the typed line to their effect: `grammar`, `judging`, then `carrying_out`."""
