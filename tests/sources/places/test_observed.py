import numpy as np
import pytest
import shapely
from affine import Affine
from geopandas import GeoDataFrame

from gisplan.errors import InputError
from gisplan.sources.grids.rasters import Raster
from gisplan.sources.places.observed import read_observed

RESULT = Raster(np.zeros((10, 10)), Affine(100, 0, 500_000, 0, -100, 5_206_000), "EPSG:32631", 100)


def test_a_polygon_that_is_marked_dry_was_not_seen_flooded(tmp_path):
    boxes = [shapely.box(3 + n / 200, 47, 3.004 + n / 200, 47.005) for n in range(2)]
    path = tmp_path / "survey.gpkg"
    GeoDataFrame({"flooded": ["no", "yes"]}, geometry=boxes, crs=4326).to_file(path)
    assert list(read_observed(path, RESULT).outline) == boxes[1:]


def test_the_units_of_marks_come_from_their_own_column_or_are_asked_about(tmp_path):
    (path := tmp_path / "marks.csv").write_text("lon,lat,depth,unit\n3.001,47.001,40,cm\n")
    assert read_observed(path, RESULT).marks["depth_m"].tolist() == [0.4]
    path.write_text("Depths in inches\nlon,lat,depth\n3.001,47.001,40\n")
    with pytest.raises(InputError, match="::units=inches"):
        read_observed(path, RESULT)


def test_a_polygon_with_a_broken_corner_is_not_left_out_in_silence(tmp_path):
    boxes = [shapely.box(3, 47, 3.004, 47.005), shapely.box(3.005, 47, 3.009, 47.005)]
    text = GeoDataFrame(geometry=boxes, crs=4326).to_json().replace("3.009", "null", 1)
    (path := tmp_path / "survey.geojson").write_text(text)
    with pytest.raises(InputError, match="coordinates are not numbers"):
        read_observed(path, RESULT)
