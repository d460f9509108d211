"""A small game whose story is known: water rises west of x = -300, and shelter is in the east."""

from pathlib import Path

import numpy as np

from gisplan.district.resolve import resolve
from gisplan.export.flood.run import Run
from gisplan.games.flood.board.opening import Opening
from gisplan.games.flood.debrief import make_debrief
from gisplan.games.flood.episode import play
from gisplan.games.log import parse_log
from gisplan.language.message import message
from gisplan.sources.typed.rulesets import read_rules
from gisplan.water.depths.readings import Readings
from gisplan.water.flood import Flood
from gisplan.water.storms.storm import Storm
from gisplan.workflows.games.exercise import Setting, make_exercise
from tests.towns import hex_at, lon_lat, shared_town

TURNS, FLOODS_AT, FALLS_AT = 16, 12, 15
# With the bulletin exact from the start, no other storm is solved for the flood zone.
ONE_STORM = "[bulletin]\nexact_min = 0\n"
SITES = (
    ("shelter", "East School", 3000, 640, 40),
    ("police", "Police", None, 280, 280),
    ("depot", "Depot", None, 280, -320),
    ("station", "Gauge", None, -680, 40),
)


def valley_town():
    return shared_town(sites=SITES, fabric="urban_village")


def play_run(district, rules="exercise", depth_m=0.6, timed=True, unknown=False, wet=None):
    """Paints a forecast and orders out one brush in the west, early. One order is refused.

    `wet` says which streets flood, if not those in the west.
    """
    rules = read_rules(rules)
    rules = rules.model_copy(update={"clock": rules.clock.model_copy(update={"turns": TURNS})})
    district = resolve(district, rules)
    west = district.streets.bounds["maxx"].to_numpy() < lon_lat(-300, 0)[0]
    street_m = np.zeros((TURNS + 1, len(west)), np.float32)
    street_m[FLOODS_AT:FALLS_AT, west if wet is None else wet] = depth_m
    if unknown:
        street_m[:, district.streets["hex"] == hex_at(district, 0, 0)] = np.nan
    rain_mm = np.full((TURNS + 1, len(district.hexes)), 3, np.float32)
    storm = Storm(
        message("debrief.rain"), np.arange(TURNS + 1) * 10.0, rain_mm, return_period_y=5.0
    )
    readings = Readings.by_street(district, np.arange(TURNS + 1) * 10.0, street_m, timed)
    flood = Flood(storm, rain_mm, readings, None, None, None)
    setting = Setting(Path("town.gpkg"), district, rules, (), Opening(cards=False))
    exercise = make_exercise(setting, flood, seed=1)
    label = district.hexes["label"][hex_at(district, -680, 40)]
    orders = f"1 forecast {label}\n1 evacuate {label} brush 7\n1 move 1 {label}\n2 <b>panic</b>"
    episode = play(exercise.world, log=parse_log(orders, "orders"))
    return Run(district, flood, exercise.depths, episode, make_debrief(episode), ["It is made up."])
