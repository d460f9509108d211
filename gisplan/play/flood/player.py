"""The player's role. Until the debrief, nothing here reads the storm, seed or true water."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gisplan.errors import InputError
from gisplan.export.flood.known import WORDING, board_data, time_of
from gisplan.export.flood.season import left_behind
from gisplan.export.frame.basemap import district_basemap
from gisplan.export.frame.page import render_page
from gisplan.export.frame.projection import Projection
from gisplan.games.flood.board.counters import CardKind, UnitKind
from gisplan.games.flood.board.model import disc_radius
from gisplan.games.flood.bulletin import exact_turn
from gisplan.games.flood.orders.tasks import ABLE
from gisplan.games.flood.orders.typed import in_log_words
from gisplan.play.flood import describe
from gisplan.play.flood.centre import CentreView
from gisplan.play.flood.results import best_earlier_score
from gisplan.play.flood.season import (
    SeasonGame,
    describe_offers,
    describe_works,
    places_for_works,
    work_at,
)
from gisplan.play.flood.session import CONCLUDED, PLAYING, Session, Stage
from gisplan.play.server.shared_game import Role
from gisplan.rules.works import WorkKind

Secrets = Callable[[Projection], dict[str, Any]]

PAGES = "play/flood/pages"
BRUSHES = (1, 7, 19, 37)


class PlayerSeat:
    """What the player's page may see and do."""

    def __init__(self, session: Session) -> None:
        self.session, self.words = session, session.words
        self._centre = CentreView(session.game.knowledge, self.words)

    @property
    def centre(self) -> CentreView:
        if self._centre.knowledge is not self.session.game.knowledge:
            self._centre = CentreView(self.session.game.knowledge, self.words)
        return self._centre

    def role(self) -> Role:
        session = self.session
        moves = (
            session.paint, session.begin, session.order, session.take_back, session.end_turn,
            session.run_on, session.write_debrief, session.replay, session.go_on, session.buy,
            session.refund,
        )  # fmt: skip
        return Role(
            title=self.words("play.role.player"),
            page=lambda: self.page("player"),
            view=self.view,
            moves={move.__name__: move for move in moves},
            questions={"order": self.preview_order, "buy": self.preview_work},
            folder=self._open_folder,
            premises=dict.fromkeys(
                ("begin", "order", "take_back", "replay", "go_on", "buy"), session.turn_mark
            )
            | dict.fromkeys(("end_turn", "run_on"), session.demand_mark)
            | {"paint": lambda: (session.turn_mark(), session.game.forecasts)},
        )

    def page(self, name: str, secrets: Secrets | None = None) -> str:
        """A page with all that is public about the episode, and nothing that changes during it.

        `secrets` gives more of `scene.board`, for the facilitator.
        """
        game, words = self.session.game, self.words
        district, board = game.exercise.setting.district, game.world.board
        basemap, sizes = district_basemap(district), {*BRUSHES, *board.rules.centre.brush_hexes}
        data = {
            "boards": self.session.boards,
            "board": board_data(district, board, basemap.projection, words)
            | (secrets(basemap.projection) if secrets else {}),
            "clocks": [time_of(board, turn, words) for turn in range(game.world.turns + 1)],
            "brushes": [[size, disc_radius(size, board.resolution)] for size in sorted(sizes)],
            "jobs": {kind: [job for job in ABLE if kind in ABLE[job]] for kind in UnitKind},
            "shelters": [describe.shelter_title(board, n) for n in range(len(board.shelters.hex))],
            "exact_turn": exact_turn(board.rules),
            "cards": list(CardKind),
        }
        return render_page(
            f"{PAGES}/{name}/{name}.html",
            words,
            title=f"{district.name} · {words(f'play.role.{name}')}",
            basemap=basemap,
            script=f"{PAGES}/{name}/{name}.js",
            data=data,
            wording=[*WORDING, "play", "server", "game.card_name", "season_page"],
            styles=["play/server/notices.css", f"{PAGES}/centre.css", f"{PAGES}/{name}/{name}.css"],
            district=district,
            rules=board.rules,
            heading=describe.briefing_heading(board, words),
            figures=describe.briefing_figures(board, words),
            particulars=list(describe.briefing_lines(game.knowledge, words)),
            in_years=game.knowledge.bulletin.unit == "y",
            turns=game.world.turns,
        )

    def view(self) -> dict[str, Any]:
        session, game, centre = self.session, self.session.game, self.centre
        scored = game.world.rules.score.kept and not game.room.score_hidden
        return {
            "boards": session.boards,
            "stage": session.stage,
            "paused": game.room.paused,
            "score_hidden": game.room.score_hidden,
            "seconds_left": session.seconds_left(),
            "capital": centre.knowledge.capital if scored else None,
            "scene": centre.scene,
            "desk": centre.desk(game.given),
            "forecast": centre.forecast(game.forecasts),
            "feed": self._feed(),
            "season": session.season and self._season(session.season),
            "debrief": self.debrief_address() if session.stage in CONCLUDED else None,
            "result": self._result() if session.stage is Stage.DEBRIEF else None,
        }

    def preview_order(self, text: str) -> dict[str, Any]:
        if self.session.stage not in PLAYING:
            raise InputError(self.words("play.refused.not_now"))
        game = self.session.game
        text = in_log_words(game.world.board, text, self.words)
        return self.centre.describe(tuple(game.given), text)

    def preview_work(self, kind: WorkKind, row: int) -> dict[str, Any]:
        season = self.session.shopping()
        self.session.label(row)
        try:
            return describe_works(season, (work_at(season, kind, row),))[0]
        except InputError as refusal:
            return {"refusal": self.words.explain(refusal), "lines": [], "hexes": []}

    def debrief_address(self) -> str:
        page = self.session.game.folder.relative_to(self.session.folder) / "index.html"
        return f"files/{page.as_posix()}"

    def _result(self) -> dict[str, int | None]:
        game = self.session.game
        return {"total": game.episode.score.total, "before": best_earlier_score(game.folder)}

    def _open_folder(self) -> Path | None:
        return self.session.folder if self.session.stage in CONCLUDED else None

    def _feed(self) -> list[dict[str, Any]]:
        """Newest first. A turn's bulletin and cards come at its start, the rest at its end."""
        game, by_turn = self.session.game, defaultdict[int, list[dict[str, Any]]](list)
        for event in game.news:
            by_turn[event.turn] += describe.feed_lines([event], self.words)
        returns = [done for done in game.room.interventions if done.to_turn]
        if returns and (last := returns[-1]).kind == "rewind":
            text = self.words("play.news.rewound", turn=last.to_turn)
            line = {"kind": "message", "text": text, "hex": None, "id": len(returns)}
            by_turn[last.to_turn].insert(0, line)
        return [{"turn": turn, "lines": by_turn[turn]} for turn in sorted(by_turn, reverse=True)]

    def _season(self, season: SeasonGame) -> dict[str, Any]:
        standing = season.standing
        shown = {
            "episode": season.number,
            "episodes": season.save.episodes,
            "credibility": standing.credibility,
        }
        if self.session.stage is not Stage.WORKS:
            return shown
        last, episodes = season.chapters[-1], [chapter.episode for chapter in season.chapters]
        threatened = sum(e.hazard.threatened for e in episodes)
        return shown | {
            "before": last.before.credibility,
            "verdict": self.words(last.verdict),
            "budget": standing.budget,
            "offers": describe_offers(season),
            "built": describe_works(season, last.before.works),
            "bought": describe_works(season, last.bought),
            "threatened": threatened,
            "left_behind": left_behind(season.chapters),
            **places_for_works(season.game.world.board),
        }
