"""Seeded damage to the tables and texts whose readers have no such test of their own."""

import random
from contextlib import suppress

import numpy as np
import pytest
from affine import Affine
from pyproj import CRS

from gisplan.errors import InputError
from gisplan.sources.depths.model import Canvas, class_depth_m
from gisplan.sources.depths.read import open_depths
from gisplan.sources.files.units import header_units, m3_s_in, metres_in, rain_units, units_named
from gisplan.sources.grids.rasters import Raster
from gisplan.sources.ground.buildings import read_buildings
from gisplan.sources.ground.cover import read_land_cover
from gisplan.sources.places.defences import read_defences
from gisplan.sources.places.observed import read_observed
from gisplan.sources.tables.numbers import angle_degrees, readings
from gisplan.sources.typed.prices import parse_price

BOX = (3, 47, 3.002, 47.002)
GRID = Affine(50, 0, 500_000, 0, -50, 5_205_400)
RESULT = Raster(np.zeros((6, 6)), GRID, "EPSG:32631", 50)
AREA = '"POLYGON ((3 47, 3.001 47, 3.001 47.001, 3 47))"'
PIECES = [*',;\n"-.()<>%°', "", "0", "1e308", "nan", "ft", " cm", "EUR", "/h", "1/10 ", "٣", "no"]


def zones(path):
    with open_depths(path, Canvas((6, 6), GRID, CRS(32631)), 1) as maps:
        return maps.read(0)


FILES = {
    "defences": (
        read_defences,
        'kind,height,flow_l_s,wkt\nwall,2,,"LINESTRING (3 47, 3.1 47)"\npump,,90,POINT (3 47)\n',
    ),
    "marks": (lambda path: read_observed(path, RESULT), "lon,lat,depth_cm\n3.001,47.001,40\n"),
    "buildings": (lambda path: read_buildings(path, BOX), f"floors,height,wkt\n2,7.5,{AREA}\n"),
    "cover": (lambda path: read_land_cover(path, BOX), f"class,wkt\n311.0,{AREA}\npark,{AREA}\n"),
    "zones": (zones, f"flooded,depth,wkt\nyes,0.5-1 m,{AREA}\nno,> 2 m,{AREA}\n"),
}


def damaged(text, count):
    chance = random.Random(text)
    for _ in range(count):
        copy = text
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(copy) + 1)
            copy = copy[:at] + chance.choice(PIECES) + copy[at + chance.choice([0, 1, 4]) :]
        yield copy


@pytest.mark.parametrize("kind", FILES)
def test_a_damaged_file_is_read_or_raises_our_own_error(tmp_path, kind):
    read, whole = FILES[kind]
    (path := tmp_path / "file.csv").write_text(whole, "utf-8")
    read(path)
    for text in damaged(whole, 20):
        path.write_text(text, "utf-8")
        with suppress(InputError):
            read(path)


@pytest.mark.parametrize("whole", ["0,5 - 1 m", "7°25'12\" E", "1 250.50 EUR", "Rain (0.1 mm/h)"])
def test_damaged_words_give_a_finite_figure_or_none(whole):
    for text in damaged(whole, 300):
        figures = [class_depth_m(text), angle_degrees(text), *readings(text)]
        for unit in (header_units(text), *units_named(text, rain_units)):
            figures += [metres_in(unit), m3_s_in(unit), getattr(rain_units(unit), "mm", 0)]
        with suppress(InputError):
            figures.append(parse_price(text).per_m2)
        assert np.isfinite([figure or 0 for figure in figures]).all()
