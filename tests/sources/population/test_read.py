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
from gisplan.sources.population.read import read_population, take_census
from gisplan.sources.population.shares import outlines

PARENT = h3.latlng_to_cell(43.73, 7.42, 8)
HEXES = sorted(h3.cell_to_children(PARENT, 9))
FAR = h3.latlng_to_cell(43.76, 7.46, 9)


def table(tmp_path, header, rows):
    lines = [header, *(",".join(map(str, row)) for row in rows)]
    (tmp_path / "people.csv").write_text("\n".join(lines) + "\n", "utf-8")
    return tmp_path / "people.csv"


def share(given, hexes=HEXES):
    return take_census(read_population(given), hexes, (7.39, 43.70, 7.47, 43.77))


def test_a_table_keeps_its_counts_and_a_blank_stays_unknown(tmp_path):
    rows = [(HEXES[0], 10, 3, "Old Town"), (HEXES[1].upper(), "", "", ""), (FAR, 5, 1, "park")]
    census = share(table(tmp_path, "cell,POP2020,jobs,fabric", rows))
    np.testing.assert_equal(census.counts.to_numpy(), [[10, 3], [np.nan, 0], [5, 1]])
    assert (census.words["fabric"][0], census.total) == ("old_town", 15)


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


def test_zones_in_any_crs_come_back_in_degrees(tmp_path):
    shapes = [*outlines(HEXES[:1]), outlines(HEXES[1:2])[0].centroid]
    frame = GeoDataFrame({"n": [100, 7]}, geometry=shapes, crs=4326)
    frame.to_crs(2154).to_file(tmp_path / "census.gpkg")
    census = share(f"{tmp_path / 'census.gpkg'}::population=n")
    assert shapely.hausdorff_distance(census.places, shapes).max() < 1e-8
    assert census.counts["population"].tolist() == [100, 7]


def raster(tmp_path, values, cell):
    grid, (rows, columns) = Affine(cell, 0, 7.39, 0, -cell, 43.76), values.shape
    with rasterio.open(tmp_path / "p.tif", "w", None, columns, rows, 1, 4326, grid, "float32") as f:
        f.write(values, 1)
    return tmp_path / "p.tif"


def test_a_density_raster_needs_its_units(tmp_path):
    path = raster(tmp_path, np.full((6, 6), 1000), 0.01).rename(tmp_path / "mco_pd_2020.tif")
    with pytest.raises(InputError, match="named like a density"):
        share(path)
    people = share(f"{path}::units=people/km2").counts["population"]
    assert people.mean() == pytest.approx(1000 * 1.111 * 0.806, rel=0.01)


def test_a_dem_is_not_taken_for_people(data):
    with pytest.raises(InputError, match="heights, not people"):
        share(data / "monaco" / "N43E007.hgt.zip")


def test_ground_beyond_a_raster_or_in_its_holes_has_no_count(tmp_path):
    values = np.full((6, 6), 1000.0)
    values[1, 1] = np.nan
    census = share(raster(tmp_path, values, 0.01))
    blank = shapely.union_all(census.places[census.counts["population"].isna()])
    inside = shapely.contains_xy(blank, [7.405, 7.46, 7.415], [43.745, 43.73, 43.745])
    assert inside.tolist() == [True, True, False]


@given(st.text("0123456789abcdefE+.x", max_size=20))
def test_any_index_raises_only_our_error(tmp_path_factory, text):
    rows = [(HEXES[0], 1), (HEXES[1], 1), (text, 1)]
    with suppress(InputError):
        assert share(table(tmp_path_factory.getbasetemp(), "h3,pop", rows)).total == 3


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
    assert share(f"{path}::{setting}").counts["population"].max() < 100


def test_a_suppressed_count_can_be_declared_unknown(tmp_path):
    path = table(tmp_path, "h3,pop", [(HEXES[0], 8), (HEXES[1], -1)])
    with pytest.raises(InputError, match="::nodata=-1"):
        share(path)
    assert share(f"{path}::nodata=-1").counts["population"].isna().tolist() == [False, True]


def test_units_in_a_band_or_a_title_are_never_skipped(tmp_path):
    path = raster(tmp_path, np.full((6, 6), 50), 0.01)
    with rasterio.open(path, "r+") as file:
        file.units = ["persons per hectare"]
    with pytest.raises(InputError, match="units=people/ha"):
        share(path)
    path = table(tmp_path, "# Residents in thousands\nh3,pop", [(HEXES[0], 8)])
    with pytest.raises(InputError, match="says 'thousands'"):
        share(path)
    assert share(f"{path}::population=pop").total == 8
