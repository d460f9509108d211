"""Depths as people write them: a class such as `0.5-1 m`, `::classes` and `::depth_m`."""

import re
from collections.abc import Iterable

from gisplan.errors import InputError
from gisplan.sources.depths.model import DEEPEST_M
from gisplan.sources.files.source import Source
from gisplan.sources.files.units import metres_in
from gisplan.sources.typed.quantities import NUMBER

OVER = r"^(>|≥|over|more|above|greater|plus|sup)|\+$"
JUST_OVER_M = 0.01


def class_depth_m(text: str, usual_m: float = 1.0) -> float | None:
    """The deep end of a depth class, as its shallow end would understate the danger.

    >>> [class_depth_m(text) for text in ("0,5 - 1 m", "< 30 cm", "> 2", "deep")]
    [0.99, 0.29, 2.01, None]
    """
    words = text.strip().lower()
    found = re.findall(rf"({NUMBER}) ?([a-z]*)", words)
    if not 1 <= len(found) <= 2:
        return None
    last_m = metres_in(found[-1][1]) or usual_m
    ends_m = [
        float(number.replace(",", ".")) * (metres_in(unit) or last_m) for number, unit in found
    ]
    if len(found) == 1 and re.search(OVER, re.sub(r"^h ?", "", words)):
        return round(ends_m[0] + JUST_OVER_M, 4)
    if len(found) == 2 or re.search(r"<|≤|under|less|below|up to|moins|inf", words):
        return round(max(max(ends_m) - JUST_OVER_M, 0), 4)
    return ends_m[0] if re.fullmatch(rf"{NUMBER} ?[a-z]*", words) else None


def typed_m(source: Source, text: str) -> float:
    """A depth that the user typed after the file's name."""
    depth_m = class_depth_m(text)
    if depth_m is None or depth_m > DEEPEST_M:
        raise InputError(f"{source}: {text!r} is not a depth. Give metres, as in 0.5.")
    return depth_m


def typed_classes_m(source: Source, found: Iterable[str]) -> dict[str, float]:
    """The depth that `::classes=low:0.3,high:1` gives each class in the file. Class 0 is dry."""
    pairs = (pair.rpartition(":") for pair in (source.get("classes") or "").split(",") if pair)
    typed = {"0": 0.0} | {name.strip().casefold(): typed_m(source, m) for name, _, m in pairs}
    names = sorted(set(found) - {""})
    if missing := [name for name in names if name.casefold() not in typed]:
        form = ",".join(f"{name}:METRES" for name in names[:12] if name != "0")
        question = f"How deep is the class {missing[0]!r}, and every other?"
        source.ask("classes", question, {form: "0 for one that is dry"})
        source.settle()
    return {name: typed[name.casefold()] for name in names}
