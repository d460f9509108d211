"""Damage and money in words, and what they rest on."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gisplan.arrays import FloatArray
from gisplan.export.planning.phrases import about
from gisplan.language.message import Message, message
from gisplan.planning.risk import Range, Years
from gisplan.planning.study import Study

CHANCES = 1, 0.5, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001
LEAST_UNKNOWN_SHARE = 0.001


def rough(value: float) -> float:
    """Two significant figures, even of less than one.

    >>> rough(12_345), rough(7.46), rough(0.0312)
    (12000.0, 7.5, 0.031)
    """
    return float(f"{value:.2g}")


def in_money(study: Study) -> float:
    """What a square metre of damage costs."""
    assert study.price
    return study.price.per_m2 * study.rules.damage.loss_share


def money_text(study: Study, amount: float) -> Message:
    assert study.price
    return message("risk.money", amount=amount, currency=study.price.currency)


def damage_figure(study: Study, floor_m2: float) -> int:
    """In money if there is a price, and else in floor."""
    return about(floor_m2 * (in_money(study) if study.price else 1))


def damage_text(study: Study, floor_m2: float) -> Message:
    """The figure with its unit."""
    amount = damage_figure(study, floor_m2)
    return money_text(study, amount) if study.price else message("risk.floor", amount=amount)


def damage_range(study: Study, floor_m2: Range) -> dict[str, Any]:
    """A sentence's `value`, `low` and `high`. Only the first has the unit."""
    low, high = (damage_figure(study, end) for end in (floor_m2.low, floor_m2.high))
    return {"value": damage_text(study, floor_m2.value), "low": low, "high": high}


def loss_curve(years: Years, losses: ArrayLike) -> tuple[FloatArray, FloatArray]:
    """For a chart: round chances, or those of the user's floods, and the loss at each."""
    values, chances = years.curve(losses)
    shown = chances[::-1]
    if years.drawn:
        shown = np.array([chance for chance in CHANCES if chance >= 0.95 * years.chances.min()])
    return shown, np.interp(np.log(shown), np.log(chances), values)


def unknown_floor_m2(study: Study) -> float:
    """The floor whose depth a flood map leaves out or, with no maps, that is off the terrain."""
    network = study.network()
    unknown = [flood.readings.homes.unknown for flood in study.maps]
    lacking = np.any(unknown or [np.isnan(network.home_ground_m)], axis=0)
    return float(network.town.buildings.floor_m2[:, lacking].sum())


def uncounted(study: Study) -> list[Message]:
    """Said beside any figure of damage, since unknown is not zero."""
    share = unknown_floor_m2(study) / max(study.network().town.buildings.floor_m2.sum(), 1)
    return [message("risk.unknown", share=share)] if share >= LEAST_UNKNOWN_SHARE else []


def damage_notes(study: Study, years: Years | None) -> list[Message]:
    buildings, rules = study.network().town.buildings, study.rules.damage
    curves = message("risk.own" if rules.depths_m else f"risk.continent.{buildings.continent}")
    notes = [message("risk.assumed.curves", curves=curves, floor_m=rules.floor_height_m)]
    if (estimated_m2 := buildings.floor_m2[:, ~buildings.mapped].sum()) >= 1:
        land, share = study.rules.land, estimated_m2 / buildings.floor_m2.sum()
        each = {"resident": land.floor_m2_per_resident, "job": land.floor_m2_per_job}
        notes.append(message("risk.assumed.floor", share=share, **each))
    if study.price:
        price = money_text(study, study.price.per_m2)
        notes.append(message("risk.assumed.price", price=price, share=rules.loss_share))
    else:
        notes.append(message("risk.assumed.no_price"))
    if years and years.drawn:
        shortest, longest = study.family.durations_min
        error = {"rain": study.rules.planning.doubt.rain_error_share, "curves": rules.error_share}
        hours = {"shortest": shortest / 60, "longest": longest / 60}
        notes.append(message("risk.assumed.drawn", **error, **hours))
    elif years:
        periods = study.family.own_periods_y
        ends = {"least": min(periods), "most": max(periods), "curves": rules.error_share}
        notes.append(message(f"risk.assumed.{'given' if len(periods) > 1 else 'one'}", **ends))
    return notes
