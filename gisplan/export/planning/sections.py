"""The parts of a report's section, and how a table's figures are put into words."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from markupsafe import Markup
from numpy.typing import ArrayLike
from pandas import DataFrame

from gisplan.export.frame.charts import Bar, bar_chart
from gisplan.export.planning.assessment.tables import Tables
from gisplan.export.planning.phrases import NOTHING, about, figure, ranged, share, spread
from gisplan.language.catalogue import Catalogue

MOST_ROWS = 200
MOST_BARS = 8


@dataclass(frozen=True)
class Visit:
    """A table cell that takes the map to a hex, or to the street of that name there."""

    hex: int
    text: str
    street: str = ""


@dataclass(frozen=True)
class AnswerTable:
    """A table under one of the report's answers, already in words."""

    title: str
    heads: list[str]
    rows: list[list[str | Visit]]
    text_columns: int
    left_out: int = 0


@dataclass(frozen=True)
class Answer:
    """One section of the report. `maps` names layers of the page's map, to be drawn small."""

    name: str
    sentences: list[str]
    charts: list[Markup] = field(default_factory=list)
    maps: list[str] = field(default_factory=list)
    table: AnswerTable | None = None
    note: str = ""


class Writer:
    """An assessment, and the words to tell it in."""

    def __init__(self, tables: Tables, plan: DataFrame, words: Catalogue) -> None:
        self.tables, self.plan, self.words = tables, plan, words
        self.assessment = tables.assessment
        self.study, self.storms = self.assessment.study, self.assessment.storms
        self.rules = self.assessment.network.rules
        self._hex_rows = {label: row for row, label in enumerate(tables.hexes["label"])}

    def say(self, key: str, **values: Any) -> str:
        return self.words(f"assess.{key}", **values)

    def range_bar(self, label: str, people: ArrayLike, colour: str) -> Bar:
        """The mean over storms, on a line from the least to the most."""
        found = spread(people)
        text = self.words(ranged(people))
        return Bar(label, found["middle"], colour, (found["least"], found["most"]), text)

    def range_chart(self, colours: Mapping[str, str]) -> Markup:
        """A `range_bar` for each of those counts of people, in its colour."""
        bars = [
            self.range_bar(self.say(f"bar.{name}"), self.storms[name], colour)
            for name, colour in colours.items()
        ]
        return bar_chart(self.words, self.say("over_storms"), bars)

    def table(
        self, name: str, rows: DataFrame, texts: Sequence[str], figures: Sequence[str]
    ) -> AnswerTable | None:
        """Columns that the study cannot fill, such as times on an untimed map, are dropped."""
        if rows.empty:
            return None
        optional = [column for column in figures if column.endswith(("_min", "_per_year", "_mm_h"))]
        kept = [c for c in figures if c not in optional or rows[c].notna().any()]
        shown = DataFrame(rows.head(MOST_ROWS)).filter([*dict.fromkeys([*texts, *kept, "name"])])
        cells = [
            [*(self._text(c, row) for c in texts), *(self._figure(c, row[c]) for c in kept)]
            for row in shown.to_dict("records")
        ]
        heads = [self.say(f"column.{column}") for column in (*texts, *kept)]
        return AnswerTable(
            self.say(f"table.{name}"), heads, cells, len(texts), len(rows) - len(shown)
        )

    def moment(self, minutes: float) -> str:
        return self.words(self.tables.clock.short(minutes))

    def clock_note(self) -> str:
        cautious = [self.say("clock_note", share=self.rules.caution_share)] * self.study.timed
        return " ".join([self.words(self.tables.clock.note), *cautious])

    def _text(self, column: str, row: Mapping[Hashable, Any]) -> str | Visit:
        if column == "label" and row["label"]:
            return Visit(self._hex_rows[row["label"]], row["label"])
        if column == "street" and row["label"]:
            return Visit(self._hex_rows[row["label"]], row["street"], row["name"])
        return str(row[column]) or NOTHING

    def _figure(self, column: str, value: float) -> str:
        if column.endswith(("_probability", "_per_year")):
            return share(self.words, value)
        if column.endswith("_min"):
            return self.moment(value)
        if column.startswith("people"):
            return "< 1" if 0 < value < 0.5 else self.words.number(about(value))
        return figure(self.words, value, "0.0" if column.endswith("_m") else "#,##0")
