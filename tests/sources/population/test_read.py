from contextlib import suppress

import h3
import numpy as np
import pytest
import rasterio
import shapely
from affine import Affine
from geopandas import GeoDataFrame
from hypothesis import given
from hypothesis import strategies as st

from gisplan.errors import InputError
from gisplan.sources.population.read import read_population, share_population
from gisplan.sources.population.shares import outlines
from tests.rain_files import said

PARENT = h3.latlng_to_cell(43.73, 7.42, 8)
HEXES = sorted(h3.cell_to_children(PARENT, 9))
FAR = h3.latlng_to_cell(43.76, 7.46, 9)


def table(tmp_path, header, rows):
    lines = [header, *(",".join(map(str, row)) for row in rows)]
    (tmp_path / "people.csv").write_text("\n".join(lines) + "\n", "utf-8")
    return tmp_path / "people.csv"


def share(given, hexes=HEXES, area=None):
    return share_population(read_population(given), hexes, area)


def test_a_table_keeps_its_counts_and_reports_who_is_off_the_board(tmp_path):
    rows = [(HEXES[0], 10, 3, "Old Town"), (HEXES[1].upper(), "", "", ""), (FAR, 5, 1, "park")]
    shared = share(table(tmp_path, "cell,POP2020,jobs,fabric", rows))
    assert shared.table.iloc[0].to_dict() == {"population": 10, "jobs": 3, "fabric": "old_town"}
    assert (shared.table.population.sum(), shared.in_source) == (10, 15)
    assert shared.notes[0].values == {"count": 1}


@pytest.mark.parametrize("resolution", [7, 8, 9, 11])
def test_the_total_is_the_same_at_any_resolution(tmp_path, resolution):
    population = read_population(table(tmp_path, "h3,population", [(h, 101) for h in HEXES]))
    shared = share_population(population, population.cells(resolution))
    assert (shared.table.population.sum(), shared.in_source) == (707, 707)
    assert np.ptp(shared.table.population) <= 1


@pytest.mark.parametrize("spell", ["{}", "{:.14E}", "{:.5E}"])
def test_indexes_turned_into_numbers_are_recovered(tmp_path, spell):
    rows = [(spell.format(h3.str_to_int(h)), *h3.cell_to_latlng(h), 1) for h in HEXES]
    assert read_population(table(tmp_path, "id,lat,lon,pop", rows)).indexes == HEXES
    path = table(tmp_path, "id,pop", [(row[0], 1) for row in rows])
    if spell == "{:.5E}":
        with pytest.raises(InputError, match=r"line 2.*a spreadsheet has rounded"):
            read_population(path)
    else:
        assert read_population(path).indexes == HEXES


@pytest.mark.parametrize(
    ("header", "rows", "cause"),
    [
        ("h3,population", [(HEXES[0], 1), (HEXES[0], 2)], "line 3 repeats the hex"),
        ("h3,population", [(HEXES[0], 1), (HEXES[1], 1), ("89zz", 2)], "not an H3 index"),
        ("h3,population", [(HEXES[0], -9999)], "negative"),
        ("h3,population", [(HEXES[0], "1e30")], "the limit is"),
        ("h3,population", [(FAR, 9)], "do not overlap"),
        ("h3,pop2010,pop2020", [(HEXES[0], 1, 2)], "::population=COLUMN"),
        ("h3,Population (thousands)", [(HEXES[0], 1)], "not a count"),
        ("h3,population", [(PARENT, 7), *((cell, 1) for cell in HEXES)], "counted twice"),
        ("zone,population", [("A", 1)], "does not say where"),
        ("lon,lat,population", [(43.73, 7.42, 1)], "swapped"),
        ("lon,lat,population", [(7.42, 43.73, 1), ("", "", 4)], "people but no position"),
    ],
)
def test_a_doubtful_population_is_refused(tmp_path, header, rows, cause):
    with pytest.raises(InputError, match=cause):
        share(table(tmp_path, header, rows))


def test_a_table_too_coarse_to_fill_is_refused_before_it_is_filled(tmp_path):
    path = table(tmp_path, "h3,population", [(h3.cell_to_parent(PARENT, 0), 1)])
    with pytest.raises(InputError, match="hexes at resolution 9"):
        read_population(path).cells(9)


def test_polygons_are_shared_by_area_and_points_are_counted_once(tmp_path):
    first, second, far = outlines([*HEXES[:2], FAR])
    corner = shapely.Point((first & second).coords[0])
    shapes = [first | second, first | far, second.centroid, corner]
    frame = GeoDataFrame({"n": [100, 40, 7, 0.0]}, geometry=shapes, crs=4326)
    frame.to_crs(2154).to_file(tmp_path / "census.gpkg")
    shared = share(f"{tmp_path / 'census.gpkg'}::population=n")
    assert list(shared.table.population[:3]) == [70, 57, 0]
    assert (shared.in_source, shared.table.population.sum()) == (147, 127)


def raster(tmp_path, values, cell):
    grid, (rows, columns) = Affine(cell, 0, 7.39, 0, -cell, 43.76), values.shape
    with rasterio.open(tmp_path / "p.tif", "w", None, columns, rows, 1, 4326, grid, "float32") as f:
        f.write(values, 1)
    return tmp_path / "p.tif"


@pytest.mark.parametrize("cells", [3, 120])
def test_a_raster_is_shared_by_area_whatever_its_cells(tmp_path, cells):
    path = raster(tmp_path, np.full((cells, cells), 36_000 / cells**2), 0.06 / cells)
    shared = share(path, area=shapely.box(7.40, 43.71, 7.44, 43.75))
    assert list(shared.table.population) == pytest.approx(
        shapely.area(outlines(HEXES)) * 1e7, abs=1
    )
    assert shared.in_source == 16_000


def test_a_density_raster_needs_its_units(tmp_path):
    path = raster(tmp_path, np.full((6, 6), 1000), 0.01).rename(tmp_path / "mco_pd_2020.tif")
    with pytest.raises(InputError, match="named like a density"):
        share(path)
    shared = share(f"{path}::units=people/km2")
    assert shared.in_source == pytest.approx(1000 * h3.cell_area(PARENT), rel=0.01)


def test_a_dem_is_not_taken_for_people(data):
    with pytest.raises(InputError, match="heights, not people"):
        share(data / "monaco" / "N43E007.hgt.zip")


def test_hexes_beyond_a_raster_are_reported(tmp_path):
    shared = share(raster(tmp_path, np.full((6, 6), 1000), 0.01), [*HEXES, FAR])
    assert [(note.key, note.values["count"]) for note in shared.notes] == [
        ("sources.beyond_raster", 1)
    ]


@given(st.text("0123456789abcdefE+.x", max_size=20))
def test_any_index_raises_only_our_error(tmp_path_factory, text):
    rows = [(HEXES[0], 1), (HEXES[1], 1), (text, 1)]
    with suppress(InputError):
        assert share(table(tmp_path_factory.getbasetemp(), "h3,pop", rows)).in_source == 3


def test_the_real_totals_are_kept(data):
    population = read_population(data / "porto-alegre" / "population.csv")
    shared = share_population(population, population.cells(9))
    assert (len(shared.table), shared.table.population.sum()) == (1227, 812_935)
    box = shapely.box(43.225, -11.745, 43.285, -11.665)
    inner = h3.geo_to_cells(box.buffer(-0.01), 9)
    moroni = share(data / "moroni" / "com_ppp_2020_UNadj.tif", inner, box)
    assert moroni.in_source == pytest.approx(39_100, rel=0.01)


@pytest.mark.parametrize("kind", ["cell", "polygon", "raster"])
def test_a_large_zone_puts_its_people_where_there_are_streets(tmp_path, kind):
    if kind == "cell":
        path = table(tmp_path, "h3,pop", [(PARENT, 700)])
    elif kind == "polygon":
        path = table(tmp_path, "wkt,pop", [(f'"{shapely.union_all(outlines(HEXES)).wkt}"', 700)])
    else:
        path = raster(tmp_path, np.full((1, 1), 20_000), 0.06)
    even = share(path).table.population
    shared = share_population(read_population(path), HEXES, settled=np.arange(7) < 2)
    assert list(shared.table.population) == pytest.approx([even.sum() / 2] * 2 + [0] * 5, abs=1)
    assert shared.table.population.sum() == even.sum()
    assert said(shared.notes) == ["sources.people_moved"]


def test_people_counted_in_a_hex_with_no_street_stay_there(tmp_path):
    population = read_population(table(tmp_path, "h3,pop", [(cell, 9) for cell in HEXES]))
    assert set(share_population(population, HEXES, settled=np.arange(7) < 2).table.population) == {
        9
    }


@pytest.mark.parametrize(
    ("value", "cause", "setting"),
    [(65_535, "::nodata=65535", "nodata=65535"), (9000, "people/km2", "units=people/km2")],
)
def test_a_marker_or_a_density_is_not_counted_as_people(tmp_path, value, cause, setting):
    values = np.full((60, 60), value)
    values[:, ::5] = 2
    path = raster(tmp_path, values, 0.001)
    with pytest.raises(InputError, match=cause):
        share(path)
    assert share(f"{path}::{setting}").in_source < 6000


def test_hexes_where_a_raster_has_no_data_are_reported(tmp_path):
    values = np.full((60, 60), np.nan)
    values[30, 30] = 4
    assert said(share(raster(tmp_path, values, 0.001)).notes) == ["sources.nodata_people"]


def test_a_suppressed_count_can_be_declared_unknown(tmp_path):
    path = table(tmp_path, "h3,pop", [(HEXES[0], 8), (HEXES[1], -1)])
    with pytest.raises(InputError, match="::nodata=-1"):
        share(path)
    assert said(share(f"{path}::nodata=-1").notes) == ["sources.blank_population"]
