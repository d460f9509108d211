"""Turn a function whose parameters are declared options into a command for Typer."""

import inspect
from collections.abc import Callable, Mapping
from pkgutil import resolve_name
from typing import Annotated, Any

from typer import Option

from gisplan.workflows.options import Declared, Json, call, options_of

Command = Callable[..., None]

# Where each job's result is put into words, in `printing`.
PRINTERS = {
    "build": "district:print_built",
    "run": "flood:print_run",
    "water": "water:print_water",
    "verify": "water:print_verification",
    "assess": "planning:print_assessment",
    "brief": "planning:print_brief",
    "invest": "planning:print_investment",
    "compare": "planning:print_comparison",
}
AS_JSON = inspect.Parameter(
    "as_json", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=Json
)


def job_command(job: Callable[..., Any]) -> Command:
    """The command that runs a job, shows its progress and prints its result."""

    def run(values: Mapping[str, Any]) -> None:
        from gisplan.commands.printing import terminal

        with terminal.showing_progress():
            result = call(job, values)
        printer = resolve_name(f"gisplan.commands.printing.{PRINTERS[job.__name__]}")
        terminal.print_result(printer, result, values["lang"], values["as_json"])

    return _command(job, run, AS_JSON)


def for_typer(function: Command) -> Command:
    """The command for a function that does its own printing."""
    return _command(function, lambda values: call(function, values))


def _command(
    function: Callable[..., Any], run: Callable[[Mapping[str, Any]], None], *more: inspect.Parameter
) -> Command:
    options = options_of(function)
    negated = [each.name for each in options if each.parameter.default is True]

    def command(**values: Any) -> None:
        run(values | {name: not values[name] for name in negated})

    parameters = [*map(_parameter, options), *more]
    command.__doc__ = function.__doc__
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    return command


def _parameter(option: Declared) -> inspect.Parameter:
    """An option as Typer needs it: a list if it repeats, and with no opposite if it is a flag."""
    parameter = option.parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
    if option.repeats:
        values: Any = list[option.type] | None  # type: ignore[name-defined]
        return parameter.replace(annotation=Annotated[values, option.info], default=None)
    if option.type is bool and option.info.default is ...:
        flag = Option(str(option.flag), help=option.info.help)
        return parameter.replace(annotation=Annotated[bool, flag], default=False)
    return parameter
