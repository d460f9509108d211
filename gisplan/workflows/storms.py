"""From the storm options to a storm, and from there to its flood."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
from geopandas import GeoSeries
from pyproj import CRS

from gisplan.arrays import IntArray
from gisplan.district.defences import no_defences
from gisplan.district.model import District
from gisplan.district.terrain.model import Terrain
from gisplan.district.works import check_drawn, with_defences
from gisplan.errors import InputError
from gisplan.games.flood.board.opening import DAYS, parse_opening
from gisplan.language.message import Message, message
from gisplan.rules.ruleset import Rules
from gisplan.rules.storm import CLIMATE_PERCENTS
from gisplan.rules.works import Works, water_works
from gisplan.sources.depths.read import open_depths
from gisplan.sources.files.source import Source, split_source
from gisplan.sources.hydrographs import Hydrograph, InflowPoint, read_inflows
from gisplan.sources.rain.model import Rain
from gisplan.sources.rain.read import read_rain
from gisplan.sources.records import read_records
from gisplan.sources.typed.quantities import SteadyRain, parse_storm, record_mm
from gisplan.water.area import Area, area_of, block_area
from gisplan.water.defences.failures import read_failures
from gisplan.water.defences.walls import some_names
from gisplan.water.flood import Flood
from gisplan.water.mapped import canvas_of, mapped_flood
from gisplan.water.simulate import AS_GIVEN, Setup, flood_district
from gisplan.water.storms.clock import Clock
from gisplan.water.storms.design import design_storm, in_climate, steady_storm
from gisplan.water.storms.recorded import recorded_storm, with_rivers
from gisplan.water.storms.steps import check_duration
from gisplan.water.storms.storm import Storm
from gisplan.workflows.scenario import StartedRequest, StormRequest

TEST_CASE_MM_H = 100_000  # the limit on a bare DEM, where analytic cases need impossible rain


def obtain_flood(
    district: District,
    request: StormRequest,
    rules: Rules,
    works: Works = (),
    threads: int = 1,
    keep_rasters: bool = True,
    setup: Setup = AS_GIVEN,
) -> Flood:
    """The water of any storm options: solved, taken from the cache, or read from a map."""
    check_drawn(district, works)
    if request.depth is None:
        storm = resolve_storm(with_defences(district, works), request, rules)
        return flood_district(district, storm, rules, works, threads, setup=setup, cached=True)
    request.check()
    if setup.until_min is not None:
        raise InputError("--hours cannot change the depths given with --depth. Leave it out.")
    canvas, name = canvas_of(district.terrain), split_source(request.depth).path.name
    with open_depths(request.depth, canvas, rules.storm.zone_depth_m, request.rain_step) as maps:
        flood = mapped_flood(district, maps, name, keep_rasters)
    if water_works(works):
        return replace(flood, assumptions=(*flood.assumptions, message("depth.no_drains")))
    return flood


def resolve_storm(district: District | Area, request: StormRequest, rules: Rules) -> Storm:
    """The storm that the options describe."""
    request.check()
    if request.depth is not None:
        raise InputError(
            "--depth gives the water itself, and this job needs a storm to solve. "
            "Use --storm, --rain, --inflow or --level."
        )
    rain, inflows, level = _records(district, request)
    storm = _rainfall(district, request, with_climate(rules, request), rain)
    if inflows or level:
        storm = _titled(with_rivers(storm, inflows, level, rain), district)
    if storm.rain_mm.shape[1] > (hexes := len(area_of(district).shapes)):
        storm = replace(
            storm, rain_mm=storm.rain_mm[:, :hexes].copy(), upstream_mm=storm.rain_mm[:, hexes:]
        )
    if isinstance(request, StartedRequest):
        storm = _started(storm, request)
    return _with_failures(storm, district, request, rules)


def with_climate(rules: Rules, request: StormRequest) -> Rules:
    """The rules with `--climate` in them, so that it reaches every storm that a command makes."""
    if request.climate is None:
        return rules
    least, most = CLIMATE_PERCENTS
    if not least <= request.climate <= most:
        raise InputError(
            f"--climate is {request.climate:g}. Give the percentage of rain to add, from {least} "
            f"to {most}, such as 20."
        )
    storm = rules.storm.model_copy(update={"climate_percent": request.climate})
    return rules.model_copy(update={"storm": storm})


def resolve_dem_storm(
    terrain: Terrain, request: StormRequest, rules: Rules
) -> tuple[Storm, IntArray]:
    """A storm on a bare DEM, and for each cell the column of `rain_mm` that falls on it."""
    area, blocks = block_area(terrain)
    return resolve_storm(area, request, rules), blocks


def _records(
    district: District | Area, request: StormRequest
) -> tuple[Rain | None, list[InflowPoint], Hydrograph | None]:
    """The files of `--rain`, `--inflow` and `--level`."""

    def rain(source: Source) -> Rain:
        read = partial(
            read_rain,
            source,
            units=request.rain_units,
            step=request.rain_step,
            transpose=request.transpose,
            check_minutes=partial(check_duration, what=source.path.name),
        )
        own = read(area_of(district).shapes)
        if not isinstance(district, District) or district.catchments.empty or request.transpose:
            return own
        return _with_upstream(own, read, district.catchments.geometry.to_crs(district.terrain.crs))

    def inflows(source: Source) -> list[InflowPoint]:
        terrain = district.terrain
        bounds = terrain.bounds
        return read_inflows(source, CRS(terrain.crs) if terrain.crs else None, bounds)

    level = None if request.level is None else str(request.level)
    return read_records(request.rain, request.inflow, level, rain, inflows)


def _with_upstream(rain: Rain, read: Callable[[GeoSeries], Rain], catchments: GeoSeries) -> Rain:
    """The rain with a further column for each catchment, if the file reaches them."""
    with suppress(InputError):
        far = read(catchments.convex_hull)  # the readers take shapes of one piece
        if np.array_equal(far.edges_min, rain.edges_min):
            notes = [note for note in rain.notes if note.key != "rain.none" or not far.mm.any()]
            total_mm = np.average(far.mm.sum(axis=0), weights=catchments.area)
            notes.append(message("terrain.catchment_rain", mm=total_mm))
            return replace(rain, mm=np.hstack([rain.mm, far.mm]), notes=tuple(notes))
    return replace(rain, notes=(*rain.notes, message("terrain.catchment_mean_rain")))


def _titled(storm: Storm, district: District | Area) -> Storm:
    """Name a storm's inflows and level in its title."""
    if storm.level_m and not district.terrain.fine and isinstance(district, District):
        storm = _saying(storm, message("storm.level_global_dem"))
    title = storm.title
    if storm.level_m:
        title = message("storm.with_level", storm=title, peak_m=storm.level_m.values.max())
    if storm.inflows:
        title = message("storm.with_inflows", storm=title, count=len(storm.inflows))
    return replace(storm, title=title)


def _started(storm: Storm, request: StartedRequest) -> Storm:
    """On the clock of `--start`. A record's dates are kept only if they are on that clock too."""
    opening, own = parse_opening(request.start, request.day), storm.clock
    if own.day:
        day = DAYS[own.day.weekday()]
        same_hour = own.start_min == opening.start_min and not own.utc
        if not (request.start if own.utc else same_hour and day == opening.day):
            weekday = message(f"assess.day.{opening.day}")
            used = {"when": own.shown(), "day": weekday, "time": opening.time}
            options = f"--start {Clock(own.start_min).shown()} --day {day}"
            key = "storm.other_clock_utc" if own.utc else "storm.other_clock"
            storm = _saying(storm, message(key, **used, options=options))
        if same_hour:
            return storm
    return replace(storm, clock=Clock(opening.start_min if request.start else None))


def _with_failures(
    storm: Storm, district: District | Area, request: StormRequest, rules: Rules
) -> Storm:
    if not request.fail:
        return storm
    defences = district.defences if isinstance(district, District) else no_defences()
    failures = read_failures(request.fail, defences, rules.defences, storm.clock)
    names = some_names([failure.name for failure in failures])
    title = message("defences.storm", storm=storm.title, names=names, count=len(failures))
    return replace(storm, failures=failures, title=title)


def _rainfall(
    district: District | Area, request: StormRequest, rules: Rules, rain: Rain | None
) -> Storm:
    area = area_of(district)
    if rain and request.rain:
        return in_climate(recorded_storm(rain, split_source(request.rain).path.name), rules)
    if request.storm is not None:
        return _typed_storm(district, request.storm, rules)
    if request.is_empty:
        return design_storm(area, rules, rules.storm.default_years)
    return Storm.dry(message("storm.no_rain"), len(area.shapes))


def _typed_storm(district: District | Area, text: str, rules: Rules) -> Storm:
    asked = parse_storm(text)
    if not isinstance(asked, SteadyRain):
        return design_storm(district, rules, asked.years)
    storm = steady_storm(district, rules, asked.depth_mm, asked.minutes)
    if asked.depth_mm <= record_mm(asked.minutes):
        return storm
    if isinstance(district, District) or asked.depth_mm / asked.minutes * 60 > TEST_CASE_MM_H:
        raise InputError(
            f"--storm {text} is beyond the world record for rain in that time. Check the units: "
            "70mm/2h means 70 millimetres in all, over two hours."
        )
    return _saying(storm, message("storm.beyond_record"))


def _saying(storm: Storm, assumption: Message) -> Storm:
    return replace(storm, assumptions=(*storm.assumptions, assumption))
