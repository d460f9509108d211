"""Boards small enough to work out on paper, and dice that show what a test says."""

from dataclasses import replace

import h3
import numpy as np

from gisplan.games.radiation import rounds
from gisplan.games.radiation.board import RadiationBoard, Site, Start
from gisplan.games.radiation.ground import BoardMap
from gisplan.games.radiation.orders import text_to_order
from gisplan.rules.radiation import Radiation

NO_LEAK = 8
ORIGIN = h3.latlng_to_cell(19, -117, 7)


def strip(length=24, width=1, classic=True, roads=None):
    """Rows of hexes. Those of the first row are labelled 0, 1, 2...: the distance along it."""
    i, j = h3.cell_to_local_ij(ORIGIN, ORIGIN)
    places = [(i + along, j + across) for across in range(width) for along in range(length)]
    cells = tuple(h3.local_ij_to_cell(ORIGIN, *place) for place in places)
    ground = BoardMap(
        "strip", classic, cells, tuple(map(str, range(len(cells)))), (1,) * len(cells), ()
    )
    return replace(ground, roads=roads or tuple(map(tuple, ground.grid.pairs.tolist())))


class Table:
    """A game on a strip: reactor 1 on hex 0, the others far off on 23, and the airfield on 10.

    Each start is (people's hexes, vehicles' hexes). `rolls` are used in order, then always 8.
    """

    def __init__(self, *starts, rolls=(), harmful=(), reactors=(0,), ground=None, **options):
        reactors = tuple(map(Site, (*reactors, *[23] * (7 - len(reactors)))))
        options = {"teams": len(starts), "contamination": False, "rules": Radiation()} | options
        self.board = RadiationBoard(
            ground=ground or strip(),
            reactors=reactors,
            airfields=(Site(10),),
            starts=tuple(Start(tuple(people), tuple(vehicles)) for people, vehicles in starts),
            **options,
        )
        self.rolls, self.harmful = list(rolls), harmful
        self.state = rounds.begin(self.board, self)

    def die(self, *_):
        return self.rolls.pop(0) if self.rolls else NO_LEAK

    def deck(self, seat):
        """`harmful[seat]` is the top of that player's deck; quiet cards follow."""
        top = list(self.harmful[seat]) if seat < len(self.harmful) else []
        return np.array(top + [0] * (self.board.rules.contamination.cards - len(top)), dtype=bool)

    def holder(self, card):
        return 0

    def give(self, *orders):
        for text in orders:
            order = text_to_order(text, self.board)
            self.state = rounds.step(self.board, self.state, order, self)
        return self

    def finish_round(self):
        """Leave every vehicle that has yet to move where it is."""
        number = self.state.round
        while self.state.round == number and not self.state.ending:
            self.give("stop")
        return self

    def put(self, **changes):
        self.state = replace(self.state, **changes)
        return self

    def tokens(self, *counts):
        return self.put(tokens=(*counts, *[0] * (7 - len(counts))))

    def service(self, seat, **changes):
        self.state = self.state.with_service(seat, **changes)
        return self

    def on_foot(self, place, seat=0):
        return self.state.waiting[seat, place].tolist()

    @property
    def mover(self):
        return self.state.mover.seat, self.state.mover.kind
