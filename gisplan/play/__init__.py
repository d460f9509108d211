"""Playing: `server` hosts a game; `flood` and `radiation` hold the sessions and pages."""
