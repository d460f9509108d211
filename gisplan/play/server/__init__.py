"""The local server that both games are played on. It knows nothing of either."""
