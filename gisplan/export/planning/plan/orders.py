"""The plan as files that gisplan reads: orders for `run`, and what `brief --plan` keeps."""

import math
from pathlib import Path

import numpy as np
from pandas import DataFrame

from gisplan.games.flood.board.model import shelter_code
from gisplan.games.flood.orders.grammar import evacuate_text
from gisplan.games.log import Entry
from gisplan.language.catalogue import Catalogue
from gisplan.planning.assessment import Assessment
from gisplan.planning.plan.standing import StandingPlan, town_key
from gisplan.storage.records import save_record

PLAN_FILE, RULES_FILE = "plan.npz", "rules.toml"


def write_standing(folder: Path, assessment: Assessment) -> None:
    plan, at_gauge = assessment.plan, assessment.gauge is not None
    triggers = [
        (zone.trigger.rain_mm, zone.trigger.hours, None if at_gauge else zone.trigger.level_m)
        for zone in plan.zones
    ]
    standing = StandingPlan(
        town_key(assessment.network.town), plan.parties, plan.meeting_number, plan.hex_zone,
        plan.no_refuge, plan.usable, np.array(triggers, float).reshape(-1, 3),
    )  # fmt: skip
    save_record(folder / PLAN_FILE, standing)


def format_orders(assessment: Assessment, plan: DataFrame, words: Catalogue) -> str:
    """Each order ends with its minute on the storm's clock. People with no place go "to none"."""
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
