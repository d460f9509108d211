"""Read where people live: an H3 table, points, polygons or a raster."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import h3
import numpy as np
import pandas as pd
import shapely

from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.sources import shares
from gisplan.sources.coordinates import LAT, LON, WKT, check_near, has_coordinates, locate_rows
from gisplan.sources.crs import Bounds, describe
from gisplan.sources.hex_indexes import H3, index_column, read_indexes
from gisplan.sources.limits import MAX_HEXES, MAX_PEOPLE, check_limit
from gisplan.sources.population_raster import raster_people
from gisplan.sources.source import RASTER_SETTINGS, TABLE_SETTINGS, Given, Source, open_source
from gisplan.sources.table import Table, header_key, plain
from gisplan.sources.tables import is_table, read_table
from gisplan.sources.vectors import is_vector, read_vector

PEOPLE = (
    *("population", "pop", "people", "residents", "inhabitants", "persons", "total_population"),
    *("pop_total", "total_pop", "tot_pop", "habitants", "populacao", "poblacion", "einwohner"),
)
COUNTS = {
    "jobs": ("employment", "workers", "emplois", "empregos"),
    "schools": ("ecoles", "escolas"),
    "school_places": ("school_pla", "pupils", "students", "eleves"),
}
WORDS = {"fabric": ("tissu",), "quarter": ("quartier",)}
# Such as POP2020, population_2022 or P21_POP.
DATED = re.compile(r"(p\d\d)?pop(ulation)?\d*")


@dataclass(frozen=True, eq=False)
class Population:
    """A population file. A raster has no `table`: only its window over the hexes is ever read."""

    source: Source
    table: Table | None = None
    indexes: list[str] | None = None  # each row's H3 cell

    @property
    def resolution(self) -> int | None:
        """The finest resolution of an H3 table."""
        return max(map(h3.get_resolution, self.indexes)) if self.indexes else None

    def cells(self, resolution: int) -> list[str] | None:
        """The ground that an H3 table covers, as sorted cells of that resolution."""
        if self.indexes is None:
            return None
        coarse = {shares.at_most(cell, resolution) for cell in self.indexes}
        count = sum(h3.cell_to_children_size(cell, resolution) for cell in coarse)
        fix = "Give a smaller area with --bbox or --boundary, or a lower --resolution."
        check_limit(self.source, count, MAX_HEXES, f"hexes at resolution {resolution}", fix)
        return sorted({child for cell in coarse for child in h3.cell_to_children(cell, resolution)})


@dataclass(frozen=True, eq=False)
class Shared:
    """People on the hexes.

    `table` has a row for each hex: whole residents in `population` and, where the file has them,
    `jobs`, `schools`, `school_places`, `fabric` and `quarter`. Of a raster, which may span a
    country, `in_source` counts only those on the board or in the district's area.
    """

    table: pd.DataFrame
    in_source: int
    off_board: int
    notes: tuple[Message, ...]


def read_population(given: Given) -> Population:
    """Open a population file of any kind."""
    roles = ("population", "column", "h3", *COUNTS, *WORDS)
    source = open_source(given, *roles, *TABLE_SETTINGS, *RASTER_SETTINGS)
    if is_table(source):
        table = read_table(source, (*PEOPLE, *H3, *COUNTS, *LON, *LAT, *WKT))
    elif is_vector(source):
        table = read_vector(source)
    else:
        return Population(source)
    _people_column(table)
    if header := index_column(table):
        return Population(source, table, read_indexes(table, header))
    if table.geometry is None and not has_coordinates(table):
        raise InputError(
            f"{source} does not say where its people are; it has {', '.join(table.headers)}. "
            f"Name a column of H3 indexes, as in {source.spelled(h3='COLUMN')}, or ::lon and ::lat."
        )
    return Population(source, table if table.geometry is not None else locate_rows(table, None))


def share_population(
    population: Population, hexes: Sequence[str], area: shapely.Geometry | None = None
) -> Shared:
    """Share people among hexes by area. Those on and off the board add up to the source's."""
    hexes = list(hexes)
    outlines = shares.outlines(hexes)
    notes: list[Message] = []
    if population.table is None:
        people, total, notes = raster_people(population.source, outlines, area)
        columns = {}
    else:
        table = population.table
        counts = table.counts(_people_column(table))
        weights = _weights(population, table, counts, hexes, outlines)
        people, total = weights @ np.nan_to_num(counts), float(np.nansum(counts))
        columns = _other_columns(table, weights)
        if blank := int(np.isnan(counts).sum()):
            notes.append(message("sources.blank_population", count=blank))
    fix = "Check that it holds counts of people, and give its ::nodata value if it has one."
    check_limit(population.source, total, MAX_PEOPLE, "people", fix)
    whole = shares.round_together(people)
    if not whole.any():
        raise InputError(
            f"{population.source} puts nobody in the district at "
            f"{describe(shapely.total_bounds(outlines))}: they do not overlap, or its counts are "
            "all zero. Check that it is the right file and the right column."
        )
    in_source = max(round(total), int(whole.sum()))
    frame = pd.DataFrame({"population": whole, **columns})
    return Shared(frame, in_source, in_source - int(whole.sum()), tuple(notes))


def _people_column(table: Table) -> str:
    if table.source.get("column"):
        return table.need("column")
    if header := table.find(*PEOPLE):
        return header
    dated = [header for header in table.headers if DATED.fullmatch(header_key(header))]
    return dated[0] if len(dated) == 1 else table.need("population")


def _weights(
    population: Population, table: Table, counts: np.ndarray, hexes: list[str], outlines: np.ndarray
) -> shares.Weights:
    if population.indexes is not None:
        _refuse_repeats(table, population.indexes)
        return shares.of_cells(population.indexes, hexes)
    for row in np.flatnonzero(table.geometry.isna() & (counts > 0))[:1]:
        raise InputError(f"{table.where(row)} has people but no position. Give it one.")
    near: Bounds = tuple(shapely.total_bounds(outlines))
    check_near(table, near)
    return shares.of_shapes(table.geometry.to_numpy(), outlines)


def _refuse_repeats(table: Table, indexes: list[str]) -> None:
    """Two rows for a cell may be two age groups or two years, and only one of those adds up."""
    repeats = pd.Index(indexes).duplicated()
    for row in np.flatnonzero(repeats)[:1]:
        first = table.cells.index[indexes.index(indexes[row])]
        raise InputError(
            f"{table.where(row)} repeats the hex {indexes[row]} of {table.row_word} {first}. "
            "Keep one row for each hex, with its total."
        )


def _other_columns(table: Table, weights: shares.Weights) -> dict[str, np.ndarray]:
    columns = {}
    for role, aliases in COUNTS.items():
        if (header := table.find(role, *aliases)) and np.isfinite(table.counts(header)).any():
            columns[role] = weights @ np.nan_to_num(table.counts(header))
    for role, aliases in WORDS.items():
        if header := table.find(role, *aliases):
            texts = table.texts(header)
            texts = [plain(text) for text in texts] if role == "fabric" else texts
            columns[role] = shares.leading(weights, texts)
    return columns
