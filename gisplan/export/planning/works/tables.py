"""An investment's tables in words, for the terminal, the report and the note."""

from collections.abc import Callable, Sequence
from typing import Any, TypedDict

from gisplan.export.planning.money import damage_figure, in_money, rough
from gisplan.export.planning.phrases import NOTHING, about, isolated
from gisplan.export.planning.works.figures import Appraisal

Row = dict[str, Any]
RATIO_PATTERN = "#,##0.##"  # as in the catalogues' sentences


class Worded(TypedDict):
    """A table whose cells are already text."""

    title: str
    heads: list[str]
    rows: list[list[str]]


def works_table(appraisal: Appraisal, *more: str) -> Worded:
    columns = ("work", "cost", "saved", "prevented", *more, "ratio")
    return _table(appraisal, "invest.works", appraisal.works, columns)


def candidates_table(appraisal: Appraisal) -> Worded:
    """Empty if it would only repeat the one chosen work."""
    rows = appraisal.candidates
    if len(rows) == len(appraisal.works) == 1 and rows[0]["verdict"] == "chosen":
        rows = []
    columns = ("candidate", "cost", "saved", "prevented", "ratio", "worse_off")
    return _table(appraisal, "invest.candidates", rows, columns)


def choices_table(appraisal: Appraisal) -> Worded:
    """Empty if both goals choose alike."""
    choices = appraisal.choices
    rows = [row | {"goal": goal} for goal, row in choices.items()]
    rows = rows * (choices["people"] != choices["damage"])
    return _table(appraisal, "invest.choices", rows, ("goal", "cost", "saved", "prevented"))


def losses_table(appraisal: Appraisal) -> Worded:
    """Today and with the chosen works."""
    investment, words, study = appraisal.investment, appraisal.words, appraisal.study
    today, chosen, weights = investment.today, investment.chosen, investment.check.weights
    unit = study.price.currency if study.price else words("invest.column.floor")
    each = in_money(study) if study.price else 1
    measures = {
        "unsaved": (today.unsaved, chosen.saved, weights["people"]),
        "must_leave": (today.must_leave, chosen.spared, weights["people"]),
        "damage_storm": (today.damage_m2, chosen.prevented_m2, weights["people"] * each),
    }
    if investment.check.years:
        measures["unsaved_year"] = today.unsaved, chosen.saved, weights["damage"]
        measures["damage_year"] = today.damage_m2, chosen.prevented_m2, weights["damage"] * each
    rows = [
        [
            words(f"invest.note.{name}", unit=unit),
            *(words.number(about(float(x @ weight))) for x in (before, before - gain.sum(axis=0))),
        ]
        for name, (before, gain, weight) in measures.items()
    ]
    heads = ["", words("invest.note.today"), words("invest.note.with")]
    return {
        "title": words("invest.note.losses"),
        "heads": heads,
        "rows": rows * bool(chosen.options),
    }


def worse_off_table(appraisal: Appraisal) -> Worded:
    columns = ("where", "residents", "deeper_m", "added")
    return _table(appraisal, "invest.worse.title", appraisal.worse_off, columns)


def _table(appraisal: Appraisal, title: str, rows: list[Row], columns: Sequence[str]) -> Worded:
    """A column in which nothing is known is left out."""
    words, study, terms = appraisal.words, appraisal.study, appraisal.investment.terms
    basis, cells = "year" if appraisal.investment.check.years else "storm", _cells(appraisal)
    unit = study.price.currency if study.price else words("invest.column.floor")
    in_currency = terms.currency and (terms.in_money or "candidate" in columns)
    heads = {
        "cost": words("invest.column.cost") + f", {terms.currency}" * bool(in_currency),
        "prevented": words(f"invest.column.prevented_{basis}", unit=unit),
        "added": words(f"invest.column.added_{basis}", unit=unit),
        **dict.fromkeys(("benefit", "over_life"), words("invest.column.over_life", unit=unit)),
    }
    known = [name for name in columns if any(cells[name](row) != NOTHING for row in rows)]
    return {
        "title": words(title),
        "heads": [heads.get(name) or words(f"invest.column.{name}") for name in known],
        "rows": [[cells[name](row) for name in known] for row in rows],
    }


def _cells(appraisal: Appraisal) -> dict[str, Callable[[Row], str]]:
    words, study = appraisal.words, appraisal.study
    per_year = "_per_year" * bool(appraisal.investment.check.years)

    def damage(floor_m2: float) -> str:
        return words.number(damage_figure(study, floor_m2))

    def ranged(row: Row, name: str, rounded: Callable[[float], float]) -> str:
        if row[name] is None:
            return NOTHING
        figures = (rounded(row[name + end]) for end in ("", "_low", "_high"))
        value, low, high = (words.number(figure, RATIO_PATTERN) for figure in figures)
        return value if low == high else words("invest.range", value=value, low=low, high=high)

    def verdict(row: Row) -> str:
        return f"{isolated(row['place'])} ({words('invest.verdict.' + row['verdict'])})"

    return {
        "work": lambda row: f"{row['rank']}. {row['description']}",
        "candidate": verdict,
        "goal": lambda row: words(f"invest.goal.{row['goal']}"),
        "where": lambda row: f"{isolated(row['quarter'])} ({row['streets']})".removesuffix(" ()"),
        "cost": lambda row: words.number(row["cost"]),
        "saved": lambda row: words.number(about(row["saved"])),
        "saved_min": lambda row: words.number(about(row["saved_min"])),
        "saved_max": lambda row: words.number(about(row["saved_max"])),
        "spared": lambda row: words.number(about(row["spared"])),
        "worse_off": lambda row: words.number(about(row["worse_off"])),
        "residents": lambda row: words.number(about(row["residents"])),
        "deeper_m": lambda row: words.number(row["deeper_m"], "0.00"),
        "prevented": lambda row: damage(row["floor_m2_prevented" + per_year]),
        "added": lambda row: damage(row["floor_m2_added"]),
        "benefit": lambda row: (
            NOTHING if row["benefit"] is None else words.number(about(row["benefit"]))
        ),
        "over_life": lambda row: ranged(row, "benefit", about),
        "ratio": lambda row: ranged(row, "benefit_cost_ratio", rough),
    }
