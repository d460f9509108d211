"""From a district's name and a scenario to the study that `assess` and `invest` work on."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from geopandas import GeoDataFrame

from gisplan.district.model import District
from gisplan.district.works import check_drawn, with_defences
from gisplan.errors import InputError
from gisplan.games.flood.board.opening import parse_opening
from gisplan.language.message import Message, message
from gisplan.planning.storms.trials import Family, durations_min
from gisplan.planning.study import Study
from gisplan.rules.ruleset import Rules
from gisplan.sources.depths.read import RETURN_PERIOD, maps_by_return_period
from gisplan.sources.files.source import Given, split_source
from gisplan.sources.places.area import read_quarters
from gisplan.sources.typed.prices import parse_price
from gisplan.sources.typed.quantities import parse_minutes
from gisplan.sources.typed.rulesets import read_rules
from gisplan.sources.typed.works import read_works
from gisplan.workflows.districts import open_district
from gisplan.workflows.planning.forecasts import across_range, forecast_storms
from gisplan.workflows.scenario import Scenario, StormRequest
from gisplan.workflows.storms import obtain_flood, resolve_storm, with_climate

MOST_STORMS = 10_000
MOST_OWN_STORMS = 200
LONGEST_NOTICE_DAYS = 30
MEMBER = re.compile(r"(?<![a-z])(?:members?|mem|mbr|ens|ensemble|reali[sz]ation)[ _.-]?(\d+)", re.I)
MEMBER_TABLES = {".csv", ".tsv", ".xlsx", ".xls", ".ods"}


def open_study(
    district_name: str | Path,
    scenario: Scenario,
    notice: str | None = None,
    price: str | None = None,
    areas: Path | None = None,
) -> Study:
    """Read the district, the rules and the storms.

    With no storm named, the family is the ruleset's range of design storms.
    """
    notice_min, building_price = _notice_min(notice), parse_price(price)
    rules = with_climate(planning_rules(scenario.rules), scenario.storm)
    opening = parse_opening(scenario.start, scenario.day, scenario.gathering, cards=False)
    works = read_works(scenario.works)
    rules, district = rules.with_buses(works), open_district(district_name)
    lasting_min = durations_min(district, rules)  # works must not change the storms that test them
    check_drawn(district, works)
    district = with_defences(district, works)  # so that --fail can name them
    ranged = across_range(scenario.request)
    own_areas = None if areas is None else _areas(areas, district)
    dated = _dated_floods(scenario.request)
    requests = ranged or storm_requests(scenario.request)
    maps, family = [], Family(None, len(requests), tuple(dated))
    if scenario.storm.depth:
        maps = [obtain_flood(district, each, rules, works, keep_rasters=False) for each in requests]
        if len({flood.timed for flood in maps}) > 1:
            raise InputError(
                f"{scenario.storm.depth} mixes flood maps with and without times. "
                "Assess each kind on its own."
            )
    storms = [flood.storm for flood in maps]
    if ranged:
        storms = forecast_storms(district, scenario.request, rules)
    storms = storms or [resolve_storm(district, each, rules) for each in requests]
    if scenario.storm.is_empty:
        ensemble = rules.planning.ensemble
        periods_y = ensemble.shortest_return_y, ensemble.longest_return_y
        family = Family(periods_y, durations_min=lasting_min)
    elif not dated and (years := storms[0].return_period_y):
        family = Family((years, years), durations_min=lasting_min)
    notes: tuple[Message, ...] = () if maps else (message("water.method"),)
    if requests[0].inflow or requests[0].level:
        # Only a solve tells whether a level reaches the land, or a flood its peak.
        notes = obtain_flood(
            district, requests[-bool(ranged or dated)], rules, works, keep_rasters=False
        ).assumptions
    study = Study(
        district, rules, opening, works, family, tuple(storms), tuple(maps), notes, notice_min
    )
    study = replace(study, price=building_price, areas=own_areas)
    if not len(study.network().shelters):
        raise InputError(
            f"{district.name} has no shelter with places and a street beside it. "
            "Build it again with --sites and a file that lists its shelters."
        )
    return study


def planning_rules(given: str | Path | None) -> Rules:
    """Those rules as a plan reads them: a file with no `preset` builds on `planning`."""
    return read_rules(given, default="planning").model_copy(update={"advice": True})


def storm_count(study: Study, asked: int | None, usual: int) -> int:
    """How many storms to run: each flood map once, or each of the user's storms equally often."""
    if asked is not None and not 1 <= asked <= MOST_STORMS:
        raise InputError(f"--storms is {asked}. Give a number from 1 to {MOST_STORMS:,}.")
    own = max(study.family.own, 1)
    return own if study.maps else -(-(asked or usual) // own) * own


def describe(command: str, study: Study, seed: int) -> dict[str, Any]:
    """The opening of a summary."""
    return {
        "command": command,
        "district": study.district.name,
        "seed": seed,
        "start": f"{study.opening.day} {study.opening.time}",
        "climate_percent": study.rules.storm.climate_percent,
        "screening": study.screening,
        "credits": list(study.district.credits),
        "works_built": [work.model_dump() for work in study.works],
    }


def _notice_min(text: str | None) -> float | None:
    minutes = None if text is None else parse_minutes(text, "--notice")
    if minutes and minutes > LONGEST_NOTICE_DAYS * 1440:
        raise InputError(f"--notice is {text!r}. Give at most {LONGEST_NOTICE_DAYS} days.")
    return minutes


def _areas(path: Path, district: District) -> GeoDataFrame:
    west, south, east, north = district.hexes.total_bounds
    areas = read_quarters(path, (west, south, east, north))
    if not len(areas.sindex.query(district.homes.geometry, "intersects")[0]):
        raise InputError(
            f"No area of {path} holds a home of {district.name}. Check its place and its CRS."
        )
    return areas


def storm_requests(request: StormRequest) -> list[StormRequest]:
    """One for each storm or flood map that the options name."""
    return [*_dated_floods(request).values()] or _each_request(request)


def _dated_floods(request: StormRequest) -> dict[float, StormRequest]:
    """From folders of maps, levels or inflows named by return period, the commonest flood first."""
    maps = maps_by_return_period(request.depth) if request.depth else {}
    levels, inflows = _by_return_period(request.level), _by_return_period(request.inflow)
    if levels and inflows and levels.keys() != inflows.keys():
        raise InputError(
            f"{request.level} and {request.inflow} hold different return periods. Make them match."
        )
    periods = list(maps if len(maps) > 1 else levels or inflows)
    if len(periods) > MOST_OWN_STORMS:
        folder = request.depth or request.level or request.inflow
        raise InputError(f"{folder} holds {len(periods)} floods. Keep at most {MOST_OWN_STORMS}.")
    return {
        years: replace(
            request,
            depth=Path(maps[years]) if maps else None,
            level=levels.get(years, request.level),
            inflow=Path(inflows[years]) if inflows else request.inflow,
        )
        for years in periods
    }


def _by_return_period(given: Given | None) -> dict[float, str]:
    """What to give an option for each file of a folder, with the folder's settings."""
    source, found = split_source(given or ""), {}
    for path in _entries(source.path) if given and source.path.is_dir() else ():
        if named := RETURN_PERIOD.search(path.name):
            if (years := float(named[1] or named[2])) in found or not years:
                raise InputError(
                    f"{path} repeats a return period, or has one of 0. Keep one file for each, "
                    "named like RP100.csv."
                )
            found[years] = source.at(path).spelled()[1:-1]
    return dict(sorted(found.items()))


def _each_request(request: StormRequest) -> list[StormRequest]:
    """One request, or one for each storm or flood map in a folder that holds several."""
    name, mark, settings = str(request.depth or request.rain or "").partition("::")
    folder = Path(name)
    found = _entries(folder) if name and folder.is_dir() else []
    if found and all(each.is_dir() for each in found):
        found = [files[0] if len(files := _entries(each)) == 1 else each for each in found]
    elif request.depth or not _are_members(found):
        return [request]
    if len(found) > MOST_OWN_STORMS:
        raise InputError(f"{folder} holds {len(found)} storms. Keep at most {MOST_OWN_STORMS}.")
    paths = [Path(f"{each}{mark}{settings}") for each in found]
    if request.depth:
        return [replace(request, depth=path) for path in paths]
    return [replace(request, rain=path) for path in paths]


def _are_members(files: list[Path]) -> bool:
    """Whether the files are an ensemble's members, and not the steps of one storm.

    >>> [_are_members([Path(f"{word}{n}.nc") for n in (1, 2)]) for word in ("tp_ens_", "radar_")]
    [True, False]
    """
    numbers = {found[1] for file in files if (found := MEMBER.search(file.stem))}
    tables = all(file.suffix.lower() in MEMBER_TABLES for file in files)
    return bool(files) and (tables or len(numbers) == len(files) > 1)


def _entries(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith("."))
