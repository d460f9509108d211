import h3
import pytest
import shapely

from gisplan.errors import InputError
from tests.towns import CENTRE, MAIN_X, build_from, hex_at, lon_lat, shared_town, write_town

HALL = (("shelter", "South Hall", 300, 0, -500),)


@pytest.fixture
def corrected(tmp_path):
    def build(text, **request):
        files = write_town(tmp_path, rings=2, barrier="river", sites=HALL)
        (tmp_path / "fixes.csv").write_text(text, encoding="utf-8")
        return build_from(files, corrections=tmp_path / "fixes.csv", **request)

    return build


@pytest.fixture
def town():
    return shared_town(rings=2, barrier="river", sites=HALL)


def test_closing_the_only_bridge_cuts_off_the_far_bank(corrected, town):
    north = hex_at(town, 0, 600)
    assert town.hexes["active"][north]
    assert not corrected("street,closed\ntown bridge,yes\n").hexes["active"][north]


def test_a_street_is_found_by_id_by_point_or_by_line(corrected, town):
    bridge = town.streets["structure"] == "bridge"
    lon, lat = lon_lat(MAIN_X + 5, 100)
    line = shapely.LineString([lon_lat(MAIN_X + 3, 45), lon_lat(MAIN_X + 3, 155)])
    for text in (
        f"osm_id,structure\n{town.streets['osm_id'][bridge].iloc[0]},underpass\n",
        f"lon,lat,structure\n{lon},{lat},underpass\n",
        f'wkt,structure\n"{line.wkt}",underpass\n',
    ):
        fixed = corrected(text)
        assert (fixed.streets["structure"] == "underpass").equals(bridge)
        assert set(fixed.links["structure"]) == {"road", "underpass"}


def test_a_street_and_a_hex_together_pick_that_part_of_the_street(corrected, town):
    row = hex_at(town, MAIN_X, -500)
    streets = corrected(f"street,hex,drive\nMain Avenue,{town.hexes['label'][row]},no\n").streets
    barred = streets[~streets["drive"]]
    assert set(zip(barred["name"], barred["hex"], strict=True)) == {("Main Avenue", row)}


def test_a_hex_takes_its_corrected_values_and_the_last_word_stands(corrected, town):
    label = town.hexes["label"][4]
    fixed = corrected(
        "hex,fabric,population,jobs,must_leave_share,quarter\n"
        f"{label},park,900,7,20%,Harbour\n{label},Towers,,,,\n"
    )
    columns = ["fabric", "fabric_source", "population", "jobs", "must_leave_share", "quarter"]
    assert fixed.hexes.loc[4, columns].tolist() == ["towers", "corrected", 900, 7, 0.2, "Harbour"]
    assert fixed.homes.query("hex == 4")["population"].sum() == pytest.approx(900)
    assert fixed.corrections[0]["hex"] == town.hexes["h3"][4]


@pytest.mark.parametrize(
    "text",
    ["street,closed\nNo Such Road,yes\n", "hex,fabric\n9999,towers\n", "hex,fabric\n0202,x\n"],
)
def test_a_new_correction_that_cannot_be_applied_is_refused_by_its_line(corrected, text):
    with pytest.raises(InputError, match=r"fixes\.csv, line 2"):
        corrected(text)


def test_where_nobody_was_counted_a_corrected_fabric_brings_its_own_density(corrected):
    hexes = corrected(f"hex,fabric\n{CENTRE},towers\n", population=None).hexes.set_index("h3")
    assert hexes["population"][CENTRE] == round(250 * 100 * h3.cell_area(CENTRE))


def test_a_correction_renames_no_quarter_that_it_is_not_about(corrected, town):
    fixed = corrected(f"hex,population,quarter\n{CENTRE},0,Docks\n").hexes
    others = fixed["h3"] != CENTRE
    assert fixed["quarter"][others].equals(town.hexes["quarter"][others])
