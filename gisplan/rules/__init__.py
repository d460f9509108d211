"""The typed ruleset and its TOML presets: data, no logic.

Start at `ruleset`, which lists the sections. The other modules hold them by subject, and `section`
says how a figure is declared. `presets/` has what `planning` changes.
"""
