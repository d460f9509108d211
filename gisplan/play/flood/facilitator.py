"""The facilitator's role: all that the player sees, the truth beside it, and the controls."""

from typing import Any

from gisplan.export.flood.closures import causes
from gisplan.export.flood.known import time_of
from gisplan.export.flood.truth import true_turn
from gisplan.export.frame.projection import Projection
from gisplan.games.flood.orders.grammar import is_act
from gisplan.games.flood.orders.typed import in_own_words
from gisplan.games.flood.score import score_of
from gisplan.play.flood.player import PlayerSeat
from gisplan.play.flood.session import Session
from gisplan.play.server.shared_game import Role, SharedGame


def share(session: Session) -> SharedGame:
    """The player's role, then the facilitator's."""
    player = PlayerSeat(session)
    return SharedGame(
        session.words, player.role(), FacilitatorSeat(player).role(), tick=session.tick
    )


class FacilitatorSeat:
    """What the facilitator's page may see and do."""

    def __init__(self, player: PlayerSeat) -> None:
        self.player, self.session, self.words = player, player.session, player.words

    def role(self) -> Role:
        session = self.session
        moves = (
            session.pause, session.hide_score, session.play_card, session.say, session.rewind,
            session.close_turn,
        )  # fmt: skip
        return Role(
            title=self.words("play.role.facilitator"),
            page=lambda: self.player.page("facilitator", self._causes),
            view=self.view,
            moves={move.__name__: move for move in moves},
            folder=lambda: session.folder,
            premises=dict.fromkeys(
                ("pause", "hide_score", "play_card", "say"), session.episode_mark
            )
            | {"rewind": session.attempt_mark, "close_turn": session.demand_mark},
        )

    def view(self) -> dict[str, Any]:
        game = self.session.game
        exercise, world, state = game.exercise, game.world, game.states[-1]
        return self.player.view() | {
            "debrief": self.player.debrief_address() if game.written else None,
            "truth": true_turn(
                exercise.setting.district, exercise.depths, world, state, self.words
            ),
            "threatened": world.hazard.threatened > 0,
            "secrets": self._secrets(),
            "record": self._record(),
        }

    def _causes(self, projection: Projection) -> dict[str, Any]:
        exercise = self.session.game.exercise
        assert exercise.flood.readings
        water = exercise.flood.readings, exercise.depths
        return {"causes": causes(exercise.hazard, *water, projection, self.words)}

    def _secrets(self) -> list[str]:
        game, words = self.session.game, self.words
        hazard, score = game.world.hazard, score_of(game.world, game.states[-1])
        storm = words(game.exercise.flood.storm.title)
        lines = [
            words("play.facilitator.storm", storm=storm, seed=str(game.world.seed)),
            words("play.facilitator.saved", saved=score.saved, threatened=score.threatened),
            words("play.facilitator.needless", count=score.needless),
        ]
        cuts = hazard.cut_turn[hazard.threatened > 0]
        if cuts.size:
            clock = time_of(game.world.board, int(cuts.min()), words)
            lines.insert(1, words("play.facilitator.first_cut", turn=cuts.min(), clock=clock))
        if score.total is not None:
            lines.append(words("play.facilitator.score", total=score.total, bound=score.bound))
        return lines

    def _record(self) -> list[dict[str, Any]]:
        """What has been done to the game: cards and messages, then the other gestures."""
        game = self.session.game
        acts = [
            (turn, in_own_words(text, self.words))
            for turn, text in game.save.orders
            if is_act(text)
        ]
        gestures = [
            (done.turn, self.words(f"play.gesture.{done.kind}", turn=done.to_turn))
            for done in game.room.interventions
        ]
        return [
            {"turn": min(turn, game.world.turns), "text": text} for turn, text in acts + gestures
        ]
