"""What the water closed and when: streets, and the ways out of each hex.

Something that happens during a turn is dated from the start of that turn, as in the GIS tables.
"""

from typing import Any

import numpy as np
import pandas as pd
import shapely

from gisplan.arrays import FloatArray
from gisplan.district.model import OFF_BOARD, District
from gisplan.export.flood.known import time_at
from gisplan.export.frame.projection import Projection
from gisplan.games.flood.board.counters import BLOCKING
from gisplan.games.flood.board.hazard import BoardFlood, first_turn
from gisplan.impact.safety import Access
from gisplan.language.catalogue import Catalogue
from gisplan.rules.ruleset import Rules
from gisplan.water.depths.by_turn import water_class
from gisplan.water.depths.readings import Readings
from gisplan.water.flood import Depths

CROSSINGS_NAMED = 2  # for one hex


def closed_streets(district: District, depths: Depths, rules: Rules) -> pd.DataFrame:
    """One row for each name in each quarter, in the order that they closed.

    Streets of one name may lie far apart, hence the quarter. Columns: name ("" for all the unnamed
    ones), quarter, first_turn, last_turn (the last with any part closed), length_m (closed at some
    time), peak_m, and the hex where it closed first.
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
    earliest = segments.sort_values(["first_turn", "peak_m"], ascending=[True, False])
    totals = {"first_turn": "min", "last_turn": "max", "length_m": "sum", "peak_m": "max"}
    named = earliest.groupby(["name", "quarter"], as_index=False).agg(totals | {"hex": "first"})
    return named.sort_values(["first_turn", "length_m"], ascending=[True, False], kind="stable")


def causes(
    hazard: BoardFlood, readings: Readings, depths: Depths, projection: Projection, words: Catalogue
) -> dict[str, Any]:
    """`scene.board.causes` in a page: what the flood does if nobody acts.

    Times index `clocks`, and are -1 for never. Those of streets, links and shelters are the
    turns at whose end they are first closed.
    """
    board, impact = hazard.board, hazard.impact
    town, turn_min = board.town, board.rules.clock.turn_min
    closed = water_class(depths.street_m, board.rules) >= BLOCKING
    ever, last = closed.any(axis=0), len(closed) - 1 - closed[::-1].argmax(axis=0)

    def dated(minutes: FloatArray) -> Any:
        turns = np.ceil(np.nan_to_num(minutes, posinf=0) / turn_min - 1e-9)
        return np.where(np.isfinite(minutes), np.maximum(turns - 1, 0), -1).astype(int)

    def earliest(minutes: FloatArray, homes: Any) -> Any:
        homes, first_min = homes & (town.people > 0), np.full(board.hexes, np.inf)
        np.minimum.at(first_min, town.hex[homes], minutes[homes])
        return dated(first_min)

    flooded_at = earliest(impact.flooded_min, impact.flooded)
    cut_off_at = earliest(impact.cut_off_min, impact.cut_off)
    crossings = _crossings(hazard, readings)
    crossing_at = dated(crossings["minute"].to_numpy())
    latest = max(flooded_at.max(), cut_off_at.max(), crossing_at.max(initial=0), hazard.turns)
    lines = town.district.streets.geometry.to_numpy()[crossings["street"].to_numpy()]
    points = shapely.line_interpolate_point(lines, crossings["along"].to_numpy(), normalized=True)
    return {
        "clocks": [time_at(board, turn * turn_min, words) for turn in range(latest + 1)]
        if readings.timed
        else None,
        "hexes": {"flooded": hazard.flooded, "flooded_at": flooded_at}
        | {"cut_off": hazard.cut_off, "cut_off_at": cut_off_at},
        "streets": {
            "closed_in": first_turn(closed),
            "open_by": np.where(ever & (last < hazard.turns), last + 1, -1),
        },
        "links": first_turn(hazard.walk_class >= BLOCKING),
        "shelters": first_turn(hazard.shelter_closed),
        "crossings": {name: crossings[name].to_numpy(int) for name in ("hex", "street")}
        | {"people": crossings["people"].round().to_numpy(int), "at": crossing_at}
        | projection.points(*shapely.get_coordinates(points).T),
    }


def _crossings(hazard: BoardFlood, readings: Readings) -> pd.DataFrame:
    """For each hex, the places whose flooding cuts off most of its dry people, the worst first."""
    town, impact, probes = hazard.board.town, hazard.impact, readings.probes
    doors = probes.stretch_at(town.site_street, town.site_along)
    access = Access(town, readings, doors[impact.dry(town.shelters)])
    homes, stretch = access.lost.homes, access.cut_by()
    along = np.append(probes.along, 0)
    ends = np.where(along[stretch + 1] > along[stretch], along[stretch + 1], 1)
    cut = pd.DataFrame(
        {
            "hex": town.hex[homes],
            "street": probes.street[stretch],
            "along": (along[stretch] + ends) / 2,
            "minute": impact.cut_off_min[homes],
            "people": town.people[homes],
        }
    )[(stretch >= 0) & impact.cut_off[homes]]
    # A named street counts as one place, and is shown where it first cuts someone off.
    names = town.district.streets["name"].to_numpy()[cut["street"]]
    place = np.where(names == "", cut["street"].astype(str), names)
    cut = cut.assign(place=place).sort_values(["minute", "people"], ascending=[True, False])
    totals = {"street": "first", "along": "first", "minute": "first", "people": "sum"}
    places = cut.groupby(["hex", "place"], as_index=False).agg(totals)
    places = places[places["people"] >= 0.5].sort_values("people", ascending=False, kind="stable")
    return places.groupby("hex").head(CROSSINGS_NAMED)
