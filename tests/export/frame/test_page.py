import re

import h3
import numpy as np
import pytest
from affine import Affine
from pyproj import Transformer

from gisplan.export.frame.basemap import board_basemap
from gisplan.export.frame.projection import Projection
from gisplan.export.frame.scripts import PACKAGE, import_map, leaflet_file
from tests.export.reading import unpack


@pytest.mark.parametrize("centre", [(47, 3), (-16.8, 180), (69.6, 19)])
def test_hexes_know_their_neighbours_and_lie_together_anywhere_on_earth(centre):
    cells = sorted(h3.grid_disk(h3.latlng_to_cell(*centre, 9), 2))
    hexes = unpack(board_basemap(cells, cells).packed)["hexes"]
    for cell, across in zip(cells, hexes["across"].reshape(-1, 6), strict=True):
        assert {cells[row] for row in across if row >= 0} == set(h3.grid_ring(cell, 1)) & set(cells)
    assert np.ptp(hexes["corners"]["x"]) < 12_000


def test_a_raster_cell_is_drawn_where_a_point_in_it_is():
    classes = np.zeros((60, 80), int)
    classes[9:12, 69:72] = 1
    grid, projection = Affine(30, 0, 300_000, 0, -30, 5_200_000), Projection(0.4, 46.9)
    image = projection.image(classes, grid, "EPSG:32631")
    to_degrees = Transformer.from_crs(32631, 4326, always_xy=True)
    lon, lat = to_degrees.transform(300_000 + 70.5 * 30, 5_200_000 - 10.5 * 30)
    point = projection.points([lon], [lat])
    row = (point["y"][0] - image["top"]) / image["cell"]
    column = (point["x"][0] - image["left"]) / image["cell"]
    assert np.argwhere(image["cells"]).mean(axis=0) + 0.5 == pytest.approx([row, column], abs=0.6)


def test_every_module_that_a_script_imports_is_put_in_the_page():
    for script in PACKAGE.rglob("*.js"):
        name = script.relative_to(PACKAGE).as_posix()
        assert f"gisplan/{name}" in import_map(name)
    assert "gisplan/export/frame/packing.js" in import_map("export/flood/templates/index.js")


def test_leaflet_has_every_private_part_that_our_scripts_lean_on():
    ours = "".join(file.read_text("utf-8") for file in PACKAGE.rglob("*.js"))
    hooks = {"_initContainer", "_destroyContainer", "_update", "_reset"}  # which Leaflet calls
    own = {*re.findall(r"^ +(_\w+)\(.*\{$", ours, re.M), *re.findall(r"this\.(_\w+) = ", ours)}
    used = set(re.findall(r"\.(_[a-z]\w+)", ours)) - own | hooks
    assert {"_animatingZoom", "_onResize"} <= used
    assert used <= set(re.findall(r"\.(_[a-z]\w+)", leaflet_file("leaflet.js")))
