"""Read the works that a planner has drawn, each with its cost."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyogrio
import shapely

from gisplan.arrays import FloatArray
from gisplan.errors import InputError
from gisplan.rules.works import DRAWN_FIGURES, LEAST_MONEY, Work
from gisplan.sources.files.limits import check_limit
from gisplan.sources.files.source import TABLE_SETTINGS, Given, Source, opened
from gisplan.sources.files.text import plain
from gisplan.sources.geometry.crs import Bounds
from gisplan.sources.geometry.vectors import read_vector, read_vectors
from gisplan.sources.places import defences
from gisplan.sources.tables.table import KIND, Table
from gisplan.sources.typed.documents import validated
from gisplan.sources.typed.prices import MOST_SUM, Written, is_known, one_currency, split_sum

LAYER = "candidates"  # of a district; it may be split, as in candidates_lines
MOST_CANDIDATES, MOST_ROWS = 60, 2000
LONGEST_LIFE_Y = 200
CANDIDATE_KINDS = DRAWN_FIGURES
CANDIDATE_FIELDS = {
    "kind": str,
    "name": str,
    "cost": float,
    "height_m": float,
    "crest_m": float,
    "depth_m": float,
    "flow_m3_s": float,
    "capacity": int,
    "upkeep": float,
    "life_y": int,
}
SYNONYMS = {
    **{kind: defences.SYNONYMS[kind] for kind in ("wall", "dike", "pump")},
    "basin": ("storage", "storage_basin", "detention_basin", "retention_basin", "pond", "bassin"),
    "raised_road": ("road", "raise_road", "raised_street", "route", "route_surelevee"),
    "raised_homes": ("homes", "raised_home", "raise_homes", "raised_houses", "houses", "maisons"),
    "shelter": ("refuge", "abri", "abrigo", "refugio", "albergue"),
}
KIND_OF = {word: kind for kind, words in SYNONYMS.items() for word in (kind, *words)}
# Each column, and the words that its header may have before its units.
COLUMNS = {
    "cost": ("cost", "price", "cout", "prix", "custo", "costo", "coste"),
    "upkeep": ("upkeep", "maintenance", "entretien"),
    "life_y": ("life", "life_years", "lifetime", "duree_de_vie"),
    "height_m": (*defences.FIGURES["height_m"], "raise"),
    "crest_m": defences.FIGURES["crest_m"],
    "depth_m": ("depth", "profondeur", "profundidade", "profundidad"),
    "flow_m3_s": ("flow", "discharge", "debit", "vazao", "caudal"),
    "capacity": ("places", "capacite", "capacidade", "capacidad"),
}
NOT_UNITS = re.compile(r"(?i)^[^\W\d_]+|[_()\[\]]|\b(?:in|en|of)\b|(?:/|per )\s*(?:year|yr|an)")


@dataclass(frozen=True)
class Candidate:
    """The rows of one name, which are bought together. Sums are in money."""

    name: str
    works: tuple[Work, ...]
    cost: float
    upkeep: float | None  # a year; this and the life are the ruleset's if None
    life_y: int | None
    currency: str  # "" if the file names none
    where: str  # its first row


def read_candidates(given: Given, near: Bounds | None = None) -> list[Candidate]:
    """From every layer of a vector file, or from a table with a WKT column."""
    with opened(given, *TABLE_SETTINGS, "kind", "name", "units", *COLUMNS, folder=True) as source:
        return _joined(read_vectors(source, near, (*KIND, *defences.NAME, *COLUMNS)))


def district_candidates(path: Path, near: Bounds | None = None) -> list[Candidate]:
    """Those drawn in a district's own file."""
    names = [name for name, _ in pyogrio.list_layers(path) if name.startswith(LAYER)]
    drawn = [name for name in names if pyogrio.read_info(path, layer=name)["features"]]
    return _joined([read_vector(Source(path, {"layer": name}), near) for name in drawn])


def _joined(tables: Sequence[Table]) -> list[Candidate]:
    """One candidate for all the rows of a name. A row with no name is called by its number."""
    named: dict[str, list[Candidate]] = {}
    for number, row in enumerate((row for table in tables for row in _rows(table)), 1):
        named.setdefault(row.name.casefold() or f"#{number}", []).append(row)
    if tables:
        fix = "Keep those that you would build, or give one name to the parts of one scheme."
        check_limit(tables[0].source, len(named), MOST_CANDIDATES, "candidates", fix)
    found = []
    for key, rows in named.items():
        first, name = rows[0], rows[0].name or key
        cost = float(np.nansum([row.cost for row in rows]))
        if np.isnan([row.cost for row in rows]).all():
            raise InputError(f"{first.where} has no cost. Give what it costs to build, in money.")
        if cost < LEAST_MONEY:
            raise InputError(
                f"{first.where} costs {cost:g}, which is too little to be a price. Write the sum "
                "in full, as in 1200000."
            )
        upkeep = [row.upkeep for row in rows if row.upkeep is not None]
        works = (work.model_copy(update={"place": name}) for row in rows for work in row.works)
        found.append(
            Candidate(
                name,
                tuple(dict.fromkeys(works)),
                cost,
                sum(upkeep) if upkeep else None,
                min((row.life_y for row in rows if row.life_y), default=None),
                one_currency({row.where: row.currency for row in rows}),
                first.where,
            )
        )
    return found


def _rows(table: Table) -> Iterator[Candidate]:
    """Each row by itself, with NaN for no cost."""
    check_limit(table.source, len(table), MOST_ROWS, "works", "Merge the parts of each work.")
    table.need_positions()
    kinds, names = table.kinds(KIND_OF, "work"), table.names(*defences.NAME)
    cost, currencies = _money(table, _money_header(table, "cost") or table.need("cost"))
    upkeep, upkeep_currencies = _money(table, _money_header(table, "upkeep"))
    needed = {figure for kind in kinds for figure in DRAWN_FIGURES[kind]}
    figures, life_y = {figure: _figure(table, figure) for figure in sorted(needed)}, _lives(table)
    for row, (kind, shape) in enumerate(zip(kinds, table.geometry, strict=True)):
        where = table.where(row)
        own = {f: figures[f][row] for f in DRAWN_FIGURES[kind] if not np.isnan(figures[f][row])}
        if not own:
            wanted = " or ".join(DRAWN_FIGURES[kind])
            raise InputError(f"{where} has no {wanted}, which a {kind} needs. Give it one.")
        content = {"kind": kind, "place": where} | {k: float(v) for k, v in own.items()}
        work = validated(Work, content | {"shape": _wkt(shape, kind)}, where)
        yield Candidate(
            names[row],
            (work,),
            cost[row],
            None if np.isnan(upkeep[row]) else float(upkeep[row]),
            None if np.isnan(life_y[row]) else round(life_y[row]),
            one_currency({where: currencies[row], "its upkeep": upkeep_currencies[row]}),
            where,
        )


def _wkt(shape: shapely.Geometry, kind: str) -> str:
    """The shape that a kind of work needs, as WKT.

    A wall may be drawn as a polygon's outline, an area as a ring, and a point as a plot.
    """
    shape, dimensions = shapely.force_2d(shape), shapely.get_dimensions(shape)
    if kind in ("pump", "shelter") and dimensions != 1 and shapely.get_num_geometries(shape) == 1:
        shape = shapely.point_on_surface(shape)
    elif kind in ("wall", "dike") and dimensions == 2:
        shape = shapely.boundary(shape)
    elif kind in ("basin", "raised_homes") and dimensions == 1 and shapely.is_closed(shape):
        shape = shapely.build_area(shape)
    return str(shapely.to_wkt(shapely.make_valid(shape), rounding_precision=7))


def _figure(table: Table, figure: str) -> FloatArray:
    """In metres, m3/s or places, from a column in any units."""
    if (header := defences.figure_column(table, figure, COLUMNS[figure])) is None:
        return np.full(len(table), np.nan)
    if figure == "capacity":
        return table.counts(header).round()
    return defences.read_figure(table, figure, header)[0]


def _lives(table: Table) -> FloatArray:
    if (header := table.find("life_y", *COLUMNS["life_y"])) is None:
        return np.full(len(table), np.nan)
    years = table.numbers(header)
    wrong = (years < 1) | (years > LONGEST_LIFE_Y)
    table.refuse(wrong, header, "is out of range", f"Give 1 to {LONGEST_LIFE_Y} years.")
    return years


def _money_header(table: Table, role: str) -> str | None:
    """Such as `cost`, `Cost (k€)` or `cost_usd`."""
    with_units = [h for h in table.headers if plain(h).split("_")[0] in COLUMNS[role]]
    with_units = [h for h in with_units if (units := _units(h)) and units.currency]
    return table.find(role, *COLUMNS[role], *with_units)


def _units(header: str) -> Written | None:
    """The scale and currency after a header's first word; None if something else stands there."""
    units = split_sum(f"1 {NOT_UNITS.sub(' ', header)}")
    return units if units and is_known(units.currency) else None


def _money(table: Table, header: str | None) -> tuple[FloatArray, list[str]]:
    """Sums, and the currency that each cell, its header or a column `currency` names."""
    if header is None:
        return np.full(len(table), np.nan), [""] * len(table)
    fix = "Give one sum of money, as in 1200000 or 1.2M EUR."
    units = _units(header)
    if units is None and set(header) & set("(["):
        raise InputError(f"{table.source}: the units of {header!r} are unknown. {fix}")
    units, cells = units or Written("", 1, ""), table.cells[header].to_numpy(object).copy()
    beside = table.named("currency")
    currencies = [t.upper() for t in table.texts(beside[0])] if beside else [""] * len(table)
    scales = np.full(len(table), units.scale)
    for row, cell in enumerate(cells):
        written = split_sum(cell) if isinstance(cell, str) else None
        if written:
            cells[row], scales[row] = written.digits, max(written.scale, units.scale)
        named = (written and written.currency) or currencies[row] or units.currency
        currencies[row] = getattr(split_sum(f"1 {named}"), "currency", named)
        if not is_known(currencies[row]):
            raise table.fault(row, header, "names no currency that is known", fix)
    digits = replace(table, cells=table.cells.assign(**{header: cells}))
    sums = digits.numbers(header, whole=bool((scales == 1).all())) * scales
    table.refuse((sums < 0) | (sums > MOST_SUM), header, "is out of range", fix)
    return sums, currencies
