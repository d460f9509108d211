"""A small town at 2 m behind a shore at x = -600, with the sea at 0."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import shapely
from geopandas import GeoDataFrame

from gisplan.district.defences import tidy_defences
from gisplan.district.terrain.ground import read_at
from gisplan.errors import InputError
from gisplan.export.defences import summary_over_storms, with_worst_fates
from gisplan.language.catalogue import catalogue
from gisplan.rules.ruleset import Rules
from gisplan.water.defences.fates import Fate, line_figures
from gisplan.water.setup.basins import district_basin
from gisplan.water.simulate import Setup, flood_district
from gisplan.workflows.scenario import StormRequest
from gisplan.workflows.storms import resolve_storm
from tests.towns import lon_lat, make_town, rectangle

RULES = Rules()
SEA = {"natural": "water"}, rectangle(-1200, -1200, 600, 2400)


def shore(x, y):
    return np.where(x < -600, 0, 2 + 0.0003 * (x + 600))


def banked(x, y):
    return np.where(abs(x + 500 - 0.1 * y) < 12, 4.5, shore(x, y))


@cache
def coastal(terrain, dem_cell_m=30):
    return make_town(rings=1, terrain=terrain, dem_cell_m=dem_cell_m, ways=[SEA])


def line(*points, **columns):
    shape = shapely.LineString([lon_lat(*point) for point in points])
    return {"kind": "dike", "name": "Dike", "geometry": shape} | columns


def point(kind, x, y, **columns):
    return {"kind": kind, "name": kind, "geometry": shapely.Point(lon_lat(x, y))} | columns


def defended(*rows, town=None):
    layer = tidy_defences(GeoDataFrame(list(rows), crs=4326), "town.gpkg")
    return replace(town or coastal(shore), defences=layer)


def solve(town, hours=1.5, **options):
    storm = resolve_storm(town, StormRequest(**options), RULES)
    flood = flood_district(town, storm, RULES, setup=Setup(until_min=60 * hours))
    assert abs(flood.balance.error) < 1e-5
    return flood, {fate.name: fate for fate in flood.defences}


def peak(town, flood, x=-300, y=0):
    return read_at(
        town.terrain, flood.rasters.peak_depth_m, np.array([shapely.Point(lon_lat(x, y))])
    )[0]


SEA_DIKE = line((-560, -1100), (-400, 1100), crest_m=4.0)


@pytest.mark.parametrize(
    "rows",
    [
        [SEA_DIKE],
        [line((-560, -1100), (-400, 1100), height_m=2.0)],
        [line((-560, -1100), (-500, -2), crest_m=4), line((-500, 2), (-550, 1100), crest_m=4)],
        [line((-700, -1100), (-700, 1100), crest_m=4.0)],  # out in the sea
        [line(*rectangle(-450, -400, 800, 800), crest_m=4.0)],
    ],
)
def test_a_line_holds_below_its_crest_and_is_overtopped_above_it(rows):
    town = defended(*rows)
    flood, fates = solve(town, level="3.2")
    assert peak(town, flood) == 0
    assert fates["Dike"].outcome == "held"
    flood, fates = solve(town, level="4.6")
    assert peak(town, flood) > 0.3
    assert 10 < fates["Dike"].overtopped_min < 40


@pytest.mark.parametrize(("level", "told"), [("1.5", True), ("3.2", False)])
def test_a_breach_that_the_dem_makes_harmless_is_pointed_out(level, told):
    flood, _ = solve(defended(SEA_DIKE), hours=0.1, level=level, fail=("Dike",))
    assert ("defences.too_high" in {note.key for note in flood.assumptions}) == told


def test_many_storms_give_the_share_that_overtop_a_line_and_the_earliest_minute():
    lines = defended(SEA_DIKE, line((0, 0), (9, 9), name="Far"), point("gate", -480, 0)).defences
    storms = [(None, 0.4), (95.0, -0.1), (40.0, -0.6), (None, None)]
    figures = [line_figures([Fate("Dike", "dike", at, None, m)], lines) for at, m in storms]
    (entry,) = summary_over_storms(figures, lines, catalogue("en"))
    assert (entry["overtopped_share"], entry["freeboard_m"]) == (0.5, -0.6)
    assert "in 50% of the storms tried, at minute 40" in entry["text"]
    drawn = with_worst_fates(figures, lines).set_index("name")
    assert drawn.loc["Dike", ["outcome", "overtopped_share"]].tolist() == ["overtopped", 0.5]


def test_a_bank_in_the_dem_is_named_and_fails_only_when_told():
    town = coastal(banked, 20)
    assert town.defences[["name", "source"]].to_numpy().tolist() == [["Embankment 1", "dem"]]
    flood, fates = solve(town, level="4", storm="40mm/1h")
    assert fates["Embankment 1"].freeboard_m == pytest.approx(0.5, abs=0.1)
    assert peak(town, solve(town, level="4", fail="embankment 1@95")[0]) == 0
    flood, fates = solve(town, level="4", fail="embankment 1@40")
    assert peak(town, flood) > 0.3
    assert (fates["Embankment 1"].failed_min, fates["Embankment 1"].overtopped_min) == (40, None)
    assert solve(town, level="5")[1]["Embankment 1"].outcome == "overtopped"


def test_height_is_not_added_to_a_bank_that_the_dem_shows():
    town = coastal(banked, 20)
    town = defended(line((-610, -1100), (-390, 1100), height_m=2.5), town=town)
    assert solve(town, level="5")[1]["Dike"].outcome == "overtopped"


def test_a_breach_lets_in_no_more_than_a_weir_of_its_width_and_opens_where_it_is_drawn():
    volumes_m3 = []
    for width_m in (10, 20):
        town = defended(SEA_DIKE, point("breach", -450, 400, width_m=width_m))
        before, after = (solve(town, h, level="3.5", fail="breach")[0] for h in (1, 1.5))
        volumes_m3.append(after.balance.inflow - before.balance.inflow)
        weir_m3 = 1.705 * width_m * (3.5 - 2.05) ** 1.5 * 1800
        assert 0.7 * weir_m3 < volumes_m3[-1] < 1.1 * weir_m3
    fate = solve(town, level="3.5", fail="breach")[1]["breach"]
    assert (fate.breach_lon, fate.breach_lat) == pytest.approx(lon_lat(-450, 400), abs=2e-4)


def test_a_ring_dike_breaks_on_the_side_of_the_water():
    town = coastal(lambda x, y: shore(x, y) + 3 * (x > -300))
    town = defended(line(*rectangle(-500, -400, 600, 800), crest_m=7.0), town=town)
    assert peak(town, solve(town, level="3.5", fail="Dike")[0], -400) > 0.5


def test_a_pump_lifts_its_rate_until_it_stops_and_a_gate_lets_water_only_out():
    dry, rain = {"level": "3.5"}, {"storm": "150mm/1h", "hours": 3}
    stored_m3 = solve(defended(SEA_DIKE), **rain)[0].balance.stored
    pumped = defended(SEA_DIKE, point("pump", -485, 0, flow_m3_s=0.5))
    assert stored_m3 - solve(pumped, **rain)[0].balance.stored > 0.3 * 0.5 * 3 * 3600
    stopped = solve(pumped, **rain, fail="pump")[0].balance.stored
    assert stopped == pytest.approx(stored_m3, rel=1e-3)
    gated = defended(SEA_DIKE, point("gate", -480, 0, width_m=5.0))
    flood, fates = solve(gated, **rain)
    assert stored_m3 - flood.balance.stored > fates["gate"].volume_m3 / 2 > 0
    assert peak(gated, solve(gated, **dry)[0], -420) == 0
    assert peak(gated, solve(gated, **dry, fail="gate")[0], -420) > 0.05


def test_mapped_dikes_hold_if_they_have_a_height_and_get_a_gate_for_a_stream():
    ways = [
        ({"man_made": "dyke", "name": "Old", "height": "2"}, [(-560, -1100), (-400, 1100)]),
        ({"man_made": "dyke", "name": "Unknown"}, [(300, -300), (300, 300)]),
        ({"waterway": "stream"}, [(0, 55), (-700, 55)]),
    ]
    town = make_town(rings=1, terrain=shore, ways=[*ways, SEA])
    assert town.defences["name"].tolist() == ["Old", "Unknown", "Gate 1"]
    flood, fates = solve(town, level="3.2")
    assert (peak(town, flood, -300, 55), fates["Old"].outcome) == (0, "held")
    assert "defences.no_height" in {note.key for note in flood.assumptions}


@pytest.mark.parametrize(
    ("fail", "said"), [("Dyke", "Choose from: Dike, pump"), ("Dike@03:00", "Add --start")]
)
def test_a_failure_that_cannot_be_read_is_refused_with_what_to_type(fail, said):
    with pytest.raises(InputError, match=said):
        solve(defended(SEA_DIKE, point("pump", 0, 0, flow_m3_s=1)), fail=fail)


def test_rain_on_a_bank_is_not_water_against_it():
    (fate,) = solve(coastal(banked, 20), hours=0.5, storm="10mm/1h")[1].values()
    assert fate.outcome == "dry"


@pytest.mark.parametrize("storms", [1, 2])
@pytest.mark.parametrize("overtopped_min", [None, 30.0])
def test_water_level_with_a_crest_is_not_given_as_zero_metres(storms, overtopped_min):
    lines = defended(SEA_DIKE).defences
    figures = [line_figures([Fate("Dike", "dike", overtopped_min, None, 0.0)], lines)] * storms
    assert "0.00" not in summary_over_storms(figures, lines, catalogue("en"))[0]["text"]


def test_water_passes_a_bank_by_an_underpass_that_the_dem_does_not_show():
    under = {"highway": "residential", "tunnel": "yes"}, [(-540, 50), (-450, 50)]
    town = make_town(rings=1, terrain=banked, dem_cell_m=20, ways=[SEA, under])
    assert town.defences.set_index("kind").loc["culvert", "width_m"] == 6
    assert peak(town, solve(town, level="4")[0], -400, 50) > 0.1


@pytest.mark.parametrize("seed", range(8))
def test_pumps_and_gates_draw_from_behind_a_wall_however_it_bends(seed):
    rng = np.random.default_rng(seed)
    ys = np.linspace(-600, 600, rng.integers(6, 16))
    corners = np.column_stack([rng.uniform(-520, -380, len(ys)), ys])
    # Its ends are open, on high ground, so the two sides are one piece of land.
    corners = np.vstack([[-450, -800], corners, [-450, 800]])
    town = coastal(headlands)
    places = corners[2:-2].repeat(2, axis=0)
    places += rng.uniform(-40, 40, places.shape)
    kinds = ["pump", "gate"] * (len(places) // 2)
    points = [point(kind, *at, flow_m3_s=1) for kind, at in zip(kinds, places, strict=True)]
    town = defended(line(*corners[:: rng.choice([1, -1])], crest_m=4), *points, town=town)
    storm = resolve_storm(town, StormRequest(level="3"), RULES)
    basin = district_basin(town, storm, RULES, 0.05, ())[0]
    land = np.vstack([corners, [900, 800], [900, -800]])
    rows, columns = town.terrain.to_grid(*np.array([lon_lat(*at) for at in land]).T)
    land = shapely.Polygon(np.column_stack([rows, columns]) - 0.5)
    assert len(basin.pumps) == len(basin.gates) == len(places) // 2
    for pump, gate in zip(basin.pumps, basin.gates, strict=True):
        assert shapely.contains_xy(land, pump.rows, pump.columns).all()
        assert shapely.contains_xy(land, *gate.intake)
        assert not shapely.contains_xy(land, *gate.outfall)


def headlands(x, y):
    return shore(x, y) + 4 * ((abs(y) > 700) & (x >= -600))


def test_a_higher_wall_on_the_same_line_supersedes_the_old_one():
    town = defended(SEA_DIKE, SEA_DIKE | {"name": "New", "crest_m": 6})
    notes = {note.key: note.values for note in solve(town, 0.1, level="3")[0].assumptions}
    assert notes["defences.superseded"] == {"name": "Dike", "higher": "New"}
    assert "defences.buried" not in notes
    with pytest.raises(InputError, match=r"'New' stands on the same line.*supersedes"):
        solve(town, level="3", fail="Dike")
