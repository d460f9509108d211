"""Solved storms, kept in the user's cache by the content of everything that shapes the water."""

import json
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from gisplan.district.model import District
from gisplan.errors import OutputError
from gisplan.language.message import Message
from gisplan.rules.ruleset import Rules
from gisplan.rules.works import Works
from gisplan.storage import cache
from gisplan.storage.bundles import UNREADABLE
from gisplan.water.defences.fates import Fate
from gisplan.water.flood import Balance, Flood
from gisplan.water.readings import Readings
from gisplan.water.runoff import hex_surface
from gisplan.water.simulate import AS_GIVEN, Setup, flood_district
from gisplan.water.storms.storm import Storm
from gisplan.water.streets import off_the_ground

SOLVER_VERSION = 7  # raise it with any change to what flood_district returns
FLOOD_ARRAYS = ("runoff_mm", "street_ground_m", "depth_m", "peak_depth_m")


def solve_cached(
    district: District,
    storm: Storm,
    rules: Rules,
    works: Works = (),
    threads: int = 1,
    keep_rasters: bool = True,
    setup: Setup = AS_GIVEN,
) -> Flood:
    """`flood_district`, unless the same water was solved before."""
    name = f"flood-{_key(district, storm, rules, works, setup)}.npz"
    if path := cache.find(name):
        # An entry that is damaged, or lacks the rasters, is solved again and replaced.
        with suppress(*UNREADABLE, KeyError):
            return _load(path, storm, keep_rasters)
    flood = flood_district(district, storm, rules, works, threads, keep_rasters, setup)
    with suppress(OutputError), cache.storing(name) as draft:
        _save(draft, flood)
    return flood


def _key(district: District, storm: Storm, rules: Rules, works: Works, setup: Setup) -> str:
    terrain, streets, hexes = district.terrain, district.streets, district.hexes
    parts: list[object] = [SOLVER_VERSION, storm.turn_min, storm.rain_mm, storm.rain_ends_min]
    for inflow in storm.inflows:
        parts += [inflow.x, inflow.y, inflow.radius_m, *vars(inflow.flow_m3_s).values()]
    for whole in (storm.level_m, terrain, hex_surface(district, rules, works), setup):
        parts += vars(whole).values() if whole else [None]
    parts += [district.fingerprint, repr(storm.failures), storm.upstream_mm]
    parts += [hexes["h3"].tolist(), (hexes["fabric"] == "water").to_numpy()]
    parts += shapely.get_coordinates(streets.geometry.values, return_index=True)
    parts += [streets[["u", "v", "hex"]].to_numpy(np.int64), off_the_ground(streets)]
    parts += [shapely.get_coordinates(t.geometry.values) for t in (district.homes, district.sites)]
    return cache.content_key(*parts)


def _save(path: Path, flood: Flood) -> None:
    assert flood.balance is not None
    notes = [note.to_json() for note in flood.assumptions[len(flood.storm.assumptions) :]]
    kept: dict[str, Any] = {k: v for k in FLOOD_ARRAYS if (v := getattr(flood, k)) is not None}
    assert flood.readings is not None
    kept |= flood.readings.to_arrays()
    kept["defences"] = json.dumps([astuple(fate) for fate in flood.defences])
    np.savez(path, balance=astuple(flood.balance), notes=json.dumps(notes), **kept)


def _load(path: Path, storm: Storm, keep_rasters: bool) -> Flood:
    with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
        notes = map(Message.from_json, json.loads(str(stored["notes"])))
        return Flood(
            storm,
            stored["runoff_mm"],
            stored["street_ground_m"],
            stored["depth_m"] if keep_rasters else None,
            stored["peak_depth_m"] if keep_rasters else None,
            Balance(*stored["balance"].tolist()),
            solver_seconds=None,
            assumptions=(*storm.assumptions, *notes),
            readings=Readings.from_arrays(stored),
            defences=tuple(Fate(*each) for each in json.loads(str(stored["defences"]))),
        )
