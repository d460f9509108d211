"""An investment in sentences: what it saves, what it gives up, whom it harms, what it assumes."""

import math
from typing import Any

import numpy as np

from gisplan.arrays import FloatArray
from gisplan.district.works import homes_within
from gisplan.export.planning import caveats
from gisplan.export.planning.money import (
    damage_figure,
    damage_notes,
    damage_range,
    damage_text,
    money_text,
    rough,
    uncounted,
)
from gisplan.export.planning.phrases import about, isolated, listed
from gisplan.export.planning.works.figures import Appraisal
from gisplan.language.message import Message, message
from gisplan.planning.works.investment import LEAST_CHANGE_M, Investment
from gisplan.planning.works.options import GOALS, OUR_KINDS, Goal, Terms, works_of
from gisplan.rules.works import water_works

PLACES_NAMED = WORKS_NAMED = 3
ENDS = {"value": "", "low": "_low", "high": "_high"}


def sum_text(terms: Terms, amount: float) -> Message:
    """A cost or a budget, with its currency unless it is in points."""
    if terms.in_money and terms.currency:
        return message("risk.money", amount=amount, currency=terms.currency)
    return message("invest.sum", amount=amount)


def prevented(appraisal: Appraisal, row: dict[str, Any]) -> Message:
    """The damage that a row of figures prevents: per year if that is known."""
    return _weighed(appraisal, _floor_m2(row))


def headline(appraisal: Appraisal) -> Message:
    investment, whole, terms = appraisal.investment, appraisal.whole, appraisal.investment.terms
    budget = None if math.isinf(terms.budget) else sum_text(terms, terms.budget)
    if investment.chosen.options:
        spent = sum_text(terms, whole["cost"])
        spent = message("invest.part_of", spent=spent, budget=budget) if budget else spent
        gains = {"saved": about(whole["saved"]), "damage": prevented(appraisal, whole)}
        key = terms.goal + "_unsure" * bool(doubt(appraisal, terms.goal))
        return message(f"invest.headline.{key}", spent=spent, **gains)
    if terms.budget < investment.least_cost:
        cost = sum_text(terms, investment.least_cost)
        return message("invest.headline.too_little", budget=budget, cost=cost)
    within = message("invest.within", budget=budget) if budget else message("invest.tried")
    return message(f"invest.headline.nothing_for_{terms.goal}", within=within)


def findings(appraisal: Appraisal) -> list[Message]:
    investment = appraisal.investment
    return [
        *doubts(appraisal),
        *people_saved(appraisal),
        *_against_crowds(investment),
        *damage_prevented(appraisal),
        *uncounted(investment.study),
        *overtopping(investment),
        *trade_off(appraisal),
        *harm(appraisal),
        *basins_on_homes(investment),
        *left_out(investment),
    ]


def people_saved(appraisal: Appraisal) -> list[Message]:
    investment, storms = appraisal.investment, appraisal.investment.check.count
    before = investment.average(investment.today.unsaved)
    saved = investment.chosen.saved.sum(axis=0)[:storms]
    if about(before) == 0:
        return [message("invest.finding.nobody")]
    if not investment.chosen.options:
        return [message("invest.finding.today", before=about(before))]
    after = about(before - saved.mean())
    found = [message("invest.finding.unsaved", before=about(before), after=after)]
    if about(saved.min()) < about(saved.max()):
        ends = {"least": about(saved.min()), "most": about(saved.max())}
        found.append(message("invest.finding.range", **ends))
        if error := _error(investment, saved):
            found.append(message("invest.finding.error", error=about(error)))
    if about(saved.mean()) and appraisal.whole["saved_per_year"] is not None:
        yearly = {end: rough(appraisal.whole[f"saved_per_year{s}"]) for end, s in ENDS.items()}
        found.append(message("invest.finding.yearly", **yearly))
    return found


def damage_prevented(appraisal: Appraisal) -> list[Message]:
    study, whole, investment = appraisal.study, appraisal.whole, appraisal.investment
    if not investment.chosen.options:
        return []
    if not investment.chosen.prevented_m2.any():
        return [message("risk.works.none")]
    today = damage_text(study, investment.check.today_m2)
    yearly = investment.prevented_per_year(investment.chosen)
    if yearly is None:
        value, each_m2 = damage_text(study, whole["floor_m2_prevented"]), _prevented_m2(investment)
        least, most = damage_figure(study, each_m2.min()), damage_figure(study, each_m2.max())
        ends = {"least": least, "most": damage_text(study, each_m2.max())}
        return [
            message("risk.works.storm", value=value, today=today),
            *[message("invest.finding.damage_range", **ends)] * (least != most),
            message("risk.works.no_years"),
        ]
    now = damage_range(study, investment.per_year(investment.today.damage_m2))
    before = {"today": today, "today_low": now["low"], "today_high": now["high"]}
    said = [message("risk.works.year", **before, **damage_range(study, yearly))]
    if study.price is None:
        return [*said, message("risk.works.no_price")]
    worth, low, high = (about(whole[f"benefit{suffix}"]) for suffix in ENDS.values())
    said.append(message("risk.works.life", value=money_text(study, worth), low=low, high=high))
    if whole["life_cost"] is None:
        return [*said, message("risk.works.no_ratio", currency=study.price.currency)]
    ratios = {end: rough(whole[f"benefit_cost_ratio{suffix}"]) for end, suffix in ENDS.items()}
    cost = money_text(study, about(whole["life_cost"]))
    return [*said, message("risk.works.ratio", cost=cost, **ratios)]


def doubts(appraisal: Appraisal) -> list[Message]:
    """What a reader must know before any figure: a net harm, or a gain that is not shown."""
    investment, found = appraisal.investment, []
    for goal in GOALS:
        if (gain := investment.gain(goal, investment.chosen)) < -investment.check.noise(goal):
            found.append(message(f"invest.doubt.{goal}_worse", harm=_harm(appraisal, goal, gain)))
        found += filter(None, [doubt(appraisal, goal)])
    if investment.disputed:
        names = listed(each.places[0] for each in investment.disputed)
        found.append(message("invest.doubt.disputed", names=names))
    return found


def doubt(appraisal: Appraisal, goal: Goal) -> Message | None:
    """Why the chosen works' gain should not be believed, if it should not."""
    investment, chosen = appraisal.investment, appraisal.investment.chosen
    gain, noise = investment.gain(goal, chosen), investment.check.noise(goal)
    if gain < noise:
        return None
    if (other := investment.in_choice[goal]) < -noise:
        return message(f"invest.doubt.{goal}_gainsaid", harm=_harm(appraisal, goal, other))
    if goal == "people":
        unsure = _error(investment, chosen.saved.sum(axis=0)) > gain
    elif yearly := investment.prevented_per_year(chosen):
        unsure = yearly.low < 0
    else:
        each_m2 = _prevented_m2(investment)
        unsure = each_m2.min() < 0 and _error(investment, each_m2) > gain
    return message(f"invest.doubt.{goal}_unsure") if unsure else None


def overtopping(investment: Investment) -> list[Message]:
    check = investment.check
    return [
        message("invest.finding.overtopped", name=isolated(name), count=count, storms=check.count)
        for name, count in check.overtopped(works_of(investment.chosen.options)).items()
    ]


def trade_off(appraisal: Appraisal) -> list[Message]:
    """What choosing for the other goal would gain, and what it would give up."""
    terms, words = appraisal.investment.terms, appraisal.words
    ours, other = appraisal.choices[terms.goal], appraisal.choices[terms.other_goal]
    if other == ours:
        return [message(f"invest.other.same_for_{terms.other_goal}")] * bool(ours["works"])
    names = other["works"][:WORKS_NAMED]
    if more := len(other["works"]) - len(names):
        names = [*names, words("invest.more", count=more)]
    return [
        message(
            f"invest.other.{terms.other_goal}",
            works=listed(names),
            cost=sum_text(terms, other["cost"]),
            saved=about(other["saved"]),
            ours=about(ours["saved"]),
            damage=prevented(appraisal, other),
            our_damage=damage_text(appraisal.study, _floor_m2(ours)),
        )
    ]


def harm(appraisal: Appraisal) -> list[Message]:
    if not water_works(works_of(appraisal.investment.chosen.options)):
        return []
    if not (quarters := appraisal.worse_off):
        return [message("invest.worse.nobody")]
    places = [
        f"{isolated(each['quarter'])} ({each['streets']})".removesuffix(" ()")
        for each in quarters[:PLACES_NAMED]
    ]
    if more := len(quarters) - len(places):
        places.append(appraisal.words("invest.more", count=more))
    added_m2 = float(appraisal.changes.added_m2 @ appraisal.changes.worse_off)
    gross_m2 = appraisal.investment.gain("damage", appraisal.investment.chosen) + added_m2
    gross = _weighed(appraisal, gross_m2)
    residents = about(sum(each["residents"] for each in quarters))
    return [
        message(
            "invest.worse.some" if residents else "invest.worse.buildings",
            count=residents,
            depth_m=max(each["deeper_m"] for each in quarters),
            places=", ".join(places),
        ),
        message("invest.worse.net", gross=gross, added=damage_text(appraisal.study, added_m2)),
    ]


def basins_on_homes(investment: Investment) -> list[Message]:
    district, found = investment.study.district, []
    for work in works_of(investment.chosen.options):
        if work.kind == "basin":
            residents = about(district.homes["population"].iloc[homes_within(work, district)].sum())
            said = message("invest.basin_on_homes", name=isolated(work.place), count=residents)
            found += [said] * bool(residents)
    return found


def left_out(investment: Investment) -> list[Message]:
    terms = investment.terms
    found = [note for note in terms.notes if note.key.startswith("invest.left_out")]
    if unpriced := [kind for kind in OUR_KINDS if kind not in terms.kinds]:
        keys = ", ".join(kind.replace("buses", "bus") for kind in unpriced)
        found.append(message("invest.left_out.unpriced", keys=keys))
    if terms.candidates and not terms.in_money:
        found.append(message("invest.left_out.points"))
    return found


def scope(investment: Investment) -> Message:
    tried = caveats.storms_tried(investment.study, investment.check.count)
    return message(f"invest.scope_{investment.study.checked_on}", tried=tried)


def money_notes(investment: Investment) -> list[Message]:
    """What the damage and the benefit rest on."""
    study, rules, years = investment.study, investment.study.rules.damage, investment.check.years
    notes = damage_notes(study, years)
    if study.price and years:
        shares = {"discount": rules.discount_share, "upkeep": rules.upkeep_share}
        life = {"years": rules.life_y, "currency": study.price.currency}
        notes.append(message("risk.assumed.life", **life, **shares))
    return notes


def assumed(investment: Investment) -> list[Message]:
    study, terms = investment.study, investment.terms
    notes = [*terms.notes, scope(investment), caveats.people_counted(study)]
    if not terms.in_money:
        notes.append(message("invest.assumed.costs", **study.rules.works.costs.model_dump()))
    if terms.candidates:
        notes.append(message("invest.assumed.drawn"))
    notes.append(message("invest.assumed.worse", depth_m=LEAST_CHANGE_M))
    return [*notes, *money_notes(investment)]


def _harm(appraisal: Appraisal, goal: Goal, gain: float) -> Message | int:
    return about(-gain) if goal == "people" else _weighed(appraisal, -gain)


def _weighed(appraisal: Appraisal, floor_m2: float) -> Message:
    basis = "year" if appraisal.investment.check.years else "storm"
    return message(f"invest.damage.{basis}", value=damage_text(appraisal.study, floor_m2))


def _floor_m2(row: dict[str, Any]) -> float:
    yearly = row["floor_m2_prevented_per_year"]
    return float(row["floor_m2_prevented"] if yearly is None else yearly)


def _prevented_m2(investment: Investment) -> FloatArray:
    return np.asarray(investment.chosen.prevented_m2.sum(axis=0))


def _error(investment: Investment, by_flood: FloatArray) -> float:
    """Two standard errors of the storms' mean. Floods named by return period are no sample."""
    values = by_flood[: investment.check.count]
    if len(values) < 2 or investment.study.family.own_periods_y:
        return 0
    return float(2 * values.std(ddof=1) / math.sqrt(len(values)))


def _against_crowds(investment: Investment) -> list[Message]:
    if not investment.crowds or not about(investment.average(investment.today.unsaved)):
        return []
    return [message("invest.finding.crowds", saved=about(investment.saved_by_crowds))]
