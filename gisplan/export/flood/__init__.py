"""The pages of the flood game: turn maps, the index with its debrief, and the season."""
