"""The streets that the water closed, by name and time."""

import numpy as np
import pandas as pd

from gisplan.district.model import OFF_BOARD, District
from gisplan.games.flood.board.counters import BLOCKING
from gisplan.rules.ruleset import Rules
from gisplan.water.depths.by_turn import water_class
from gisplan.water.flood import Depths


def closed_streets(district: District, depths: Depths, rules: Rules) -> pd.DataFrame:
    """One row for each name in each quarter, in the order that they closed.

    Streets of one name may lie far apart, hence the quarter. Columns: name ("" for all the unnamed
    ones), quarter, first_turn, last_turn (the last with any part closed), length_m (closed at some
    time), peak_m, and the hex where it was deepest.
    """
    closed = water_class(depths.street_m, rules) >= BLOCKING
    rows = np.flatnonzero(closed.any(axis=0) & (district.streets["hex"] != OFF_BOARD))
    streets = district.streets.iloc[rows]
    segments = pd.DataFrame(
        {
            "name": streets["name"].to_numpy(),
            "quarter": district.hexes["quarter"].to_numpy()[streets["hex"]],
            "first_turn": closed[:, rows].argmax(axis=0),
            "last_turn": len(closed) - 1 - closed[::-1, rows].argmax(axis=0),
            "length_m": streets["length_m"].to_numpy(),
            "peak_m": np.nanmax(depths.street_m[:, rows], axis=0),
            "hex": streets["hex"].to_numpy(),
        }
    )
    deepest_first = segments.sort_values("peak_m", ascending=False, kind="stable")
    totals = {"first_turn": "min", "last_turn": "max", "length_m": "sum", "peak_m": "max"}
    named = deepest_first.groupby(["name", "quarter"], as_index=False).agg(
        totals | {"hex": "first"}
    )
    return named.sort_values(["first_turn", "length_m"], ascending=[True, False], kind="stable")
