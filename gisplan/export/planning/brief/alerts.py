"""A zone's alert in the Common Alerting Protocol 1.2, as a draft. Its schema fixes the order."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any
from uuid import uuid4
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import shapely

NAMESPACE = "urn:oasis:names:tc:emergency:cap:1.2"
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
GRID_DEG = 1e-5  # about a metre
SLIVER_DEG2 = 1e-8


def draft_alert(texts: dict[str, str], lang: str, area: Any, likely: bool) -> bytes:
    """`texts` has `note`, `event`, `headline`, `description`, `instruction` and `areaDesc`."""
    alert = Element("alert", xmlns=NAMESPACE)
    # CAP writes UTC as -00:00.
    sent = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S}-00:00"
    _add(alert, identifier=str(uuid4()), sender="gisplan", sent=sent, status="Draft")
    _add(alert, msgType="Alert", scope="Public", note=texts["note"])
    info = SubElement(alert, "info")
    _add(info, language=lang, category="Met", event=texts["event"], responseType="Evacuate")
    _add(info, urgency="Expected", severity="Severe", certainty="Likely" if likely else "Possible")
    _add(info, **{name: texts[name] for name in ("headline", "description", "instruction")})
    place = SubElement(info, "area")
    _add(place, areaDesc=texts["areaDesc"])
    for ring in outlines(area):
        _add(place, polygon=" ".join(f"{lat:.5f},{lon:.5f}" for lon, lat in ring.coords))
    indent(alert)
    return bytes(tostring(alert, encoding="utf-8", xml_declaration=True)) + b"\n"


def own_areas(nested: list[Any]) -> list[Any]:
    """Each zone without those before it, unless that leaves nothing of it."""
    rings = [(outer.difference(inner), outer) for inner, outer in pairwise(nested)]
    return nested[:1] + [ring if any(outlines(ring)) else whole for ring, whole in rings]


def outlines(area: Any) -> Iterator[shapely.LinearRing]:
    """CAP has no holes, so a polygon is cut in two through each of its own.

    >>> ring = shapely.box(0, 0, 3, 3).difference(shapely.box(1, 1, 2, 2))
    >>> [shapely.Polygon(part).area for part in outlines(ring)]
    [4.0, 4.0]
    """
    for part in shapely.get_parts(shapely.get_parts(area)):
        if part.area < SLIVER_DEG2:
            continue
        holes = [hole for hole in map(shapely.Polygon, part.interiors) if hole.area >= SLIVER_DEG2]
        if not holes:
            yield part.exterior.simplify(GRID_DEG)
            continue
        (west, south, east, north), cut = part.bounds, holes[0].centroid.x
        for side in (shapely.box(west, south, cut, north), shapely.box(cut, south, east, north)):
            yield from outlines(part.intersection(side))


def _add(parent: Element, **texts: str) -> None:
    for name, text in texts.items():
        SubElement(parent, name).text = NOT_XML.sub(" ", text)
