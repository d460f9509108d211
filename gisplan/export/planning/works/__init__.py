"""What `invest` writes. Start at `investment`."""
