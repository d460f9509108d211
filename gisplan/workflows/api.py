"""The public functions. Their options are the command line's, with `_` for `-`."""

from dataclasses import fields
from pathlib import Path
from typing import Any

from gisplan.workflows.building.build import build_district
from gisplan.workflows.building.inputs import BuildRequest
from gisplan.workflows.games.run import run_flood
from gisplan.workflows.planning.assess import assess as assess_district
from gisplan.workflows.results import Result
from gisplan.workflows.scenario import Scenario, StormRequest

__all__ = ["Result", "assess", "build", "run"]

PATH_OPTIONS = {"rain", "depth", "inflow", "works"}
TEXT_OPTIONS = {"storm", "level", "rules", "rain_step", "start"}


def build(name: str | Path, *, lang: str = "en", **options: Any) -> Result:
    """Build a district, as `gisplan build` does. `dem` is one file or a list of them."""
    if isinstance(options.get("dem"), str | Path):
        options["dem"] = [options["dem"]]
    if isinstance(options.get("bbox"), tuple | list):
        options["bbox"] = ",".join(map(str, options["bbox"]))
    built = build_district(BuildRequest(name, **_as_typed(options)), lang)
    return Result(built.path.parent, built.summary, built.path.name)


def run(
    district: str | Path = "sample",
    *,
    player: str | None = None,
    orders: str | Path | None = None,
    maps: bool = True,
    out: str | Path | None = None,
    lang: str = "en",
    **scenario: Any,
) -> Result:
    """Play one flood and write its folder, as `gisplan run` does."""
    return run_flood(
        district,
        _scenario(scenario),
        player=player,
        orders=_path(orders),
        maps=maps,
        out=_path(out),
        lang=lang,
    )


def assess(
    district: str | Path = "sample",
    *,
    storms: int | None = None,
    notice: str | None = None,
    price: str | None = None,
    areas: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    out: str | Path | None = None,
    lang: str = "en",
    **scenario: Any,
) -> Result:
    """Run many storms and write the report and plan, as `gisplan assess` does."""
    return assess_district(
        district,
        _scenario(scenario),
        storms=storms,
        notice=notice,
        price=price,
        areas=_path(areas),
        workers=workers,
        scheduler=scheduler,
        out=_path(out),
        lang=lang,
    )


def _scenario(options: dict[str, Any]) -> Scenario:
    options = _as_typed(options)
    storm = {f.name: options.pop(f.name) for f in fields(StormRequest) if f.name in options}
    return Scenario(StormRequest(**storm), **options)


def _as_typed(options: dict[str, Any]) -> dict[str, Any]:
    """Each value as the command line would pass it."""
    return {
        name: Path(value) if name in PATH_OPTIONS else str(value) if name in TEXT_OPTIONS else value
        for name, value in options.items()
        if value is not None
    }


def _path(name: str | Path | None) -> Path | None:
    return None if name is None else Path(name)
