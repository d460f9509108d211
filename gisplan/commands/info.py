"""`gisplan info`: what a district holds, and what was assumed."""

from gisplan.workflows.options import DistrictName, Json, Lang, RulesName


def info(
    district: DistrictName = "sample",
    rules: RulesName = None,
    lang: Lang = "en",
    as_json: Json = False,
) -> None:
    """Describe a district: its people, hexes without a route, sources and assumptions.

    \b
    Example:
      gisplan info moroni
    """
    from gisplan.commands.printing.district import print_district
    from gisplan.commands.printing.terminal import print_json, showing_progress
    from gisplan.language.catalogue import catalogue
    from gisplan.workflows.districts import describe_district

    with showing_progress():
        summary = describe_district(district, rules, lang)
    if as_json:
        print_json(summary)
    else:
        print_district(summary, catalogue(lang))
