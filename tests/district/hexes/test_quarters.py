import re

from tests.towns import make_town, shared_town


def test_no_quarter_is_named_as_one_street_or_by_a_bare_code():
    town = shared_town(rings=4)
    quarters = set(town.hexes["quarter"])
    assert len(quarters) > 1
    assert not quarters & set(town.streets["name"])
    assert all(re.fullmatch(r"[\w ]+ - [\w ]+( \(\d\))?", name) for name in quarters)


def test_where_streets_have_no_names_the_quarters_are_numbered_parts_of_the_town():
    lanes = [({"highway": "residential"}, [(-900, y), (40, y), (900, y)]) for y in (-400, 0, 400)]
    spine = ({"highway": "primary"}, [(40, -400), (40, 0), (40, 400)])
    quarters = set(make_town(rings=2, grid=False, ways=[*lanes, spine]).hexes["quarter"])
    assert quarters == {f"town ({number + 1})" for number in range(len(quarters))}
