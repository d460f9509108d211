"""Each kind of result, as the terminal tells it. Import these inside a command: they load Rich."""
