from dataclasses import replace
from functools import partial

import numpy as np

from gisplan.rules.ruleset import Rules
from gisplan.rules.works import Work
from gisplan.water.simulate import flood_district
from gisplan.water.storms.design import steady_storm
from tests.towns import shared_town

solve_cached = partial(flood_district, cached=True)


def test_water_is_solved_again_only_when_something_that_shapes_it_changes(tmp_path, monkeypatch):
    monkeypatch.setenv("GISPLAN_CACHE", str(tmp_path))
    town, rules = shared_town(), Rules()
    storm, quarter = steady_storm(town, rules, 90, 60), town.hexes["quarter"][0]
    first = solve_cached(town, storm, rules)
    again = solve_cached(town, storm, rules, (Work(kind="sirens", place=quarter),), threads=2)
    assert again.solver_seconds is None
    assert (again.balance, again.assumptions) == (first.balance, first.assumptions)
    assert np.array_equal(again.rasters.depth_m(45), first.rasters.depth_m(45), equal_nan=True)

    (entry,) = (tmp_path / "files").iterdir()
    entry.write_bytes(entry.read_bytes()[:500])
    steeper = replace(town, terrain=replace(town.terrain, bed_m=town.terrain.bed_m * 2))
    for arguments in (
        (town, storm, rules),
        (town, storm, rules, (Work(kind="drains", place=quarter),)),
        (town, steady_storm(town, rules, 91, 60), rules),
        (steeper, storm, rules),
    ):
        assert solve_cached(*arguments).solver_seconds is not None
