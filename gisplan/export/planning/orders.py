"""The plan as a file that `run --orders` reads."""

import math

from pandas import DataFrame

from gisplan.evacuation.grammar import evacuate_text
from gisplan.language.catalogue import Catalogue
from gisplan.planning.assessment import Assessment
from gisplan.tabletop.log import Entry


def format_orders(assessment: Assessment, words: Catalogue) -> str:
    """Each order goes in the last turn that starts by its deadline, or else in turn 1."""
    network, plan = assessment.network, assessment.plan
    hexes = plan.groups.hex[plan.move_group]
    order_min = plan.moves.leave_min - network.delay_min[hexes] + assessment.first_drop_min
    moves = DataFrame(
        {"hex": hexes, "site": network.shelters[plan.move_shelter], "people": plan.moves.people}
    ).assign(minute=order_min if plan.timed else 0)
    numbers = {site: n for n, site in enumerate(network.board.shelters.site.tolist(), 1)}
    first_min, turn_min = (
        moves.groupby("hex")["minute"].min(),
        assessment.study.rules.clock.turn_min,
    )
    entries = [
        Entry(
            max(1, 1 + math.floor(first_min[row] / turn_min)),
            evacuate_text([network.board.labels[row]], shelter=f"S{numbers[site]}", people=people),
        )
        for (row, site), people in moves.groupby(["hex", "site"])["people"].sum().items()
    ]
    notes = words("assess.orders_note", count=int(plan.without_place.sum())).splitlines()
    lines = [*(f"# {note}" for note in notes), *map(str, sorted(entries, key=lambda e: e.turn))]
    return "\n".join(lines) + "\n"
