"""`gisplan rules`: a ruleset to start from."""

from typing import Annotated

from typer import Argument


def rules(
    name: Annotated[
        str,
        Argument(metavar="[exercise|planning|FILE]", help="A preset, or your own file to check."),
    ] = "exercise",
) -> None:
    """Print a commented ruleset to start from.

    Your own file needs only the keys that you change. Give it to any command with --rules.

    \b
    Example:
      gisplan rules planning > town.toml
    """
    from gisplan.export.ruleset import format_rules
    from gisplan.sources.typed.rulesets import read_rules

    ruleset = read_rules(name)
    print(format_rules(ruleset, "planning" if ruleset.advice else "exercise"), end="")
