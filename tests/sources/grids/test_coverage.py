import numpy as np
import shapely
from affine import Affine
from geopandas import GeoSeries
from hypothesis import given
from hypothesis import strategies as st

from gisplan.sources.grids.coverage import closed_rings, cover
from gisplan.sources.grids.grid import AffineGrid

GRID = AffineGrid((12, 12), Affine.identity(), None)


@given(st.floats(5, 7), st.floats(5, 7), st.floats(0.01, 4), st.integers(1, 3))
def test_shares_are_the_true_areas_whatever_the_size_of_a_pixel(x, y, radius, detail):
    shape = shapely.Point(x, y).buffer(radius, quad_segs=detail)
    coverage = cover(GRID, *GRID.locate(*closed_rings(GeoSeries([shape])), None))
    rows, columns = (axis.ravel() for axis in np.mgrid[coverage.window])
    pixels = shapely.box(columns, rows, columns + 1, rows + 1)
    true = shapely.area(shapely.intersection(shape, pixels)) / shape.area
    np.testing.assert_allclose(coverage.shares.toarray()[0], true, atol=1e-4)


def test_only_the_pixels_under_the_shapes_are_in_the_window():
    shapes = GeoSeries([shapely.box(2.5, 4.5, 3.5, 5.5)])
    assert cover(GRID, *GRID.locate(*closed_rings(shapes), None)).window == np.s_[4:6, 2:4]
