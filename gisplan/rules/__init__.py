"""The typed ruleset and its TOML presets: data, no logic."""
