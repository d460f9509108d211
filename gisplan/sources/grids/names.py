"""What the name of a file, band or variable says: the quantity and its time."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import pandas as pd
from pyproj import CRS

from gisplan.errors import InputError
from gisplan.sources.files.source import Source
from gisplan.sources.files.text import words
from gisplan.sources.geometry.crs import source_crs
from gisplan.sources.grids.frame import Frame
from gisplan.sources.typed.quantities import minutes_in

STAMP = re.compile(
    r"(?<!\d)((?:19|20)\d\d[-_.]?\d\d[-_.]?\d\d|\d\d[A-Za-z]{3}\d{4})"
    r"(?:[-_ .,T]{0,2}S?(\d\d)(?:[-_: .h]?(\d\d)(?:[-_: .]?(\d\d))?)?)?(?!\d)"
)
PERIOD = re.compile(
    r"(?:^|_|acc|rr|rain|precip)(\d{1,3})_?(h|hr|hours?|min|minutes?|day)(?![a-z0-9])"
)


class OtherQuantityError(InputError):
    """The file holds something other than what is wanted."""


@dataclass(frozen=True)
class Wanted:
    """The quantity to look for among a folder's files or a file's variables."""

    name: str
    patterns: tuple[str, ...]  # for its whole name, the likeliest first
    others: Mapping[str, str]  # what else may be there, and the words that give each away
    unplaced: bool = False  # a file with no CRS will do, as the terrain has none either
    from_levels: bool = False  # a water level will do if the ground comes with it

    def judge(self, names: Sequence[str]) -> int | str:
        """By the first name that tells: the index of the pattern that fits, or the other quantity
        that it names. One past the patterns if none tells."""
        for said in map(words, names):
            for rank, pattern in enumerate(self.patterns):
                if re.fullmatch(pattern, said):
                    return rank
            for other, pattern in self.others.items():
                if re.search(rf"(?<![a-z])({pattern})(?![a-z])", said):
                    return other
        return len(self.patterns)

    def among(self, names: Sequence[str]) -> list[bool]:
        """Which files or bands of a series to read: those named as wanted, else those that are
        not named as something else, else all."""
        judged = {name: self.judge([name]) for name in set(names)}
        ranks = [len(self.patterns) + 1 if isinstance(j := judged[n], str) else j for n in names]
        worst = max(min(ranks, default=0), len(self.patterns) - 1)
        return [rank <= worst for rank in ranks]

    def choose(self, source: Source, variables: Mapping[str, Sequence[str]]) -> str:
        """The variable that `::variable` names, else the likeliest. Each comes with its names."""
        judged = {name: self.judge(names) for name, names in variables.items()}
        ranks = {name: rank for name, rank in judged.items() if isinstance(rank, int)}
        if not ranks:
            held = ", ".join(f"{other} ({name})" for name, other in list(judged.items())[:12])
            raise self.refusal(source, held or "no grid")
        best = [name for name in ranks if ranks[name] == min(ranks.values())]
        readings = {name: " ".join(variables[name][1:]).strip()[:70] for name in best}
        return source.pick("variable", variables, readings)

    def refusal(self, source: Source, held: str) -> InputError:
        """The error for a file of something else. No setting would put that right."""
        return OtherQuantityError(
            f"{source} holds {held}, going by its names, and not {self.name}. Give a grid of "
            f"{self.name}. If this is one, correct its name."
        )

    def crs(self, source: Source, declared: CRS | None) -> CRS | None:
        """The `::crs` setting, else the file's own; refused if there is none and one is needed."""
        if self.unplaced:
            return None
        return source_crs(source, None) if source.get("crs") or declared is None else declared


def time_in_name(name: str) -> tuple[float, bool] | None:
    """The last time in a name, else the last date, in minutes since 1970; and if it is a date.

    >>> time_in_name("Depth (01JAN1970 24 00 00).dem_20190101"), time_in_name("v2.1970.01.03")
    ((1440.0, False), (2880.0, True))
    """
    for day, hour, minute, second in sorted(STAMP.findall(name), key=lambda f: bool(f[1]))[::-1]:
        with suppress(ValueError, OverflowError):
            midnight_min = pd.Timestamp(re.sub("[-_.]", "", day)).timestamp() / 60
            if hour <= "24" and minute < "60":
                clock_min = int(hour or 0) * 60 + int(minute or 0) + int(second or 0) / 60
                return midnight_min + clock_min, not hour
    return None


def period_in_name(name: str) -> float | None:
    """The minutes that a name such as `rain_24h` gives its values.

    >>> [period_in_name(name) for name in ("Total_precip_3_Hour", "r_20240503_14h30", "rain")]
    [180.0, None, None]
    """
    found = PERIOD.search(words(name))
    return minutes_in(found[1] + found[2]) if found else None


def timed_by(frame: Frame, name: str) -> Frame:
    """The frame at the time in a name, if that has one. Those of IMERG and CHIRPS give periods."""
    if (found := time_in_name(name)) is None:
        return frame
    if imerg := re.search(r"(\d{8})-S\d{6}-E(\d{6})", name):
        end_min = round((time_in_name(imerg[1] + imerg[2]) or found)[0])
        start_min = end_min - period if (period := period_in_name(name)) else found[0]
        return replace(frame, start_min=start_min, end_min=end_min)
    if name.lower().startswith("chirps") and found[1]:
        return replace(frame, start_min=found[0], end_min=found[0] + 1440)
    utc = bool(re.search(r"\d ?(z|utc)(?![a-z])|\+00:?00", name.lower()))
    return replace(frame, end_min=found[0], whole_day=found[1], utc=utc)
