"""The plan as a file that `run --orders` reads."""

import math

from pandas import DataFrame

from gisplan.games.flood.board.model import shelter_code
from gisplan.games.flood.orders.grammar import evacuate_text
from gisplan.games.log import Entry
from gisplan.language.catalogue import Catalogue
from gisplan.planning.assessment import Assessment


def format_orders(assessment: Assessment, plan: DataFrame, words: Catalogue) -> str:
    """Each order ends with its minute on the storm's clock. The game goes by the turn before it.

    People with no place are sent "to none", which the game refuses.
    """
    study, entries = assessment.study, []
    order_min = dict(zip(study.district.hexes["label"], assessment.plan.hex_order_min, strict=True))
    rows = plan.groupby(["zone", "label", "shelter_number"])["people"].sum()
    for (zone, label, number), people in rows.items():
        minute = math.floor(order_min[label] + assessment.first_drop_min)
        text = evacuate_text([label], shelter_code(number - 1) if number else "none", people)
        turn = max(1, 1 + math.floor(minute / study.rules.clock.turn_min))
        entries.append(Entry(turn, f"{text} at {minute}min  # {zone}"))
    hours, minutes = divmod(study.opening.start_min, 60)
    opening = {"start": f"{hours:02}:{minutes:02}", "day": study.opening.day}
    notes = words("assess.orders_note", count=assessment.plan.without_place, **opening).splitlines()
    return "\n".join([*(f"# {note}" for note in notes), *map(str, entries)]) + "\n"
