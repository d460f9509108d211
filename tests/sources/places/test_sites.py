import pytest

from gisplan.errors import InputError
from gisplan.language.catalogue import catalogue
from gisplan.sources.places.sites import read_sites


@pytest.fixture
def hall(tmp_path):
    def read(headers, cells, settings="", above=""):
        path = tmp_path / "halls.csv"
        path.write_text(f"{above}kind,name,{headers},lon,lat\nshelter,Gym,{cells},7,43\n", "utf-8")
        return read_sites(f"{path}{settings}")

    return read


@pytest.mark.parametrize(
    ("headers", "cells", "settings", "places", "floor_m2"),
    [
        ("Max capacity", "300", "", 300, 0),
        ("Capacité d'accueil", "300", "", 300, 0),
        ("Parking spaces", "40", "", 0, 0),
        ("Capacity (cars),Beds", "40,120", "", 120, 0),
        ("Capacity (m²)", "900", "", 0, 900),
        ("capacity_sq_ft", "1000", "", 0, 92.9),
        ("Capacity (families),Capacity (persons)", "50,210", "", 210, 0),
        ("Households", "50", "::per_family=4.5", 225, 0),
        ("Usable floor area (m2)", "900", "", 0, 900),
        ("Unit,capacity,Plot m2", "3rd brigade,60,900", "", 60, 0),
        ("capacity,unit", "900,m2", "", 0, 900),
        ("capacity", "900", "::units=m2", 0, 900),
        ("Free places", "12", "::capacity=none", 0, 0),
        ("Free places", "12", "::capacity=Free places", 12, 0),
    ],
)
def test_only_people_are_read_as_a_capacity(hall, headers, cells, settings, places, floor_m2):
    site = hall(headers, cells, settings).sites.iloc[0].fillna(0)
    assert (site["capacity"], site["floor_area_m2"]) == (places, floor_m2)


@pytest.mark.parametrize(
    ("headers", "cells", "above", "asked"),
    [
        ("Capacidade (famílias)", "50", "", "::per_family=4"),
        ("Plot (m2)", "5000", "", "::capacity=Plot"),
        ("Overnight capacity,floor_area_m2", "50,900", "", "::capacity=Overnight"),
        ("Capacity (tents)", "50", "", "::capacity=none"),
        ("Evacuation capacity,Beds", "500,80", "", "::capacity=Beds"),
        ("capacity", "900", "Capacities are in square metres\n", "::units=m2"),
        ("capacity,unit", "9,rooms", "", "not a unit of capacity"),
        ("capacity", "50 families", "", "50 families"),
        ("capacity", "900 m2", "", "900 m2"),
    ],
)
def test_a_capacity_that_may_count_something_else_is_asked_about(
    hall, headers, cells, above, asked
):
    with pytest.raises(InputError, match=asked):
        hall(headers, cells, above=above)


def test_the_reader_says_which_column_it_took(hall):
    said = catalogue()(hall("Car park capacity,Persons", "40,300").understood)
    assert said == "Read halls.csv: Shelter: 1; capacity in people, from column Persons."


def test_a_column_of_capacity_types_says_what_is_counted(tmp_path):
    path = tmp_path / "halls.csv"
    path.write_text("kind,capacity,capacity_type,lon,lat\nshelter,50,families,9,51\n")
    assert read_sites(f"{path}::per_family=4").sites["capacity"].tolist() == [200]
