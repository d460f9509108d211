"""An investment in sentences: what it saves, what it gives up, whom it harms, what it assumes."""

import math
from typing import Any

import numpy as np

from gisplan.arrays import FloatArray
from gisplan.district.works import homes_within
from gisplan.export.planning import caveats
from gisplan.export.planning.money import damage_notes, damage_text, money_text, rough
from gisplan.export.planning.phrases import about, isolated, listed
from gisplan.export.planning.works.figures import Appraisal
from gisplan.language.message import Message, message
from gisplan.planning.works.investment import LEAST_CHANGE_M, Investment
from gisplan.planning.works.options import OUR_KINDS, Terms, works_of
from gisplan.planning.works.testbed import LEAST_PREVENTED_SHARE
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
    yearly = row["floor_m2_prevented_per_year"]
    basis, floor_m2 = ("storm", row["floor_m2_prevented"]) if yearly is None else ("year", yearly)
    return message(f"invest.damage.{basis}", value=damage_text(appraisal.study, floor_m2))


def headline(appraisal: Appraisal) -> Message:
    investment, whole, terms = appraisal.investment, appraisal.whole, appraisal.investment.terms
    budget = None if math.isinf(terms.budget) else sum_text(terms, terms.budget)
    if investment.chosen.options:
        spent = sum_text(terms, whole["cost"])
        spent = message("invest.part_of", spent=spent, budget=budget) if budget else spent
        gains = {"saved": about(whole["saved"]), "damage": prevented(appraisal, whole)}
        error = _error(investment, investment.chosen.saved.sum(axis=0))
        unsure = terms.goal == "people" and error > whole["saved"]
        return message(
            f"invest.headline.{'unsure' if unsure else terms.goal}", spent=spent, **gains
        )
    if terms.budget < investment.least_cost:
        cost = sum_text(terms, investment.least_cost)
        return message("invest.headline.too_little", budget=budget, cost=cost)
    within = message("invest.within", budget=budget) if budget else message("invest.tried")
    return message(f"invest.headline.nothing_for_{terms.goal}", within=within)


def findings(appraisal: Appraisal) -> list[Message]:
    investment = appraisal.investment
    return [
        *people_saved(appraisal),
        *_against_crowds(investment),
        *damage_prevented(appraisal),
        *damage_doubts(appraisal),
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
            found += [message("invest.finding.unsure")] * bool(0 < saved.mean() < error)
    return found


def damage_prevented(appraisal: Appraisal) -> list[Message]:
    study, whole, investment = appraisal.study, appraisal.whole, appraisal.investment
    if not investment.chosen.options:
        return []
    if not investment.chosen.prevented_m2.any():
        return [message("risk.works.none")]
    today = damage_text(study, investment.check.today_m2)
    if investment.check.years is None:
        value, each_m2 = damage_text(study, whole["floor_m2_prevented"]), _prevented_m2(investment)
        least, most = damage_text(study, each_m2.min()), damage_text(study, each_m2.max())
        spread = [message("invest.finding.damage_range", least=least, most=most)] * (least != most)
        return [
            message("risk.works.storm", value=value, today=today),
            *spread,
            message("risk.works.no_years"),
        ]

    def ends(name: str) -> list[tuple[str, float]]:
        return [(end, whole[name + suffix]) for end, suffix in ENDS.items()]

    yearly = {end: damage_text(study, m2) for end, m2 in ends("floor_m2_prevented_per_year")}
    said = [message("risk.works.year", today=today, **yearly)]
    if study.price is None:
        return [*said, message("risk.works.no_price")]
    sums = {end: money_text(study, about(amount)) for end, amount in ends("benefit")}
    said.append(message("risk.works.life", **sums))
    if whole["life_cost"] is None:
        return [*said, message("risk.works.no_ratio", currency=study.price.currency)]
    ratios = {end: rough(ratio) for end, ratio in ends("benefit_cost_ratio")}
    cost = money_text(study, about(whole["life_cost"]))
    return [*said, message("risk.works.ratio", cost=cost, **ratios)]


def damage_doubts(appraisal: Appraisal) -> list[Message]:
    """Why a saving in damage should not be believed, if it should not."""
    investment, each_m2 = appraisal.investment, _prevented_m2(appraisal.investment)
    if investment.gain("damage", investment.chosen) <= 0:
        return []
    if investment.prevented_in_choice_m2 < -LEAST_PREVENTED_SHARE * investment.check.today_m2:
        added = _weighed(appraisal, -investment.prevented_in_choice_m2)
        return [message("invest.finding.damage_rose", damage=added)]
    if (
        investment.check.years is None
        and each_m2.min() < 0
        and _error(investment, each_m2) > each_m2.mean()
    ):
        return [message("invest.finding.damage_unsure")]
    return []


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
            our_damage=prevented(appraisal, ours),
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


def _weighed(appraisal: Appraisal, floor_m2: float) -> Message:
    basis = "year" if appraisal.investment.check.years else "storm"
    return message(f"invest.damage.{basis}", value=damage_text(appraisal.study, floor_m2))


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
