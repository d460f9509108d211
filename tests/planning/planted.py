"""A town with two planted faults, and ways to put water on a town by hand.

A railway parts the north from the only shelter, and the one way under it lies in a gully that
takes a little water in a storm. In the south-west, a deep hollow floods too far from that shelter
to walk there. No road leads out of the town. Everyone obeys at once, and buses abound.
"""

from dataclasses import replace
from functools import cache

import numpy as np

from gisplan.district.store import save_district
from gisplan.impact.presence import Hour
from gisplan.language.message import message
from gisplan.planning.storms.trials import Family
from gisplan.planning.study import Study
from gisplan.sources.typed.rulesets import read_rules
from gisplan.water.depths.readings import Readings
from gisplan.water.flood import Flood
from gisplan.water.storms.storm import Storm
from gisplan.workflows.scenario import Scenario, StormRequest
from tests.towns import BARRIER_Y, make_town, with_no_road_out

HOLLOW = -450, -500
STORM = "70mm/2h"
RULES = """
advice = true

[alert]
siren_share = 0

[planning]
longest_walk_min = 13

[planning.doubt]
global_dem_error_m = 0.02

[evacuation]
never_least_share = 0
never_most_share = 0
delay_spread = 0
pace_factor = 1

[evacuation.fleet]
buses = 200

[works.costs]
drains = 50
"""
SITES = (
    ("shelter", "Hill School", 60, 280, -80),
    ("hospital", "North Clinic", 40, 280, 640),
    ("care_home", "South Home", 25, 760, -320),
    ("station", "Gauge", None, 400, -200),
)


def height_m(x, y):
    gully = 0.004 * np.minimum(np.abs(y - BARRIER_Y), 250)
    hollow = 6 * np.exp(-((x - HOLLOW[0]) ** 2 + (y - HOLLOW[1]) ** 2) / 220**2)
    return 50 + 0.01 * x + gully - hollow


def people_at(x, y):
    return 20_000 if np.hypot(x - HOLLOW[0], y - HOLLOW[1]) < 300 else 300


@cache
def planted_town():
    town = make_town(
        terrain=height_m, barrier="railway", people=people_at, fabric="old_town", sites=SITES
    )
    return with_no_road_out(town)


def planted_files(folder):
    """The town's file, and the options of every command that is run on it."""
    save_district(planted_town(), folder / "town.gpkg")
    (folder / "rules.toml").write_text(RULES, encoding="utf-8")
    scenario = Scenario(StormRequest(STORM), start="03:00", rules=str(folder / "rules.toml"))
    return folder / "town.gpkg", scenario


def mapped_study(district, *ground_m, rules=None, timed=True):
    """A study of given water: each array is (turns + 1, streets), in turns of ten minutes."""
    floods = []
    for depth_m in ground_m:
        rain_mm = np.zeros((len(depth_m), len(district.hexes)), np.float32)
        storm = Storm(message("assess.unknown"), 10.0 * np.arange(len(depth_m)), rain_mm)
        readings = Readings.by_street(district, 10.0 * np.arange(len(depth_m)), depth_m, timed)
        floods.append(Flood(storm, rain_mm, replace(readings, lasts=timed), None, None, None))
    storms, family = tuple(flood.storm for flood in floods), Family(None, len(floods))
    rules = rules or planning_rules()
    return Study(district, rules, Hour(3 * 60), (), family, storms, tuple(floods))


def planning_rules(buses=None, **figures):
    rules = read_rules("planning")
    if buses is not None:
        fleet = rules.evacuation.fleet.model_copy(update={"buses": buses})
        evacuation = rules.evacuation.model_copy(update={"fleet": fleet})
        rules = rules.model_copy(update={"evacuation": evacuation})
    return rules.model_copy(update={"planning": rules.planning.model_copy(update=figures)})


def water_on(district, streets, depths_m):
    """Those depths, turn by turn, on those streets, and none elsewhere."""
    return np.outer(depths_m, streets).reshape(len(depths_m), len(district.streets))


def named(district, name):
    return (district.streets["name"] == name).to_numpy()


def run_here(study):
    """A `Runner` with no workers and no cache."""
    return lambda function, tasks, activity: (function(study, task) for task in tasks)
