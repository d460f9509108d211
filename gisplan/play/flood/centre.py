"""The centre's desk as a page or a terminal shows it, built from knowledge and orders alone."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from gisplan.export.flood.known import known_turn, time_of
from gisplan.games.flood.knowledge import UNLIMITED, Knowledge
from gisplan.games.flood.orders.desk import Desk, preview_order
from gisplan.games.flood.orders.expectation import Expectation
from gisplan.games.flood.orders.forecast import Paint
from gisplan.language.catalogue import Catalogue
from gisplan.play.flood.describe import describe_order


class CentreView:
    """One moment of knowledge. What the turn's orders do not change is worked out once."""

    def __init__(self, knowledge: Knowledge, words: Catalogue) -> None:
        self.knowledge, self._words = knowledge, words
        self.describe = lru_cache(maxsize=512)(self._describe)

    @cached_property
    def scene(self) -> dict[str, Any]:
        """The map's data, dated at the start of the turn, which is when orders are given."""
        knowledge = self.knowledge
        scene = known_turn(knowledge, self._words)
        scene["clock"] = time_of(knowledge.board, knowledge.turn - 1, self._words)
        scene["known"]["hex_age"] = np.maximum(scene["known"]["hex_age"] - 1, 0)
        del scene["events"]  # the feed has them, with a rumour among the true reports
        return scene

    def desk(self, given: Sequence[str]) -> dict[str, Any]:
        """The orders so far this turn, and what they leave."""
        knowledge, desk = self.knowledge, Desk(self.knowledge, given)
        limited = knowledge.orders_allowed != UNLIMITED
        return {
            "orders": [self.describe(tuple(given[:n]), text) for n, text in enumerate(given)],
            "allowed": knowledge.orders_allowed if limited else None,
            "left": desk.orders_left if limited else None,
            "brush": knowledge.brush,
            "tasked": desk.tasked,
            "free": Expectation(knowledge, desk.calls).reservations.room.tolist(),
            "demand": self._demand(given) if desk.demand else None,
        }

    def forecast(self, texts: Sequence[str]) -> list[int]:
        """The hexes painted: by those orders in turn 1, and on record from then on."""
        desk, painted = Desk(self.knowledge), self.knowledge.forecast.copy()
        for verdict in map(desk.submit, texts):
            if isinstance(verdict, Paint):
                painted[list(verdict.hexes)] = True
        return [int(row) for row in np.flatnonzero(painted)]

    def _demand(self, given: Sequence[str]) -> dict[str, Any]:
        board, sector = self.knowledge.board, self.knowledge.demand
        politics = board.rules.politics
        return {
            "hexes": sector,
            "text": self._words("play.demand.text", quarter=board.quarter_of(sector[0])),
            "obey": self._words(
                "play.demand.if_obeyed", count=preview_order(self.knowledge, given, "obey").people
            ),
            "refuse": self._words(
                "play.demand.if_refused", cost=politics.refusal_cost, gain=politics.vindication
            ),
        }

    def _describe(self, given: tuple[str, ...], text: str) -> dict[str, Any]:
        return describe_order(self.knowledge, given, text, self._words)
