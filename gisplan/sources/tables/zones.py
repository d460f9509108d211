"""Time zones as files and users name them, and clock times moved to UTC."""

import re
from collections.abc import Sequence
from datetime import UTC, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd

from gisplan.arrays import FloatArray, IntArray
from gisplan.errors import InputError
from gisplan.sources.files.source import Source
from gisplan.sources.files.text import plain
from gisplan.sources.tables.table import Table

# Hours ahead of UTC. An abbreviation that stands for several zones has each, the commonest first.
HOURS_AHEAD: dict[str, tuple[float, ...]] = {
    **dict.fromkeys(("Z", "UT", "UTC", "GMT", "TU", "WET"), (0,)),
    **dict.fromkeys(("CET", "MEZ", "WEST", "BST", "WAT"), (1,)),
    **dict.fromkeys(("CEST", "MESZ", "EET", "SAST", "CAT"), (2,)),
    **dict.fromkeys(("EEST", "EAT", "MSK"), (3,)),
    **dict.fromkeys(("AWST", "HKT", "SGT", "PHT"), (8,)),
    "EST": (-5,), "EDT": (-4,), "CST": (-6, 8), "CDT": (-5,), "MST": (-7,), "MDT": (-6,),
    "PST": (-8, 8), "PDT": (-7,), "AKST": (-9,), "AKDT": (-8,), "HST": (-10,), "AST": (-4, 3),
    "ADT": (-3,), "NST": (-3.5,), "NDT": (-2.5,), "BRT": (-3,), "ART": (-3,), "IST": (5.5, 1, 2),
    "WIB": (7,), "ICT": (7,), "JST": (9,), "KST": (9,), "ACST": (9.5,), "ACDT": (10.5,),
    "AEST": (10,), "AEDT": (11,), "NZST": (12,), "NZDT": (13,),
}  # fmt: skip
OFFSET = re.compile(r"(?:UTC|GMT|TU)? ?([-+])(1[0-4]|0?\d)(?::?([0-5]\d))?")
ZONE_HEADER = re.compile(r"tz(_cd)?|(time_?)?zone|fuseau(_horaire)?|fuso|zeitzone|(utc|gmt)_offset")
ZONE_IN_TEXT = re.compile(r"(?:UTC|GMT|TU) ?[-+\u2212]\d[\d:]*|[A-Z][a-z]+/[\w/]+|\b[A-Z]{2,4}\b")
ABOUT_TIMES = re.compile(r"(?i)\b(time(s|zone|stamps?)?|tz|heures|fuseau|fuso|zeit\w*)\b")
EXAMPLES = {"UTC": "", "-03:00": "or another offset", "Europe/Paris": "or another place's clock"}


def zones_named(text: str) -> list[tzinfo]:
    """The zones that an offset, an abbreviation or an IANA name may stand for.

    >>> [str(zone) for text in ("-03:00", "cest", "Europe/Paris") for zone in zones_named(text)]
    ['UTC-03:00', 'UTC+02:00', 'Europe/Paris']
    """
    name = text.strip().upper().replace("\u2212", "-")
    if found := OFFSET.fullmatch(name):
        return [fixed_zone(int(f"{found[1]}1") * (int(found[2]) * 60 + int(found[3] or 0)))]
    if "/" in name:
        return [ZoneInfo(key) for key in available_timezones() if key.upper() == name]
    return [fixed_zone(hours * 60) for hours in HOURS_AHEAD.get(name, ())]


def fixed_zone(ahead_min: float) -> tzinfo:
    return timezone(timedelta(minutes=ahead_min)) if ahead_min else UTC


def typed_zone(source: Source) -> tzinfo | None:
    """The zone of `::tz`, if it is given."""
    text = source.get("tz")
    zones = zones_named(text) if text else []
    if text and len(zones) != 1:
        raise InputError(
            f"{source}: ::tz={text} is not one time zone. Give UTC, an offset such as -03:00, or "
            "a name such as Europe/Paris."
        )
    return zones[0] if zones else None


def row_zones(
    table: Table, time_headers: Sequence[str], written: pd.Categorical
) -> tuple[IntArray, list[tzinfo], str]:
    """Each row's zone, as its place in a list. If the file does not settle it, the list is empty,
    and comes with whatever the file calls its zone. A zone `written` after the time comes first,
    then a column of zones, `::tz`, a header or a comment."""
    source = table.source
    column = next((h for h in table.headers if ZONE_HEADER.fullmatch(plain(h))), None)
    if column and not any(written.categories):
        written = pd.Categorical(table.texts(column))
    codes, names = np.asarray(written.codes), list(written.categories)
    options = [zones_named(re.sub(r"^(?=\d)", "+", name)) for name in names]
    # Beside its summer time, or in a USGS file, an abbreviation is the North American one.
    if column == "tz_cd" or len(names) > 1:
        options = [zones[:1] for zones in options]
    if all(len(zones) == 1 for zones in options):
        return codes, [zones[0] for zones in options], ""
    if own := typed_zone(source) or _stated_zone(table, time_headers):
        return codes, [zones[0] if len(zones) == 1 else own for zones in options], ""
    zoned = any(options) or plain(column or "") != "zone"  # which may as well be a part of town
    if zoned and len(names) > 1:
        source.ask("tz", "Some rows give no time zone that is known. Which is theirs?", EXAMPLES)
    return codes, [], names[0] if zoned else ""


def _stated_zone(table: Table, time_headers: Sequence[str]) -> tzinfo | None:
    headers = " ".join(table.about(header) for header in time_headers).replace("_", " ")
    since = re.search(r"since (\d{4})", headers)
    if since and max(table.texts(time_headers[0], 1)[0], table.source.get("from") or "") < since[1]:
        return None
    comments = " ".join(line for line in table.preamble if ABOUT_TIMES.search(line))
    for text in (re.sub("(?i)utc|gmt", lambda found: found[0].upper(), headers), comments):
        zones = {zone for name in ZONE_IN_TEXT.findall(text) for zone in zones_named(name)}
        if zones:
            return zones.pop() if len(zones) == 1 else None
    return None


def to_utc(clock_min: FloatArray, zone: tzinfo) -> FloatArray:
    """Clock times as UTC, both in minutes since 1970. In the hour that is repeated in autumn,
    times are summer time until the clock is seen to go back.

    >>> one_am = pd.Timestamp("2024-11-03 01:00").timestamp() / 60
    >>> to_utc(one_am + np.array([0, 30, 0, 60]), ZoneInfo("America/New_York")) - one_am
    array([240., 270., 300., 360.])
    """
    if (ahead := zone.utcoffset(None)) is not None:
        return clock_min - ahead.total_seconds() / 60
    clock = pd.to_datetime(np.round(clock_min * 60), unit="s")
    summer, winter = (
        minutes_of(clock.tz_localize(zone, np.full(len(clock), dst), "shift_forward"))
        for dst in (True, False)
    )
    twice = np.flatnonzero((summer != winter) & np.isfinite(summer))
    for night in np.split(twice, np.flatnonzero(np.diff(twice) > 1) + 1):
        back = np.flatnonzero(np.diff(clock_min[night]) <= 0)
        later = night[back[0] + 1 :] if len(back) else night[:0]
        summer[later] = winter[later]
    return summer


def minutes_of(moments: "pd.DatetimeIndex | pd.Series") -> FloatArray:
    """Minutes since 1970, with NaN for a missing time."""
    utc = pd.DatetimeIndex(moments).to_numpy("datetime64[s]")
    return np.asarray((utc - np.datetime64(0, "s")) / np.timedelta64(1, "m"), float)
