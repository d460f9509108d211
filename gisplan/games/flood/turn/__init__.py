"""What happens in a turn. `step` calls the other modules in order."""
