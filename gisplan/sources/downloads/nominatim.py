"""A place's boundary, from Nominatim: one request, named as ours, and cached."""

import json
import re
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import urlencode

import shapely
from shapely.geometry import shape

from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.progress import report
from gisplan.sources.downloads.transfer import Transfer
from gisplan.sources.geometry.crs import widen
from gisplan.sources.places.area import area_m2

# How far a place that is mapped as a point is taken to reach.
REACH_M = {"city": 5000, "town": 3000}
SMALL_REACH_M = 1500
# Namesakes closer than this in Nominatim's importance, which runs from 0 to 1, are a toss-up.
CLEAR_LEAD = 0.15
SAME_PLACE_M = 5000
TOWN_RANK = 16  # counties and prefectures are 12 or less, and quarters 19 or more
TOWN_RANKS = range(13, 21)
SETTLEMENTS = {"city", "town", "village", "hamlet", "municipality", "borough", "suburb", "quarter"}
LARGEST_TOWN_M2 = 2.5e9


@dataclass(frozen=True)
class NamedArea:
    name: str
    boundary: shapely.Geometry
    notes: tuple[Message, ...]


class SearchHit(NamedTuple):
    code: str
    name: str
    kind: str
    rank: int
    importance: float
    geometry: shapely.Geometry
    landuse: bool

    @property
    def is_town(self) -> bool:
        """Whether it is a settlement, and not a dock, a county or a prefecture of the same name."""
        return not self.landuse and (self.kind in SETTLEMENTS or self.rank in TOWN_RANKS)


def find_place(transfer: Transfer, text: str) -> NamedArea:
    """The outline of a named place, or of an OSM object written as R1124039."""
    text = " ".join(text.split())
    if not text:
        raise InputError('--place is empty. Give a town and its country, as in "Moroni, Comoros".')
    report(f"Looking up {text}")
    by_code = re.fullmatch(r"[RWN]\d+", text)
    page, query = ("lookup", {"osm_ids": text}) if by_code else ("search", {"q": text})
    options = urlencode({**query, "format": "jsonv2", "polygon_geojson": 1})
    reply = transfer.file(f"{transfer.url}/{page}?{options}", ".json", _matches)
    matches = _matches(reply.read_bytes())
    if not matches:
        reply.unlink(missing_ok=True)
        raise InputError(
            f"OpenStreetMap has no town or district called {text!r}. Check the spelling and add "
            "the country, or give the area with --bbox or --boundary FILE."
        )
    return _place(_choose(text, matches))


def _matches(body: bytes) -> list[SearchHit]:
    """The results that are places, best first. Shops and streets share their names."""
    results = json.loads(body)
    if not isinstance(results, list):
        raise TypeError("not a list of results")
    return [
        SearchHit(
            f"{result.get('osm_type', '')[:1].upper()}{result.get('osm_id', '')}",
            str(result["display_name"]),
            result.get("addresstype") or result.get("type", ""),
            int(result.get("place_rank", TOWN_RANK)),
            float(result.get("importance") or 0),
            shape(result["geojson"])
            if "geojson" in result
            else shapely.Point(float(result["lon"]), float(result["lat"])),
            result.get("category", result.get("class")) == "landuse",
        )
        for result in results
        if result.get("category", result.get("class", "place")) in {"place", "boundary", "landuse"}
    ]


def _choose(text: str, matches: list[SearchHit]) -> SearchHit:
    best = matches[0]
    around = shapely.box(*widen(best.geometry.bounds, SAME_PLACE_M))
    here = [match for match in matches if match.geometry.envelope.intersects(around)]
    rivals = [m for m in matches if m not in here and m.importance > best.importance - CLEAR_LEAD]
    if rivals:
        listed = "; ".join(f"{match.name} ({match.code})" for match in [best, *rivals][:6])
        raise InputError(
            f"{text!r} could be several places: {listed}. "
            f"Add its region or country, or give its code, as in --place {best.code}."
        )
    towns = [match for match in here if match.is_town]
    if not towns or towns[0].geometry.area:
        return (towns or [best])[0]
    # A town is often mapped twice: as a point, and as the boundary round it.
    point = towns[0]
    outlines = (
        match
        for match in towns
        if match.geometry.area
        and match.geometry.envelope.covers(point.geometry)
        and match.rank <= point.rank + 2
        and area_m2(match.geometry) <= LARGEST_TOWN_M2
    )
    return next(outlines, point)


def _place(match: SearchHit) -> NamedArea:
    if match.geometry.area:
        outline = shapely.make_valid(match.geometry, method="structure", keep_collapsed=False)
        return NamedArea(match.name, outline, (message("sources.place", name=match.name),))
    reach_m = REACH_M.get(match.kind, SMALL_REACH_M)
    note = message("sources.place_point", name=match.name, side_km=2 * reach_m / 1000)
    return NamedArea(match.name, shapely.box(*widen(match.geometry.bounds, reach_m)), (note,))
