"""The damage that the chosen works prevent, as figures and in words."""

from typing import Any

from gisplan.export.planning.assessment.risk import flat
from gisplan.export.planning.money import damage_notes, damage_text, in_money, money_text, rough
from gisplan.export.planning.phrases import about
from gisplan.language.message import Message, message
from gisplan.planning.works.investment import Investment


def benefit_figures(investment: Investment, first: int, last: int) -> dict[str, Any]:
    """For the works from `first` up to `last`. What cannot be told is null."""
    found, study = investment.benefit(first, last), investment.study
    average_m2 = float(investment.prevented_m2(first, last)[: len(investment.unsaved)].mean())
    return {
        "floor_m2_prevented": round(average_m2, 1),
        "damage_prevented": round(average_m2 * in_money(study)) if study.price else None,
        **flat("floor_m2_prevented_per_year", found.floor_m2_per_year if found else None),
        **flat("benefit", found.over_life if found else None),
        **flat("benefit_cost_ratio", found.ratio if found else None),
    }


def benefit_findings(investment: Investment) -> list[Message]:
    """For the works together, then for each that changes the damage."""
    study, count = investment.study, len(investment.chosen)
    if not count:
        return []
    if not any(option.kind == "drains" for option in investment.chosen):
        return [message("risk.works.none")]
    if investment.years is None:
        value = damage_text(study, investment.prevented_m2(0, count).mean())
        return [message("risk.works.storm", value=value)]
    said = _benefit(investment, message("risk.works.all"), 0, count)
    for step, option in enumerate(investment.chosen):
        if option.kind == "drains" and count > 1:
            said += _benefit(investment, message("risk.works.one", rank=step + 1), step, step + 1)
    whole = investment.benefit(0, count)
    if study.price and whole and not whole.ratio:
        said.append(message("risk.works.no_ratio", currency=study.price.currency))
    return said


def benefit_notes(investment: Investment) -> list[Message]:
    study, rules = investment.study, investment.study.rules.damage
    notes = damage_notes(study, investment.years)
    if study.price and investment.years:
        shares = {"discount": rules.discount_share, "upkeep": rules.upkeep_share}
        life = {"years": rules.life_y, "currency": study.price.currency}
        notes.append(message("risk.assumed.life", **life, **shares))
    return notes


def _benefit(investment: Investment, works: Message, first: int, last: int) -> list[Message]:
    study, found = investment.study, investment.benefit(first, last)
    assert found
    yearly = {end: damage_text(study, m2) for end, m2 in vars(found.floor_m2_per_year).items()}
    said = [message("risk.works.year", works=works, **yearly)]
    if found.over_life:
        sums = {end: money_text(study, about(sum_)) for end, sum_ in vars(found.over_life).items()}
        said.append(message("risk.works.life", years=study.rules.damage.life_y, **sums))
    if found.ratio:
        ratios = {end: rough(ratio) for end, ratio in vars(found.ratio).items()}
        said.append(message("risk.works.ratio", **ratios))
    return said
