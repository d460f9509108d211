"""A forecast range, `--storm 90-140mm/3h` or `--level 3.5..4.5`, as storms from low to high."""

import re
from dataclasses import replace

import numpy as np

from gisplan.district.model import District
from gisplan.district.works import check_drawn, with_defences
from gisplan.errors import InputError
from gisplan.language.message import message
from gisplan.rules.ruleset import Rules
from gisplan.rules.works import Works
from gisplan.sources.typed.quantities import NUMBER, SteadyRain, parse_storm
from gisplan.water.flood import Flood
from gisplan.water.simulate import flood_district
from gisplan.water.storms.design import CURVE_POINTS, chicago
from gisplan.water.storms.idf import idf_depth_mm
from gisplan.water.storms.storm import Storm
from gisplan.workflows.scenario import StormRequest
from gisplan.workflows.storms import resolve_storm, with_climate

STEPS = 4
PEAK_STEP_MIN = 10
# The return period whose rainfall curve gives a forecast total its peak.
SHAPE_Y = 10
RAIN = re.compile(
    rf"\s*({NUMBER}) ?(?:mm)? ?(?:-|\N{{EN DASH}}|\.\.) ?({NUMBER})( ?[a-z]+ ?/.+)", re.IGNORECASE
)
TOTAL = re.compile(rf"\s*({NUMBER})( ?mm ?/ ?\d.*)", re.IGNORECASE)
LEVEL = re.compile(rf"\s*(-?{NUMBER}) ?m? ?\.\. ?(-?{NUMBER})( ?m?\s*(?:::.*)?)")


def across_range(request: StormRequest) -> list[StormRequest]:
    """Requests at even steps of a range, rain and level rising together; none if it has no range.

    >>> [each.level for each in across_range(StormRequest(level="3.5..4.4"))]
    ['3.5', '3.8', '4.1', '4.4']
    """
    rains, levels = _steps(RAIN, request.storm, "--storm"), _steps(LEVEL, request.level, "--level")
    if not rains and not levels:
        return []
    pairs = zip(rains or [request.storm] * STEPS, levels or [request.level] * STEPS, strict=True)
    return [replace(request, storm=rain, level=level) for rain, level in dict.fromkeys(pairs)]


def as_range(request: StormRequest) -> StormRequest:
    """One forecast total as a range with equal ends, so that it is peaked too.

    >>> as_range(StormRequest("120mm/3h")).storm, as_range(StormRequest("20y")).storm
    ('120-120mm/3h', '20y')
    """
    total = TOTAL.fullmatch(request.storm or "")
    return replace(request, storm=f"{total[1]}-{total[1]}{total[2]}") if total else request


def forecast_storms(district: District, request: StormRequest, rules: Rules) -> list[Storm]:
    """The storms across a range. Its rain is peaked, since flat rain floods less than real rain."""
    steps = across_range(request)
    storms = [resolve_storm(district, each, rules) for each in steps]
    if RAIN.fullmatch(request.storm or ""):
        rain = parse_storm(steps[0].storm or "")
        assert isinstance(rain, SteadyRain)
        storms = [_peaked(storm, rain.minutes, district, rules) for storm in storms]
    rain_text = steps[0].storm if len(steps) == 1 else request.storm
    level = LEVEL.fullmatch(str(request.level))
    typed = rain_text, f"{level[1]}\N{EN DASH}{level[2]} m" if level else request.level
    title = message("storm.forecast_range", range=", ".join(map(str, filter(None, typed))))
    if (percent := with_climate(rules, request).storm.climate_percent) and request.storm:
        title = message("storm.in_climate", storm=title, percent=percent)
    return [replace(storm, title=title) for storm in storms]


def worst_flood(district: District, request: StormRequest, rules: Rules, works: Works) -> Flood:
    """The top of a range, on which `run` replays a plan that was made for the range."""
    check_drawn(district, works)
    storm = forecast_storms(with_defences(district, works), request, rules)[-1]
    storm = replace(storm, title=message("brief.top_of_range", title=storm.title))
    return flood_district(district, storm, rules, works, cached=True)


def _steps(pattern: re.Pattern[str], text: object, option: str) -> list[str | None]:
    if not isinstance(text, str) or not (found := pattern.fullmatch(text)):
        return []
    low, high = (float(found[end].replace(",", ".")) for end in (1, 2))
    if low > high:
        raise InputError(f"{option} is {text!r}. Give the lower end of the range first.")
    return [f"{value:g}{found[3]}" for value in np.linspace(low, high, STEPS).round(2)]


def _peaked(storm: Storm, duration_min: float, district: District, rules: Rules) -> Storm:
    durations_min = np.linspace(0, duration_min, CURVE_POINTS)
    depths_mm = idf_depth_mm(district.idf, rules, SHAPE_Y, durations_min)
    minutes, fallen = chicago(durations_min, depths_mm / depths_mm[-1], rules.storm.peak_share)
    ends_min = np.union1d(storm.minutes, np.arange(0, duration_min, PEAK_STEP_MIN))
    shares = np.diff(np.interp(ends_min, minutes, fallen), prepend=0)
    rain_mm = np.outer(shares, storm.rain_mm.sum(axis=0)).astype(np.float32)
    return replace(storm, minutes=ends_min, rain_mm=rain_mm)
