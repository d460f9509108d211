"""The storm and scenario options, defined once and added to commands by `with_scenario`."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from gisplan.commands.options import RulesName, Seed
from gisplan.workflows.scenario import Scenario, StormRequest

Command = Callable[..., None]


def _text(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=text, show_default=False)


def _storm(
    storm: Annotated[
        str | None, _text("5y|70mm/2h", "A design storm by return period, or steady rain.")
    ] = None,
    rain: Annotated[
        Path | None, _text("FILE|DIR", "Rain: GeoTIFF, NetCDF, GRIB, HDF5 or gauges.")
    ] = None,
    rain_units: Annotated[str | None, _text("mm|mm/h", "Units, if the file gives none.")] = None,
    rain_step: Annotated[str | None, _text("10min", "Time step, if the file gives none.")] = None,
    transpose: Annotated[
        bool, Option("--transpose", help="Move the file's heaviest rain over the district.")
    ] = False,
    depth: Annotated[
        Path | None, _text("FILE|DIR", "Another model's depths, or flood zones, in place of ours.")
    ] = None,
    inflow: Annotated[Path | None, _text("FILE", "Points with a flow in m3/s over time.")] = None,
    level: Annotated[
        str | None, _text("M|FILE", "Level of the sea, lake or large river, steady or over time.")
    ] = None,
    fail: Annotated[
        list[str] | None,
        _text("NAME[@MINUTE]", "A defence that gives way, or a pump that stops. May be repeated."),
    ] = None,
    climate: Annotated[
        float | None, _text("PERCENT", "That much more rain in every storm, for a warmer climate.")
    ] = None,
) -> StormRequest:
    return StormRequest(**locals())


def _situation(
    start: Annotated[str | None, _text("HH:MM", "When the storm starts. Default: 14:00.")] = None,
    day: Annotated[str, Option(metavar="mon..sun", help="Day of the week.")] = "tue",
    gathering: Annotated[bool, Option("--gathering", help="A crowd has gathered.")] = False,
    half_staff: Annotated[bool, Option("--half-staff", help="Half the units are away.")] = False,
    no_cards: Annotated[bool, Option("--no-cards", help="Play without event cards.")] = False,
    works: Annotated[Path | None, _text("FILE", "Investments, as `invest` writes them.")] = None,
    rules: RulesName = None,
    seed: Seed = None,
    *,
    storm: StormRequest,
) -> Scenario:
    return Scenario(storm, start, day, gathering, half_staff, not no_cards, works, rules, seed)


def with_storm(command: Command) -> Command:
    """Replace a command's keyword-only `storm: StormRequest` by the storm options."""
    return _expand(command, "storm", _storm)


def with_scenario(command: Command) -> Command:
    """Replace a command's keyword-only `scenario: Scenario` by the scenario options."""
    return with_storm(_expand(command, "scenario", _situation))


def _expand(command: Command, name: str, gather: Callable[..., object]) -> Command:
    """Show Typer the parameters of `gather` in place of `name`, which receives its result."""
    added = inspect.signature(gather).parameters
    kept = [p for p in inspect.signature(command).parameters.values() if p.name != name]
    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*kept, *added.values())]

    @wraps(command)
    def expanded(**values: Any) -> None:
        gathered = gather(**{key: values.pop(key) for key in added})
        command(**values, **{name: gathered})

    expanded.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    expanded.__annotations__ = {p.name: p.annotation for p in parameters}
    return expanded
