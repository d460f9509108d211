"""Play any saved game again, from its folder alone."""

from pathlib import Path

from gisplan.language.catalogue import explained
from gisplan.workflows.games.radiation import replay_radiation
from gisplan.workflows.games.run import replay_flood
from gisplan.workflows.games.saves.files import game_of
from gisplan.workflows.games.season import replay_season
from gisplan.workflows.results import Result


@explained
def replay_game(path: Path, out: Path | None = None, lang: str = "en", maps: bool = True) -> Result:
    game = game_of(path)
    if game == "radiation":
        return replay_radiation(path, out, lang)
    if game == "season":
        return replay_season(path, out, lang)
    return replay_flood(path, out, lang, maps)
