"""Rows from a spreadsheet or a vector file, with columns found by role and cells by meaning."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd
from geopandas import GeoSeries
from pyproj import CRS

from gisplan.arrays import BoolArray, FloatArray, first_true
from gisplan.errors import InputError
from gisplan.sources.files.source import Source
from gisplan.sources.files.text import plain, words
from gisplan.sources.files.units import header_units, length_unit, metres_in
from gisplan.sources.geometry.crs import in_feet, stated_crs
from gisplan.sources.tables.codes import USGS_HEADERS, meaning_of
from gisplan.sources.tables.numbers import (
    BLANKS,
    Decimals,
    count_mark,
    is_nodata,
    nodata_marks,
    proven_mark,
    readings,
)

BRACKETS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
MARKS = {".": ".", "point": ".", "dot": ".", ",": ",", "comma": ","}
UNIT_HEADERS = ("unit", "units", "unite", "unidad", "unidade", "uom", "unit of measure", "einheit")
KIND = ("kind", "type", "category", "site_type", "categorie", "tipo")
WITH_UNITS = re.compile(r"([-+\u2212]?[\d.,]*\d) ?([^\W\deE][\w/^ ]*)")
EVIDENCE_ROWS = 500
CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]")


@lru_cache(4096)
def header_key(header: str) -> str:
    """What is left of a header to match on: no units in brackets, and no word breaks."""
    return plain(BRACKETS.sub(" ", header)).replace("_", "")


def cell_text(cell: Any) -> str:
    """A cell as trimmed text: nothing for a blank, and no `.0` on a whole number."""
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", CONTROL.sub("", cell)).strip()
    if pd.isna(cell) is True:
        return ""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return str(int(cell))
    return str(cell.isoformat() if hasattr(cell, "isoformat") else cell)


@dataclass(frozen=True, eq=False)
class Table:
    """The rows of one file.

    `cells` is indexed by line or feature number. `geometry` is in degrees, None where blank.
    """

    source: Source
    cells: pd.DataFrame
    geometry: GeoSeries = None
    row_word: str = "line"
    preamble: tuple[str, ...] = ()
    delimiter: str = ""
    _texts: dict[str, list[str]] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def headers(self) -> list[str]:
        return list(self.cells.columns)

    @property
    def crs(self) -> CRS | None:
        """The file's own. If it is in feet, the file's other figures may well be too."""
        drawn = None if self.geometry is None else self.geometry.attrs.get("crs")
        return drawn or stated_crs(Source(self.source.path, self.source.settings), None)

    @property
    def may_be_imperial(self) -> bool:
        """Its coordinates or another reading are in feet, inches or cfs, or it is the USGS's."""
        units = (plain(header_units(h)) for h in self.headers if "radius" not in plain(h))
        foreign = any(re.match("ft|feet|foot|inch|k?cfs", unit) for unit in units)
        return foreign or in_feet(self.crs) or not USGS_HEADERS.isdisjoint(self.headers)

    def where(self, row: int) -> str:
        """The place of a row, counted from 0, as its author sees it."""
        return f"{self.source}, {self.row_word} {self.cells.index[row]}"

    def take(self, wanted: BoolArray) -> "Table":
        """The same table with only some rows."""
        geometry = None if self.geometry is None else self.geometry[wanted].reset_index(drop=True)
        return replace(self, cells=self.cells[wanted], geometry=geometry)

    def only(self) -> "Table":
        """The rows that `::only=COLUMN:A,B` keeps. A semicolon starts a further condition."""
        table = self
        for condition in filter(None, (self.source.get("only") or "").split(";")):
            name, _, kept = condition.partition(":")
            named = [h for h in self.headers if h == name] or self.named(name)
            if not named or not kept:
                raise InputError(
                    f"{self.source}: ::only={condition} names no column and values. Write it as in "
                    f"::only=COLUMN:A,B. The columns are {', '.join(self.headers[:30])}."
                )
            values = pd.Series(table.texts(named[0])).str.casefold()
            wanted = [kept.casefold(), *(value.strip().casefold() for value in kept.split(","))]
            absent = [value for value in wanted[1:] if not (values == value).any()]
            if not values.isin(wanted).any():
                listed = ", ".join(sorted(set(table.texts(named[0])))[:12])
                raise InputError(
                    f"{self.source} has no row with {named[0]} = {absent[0]!r}; it has {listed}. "
                    "Choose among those with ::only."
                )
            table = table.take(values.isin(wanted).to_numpy())
        return table

    def named(self, name: str) -> list[str]:
        """The headers that read as that name, whatever their case, accents and units."""
        return [header for header in self.headers if header_key(header) == header_key(name)]

    def choose(self, role: str, question: str, candidates: Sequence[str]) -> str:
        """The header set by `::role=HEADER`, else the only candidate, else an open question."""
        if self.source.get(role) or not candidates:
            return self.need(role)
        samples = {h: filter(None, self.texts(h, 50)) for h in candidates}
        shown = {h: ", ".join(list(dict.fromkeys(texts))[:3])[:60] for h, texts in samples.items()}
        said = {h: self.about(h).removeprefix(h).rpartition("; ")[2].strip() for h in candidates}
        return self.source.decide(role, question, {h: said[h][:70] or shown[h] for h in shown})

    def find(self, role: str, *aliases: str) -> str | None:
        """The header set by `::role=HEADER`, else the first of these names that the table has."""
        chosen = self.source.get(role)
        if chosen in self.headers:
            return chosen
        for name in [chosen] if chosen else [role, *aliases]:
            found = self.named(name)
            if len(found) > 1:
                question = f"It has several columns for {role}. Which is meant?"
                self.source.ask(role, question, dict.fromkeys(found, ""))
            if found:
                return found[0]
        if chosen:
            raise self._no_column(role, chosen)
        return None

    def need(self, role: str, *aliases: str) -> str:
        """Like `find`, for a column that the table must have."""
        if header := self.find(role, *aliases):
            return header
        raise self._no_column(role, role)

    def need_positions(self) -> None:
        """Refuse a row whose geometry is blank or could not be read."""
        if (row := first_true(self.geometry.isna())) is not None:
            raise InputError(f"{self.where(row)} has no position. Give it one, or remove it.")

    def texts(self, header: str, first: int | None = None) -> list[str]:
        """A column as text, with "" for a blank; or only its first rows."""
        if first is not None:
            return list(map(cell_text, self.cells[header].iloc[:first].tolist()))
        if header not in self._texts:
            cells = self.cells[header].tolist()
            joined = "".join(cells) if set(map(type, cells)) == {str} else "\0"
            tidy = joined.isascii() and joined.isprintable()  # as a long record's columns are
            self._texts[header] = list(map(str.strip if tidy else cell_text, cells))
        return self._texts[header]

    def names(self, *roles: str) -> list[str]:
        """The column that `find` gives, with single spaces; all blank if there is none."""
        header = self.find(*roles)
        return (
            [" ".join(text.split()) for text in self.texts(header)] if header else [""] * len(self)
        )

    def about(self, header: str) -> str:
        """A header with what its code stands for, and the comments that explain it."""
        name = re.escape(BRACKETS.sub("", header).strip()).replace("_", "[_ ]+")
        explains = re.compile(rf"(?i)\W*{name}(?: *[:=]| +- |\s{{2}})(.*)")
        lines = [found[1] for line in self.preamble if (found := explains.match(line))]
        return "; ".join(filter(None, [header, meaning_of(plain(header)), *lines]))

    def units(self) -> list[str]:
        """The different units that a column of units gives."""
        headers = {header for name in UNIT_HEADERS for header in self.named(name)}
        return sorted({text for header in headers for text in self.texts(header)} - {""})

    def without_units(
        self, header: str, scale_of: Callable[[str], Hashable], marks: Mapping[str, str] = {}
    ) -> tuple["Table", list[str]]:
        """The table with the units taken off a column's cells, as in `1.5 mm`, and those units.
        `marks` are cells to replace, in lower case."""
        texts, units, numbers = self.texts(header), set[str](), {}
        for text in set(texts):
            if text.lower() in marks:
                numbers[text] = marks[text.lower()]
            elif (found := WITH_UNITS.fullmatch(text)) and scale_of(found[2]):
                numbers[text] = found[1]
                units.add(found[2])
        if not numbers:
            return self, []
        cells = np.array([*map(numbers.get, texts, self.cells[header])], object)
        return replace(self, cells=self.cells.assign(**{header: cells})), sorted(units)

    def lengths_m(self, header: str) -> tuple[FloatArray, str]:
        """A column of heights or depths in metres, and the unit that it was in."""
        table, written = self.without_units(header, metres_in)
        if len({*map(metres_in, [*written, header_units(header)])} - {None}) > 1:
            raise InputError(f"{self.source}: {header!r} mixes units. Keep to one.")
        unit = self.length_unit(header, next(iter(written), ""))
        return table.numbers(header) * (metres_in(unit) or 1), unit

    def labels(self, header: str) -> list[str]:
        """A column of classes, in which 311.0 is 311."""
        return [re.sub(r"^(\d+)[.,]0+$", r"\1", text) for text in self.texts(header)]

    def length_unit(self, header: str, usual: str = "") -> str:
        """The unit of a column of heights or depths. If nothing speaks of one, `usual` or "m"."""
        columns = [name for name in self.headers if words(name).endswith("unit")]
        listed = {*self.units(), *(text for name in columns for text in self.texts(name))}
        stated = sorted(filter(metres_in, listed))
        if not metres_in(own := header_units(header)) and len({*map(metres_in, stated)}) > 1:
            raise InputError(f"{self.source} mixes the units {', '.join(stated)}. Keep to one.")
        declared = next(filter(metres_in, [own, *stated]), usual)
        comments = "; ".join(self.preamble)
        return length_unit(self.source, declared, [header], self.crs, comments) or "m"

    def kinds(self, meanings: Mapping[str, str], thing: str) -> list[str]:
        """What each row is, by the words of its `kind` column or by `::kind=WORD` for all."""
        known, chosen = list(dict.fromkeys(meanings.values())), self.source.get("kind") or ""
        if chosen in meanings and chosen not in self.headers:
            return [meanings[chosen]] * len(self)
        if (header := self.find(*KIND)) is None:
            missing = self._no_column("kind", "kind")
            raise InputError(f"{missing} Or give one for all, as in ::kind={known[0]}.")
        written = list(map(plain, self.texts(header)))
        kinds = [meanings.get(word) or meanings.get(word.removesuffix("s"), "") for word in written]
        if "" in kinds:
            close = get_close_matches(written[kinds.index("")], known, 1)
            fix = f"Did you mean {close[0]}?" if close else f"Use {', '.join(known)}."
            raise self.fault(kinds.index(""), header, f"is not a kind of {thing}", fix)
        return kinds

    def refuse(self, wrong: BoolArray, header: str, cause: str, fix: str) -> None:
        """Raise the `fault` of the first row that is wrong, if any is."""
        if (row := first_true(wrong)) is not None:
            raise self.fault(row, header, cause, fix)

    def numbers(self, header: str, whole: bool = False) -> FloatArray:
        """A column as numbers, with NaN for a blank. `whole` says that they count something."""
        codes, cells = pd.factorize(self.cells[header].to_numpy(object), use_na_sentinel=False)
        written = [cell for cell in cells if isinstance(cell, str)]
        blanks = BLANKS | {text.lower() for text in nodata_marks(self.source)}
        options = {
            cell: readings(cell.strip()) for cell in written if cell.strip().lower() not in blanks
        }
        mark = self._decimal_mark(options, whole)
        values = np.full(len(cells), np.nan)
        firsts = np.unique(codes, return_index=True)[1].tolist()
        for code, (row, cell) in enumerate(zip(firsts, cells, strict=True)):
            if isinstance(cell, str):
                if cell in options:
                    values[code] = self._settle(row, header, options[cell], mark)
            elif isinstance(cell, int | float) and abs(cell) != np.inf:
                values[code] = cell
            elif pd.isna(cell) is not True:
                raise self.fault(row, header, "is not a number", "Correct it or leave it blank.")
        return np.asarray(np.where(is_nodata(self.source, values), np.nan, values)[codes])

    def counts(self, header: str) -> FloatArray:
        """A column of people or places, which cannot be negative."""
        values = self.numbers(header, whole=True)
        if (row := first_true(values < 0)) is not None:
            marked = self.source.spelled(nodata=f"{values[row]:.10g}")
            raise self.fault(row, header, "is negative", f"If that means unknown, give {marked}.")
        return values

    def fault(self, row: int, header: str, cause: str, fix: str) -> InputError:
        """The error for one cell."""
        text = cell_text(self.cells[header].iloc[row])[:60]
        return InputError(f"{self.where(row)}: {header} {text!r} {cause}. {fix}")

    def _no_column(self, role: str, name: str) -> InputError:
        listed = ", ".join(header[:40] for header in self.headers[:30]) or "no columns"
        return InputError(
            f"{self.source} has no column named {name}; it has {listed}. "
            f"Name the right one, as in {self.source.spelled(**{role: 'COLUMN'})}."
        )

    def _settle(self, row: int, header: str, options: Decimals, mark: str | None) -> float:
        value = options.under(mark)
        if value is None:
            raise self.fault(row, header, "is not a number", "Correct it or leave it blank.")
        if options.ambiguous and mark is None:
            raise self.fault(
                row,
                header,
                "can be read two ways",
                f"Give {self.source.spelled(decimal='point')} for {options.point:g}, "
                f"or ::decimal=comma for {options.comma:g}.",
            )
        return value

    def _decimal_mark(self, column: dict[str, Decimals], whole: bool) -> str | None:
        """How to read cells such as 1,800: by the setting, else the column, else the file."""
        if chosen := self.source.get("decimal"):
            if chosen.lower() not in MARKS:
                raise InputError(f"{self.source}: ::decimal is {chosen!r}. Use point or comma.")
            return MARKS[chosen.lower()]
        doubtful = [text for text, cell in column.items() if cell.ambiguous]
        if not doubtful or any(cell.proven_mark for cell in column.values()):
            return proven_mark(column.values())
        if whole:
            return count_mark([text.strip() for text in column], self._file_mark)
        if not any("," in text for text in doubtful):
            return self._file_mark or "."
        if self.delimiter == ";":
            return self._file_mark or ","
        return self._file_mark

    @cached_property
    def _file_mark(self) -> str | None:
        cells = self.cells.head(EVIDENCE_ROWS).to_numpy().ravel()
        return proven_mark(readings(cell.strip()) for cell in cells if isinstance(cell, str))
