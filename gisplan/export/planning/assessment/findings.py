"""What an assessment found, in sentences: the headline, the counts and why people are stranded."""

from pandas import Series

from gisplan.evacuation.simulation import FATES
from gisplan.export.planning.assessment.tables import Tables
from gisplan.export.planning.phrases import (
    about,
    ranged,
    spread,
)
from gisplan.export.planning.plan.clock import PlanClock, duration
from gisplan.language.catalogue import Catalogue
from gisplan.language.message import Message, message
from gisplan.planning.assessment import Assessment


def headline(assessment: Assessment) -> Message:
    """The stranded with the plan and without it, in the same storms."""
    storms = assessment.storms
    stranded, leave = spread(storms["unsaved"]), about(storms["must_leave"].mean())
    if plan_matters(assessment):
        key = "warning" if assessment.study.notice_min is None else "notice"
        planned = about(assessment.stranded_with_plan.mean())
        return message(f"assess.headline.{key}", planned=planned, **stranded)
    if stranded["most"]:
        key = "range" if stranded["least"] < stranded["most"] else "one"
        return message(f"assess.headline.{key}", **stranded, leave=leave)
    if affected := about(storms["affected"].max()):
        return message("assess.headline.none_stranded", most=affected)
    unknown = about(storms["unknown"].max())
    return message(f"assess.headline.{'unknown' if unknown else 'none'}", people=unknown)


def plan_matters(assessment: Assessment) -> bool:
    """Whether it moves anyone, and its count of the stranded reads otherwise than the usual one."""
    counts = assessment.stranded_with_plan, assessment.storms["unsaved"]
    return len(assessment.plan.parties) > 0 and len({about(each.mean()) for each in counts}) > 1


def key_figures(assessment: Assessment) -> dict[str, Series]:
    """By the name of each, people in every storm."""
    storms = assessment.storms
    stranded = {"unsaved": storms["unsaved"]}
    if plan_matters(assessment):
        other = "unwarned" if assessment.study.notice_min is None else "foreseen"
        stranded = {"with_plan": assessment.stranded_with_plan, other: storms["unsaved"]}
    return stranded | {name: storms[name] for name in ("must_leave", "flooded", "cut_off")}


def why_stranded(tables: Tables, words: Catalogue) -> str:
    """What the headline's figures suppose, and what the plan's is made of."""
    assessment = tables.assessment
    said, key = [message("assess.stranded.meaning"), _supposing(assessment)], "causes"
    fates = assessment.storms[list(FATES[1:])].mean()
    if plan_matters(assessment):
        fates, key = assessment.stranded_by_cause, "with_plan"
    parts = {name: round(people) for name, people in fates.items()}
    causes = [words(f"assess.stranded.{name}", count=n) for name, n in parts.items() if n]
    said += [message(f"assess.stranded.{key}", causes="; ".join(causes))] * bool(causes)
    return " ".join(map(words, said))


def _supposing(assessment: Assessment) -> Message:
    study = assessment.study
    if study.notice_min is None:
        order = PlanClock(study.has_rain).by(study.rules.planning.decision_min)
        if study.fails_later:
            order = message("defences.or_after_failure", order=order)
    else:
        order = message("assess.stranded.ahead", time=duration(study.notice_min))
    key = "supposing" if study.notice_min is None else "supposing_notice"
    if plan_matters(assessment):
        key = "unwarned" if study.notice_min is None else "foreseen"
    return message(f"assess.stranded.{key}", order=order)


def findings(assessment: Assessment) -> list[Message]:
    names = ["flooded", "cut_off", "must_leave", "shelter_deficit"]
    names += ["unknown"] if assessment.storms["unknown"].max() >= 0.5 else []
    said = [
        message(f"assess.finding.{name}", people=ranged(people), supposing=_supposing(assessment))
        for name, people in key_figures(assessment).items()
        if name not in names
    ]
    said += [finding(assessment, name) for name in names]
    if percent := assessment.study.climate_percent:
        said.append(message("storm.climate", percent=percent))
    return said


def finding(assessment: Assessment, name: str) -> Message:
    """People, in the average storm and from the least to the most."""
    return message(f"assess.finding.{name}", people=ranged(assessment.storms[name]))
