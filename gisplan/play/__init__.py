"""Playing: `server` hosts a game; `flood` and `radiation` hold the sessions and pages.

Start at `flood.session`. `save_guard` keeps two programs from writing over one save.
"""
