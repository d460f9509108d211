"""Launcher for a checkout: `python cli.py run`."""

from gisplan.commands import main

if __name__ == "__main__":
    main()
