"""Units as files spell them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pyproj import CRS

from gisplan.errors import InputError
from gisplan.sources.files.source import Source
from gisplan.sources.files.text import plain, words
from gisplan.sources.geometry.crs import in_feet
from gisplan.sources.typed.quantities import MINUTES_IN, NUMBER

METRES_IN = {
    **dict.fromkeys(("m", "meter", "meters", "metre", "metres"), 1.0),
    "dm": 0.1,
    **dict.fromkeys(("cm", "centimeters", "centimetres"), 0.01),
    **dict.fromkeys(("mm", "millimeter", "millimeters", "millimetre", "millimetres"), 0.001),
    **dict.fromkeys(("ft", "foot", "feet", "international_foot"), 0.3048),
    **dict.fromkeys(("us_ft", "ftus", "foot_us", "us_survey_foot", "us_survey_feet"), 1200 / 3937),
    **dict.fromkeys(("in", "inch", "inches"), 0.0254),
}
M3_IN = {"m3": 1.0, "1000m3": 1000.0, "hm3": 1e6, "l": 0.001, "ft3": 0.3048**3}
SECONDS_IN = {"s": 1, "s1": 1, "sec": 1, "min": 60, "h": 3600, "h1": 3600, "hr": 3600,
              "d": 86_400, "day": 86_400}  # fmt: skip
M3_S_IN = {
    **{volume + time: m3 / s for volume, m3 in M3_IN.items() for time, s in SECONDS_IN.items()},
    **dict.fromkeys(("cms", "cumec", "cumecs"), 1.0),
    "lps": 0.001,
    **dict.fromkeys(("cfs", "cusecs"), 0.3048**3),
    **dict.fromkeys(("kcfs", "1000cfs"), 1000 * 0.3048**3),
    "mgd": 3785.411784 / 86_400,
    "gpm": 0.003785411784 / 60,
    **dict.fromkeys(("mld", "mlday"), 1000 / 86_400),
}
LENGTH = r"(?<![a-z0-9])(m|met(?:er|re)s|cm|mm|ft|ftus|feet|inches)(?![a-z0-9])"
DATUM = re.compile(r"(?<=[mt])(aod|asd|ald|a?sl|amsl|ahd|ngf|nap|nhn|od|cd)$")
HEADER_UNITS = re.compile(
    rf"(?:^|[ _])((?:{'|'.join([*METRES_IN, *M3_S_IN])}|l|ml|mmhr?|cubic)(?:[ _/3³].*)?)$",
    re.IGNORECASE,
)
# Units with a factor, and how to write them plainly.
FACTORS = (
    (r"(1/10|tenths?|dixi[eè]mes?|d[eé]cimos?)( of| de)?( an?)? (?=mm|mil|in)", "0.1 "),
    (r"(1/100|hundredths?)( of)?( an?)? (?=mm|mil|in)", "0.01 "),
    (r"(thousands?|10\^3|10³|1,?000) (of )?(cfs|ft3/s|cubic feet per second)", "kcfs"),
)
ANY_FACTOR = re.compile(r"(?i)[x\u00d7*] ?10|10 ?[x\u00d7*^]|1/10|tenth|hundredth|thousand")
# "Level in cm" is not in inches.
PREPOSITION = re.compile(r"^(?:in|en|em)[ _]", re.IGNORECASE)


@dataclass(frozen=True)
class RainUnits:
    """A value of 1 is `mm` millimetres: in each step, or for a rate in `per_min` minutes."""

    mm: float
    per_min: float | None = None


def rain_units(text: str) -> RainUnits | None:
    """The units of rain that a text names, if it names any.

    >>> rain_units("[kg/(m^2)]"), rain_units("kg m-2 s-1").per_min * 60, rain_units("dBZ")
    (RainUnits(mm=1.0, per_min=None), 1.0, None)
    """
    short = re.sub(
        r"[\[\]()^*{}]|of water.*", "", text.lower().replace("²", "2").replace("⁻¹", "-1")
    )
    short = re.sub(r"(kg|l) ?(/ ?m2|\.?m-2)", "mm", re.sub("[ _]per[ _]", "/", short)).strip()
    found = re.fullmatch(
        r"(0\.\d*[1-9])? ?([a-z]+)(?: ?[/_] ?([1-9][0-9]{0,3})? ?([a-z]+)|[ .]+([a-z]+)-1)?",
        re.sub(r"^mm(hr?)(-1)?$", r"mm/\1", short),
    )
    if not found or found[2] not in METRES_IN:
        return None
    mm, period = float(found[1] or 1) * METRES_IN[found[2]] * 1000, found[4] or found[5]
    if period is None or period in ("step", "timestep"):
        return RainUnits(mm)
    # In climate files, mm/m is rain in a month.
    minutes = 30 * 1440.0 if period in ("m", "month", "mon") else MINUTES_IN.get(period)
    return RainUnits(mm, minutes * int(found[3] or 1)) if minutes else None


def metres_in(text: str) -> float | None:
    """The metres in a unit of length, which may be followed by its datum.

    >>> metres_in("[ft]"), metres_in("m NGF"), metres_in("m/s")
    (0.3048, 1.0, None)
    """
    first = re.split(r"[ ,+_]", text.lower().strip("[]() "))[0]
    return METRES_IN.get(plain(text)) or METRES_IN.get(DATUM.sub("", first))


def length_unit(
    source: Source, declared: str, names: Sequence[str], crs: CRS | None, comments: str = ""
) -> str:
    """The unit of heights or depths: typed, or in the metadata, the CRS or at the end of a name.
    It is "" if nothing speaks of one, and asked about if they disagree or only hint."""
    up = [axis.unit_name for axis in (crs.axis_info if crs else []) if axis.direction == "up"]
    said = dict.fromkeys(filter(None, [declared, *up]), "as its metadata says")
    hinted = {"ft": "like its coordinates"} if in_feet(crs) else {}
    noted = [unit for unit in units_named(comments, metres_in) if metres_in(unit) != 1]
    hinted |= dict.fromkeys(noted, "as the text above the table may say")
    for name in names:
        ending = rf"(?:.*[a-z]_|.*(?<!\d)\d+[a-z]+_)?{LENGTH}(?:_(?:max|\d+))*"
        if found := re.search(rf"[(\[]{LENGTH}[)\]]", name) or re.fullmatch(ending, words(name)):
            said.setdefault(found[1], "as its name says")
        elif (found := re.search(LENGTH, words(name))) and metres_in(found[1]) != 1:
            hinted[found[1]] = "as its name may say"
    readings = said or (hinted | {"m": "metres"} if hinted else {"": ""})
    distinct = {round(metres_in(unit) or 0, 4): unit for unit in readings}.values()
    unit = source.decide("units", "Which units?", {unit: readings[unit] for unit in distinct})
    if unit and metres_in(unit) is None:
        raise InputError(
            f"{source} is in {unit}, which is no length. Check that it is the right file."
        )
    return unit


def offset_m(source: Source) -> float:
    """What `::offset` adds to heights to put them on the DEM's datum, such as `-1.2` or `4ft`."""
    text = source.get("offset") or "0"
    typed = re.fullmatch(rf"([-+]?{NUMBER}) ?([a-z]*)", text.lower().replace("\u2212", "-"))
    if not typed or not (scale := metres_in(typed[2] or "m")):
        raise InputError(f"{source}: ::offset is {text!r}. Give metres, as in -1.25, or add ft.")
    return float(typed[1].replace(",", ".")) * scale


def m3_s_in(text: str) -> float | None:
    """The cubic metres a second in a unit of flow.

    >>> m3_s_in("m³/s"), m3_s_in("L/s"), m3_s_in("mm")
    (1.0, 0.001, None)
    """
    short = re.sub(r"cubic (m|f)\w+", lambda unit: "m3" if unit[1] == "m" else "ft3", text.lower())
    short = re.sub(r"\blit(er|re)s?", "l", short)
    return M3_S_IN.get(re.sub(r" per |(?<=sec)ond|[^a-z0-9]", "", short.replace("³", "3")))


def header_units(header: str) -> str:
    """What a header gives after its first word, or in brackets.

    >>> [header_units(h) for h in ("Débit (m3/s)", "rain_mm_h", "Level in cm", "FlowCfs", "level")]
    ['m3/s', 'mm_h', 'cm', 'Cfs', '']
    """
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", header.strip())
    found = re.search(r"[(\[](.+)[)\]]", header) or HEADER_UNITS.search(spaced)
    units = found[1].strip() if found else ""
    rest = PREPOSITION.sub("", units)
    return rest if HEADER_UNITS.match(rest) else units


def units_named(text: str, is_unit: Callable[[str], object]) -> list[str]:
    """The units that a header or a comment names. The unit of a figure, as in 12 m, is not one.

    >>> units_named("Stage in feet, zero at 12.5 m; datum (cm)", metres_in)
    ['feet', 'cm']
    """
    found = []
    for phrase in re.split(r"[()\[\],;:=#]|\. |\.$| - ", _with_factors(text)):
        parts = phrase.split()
        for start, word in enumerate(parts):
            if word.lower() == "in" and len(parts) > start + 1 and parts[start + 1] != "/":
                continue
            spans = (" ".join(parts[start:end]) for end in range(start + 4, start, -1))
            unit = next((span for span in spans if is_unit(span)), None)
            if unit and not (start and re.fullmatch(r"[-+<>]?[\d.]+", parts[start - 1])):
                found.append(word if is_unit(word) == is_unit(unit) else unit)
                break
    return found


def has_other_factor(text: str) -> bool:
    """Whether a text scales its unit in a way that `units_named` does not read.

    >>> has_other_factor("rain (1/10 mm)"), has_other_factor("rain (mm x 10)")
    (False, True)
    """
    return bool(ANY_FACTOR.search(_with_factors(text)))


def _with_factors(text: str) -> str:
    for pattern, factor in FACTORS:
        text = re.sub(rf"(?i)\b{pattern}", factor, text)
    return text
