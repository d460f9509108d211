"""The flood game: state, orders, step, knowledge, score, players and season. No I/O."""
