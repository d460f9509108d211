"""`gisplan season`: episodes in a row, with credibility and investments that carry over."""

from gisplan.workflows.options import (
    DistrictName,
    Episodes,
    Json,
    Lang,
    Out,
    PlayerName,
    RulesName,
    Seed,
)


def season(
    district: DistrictName = "sample",
    player: PlayerName = None,
    episodes: Episodes = None,
    rules: RulesName = None,
    seed: Seed = None,
    out: Out = None,
    lang: Lang = "en",
    as_json: Json = False,
) -> None:
    """Play a season of storms with an automatic player, who invests between them.

    \b
    Example:
      gisplan season --player reactive --episodes 6 --seed 3
    """
    from gisplan.commands.printing.flood import print_season
    from gisplan.commands.printing.terminal import print_result, showing_progress
    from gisplan.workflows.games.season import run_season

    with showing_progress():
        result = run_season(
            district, player=player, episodes=episodes, rules=rules, seed=seed, out=out, lang=lang
        )
    print_result(print_season, result, lang, as_json)
