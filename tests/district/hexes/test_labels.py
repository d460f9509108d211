import h3
import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from gisplan.district.hexes.grid import HexGrid, cells_over, check_cells
from gisplan.district.hexes.labels import find_hex, find_quarter, in_label_order, label_texts
from gisplan.errors import InputError
from tests.towns import shared_town

PLACES = [
    (-30.0, -51.2),
    (-11.7, 43.25),
    (60.17, 24.94),
    (43.73, 7.42),
    (35.7, 139.7),
    (63.4, 10.4),
]


@pytest.mark.parametrize("place", PLACES[:4])
def test_the_reference_board_is_labelled_0101_to_4428(place):
    origin = h3.latlng_to_cell(*place, 9)
    i0, j0 = h3.cell_to_local_ij(origin, origin)
    expected = {
        h3.local_ij_to_cell(origin, i0 + c, j0 + r + c // 2): f"{c + 1:02}{r + 1:02}"
        for c in range(44)
        for r in range(28)
    }
    grid, places = in_label_order(list(expected))
    assert dict(zip(grid.cells, label_texts(places), strict=True)) == expected
    assert len(grid.pairs) == 3553


@pytest.mark.parametrize("place", PLACES)
def test_columns_run_east_and_rows_run_south(place):
    grid, places = in_label_order(h3.grid_disk(h3.latlng_to_cell(*place, 9), 8))
    labels = label_texts(places)
    assert labels == sorted(set(labels))
    assert np.corrcoef(places[:, 0], grid.centres[:, 0])[0, 1] > 0.8
    assert np.corrcoef(places[:, 1], grid.centres[:, 1])[0, 1] < -0.8
    assert np.abs(np.diff(places[grid.pairs], axis=1)).max() == 1


def test_flanks_are_the_hexes_that_touch_both_of_a_pair():
    grid = HexGrid(sorted(h3.grid_disk(h3.latlng_to_cell(47, 3, 9), 2)))
    for (a, b), flanks in zip(grid.pairs, grid.flanks, strict=True):
        both = set(h3.grid_ring(grid.cells[a], 1)) & set(h3.grid_ring(grid.cells[b], 1))
        assert {grid.cells[row] for row in flanks if row >= 0} == both & set(grid.cells)


def test_an_area_smaller_than_a_hex_still_has_its_hex():
    assert cells_over(shapely.box(3, 47, 3.00001, 47.00001), 9) == [h3.latlng_to_cell(47, 3, 9)]


def test_a_pentagon_on_the_board_or_in_its_margin_is_refused():
    pentagon = h3.get_pentagons(9)[0]
    with pytest.raises(InputError, match="pentagon"):
        check_cells(h3.grid_disk(pentagon, 2))
    with pytest.raises(InputError, match="pentagon"):
        HexGrid(h3.grid_ring(pentagon, 1)[:1]).with_margin(600)


def test_a_hex_across_the_antimeridian_is_refused():
    with pytest.raises(InputError, match="antimeridian"):
        check_cells(h3.grid_disk(h3.latlng_to_cell(-16.8, 180, 9), 1))


def test_a_hex_is_found_by_label_or_index_however_typed():
    town = shared_town()
    label, cell = town.hexes.loc[5, ["label", "h3"]]
    for text in (label, f" {label} ", label.lstrip("0"), cell, cell.upper()):
        assert find_hex(town, text) == 5
    with pytest.raises(InputError, match="no hex '9999'"):
        find_hex(town, "9999")


def test_a_quarter_is_found_in_any_case_and_with_spaces():
    town = shared_town()
    name = town.hexes["quarter"][0]
    assert find_quarter(town, name.upper().replace(" ", "-")) == name
    with pytest.raises(InputError, match=name):
        find_quarter(town, f"{name}xx")


@given(st.text(max_size=20))
def test_any_text_finds_a_place_or_is_refused(text):
    town = shared_town()
    for find, known in ((find_hex, town.hexes.index), (find_quarter, set(town.hexes["quarter"]))):
        try:
            found = find(town, text)
        except InputError:
            continue
        assert found in known
