from contextlib import suppress

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gisplan.errors import InputError
from gisplan.sources.files.source import open_source
from gisplan.sources.places.sites import read_sites
from gisplan.sources.tables import spreadsheets
from gisplan.sources.tables.spreadsheets import read_table

SCHOOL = "Школа"
NEAR = (7.40, 43.72, 7.44, 43.76)
CLEAN = "kind,name,capacity,lon,lat\nshelter,École,1800,7.42,43.735\npolice,Sûreté,,7.425,43.74\n"
FRENCH = CLEAN.replace(",", ";").replace(".", ",")
EXPECTED = [("shelter", "École", 1800, 7.42, 43.735), ("police", "Sûreté", -1, 7.425, 43.74)]


@pytest.fixture
def save(tmp_path):
    def write(content, name="table.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


def sites(given):
    found = read_sites(given, NEAR).sites
    x, y = found.geometry.x.round(6), found.geometry.y.round(6)
    return list(zip(found.kind, found.name, found.capacity.fillna(-1), x, y, strict=True))


SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": FRENCH,
    "tabs in UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "BOM and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "ended as DOS does": CLEAN + "\x1a",
    "padded cells": CLEAN.replace(",", " , ").replace("\n", " \n"),
    "old Mac lines": CLEAN.replace("\n", "\r"),
    "titles": "Sites, by kind, 2024\nName,,,,\n\n" + CLEAN,
    "separator hint": "sep=;\n" + FRENCH,
    "blank rows and columns": "".join(f",{line},,\n,,,,,,,\n" for line in CLEAN.splitlines()),
    "other headers": CLEAN.replace("kind,name,capacity,lon,lat", " KIND,Nom,Capacity (people),X,Y"),
    "long headers": CLEAN.replace("lon,lat", "Longitude,Latitude").replace("shelter", "Shelter "),
    "thousands comma": CLEAN.replace("1800", '"1,800"'),
    "thousands point": FRENCH.replace("1800", "1.800"),
    "thousands space": FRENCH.replace("1800", "1\u202f800"),
    "written as decimals": CLEAN.replace("1800", "1800.000").replace("é,,", "é,N/A,"),
    "totals and a footnote": CLEAN + "Total,,1800,,\n\nSource: the town hall",
    "a row of units": CLEAN.replace("lat\n", "lat\n,,people,deg,deg\n"),
    "a row of dashes": CLEAN + ",,-,-,-\n",
    "comments": "# by kind, name\n" + CLEAN + "# checked, twice\n",
    "forced to text": CLEAN.replace("1800", '="1800"'),
    "minutes and seconds": CLEAN.replace("7.42,", "7°25'12'' E,"),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_saved_another_way_reads_the_same(save, way):
    assert sites(save(SAVED[way])) == EXPECTED


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


ROWS = [["Our sites"], [], CLEAN.split()[0].split(","), list(EXPECTED[0])]


def test_the_sheet_with_the_table_is_found_and_two_must_be_chosen_from(tmp_path):
    path = workbook(tmp_path / "a.xlsx", Notes=[["Read me"], ["first"]], Sites=ROWS)
    assert sites(path) == EXPECTED[:1]
    workbook(path, North=ROWS, South=ROWS)
    with pytest.raises(InputError, match=r"::sheet=North\s+::sheet=South"):
        sites(path)
    assert sites(f"{path}::sheet=south") == EXPECTED[:1]


def test_a_formula_without_its_result_is_not_a_blank(tmp_path):
    path = workbook(tmp_path / "a.xlsx", Sites=[*ROWS, ["shelter", "B", "=2*9", 7.42, 43.73]])
    with pytest.raises(InputError, match="formulas without their results"):
        sites(path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (CLEAN.split()[0], "no rows"),
        (CLEAN[:-12], "line 3: the file ends in the middle"),
        (CLEAN.replace("École", '"École'), "middle of a row or of a quotation"),
        (CLEAN.replace("1800", "1,800"), "line 2: there are 6 cells under 5"),
        (CLEAN.replace("1800", "lots"), "line 2: capacity 'lots' is not a number"),
        (CLEAN.replace("1800", "-5"), "is negative"),
        (CLEAN.replace("1800", "1.800"), "can be read two ways.*::decimal=point"),
        (CLEAN.replace("shelter", "sheltr"), "Did you mean shelter"),
        (CLEAN.replace("lon,lat", "lat,lon"), "swapped.*::axes=yx"),
        (CLEAN.replace("7.425,43.74", "43.74,7.425"), "line 3 has its longitude and latitude swap"),
        (CLEAN.replace("7.425,43.74", ","), "line 3 has no position"),
        (CLEAN.replace("7.425", ""), "only one of lon and lat"),
        (CLEAN.replace(",43.", ",-43."), "does not overlap"),
        (CLEAN.replace("7.42", "374200"), "::crs=EPSG"),
        (CLEAN.replace("lon", "across"), "::lon=COLUMN"),
        (CLEAN.replace("name", "Capacity"), "::capacity=Capacity"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not a text file"),
        (b"PK\x03\x04 cut", "cannot be read as a table"),
        (b"\xd0\xcf\x11\xe0", "Save it as XLSX or CSV"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(save, content, cause):
    with pytest.raises(InputError, match=cause):
        sites(save(content))


def test_a_shelter_listed_twice_does_not_double_its_places(save):
    with pytest.raises(InputError, match="line 3 repeats the shelter 'Gym'"):
        read_sites(save("kind,name,Max persons,Lon_WGS84,Lat_WGS84\n" + "shelter,Gym,9,7,43\n" * 2))


def test_settings_settle_what_the_messages_ask(save):
    path = save(f"Who;Up;Across\n{SCHOOL};4843662,5;372763,9\n".encode("cp1251"))
    settings = "::encoding=cp1251::crs=32632::lon=across::lat=Up::name=Who::kind=shelter"
    ((kind, name, _, lon, lat),) = sites(f"{path}{settings}")
    assert (kind, name) == ("shelter", SCHOOL)
    assert (lon, lat) == pytest.approx((7.42, 43.735), abs=2e-3)
    assert sites(f"{save(CLEAN.replace('lon,lat', 'lat,lon'))}::axes=yx") == EXPECTED


@pytest.mark.parametrize(
    ("cells", "whole", "values"),
    [
        (["1,800", "950"], True, [1800, 950]),
        (["1,800", "2,5"], True, [1.8, 2.5]),
        (["1.234.567", "1.800"], True, [1234567, 1800]),
        (["1,23,456", "\u22124"], False, [123456, -4]),
        (["1.800", "950"], False, [1.8, 950]),
        (["1,800", "950"], False, [1.8, 950]),
    ],
)
def test_a_doubtful_number_is_read_like_its_column(save, cells, whole, values):
    table = read_table(save("a;b\n" + "".join(f"x;{cell}\n" for cell in cells)))
    assert list(table.numbers("b", whole)) == values


def test_a_name_that_looks_like_a_comment_or_a_total_is_kept(save):
    rows = "name,kind,lon,lat\nTotal,depot,7.42,43.73\n#3 Hall,shelter,7.42,43.73\n"
    assert [site[1] for site in sites(save(rows))] == ["Total", "#3 Hall"]


def test_too_many_rows_are_refused_before_parsing(save, monkeypatch):
    monkeypatch.setattr(spreadsheets, "MAX_ROWS", 10)
    with pytest.raises(InputError, match="the limit is 10"):
        read_table(save("a,b\n" * 100))


def test_a_misspelt_setting_and_a_missing_file_are_named(save, tmp_path):
    with pytest.raises(InputError, match=r"::csr is not a setting.*crs"):
        sites(f"{save(CLEAN)}::csr=4326")
    with pytest.raises(InputError, match="does not exist"):
        sites(tmp_path / "none.csv")
    with pytest.raises(InputError, match="is a folder"):
        open_source(tmp_path)


@given(
    st.integers(0, len(CLEAN)), st.integers(0, 30), st.text(',;"\n\r\t .-e0179#°\0é', max_size=8)
)
def test_any_damage_to_a_table_raises_only_our_error(tmp_path_factory, at, lost, added):
    path = tmp_path_factory.getbasetemp() / "damaged.csv"
    path.write_bytes((CLEAN[:at] + added + CLEAN[at + lost :]).encode())
    with suppress(InputError):
        assert np.isfinite(read_sites(path, NEAR).sites.total_bounds).all()


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Łódź", "cp1250"),
        ("Základní škola Plzeň", "cp1250"),
        ("École Jean Jaurès", "cp1252"),
        ("São João", "cp1252"),
        (SCHOOL, "cp1251"),
        ("市民体育館", "cp932"),
    ],
)
def test_a_name_survives_its_code_page(save, name, encoding):
    text = f"kind,name,capacity,lon,lat\nshelter,{name},300,19.450,51.70\n"
    assert read_table(save(text.encode(encoding))).texts("name") == [name]


def test_a_code_page_that_is_guessed_wrong_can_be_named(save):
    assert sites(f"{save(FRENCH.encode('cp1252'))}::encoding=cp1252") == EXPECTED
