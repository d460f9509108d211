"""Start a game or a season from the command's options, or take one up from its save."""

import secrets
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from gisplan.games.flood.bulletin import draw_return_period
from gisplan.games.flood.season import Draw
from gisplan.language.catalogue import Catalogue, error_from
from gisplan.play.flood.game import Game
from gisplan.play.flood.season import SeasonGame
from gisplan.storage.atomic import result_folder
from gisplan.workflows.building.sample import SAMPLE
from gisplan.workflows.games.exercise import (
    Exercise,
    Setting,
    drawn_exercise,
    make_exercise,
    open_setting,
    with_zones,
)
from gisplan.workflows.games.saves.files import SAVE_FILE, game_of, save_path
from gisplan.workflows.games.saves.flood import Room, count_of, restore_exercise
from gisplan.workflows.results import choose_folder
from gisplan.workflows.scenario import Scenario
from gisplan.workflows.storms import obtain_flood


@dataclass(frozen=True)
class PlayRequest:
    """The options of `gisplan play` that say what is played, by the same names."""

    district: str | Path | None = None
    scenario: Scenario = field(default_factory=Scenario)
    season: bool = False
    episodes: int | None = None
    timer_s: int | None = None
    resume: Path | None = None
    out: Path | None = None

    def check(self) -> None:
        given = self.scenario
        if self.resume and (self.district or self.episodes or given != Scenario()):
            raise error_from("errors.flood.resumed")
        if self.episodes and not self.season:
            raise error_from("errors.flood.episodes")
        allowed = Scenario(cards=given.cards, works=given.works, rules=given.rules, seed=given.seed)
        if self.season and given != allowed:
            raise error_from("errors.flood.season")


def open_game(request: PlayRequest, words: Catalogue) -> Game | SeasonGame:
    request.check()
    played = (
        _resumed(request.resume, request.out, words) if request.resume else _new(request, words)
    )
    game = played.game if isinstance(played, SeasonGame) else played
    if request.timer_s not in (None, game.room.timer_s):
        game.arrange(timer_s=request.timer_s)
    game.finish()
    return played


def another_game(game: Game, worst: bool = False) -> Game:
    """The same setting in a new folder, with new dice and a secret storm or else the worst."""
    setting = game.exercise.setting
    folder = choose_folder(None, setting.district.name, "play")
    room = Room(timer_s=game.room.timer_s)
    return Game.start(folder, _drawn(setting, _secret_seed(), worst), game.words, room=room)


def _new(request: PlayRequest, words: Catalogue) -> Game | SeasonGame:
    district, scenario = request.district or SAMPLE, request.scenario
    folder = choose_folder(request.out, Path(district).stem, "season" if request.season else "play")
    setting = open_setting(district, scenario)
    seed = _secret_seed() if scenario.seed is None else scenario.seed
    room = Room(timer_s=setting.rules.centre.timer_s)
    if request.season:
        episodes = request.episodes or setting.rules.season.episodes
        return SeasonGame.start(folder, setting, seed, episodes, room, words)
    if scenario.storm.is_empty:
        return Game.start(folder, _drawn(setting, seed), words, room=room)
    flood = obtain_flood(setting.district, scenario.request, setting.rules, setting.works)
    return Game.start(folder, with_zones(make_exercise(setting, flood, seed)), words, room=room)


def _resumed(path: Path, out: Path | None, words: Catalogue) -> Game | SeasonGame:
    """In its own folder, unless that would write over another save or `out` names a new one."""
    file, season = save_path(path), game_of(path) == "season"
    home = file.parent
    if file.name == SAVE_FILE and (out is None or out.resolve() == home.resolve()):
        return SeasonGame.resume(home, words) if season else Game.resume(home, words)
    folder = choose_folder(out, home.resolve().name, "resumed")
    if not season:
        exercise, save = restore_exercise(file)
        kept = ("orders", "turns_played", "room", "recount")
        progress = {name: getattr(save, name) for name in kept} | {"count": count_of(file, save)}
        return Game.start(folder, exercise, words, player=save.player, **progress)
    with result_folder(folder) as draft:
        shutil.copytree(home / "episodes", draft / "episodes")
        shutil.copyfile(file, draft / SAVE_FILE)
        SeasonGame.resume(draft, words)
    return SeasonGame.resume(folder, words)


def _drawn(setting: Setting, seed: int, worst: bool = False) -> Exercise:
    rules = setting.rules
    years = rules.bulletin.return_periods_y[-1] if worst else draw_return_period(rules, seed)
    return with_zones(drawn_exercise(setting, Draw(seed, years, setting.opening)))


def _secret_seed() -> int:
    """Too large to be found by trying seeds against the first reports, yet exact in JavaScript."""
    return secrets.randbits(48)
