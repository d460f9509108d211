"""What GRIB's own metadata says of the bands that GDAL finds: parameter, units and period."""

import re
from collections.abc import Mapping, Sequence

from gisplan.sources.grids.frame import Frame
from gisplan.sources.grids.names import Wanted

# GRIB2 product templates for a period, and the codes of tables 4.10 and 4.4 in them.
PERIOD_TEMPLATES = {"8", "9", "10", "11", "12"}
AVERAGE, ACCUMULATION = 0, 1
MINUTES_IN = {0: 1, 1: 60, 2: 1440, 10: 180, 11: 360, 12: 720, 13: 1 / 60}


def grib_frames(
    frames: Sequence[Frame], tags: Sequence[Mapping[str, str]], wanted: Wanted
) -> list[Frame]:
    """The records of one parameter. GFS has two that end together: the shorter period is kept."""
    described = list(map(_described, frames, tags))
    chosen = wanted.choose(frames[0].source, {frame.names[0]: frame.names for frame in described})
    kept: dict[object, Frame] = {}
    for frame, own in zip(described, tags, strict=True):
        if frame.names[0] == chosen:
            member = own.get("grib_pds_pdtn") not in ("0", "8") and id(frame)
            key = own.get("grib_ref_time"), own.get("grib_short_name"), frame.end_min, member
            kept[key] = max(kept.get(key, frame), frame, key=lambda each: each.start_min or 0)
    return list(kept.values())


def _described(frame: Frame, tags: Mapping[str, str]) -> Frame:
    """The frame with the name, units and period in its tags.

    An average rate becomes the total of its period, so that periods can be taken apart.
    """
    element, comment = tags.get("grib_element", ""), tags.get("grib_comment", "")
    template = [
        int(code)
        for code in re.findall(r"-?\d+", tags.get("grib_pds_template_assembled_values", ""))
    ]
    units = re.sub(r"kg/\(m\^2[ *]s\)", "mm/s", frame.units).strip("[]")
    if template[:2] == [1, 193] and "CENTER=98(" in tags.get("grib_ids", ""):
        element, comment, units = "tp", "Total precipitation", "m"  # not in GDAL's tables
    read, period_min = frame.read, None
    if tags.get("grib_pds_pdtn") in PERIOD_TEMPLATES and len(template) > 6:
        process, _, unit, length = template[-6:-2]
        period_min = length * MINUTES_IN.get(unit, 43_800)
        if units == "mm/s" and process in (AVERAGE, ACCUMULATION):
            units, seconds = "mm", 60 * period_min if process == AVERAGE else 1
            read = lambda window: frame.read(window) * seconds  # noqa: E731
    elif named := re.search(r"_(\d\d)([HM])", element):  # MRMS
        period_min = int(named[1]) * (60 if named[2] == "H" else 1)
    end_min = float(tags["grib_valid_time"].split()[0]) / 60
    start_min = end_min - period_min if period_min else None
    # GDAL appends the hours of an accumulation to its element, as in APCP06.
    names = re.sub(r"\d+m?$", "", element), re.sub(r"^\d+ (hr|min) ", "", comment)
    return Frame(frame.source, frame.grid, read, units, names, end_min, start_min)
