"""The radiological game, on the same district layer. No I/O."""
