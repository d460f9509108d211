"""Read where people live: an H3 table, points, polygons or a raster."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import h3
import numpy as np
import pandas as pd
import shapely

from gisplan.arrays import FloatArray, first_true
from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.sources.files.limits import MAX_HEXES, MAX_PEOPLE, check_limit
from gisplan.sources.files.source import RASTER_SETTINGS, TABLE_SETTINGS, Given, Source, open_source
from gisplan.sources.files.text import plain
from gisplan.sources.geometry.coordinates import (
    LAT,
    LON,
    WKT,
    check_near,
    has_coordinates,
    locate_rows,
)
from gisplan.sources.geometry.crs import Bounds, describe
from gisplan.sources.geometry.vectors import is_vector, read_vector
from gisplan.sources.population import shares
from gisplan.sources.population.raster import raster_zones
from gisplan.sources.tables.hex_indexes import H3, index_column, read_indexes
from gisplan.sources.tables.spreadsheets import is_table, read_table
from gisplan.sources.tables.table import Table, header_key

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
IN_THOUSANDS = re.compile(r"thousands|milliers|miles de|milhares|[(']000s?\b", re.IGNORECASE)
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
class Census:
    """Counts of people, each for a point or a zone.

    `counts` has a row for each of `places`: `population`, which is NaN where the file says nothing,
    and `jobs`, `schools` and `school_places` if it has them. `words` has a row for each hex, with
    `fabric` and `quarter` if the file has them.
    """

    places: np.ndarray  # points and polygons in degrees
    counts: pd.DataFrame
    words: pd.DataFrame
    by_cell: bool  # the places are H3 cells
    total: int | None  # None for a raster, which may span a country
    understood: Message | None = None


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


def take_census(population: Population, hexes: Sequence[str], reach: Bounds) -> Census:
    """The file's counts, checked against the hexes. A raster is read only within `reach`."""
    hexes, table, indexes = list(hexes), population.table, population.indexes
    outlines = shares.outlines(hexes)
    words = pd.DataFrame(index=range(len(hexes)))
    if table is None:
        places, people = raster_zones(population.source, reach)
        counts = pd.DataFrame({"population": people})
        units = population.source.get("units")
        said = message("read.units", units=units) if units else message("read.people_per_cell")
    else:
        people = table.counts(header := _people_column(table))
        said = message("read.column", name=header)
        words = words.assign(**_word_columns(table, _weights(population, people, hexes, outlines)))
        places = table.geometry.to_numpy() if indexes is None else shares.outlines(indexes)
        counts = pd.DataFrame({"population": people, **_count_columns(table)})
    population.source.refuse_unused()
    total = float(np.nansum(people))
    fix = "Check that it holds counts of people, and give its ::nodata value if it has one."
    check_limit(population.source, total, MAX_PEOPLE, "people", fix)
    if not shapely.STRtree(outlines).query(places[people > 0], "intersects").size:
        raise InputError(
            f"{population.source} puts nobody in the district at "
            f"{describe(shapely.total_bounds(outlines))}: they do not overlap, or its counts are "
            "all zero. Check that it is the right file and the right column."
        )
    near = shapely.intersects(shapely.box(*reach), places)
    return Census(
        places[near],
        counts[near].reset_index(drop=True),
        words,
        by_cell=indexes is not None,
        total=None if table is None else round(total),
        understood=population.source.understood(said),
    )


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
    if scaled := IN_THOUSANDS.search(" ".join(table.preamble)):
        raise InputError(
            f"{table.source}: the text above the table says {scaled[0]!r}. Convert it to people, "
            f"or if it already counts people, give it as {table.source.spelled(population=header)}."
        )
    return header


def _weights(
    population: Population, counts: np.ndarray, hexes: list[str], outlines: np.ndarray
) -> shares.Weights:
    """Each row's share in each hex, by area."""
    table = population.table
    assert table is not None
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
    return weights


def _refuse_overlaps(table: Table, cover: FloatArray) -> None:
    """Refuse zones that would count people twice. `cover` is how many times each hex is covered."""
    if (cover > OVERLAPPING).sum() > (cover > 0).sum() / 4:
        raise InputError(
            f"{table.source} has zones that lie on top of each other, so people would be counted "
            "twice. Keep one level and one year, with a single row for each zone."
        )


def _refuse_repeats(table: Table, indexes: list[str]) -> None:
    """Refuse two rows for a cell: age groups would add up, but years would not."""
    repeats = pd.Index(indexes).duplicated()
    if (row := first_true(repeats)) is not None:
        first = table.cells.index[indexes.index(indexes[row])]
        raise InputError(
            f"{table.where(row)} repeats the hex {indexes[row]} of {table.row_word} {first}. "
            "Keep one row for each hex, with its total."
        )


def _count_columns(table: Table) -> dict[str, np.ndarray]:
    columns = {}
    for role, aliases in COUNTS.items():
        if (header := table.find(role, *aliases)) and np.isfinite(table.counts(header)).any():
            columns[role] = np.nan_to_num(table.counts(header))
    return columns


def _word_columns(table: Table, weights: shares.Weights) -> dict[str, np.ndarray]:
    columns = {}
    for role, aliases in WORDS.items():
        if header := table.find(role, *aliases):
            texts = table.texts(header)
            texts = [plain(text) for text in texts] if role == "fabric" else texts
            columns[role] = shares.leading(weights, texts)
    return columns
