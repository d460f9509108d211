"""Launcher for `python -m gisplan`."""

from gisplan.commands import main

if __name__ == "__main__":
    main()
