"""The plan as a file that `run --orders` reads."""

import math

from pandas import DataFrame

from gisplan.games.flood.board import shelter_code
from gisplan.games.flood.grammar import evacuate_text
from gisplan.games.flood.opening import clock
from gisplan.games.log import Entry
from gisplan.language.catalogue import Catalogue
from gisplan.planning.assessment import Assessment


def format_orders(assessment: Assessment, plan: DataFrame, words: Catalogue) -> str:
    """A hex is ordered in the last turn that starts by its first deadline, or else in turn 1."""
    sent, turn_min = plan[plan["shelter"] != ""], assessment.study.rules.clock.turn_min
    first_min = (sent.groupby("label")["order_by_min"].min() + assessment.first_drop_min).fillna(0)
    entries = [
        Entry(
            max(1, 1 + math.floor(first_min[label] / turn_min)),
            evacuate_text([label], shelter=shelter_code(number - 1), people=people),
        )
        for (label, number), people in sent.groupby(["label", "shelter_number"])["people"]
        .sum()
        .items()
    ]
    study = assessment.study
    opening = {"start": clock(study.opening, study.rules, 0), "day": study.opening.day}
    left = assessment.plan.without_place.sum()
    notes = words("assess.orders_note", count=left, **opening).splitlines()
    lines = [*(f"# {note}" for note in notes), *map(str, sorted(entries, key=lambda e: e.turn))]
    return "\n".join(lines) + "\n"
