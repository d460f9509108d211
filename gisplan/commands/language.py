"""`gisplan language`: a translation to fill in or to correct."""

from typing import Annotated

from typer import Argument


def language(
    code: Annotated[
        str, Argument(metavar="CODE|FILE", help="A language such as de, or your own file to check.")
    ],
) -> None:
    """Print every text of a language, to translate or to correct.

    Your own file needs only the texts that you change. Give it to any command with --lang.

    \b
    Examples:
      gisplan language de > de.toml
      gisplan play --lang de.toml
    """
    from gisplan.language.catalogue import translation_template

    print(translation_template(code), end="")
