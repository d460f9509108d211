"""Read where people live: an H3 table, points, polygons or a raster."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import h3
import numpy as np
import pandas as pd
import shapely

from gisplan.arrays import BoolArray, FloatArray, first_true, round_together
from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.sources.geometry.coordinates import (
    LAT,
    LON,
    WKT,
    check_near,
    has_coordinates,
    locate_rows,
)
from gisplan.sources.geometry.crs import describe
from gisplan.sources.geometry.vectors import is_vector, read_vector
from gisplan.sources.limits import MAX_HEXES, MAX_PEOPLE, check_limit
from gisplan.sources.population import shares
from gisplan.sources.population.raster import raster_people
from gisplan.sources.source import RASTER_SETTINGS, TABLE_SETTINGS, Given, Source, open_source
from gisplan.sources.tables.hex_indexes import H3, index_column, read_indexes
from gisplan.sources.tables.spreadsheets import is_table, read_table
from gisplan.sources.tables.table import Table, header_key
from gisplan.sources.text import plain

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
NOT_A_COUNT = re.compile(r"km|\bha\b|sq|densit|%|thousand|millier|million|\b1?,?000", re.IGNORECASE)
COARSE_HEXES = 1.5
OVERLAPPING = 1.5


@dataclass(frozen=True, eq=False)
class Population:
    """A population file. A raster has no `table`: only its window over the hexes is ever read."""

    source: Source
    table: Table | None = None
    indexes: list[str] | None = None  # each row's H3 cell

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
    table.counts(_people_column(table))
    if header := index_column(table):
        return Population(source, table, read_indexes(table, header))
    if table.geometry is None and not has_coordinates(table):
        raise InputError(
            f"{source} does not say where its people are; it has {', '.join(table.headers)}. "
            f"Name a column of H3 indexes, as in {source.spelled(h3='COLUMN')}, or ::lon and ::lat."
        )
    return Population(source, table if table.geometry is not None else locate_rows(table, None))


def share_population(
    population: Population,
    hexes: Sequence[str],
    area: shapely.Geometry | None = None,
    settled: BoolArray | None = None,
) -> Shared:
    """Share people among hexes by area. Those on and off the board add up to the source's.

    A zone or cell larger than a hex puts its people in those of its hexes that are `settled`.
    """
    hexes, table = list(hexes), population.table
    outlines = shares.outlines(hexes)
    settled = np.ones(len(hexes), bool) if settled is None else settled
    coarse: BoolArray | bool
    if table is None:
        weights, counts, coarse, off_board, unknown = raster_people(
            population.source, outlines, area
        )
        missed = {why: int((found & settled).sum()) for why, found in unknown.items()}
        total = float((weights @ counts).sum()) + off_board
    else:
        counts = table.counts(_people_column(table))
        weights, coarse = _weights(population, table, counts, hexes, outlines)
        missed = {"blank_population": int(np.isnan(counts).sum())}
        counts = np.nan_to_num(counts)
        total = float(counts.sum())
    by_area = weights @ counts
    columns = {} if table is None else _word_columns(table, weights)
    if np.any(coarse):
        weights = shares.onto_settled(weights, coarse, settled)
    people = weights @ counts
    missed["people_moved"] = round((by_area - people)[~settled].sum())
    notes = [message(f"sources.{why}", count=count) for why, count in missed.items() if count]
    if table is not None:
        columns = _count_columns(table, weights) | columns
    fix = "Check that it holds counts of people, and give its ::nodata value if it has one."
    check_limit(population.source, total, MAX_PEOPLE, "people", fix)
    whole = round_together(people)
    if not whole.any():
        raise InputError(
            f"{population.source} puts nobody in the district at "
            f"{describe(shapely.total_bounds(outlines))}: they do not overlap, or its counts are "
            "all zero. Check that it is the right file and the right column."
        )
    in_source = max(round(total), int(whole.sum()))
    frame = pd.DataFrame({"population": whole, **columns})
    return Shared(frame, in_source, tuple(notes))


def _people_column(table: Table) -> str:
    if table.source.get("column", "population"):
        return table.need("column" if table.source.get("column") else "population")
    dated = [header for header in table.headers if DATED.fullmatch(header_key(header))]
    header = table.find(*PEOPLE) or (dated[0] if len(dated) == 1 else table.need("population"))
    if NOT_A_COUNT.search(header):
        raise InputError(
            f"{table.source}: {header!r} is not a count of people. Convert it, or name the column "
            f"that is, as in {table.source.spelled(population='COLUMN')}."
        )
    return header


def _weights(
    population: Population, table: Table, counts: np.ndarray, hexes: list[str], outlines: np.ndarray
) -> tuple[shares.Weights, BoolArray]:
    """Each row's shares, and which rows are larger than a hex."""
    if (indexes := population.indexes) is not None:
        _refuse_repeats(table, indexes)
        weights = shares.of_cells(indexes, hexes)
        size = 7.0 ** (h3.get_resolution(hexes[0]) - np.array([*map(h3.get_resolution, indexes)]))
    else:
        if (row := first_true(table.geometry.isna() & (counts > 0))) is not None:
            raise InputError(f"{table.where(row)} has people but no position. Give it one.")
        check_near(table, tuple(shapely.total_bounds(outlines)))
        shapes = table.geometry.to_numpy()
        weights = shares.of_shapes(shapes, outlines)
        size = np.nan_to_num(shapely.area(shapes)) / shapely.area(outlines).mean()
    _refuse_overlaps(table, weights @ (size * (counts > 0)))
    return weights, size > COARSE_HEXES


def _refuse_overlaps(table: Table, cover: FloatArray) -> None:
    """`cover` is how many times over the rows cover each hex."""
    if (cover > OVERLAPPING).sum() > (cover > 0).sum() / 4:
        raise InputError(
            f"{table.source} has zones that lie on top of each other, so people would be counted "
            "twice. Keep one level and one year, with a single row for each zone."
        )


def _refuse_repeats(table: Table, indexes: list[str]) -> None:
    """Two rows for a cell may be two age groups or two years, and only one of those adds up."""
    repeats = pd.Index(indexes).duplicated()
    if (row := first_true(repeats)) is not None:
        first = table.cells.index[indexes.index(indexes[row])]
        raise InputError(
            f"{table.where(row)} repeats the hex {indexes[row]} of {table.row_word} {first}. "
            "Keep one row for each hex, with its total."
        )


def _count_columns(table: Table, weights: shares.Weights) -> dict[str, np.ndarray]:
    columns = {}
    for role, aliases in COUNTS.items():
        if (header := table.find(role, *aliases)) and np.isfinite(table.counts(header)).any():
            columns[role] = weights @ np.nan_to_num(table.counts(header))
    return columns


def _word_columns(table: Table, weights: shares.Weights) -> dict[str, np.ndarray]:
    columns = {}
    for role, aliases in WORDS.items():
        if header := table.find(role, *aliases):
            texts = table.texts(header)
            texts = [plain(text) for text in texts] if role == "fabric" else texts
            columns[role] = shares.leading(weights, texts)
    return columns
