"""`--fail NAME[@TIME]`: which defences give way or stop, and when."""

import difflib
import math
import re
from collections.abc import Sequence

from geopandas import GeoDataFrame

from gisplan.errors import InputError
from gisplan.rules.water import Defences
from gisplan.sources.files.text import plain
from gisplan.sources.typed.quantities import minutes_in
from gisplan.water.defences.walls import some_names
from gisplan.water.storms.clock import Clock
from gisplan.water.storms.storm import Failure

MOST_LISTED = 60
LATEST_MIN = 60 * 24 * 60


def read_failures(
    texts: Sequence[str], defences: GeoDataFrame, figures: Defences, clock: Clock
) -> tuple[Failure, ...]:
    """Each defence once, at the earliest time given for it. With no time, it fails at the start."""
    own_first = defences.sort_values("source", key=lambda s: s != "given", kind="stable")
    names = list(dict.fromkeys(own_first["name"]))
    minutes: dict[str, float] = {}
    for text in texts:
        name, minute = _find(text, names), 0.0
        if name is None or ("@" in text and "@" not in name):
            typed, mark, time = text.rpartition("@")
            if (name := _find(typed if mark else text, names)) is None:
                raise _unknown(typed if mark else text, names)
            minute = _minute(text, time.strip(), name, clock)
        minutes[name] = min(minute, minutes.get(name, math.inf))
    return tuple(
        Failure(name, minute, figures.breach_width_m, figures.breach_min)
        for name, minute in sorted(minutes.items())
    )


def _find(typed: str, names: list[str]) -> str | None:
    if typed.strip() in names:
        return typed.strip()
    alike = [name for name in names if plain(name) == plain(typed)]
    marks = [name for name in alike if ("@" in name) == ("@" in typed)]
    return marks[0] if len(marks) == 1 else None


def _minute(text: str, time: str, name: str, clock: Clock) -> float:
    minute = float(time) if re.fullmatch(r"\d+(\.\d+)?", time) else None
    if ":" in time and clock.start_min is None:
        raise InputError(
            f"--fail {text!r} is by the clock, and nothing says when the storm begins. Add --start "
            "(or give `water` a dated record), or give the time since it began, "
            f'as in "{name}@90" (minutes) or "{name}@36h".'
        )
    if minute is None:
        minute = clock.minute_of(time) if ":" in time else minutes_in(time)
    if minute is None or not 0 <= minute <= LATEST_MIN:
        example = clock.shown(180).removesuffix(" UTC")
        raise InputError(
            f"--fail {text!r} has no time that can be used. Give the time since the storm began, "
            f'within 60 days, as in "{name}@90" (minutes) or "{name}@36h"; or by the clock, as in '
            f'"{name}@{example}".'
        )
    return minute


def _unknown(typed: str, names: list[str]) -> InputError:
    if not names:
        return InputError(
            f"--fail names {typed!r}, but there are no defences here. "
            "Build a district with --defences FILE."
        )
    close = difflib.get_close_matches(typed, names)
    rest = " The layer `defences` has them all." if len(names) > MOST_LISTED else ""
    return InputError(
        f"--fail names {typed!r}, which is not a defence of this district. "
        f"Choose from: {some_names(close + names, MOST_LISTED)}.{rest}"
    )
