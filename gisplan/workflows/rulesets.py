"""Print a ruleset to start from."""

from gisplan.export.ruleset import format_rules
from gisplan.sources.typed.rulesets import read_rules


def commented_rules(name_or_path: str = "exercise") -> str:
    """A preset, or a user's file completed from its preset, as commented TOML."""
    rules = read_rules(name_or_path)
    return format_rules(rules, "planning" if rules.advice else "exercise")
