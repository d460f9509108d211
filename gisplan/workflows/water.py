"""The water alone: a storm over a district or a bare DEM, written as depth rasters."""

import math
import re
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from pyproj import CRS
from rasterio.warp import transform_bounds

from gisplan.district.model import District
from gisplan.district.terrain.dem_only import terrain_from_dem
from gisplan.district.terrain.model import Terrain
from gisplan.district.works import with_defences
from gisplan.errors import InputError
from gisplan.export.defences import defence_layers, defence_summary
from gisplan.export.gis.district import base_map
from gisplan.export.gis.layers import Layer, RasterLayer, Timeline
from gisplan.export.gis.rasters import write_flood_rasters, write_ground
from gisplan.export.gis.results import write_gis
from gisplan.language.assumptions import word_assumptions
from gisplan.language.catalogue import Catalogue, catalogue
from gisplan.language.message import Message, message
from gisplan.progress import stage
from gisplan.rules.ruleset import Rules
from gisplan.sources.files.source import split_source
from gisplan.sources.geometry.crs import DEGREES, Bounds
from gisplan.sources.grids.rasters import SUFFIXES
from gisplan.sources.ground.dem import read_dem
from gisplan.sources.ground.roughness import read_roughness
from gisplan.sources.typed.rulesets import read_rules
from gisplan.sources.typed.works import read_works
from gisplan.storage.atomic import result_folder
from gisplan.water.depths.by_turn import water_class
from gisplan.water.depths.turns import covering, opening_min, turns_in, with_window
from gisplan.water.flood import Flood
from gisplan.water.following.course import READING_MIN
from gisplan.water.simulate import Setup, flood_dem
from gisplan.water.solver.basin import EDGES
from gisplan.water.storms.steps import check_duration
from gisplan.workflows.districts import district_path, open_district
from gisplan.workflows.results import Result, Seconds, choose_folder, write_summary
from gisplan.workflows.scenario import StormRequest
from gisplan.workflows.storms import obtain_flood, resolve_dem_storm

OF_GROUND = ("terrain.", "defences.")  # the keys of a district's assumptions that bear on water


def run_water(
    ground: str | Path,
    request: StormRequest,
    *,
    hours: float | None = None,
    manning: str | None = None,
    closed: str | None = None,
    threads: int = 1,
    rules: str | None = None,
    works: Path | None = None,
    out: Path | None = None,
    lang: str = "en",
) -> Result:
    """Solve a storm over a district or a DEM, and write its depths and its water balance."""
    words, ruleset = catalogue(lang), read_rules(rules)
    folder = choose_folder(out, split_source(ground).path.stem, "water")
    seconds: Seconds = {}
    with stage(seconds, "read", "Reading the terrain"):
        district, terrain, notes = _open_ground(ground, request)
        setup, chosen = _setup(terrain, ruleset, hours, manning, closed)
    if request.depth and (manning or closed or works or not district):
        raise InputError(
            "--depth takes the place of the solver, so it needs a district and cannot go with "
            "--manning, --closed or --works. Leave out one or the other."
        )
    if district:
        built = read_works(works)
        flood = obtain_flood(district, request, ruleset, built, threads, setup=setup)
        district = with_defences(district, built)
    elif works:
        raise InputError(f"{ground} is a bare DEM, with no drains. Give --works with a district.")
    else:
        storm, zones = resolve_dem_storm(terrain, request, ruleset)
        flood = flood_dem(terrain, storm, zones, threads, setup)
    flood = replace(flood, assumptions=(*notes, *flood.assumptions, *chosen))
    seconds["water"] = flood.solver_seconds
    timeline = _timeline(flood, ruleset, setup)
    figures = _summarise(flood, terrain, timeline, ruleset, words)
    with result_folder(folder) as draft:
        with stage(seconds, "write", "Writing the depths"):
            _write_depths(draft, flood, terrain, district, timeline, ruleset, words)
        credits = list(district.credits if district else ())
        summary = write_summary(draft, {**figures, "credits": credits, "seconds": seconds})
    return Result(folder, summary)


def _timeline(flood: Flood, rules: Rules, setup: Setup) -> Timeline:
    """The flood's own window, or turns that end with `--hours`."""
    if setup.until_min is None:
        opens_min = opening_min(flood, rules)
        clock = with_window(rules, flood, opens_min).clock
        return Timeline(clock.turn_min, clock.turns, from_min=opens_min)
    turn_min = covering(rules.clock, setup.until_min).turn_min
    return Timeline(
        turn_min, max(turns_in(setup.until_min, turn_min), 1), until_min=setup.until_min
    )


def _write_depths(
    folder: Path,
    flood: Flood,
    terrain: Terrain,
    district: District | None,
    timeline: Timeline,
    rules: Rules,
    words: Catalogue,
) -> None:
    """The rasters and their QGIS project, over the district's streets if there is one."""
    assert flood.rasters is not None
    grid = terrain.transform, terrain.crs
    rasters = write_flood_rasters(folder, flood.rasters, *grid, timeline, rules, words)
    write_ground(folder, terrain)
    on_top = defence_layers(district.defences, flood.defences) if district else []
    layers: list[Layer | RasterLayer] = [
        *on_top,
        *rasters,
        *(base_map(district) if district else ()),
    ]
    notes = [*map(words, flood.assumptions), *(district.credits if district else ())]
    write_gis(folder, words(flood.storm.title), layers, words, timeline, notes)


def _open_ground(
    ground: str | Path, request: StormRequest
) -> tuple[District | None, Terrain, tuple[Message, ...]]:
    """A district if `ground` names one, else a bare DEM; with what its terrain assumes."""
    path = split_source(ground).path
    suffix = path.suffix.lower()
    is_dem = suffix in {*SUFFIXES, ".zip", ".gz"} or (suffix not in {"", ".gpkg"} and path.exists())
    if is_dem and not district_path(path).is_file():
        return None, *terrain_from_dem(read_dem([ground]), str(path), request.level is not None)
    district = open_district(ground)
    notes = tuple(note for note in district.assumptions if note.key.startswith(OF_GROUND))
    return district, district.terrain, notes


def _setup(
    terrain: Terrain, rules: Rules, hours: float | None, manning: str | None, closed: str | None
) -> tuple[Setup, list[Message]]:
    """The engineer's choices, and how to state them."""
    if hours is not None and not hours > 0:
        raise InputError(f"--hours is {hours:g}. Give a time above zero, such as 4 or 0.5.")
    check_duration((hours or 0) * 60, "--hours")
    # Each band is then solved water, and not a blend of two readings.
    reading_min = math.gcd(rules.clock.turn_min, READING_MIN)
    setup = Setup(None, parse_edges(closed or ""), hours and hours * 60, reading_min)
    notes = [_closed_note(terrain, edge) for edge in setup.closed]
    if hours and abs(math.remainder(hours * 60, covering(rules.clock, hours * 60).turn_min)) > 1e-6:
        notes.append(message("water.cut_short", minutes=hours * 60))
    if manning is None:
        return setup, notes
    roughness = read_roughness(manning, _bounds(terrain))
    if isinstance(roughness, float):
        return replace(setup, manning_n=roughness), [*notes, message("water.n", n=roughness)]
    manning_n = terrain.grid.sample(roughness)
    share = np.mean(~np.isnan(manning_n[~np.isnan(terrain.bed_m)]))
    if not share:
        raise InputError(f"{manning} has no value over the terrain. Check its position and CRS.")
    note = message("water.n_raster", file=split_source(manning).path.name, share=share)
    return replace(setup, manning_n=manning_n), [*notes, *roughness.notes, note]


def _closed_note(terrain: Terrain, edge: str) -> Message:
    key = "water.closed_but_for" if terrain.open_water[EDGES[edge]].any() else "water.closed"
    return message(key, edge=message(f"water.edge.{edge}"))


def parse_edges(text: str) -> tuple[str, ...]:
    """Edges by name or initial.

    >>> parse_edges("West, s"), len(parse_edges("all"))
    (('south', 'west'), 4)
    """
    words = {word for word in re.split(r"[\s,;+]+", text.lower()) if word}
    if unknown := words - {"all", *EDGES, *(edge[0] for edge in EDGES)}:
        raise InputError(
            f"--closed has {min(unknown)!r}. Give north, east, south, west or all, "
            "as in --closed south,west."
        )
    return tuple(edge for edge in EDGES if words & {"all", edge, edge[0]})


def _bounds(terrain: Terrain) -> Bounds | None:
    if not terrain.crs or CRS.from_user_input(terrain.crs).is_engineering:
        return None
    own = terrain.bounds
    west, south, east, north = transform_bounds(terrain.crs, DEGREES, *own)
    return west, south, east, north


def _summarise(
    flood: Flood, terrain: Terrain, timeline: Timeline, rules: Rules, words: Catalogue
) -> dict[str, Any]:
    assert flood.rasters is not None
    peak_m = flood.rasters.peak_depth_m
    storm, classes = flood.storm, water_class(peak_m, rules)
    return {
        "seed": None,
        "storm": words(storm.title),
        "turns": timeline.turns,
        "turn_min": timeline.turn_min,
        "from_hours": timeline.from_min / 60,
        "hours": timeline.minutes(timeline.turns) / 60,
        "followed_hours": float(flood.rasters.minutes[-1]) / 60,
        "cell_m": terrain.cell_m,
        "cells": int(np.sum(~np.isnan(peak_m))),
        "peak_depth_m": round(float(np.nan_to_num(peak_m).max()), 3),
        "flooded_ha": round(float(np.sum(classes >= 2)) * terrain.cell_m**2 / 1e4, 2),
        "flooded_from_m": rules.water.blocking_m,
        "defences": defence_summary(flood.defences, words, storm.clock),
        "peak_level_m": storm.peak_level_m,
        "water_m3": asdict(flood.balance) if flood.balance else None,
        "balance_error": flood.balance.error if flood.balance else None,
        **word_assumptions(flood.assumptions, words),
    }
