"""Streets and features from Overpass, one modest query at a time; or the name of an extract."""

import gzip
import json
import math
from collections.abc import Iterator
from functools import partial
from itertools import pairwise, product
from pathlib import Path
from typing import Any

import numpy as np
import osmium
import requests
import shapely

from gisplan.errors import InputError
from gisplan.progress import report
from gisplan.sources.downloads.transfer import PassingError, Transfer, kept
from gisplan.sources.geometry.crs import Bounds, describe, sides_m, widen
from gisplan.sources.osm import tags as meaning

QUERY_S = 180
SQUARE_M, SMALLEST_SQUARE_M = 12_000, 500
MARGIN_M = 1500


def download_osm(transfer: Transfer, bounds: Bounds, land: shapely.Geometry) -> Path:
    """A PBF file of all that a district uses near `land`, and of the water in all of `bounds`."""
    squares = {square: _is_near(square, land) for square in _squares(bounds, SQUARE_M)}
    return kept(
        [transfer.url, [_query(*each) for each in squares.items()]],
        ".osm.pbf",
        partial(_write_squares, transfer, squares, bounds),
    )


def _write_squares(
    transfer: Transfer, squares: dict[Bounds, bool], bounds: Bounds, path: Path
) -> None:
    written: set[tuple[str, int]] = set()
    streets = 0
    with osmium.SimpleWriter(path) as writer:
        for number, square in enumerate(squares):
            report(f"Downloading {transfer.subject}", number / len(squares))
            for element in _elements(transfer, square, squares[square]):
                if (key := (element["type"], element["id"])) not in written:
                    written.add(key)
                    _write(writer, element)
                    streets += key[0] == "way" and "highway" in element.get("tags", {})
    if not streets:
        raise InputError(
            f"The area {describe(bounds)} has no streets in OpenStreetMap. "
            "Check that longitude comes before latitude."
        )


def mapped_ground(bounds: Bounds, land: shapely.Geometry) -> shapely.Geometry:
    """Where `download_osm` takes everything."""
    near = [square for square in _squares(bounds, SQUARE_M) if _is_near(square, land)]
    return shapely.union_all([shapely.box(*square) for square in near])


def name_extract(transfer: Transfer, area: shapely.Geometry) -> str | None:
    """The address of Geofabrik's smallest extract that holds the area."""
    index = transfer.file(f"{transfer.url}/index-v1.json", ".json", _extracts)
    extracts = _extracts(index.read_bytes())
    holding = [(s.area, url) for s, url in extracts if s.intersection(area).area > 0.99 * area.area]
    return min(holding)[1] if holding else None


def _extracts(body: bytes) -> list[tuple[shapely.Geometry, str]]:
    return [
        (shapely.make_valid(shapely.geometry.shape(outline)), each["properties"]["urls"]["pbf"])
        for each in json.loads(body)["features"]
        if (outline := each["geometry"])
    ]


def _is_near(square: Bounds, land: shapely.Geometry) -> bool:
    return bool(land.intersects(shapely.box(*widen(square, MARGIN_M))))


def _squares(bounds: Bounds, side_m: float) -> list[Bounds]:
    wide, tall = (math.ceil(side / side_m) for side in sides_m(bounds))
    columns = pairwise(np.linspace(bounds[0], bounds[2], wide + 1).tolist())
    rows = pairwise(np.linspace(bounds[1], bounds[3], tall + 1).tolist())
    return [(west, south, east, north) for (west, east), (south, north) in product(columns, rows)]


def _query(square: Bounds, everything: bool) -> str:
    """The query for one square. It holds only numbers and our own tags, never a user's text."""
    west, south, east, north = square
    box = f"({south:.6f},{west:.6f},{north:.6f},{east:.6f})"
    values: dict[str, list[str]] = {}
    for tag in sorted(meaning.AREA_TAGS if everything else meaning.WATERS):
        key, _, value = tag.partition("=")
        values.setdefault(key, []).append(value)
    areas = [f'["{key}"~"^({"|".join(words)})$"]' for key, words in values.items()]
    lines, streets = ['["waterway"]', '["natural"="coastline"]'], []
    if everything:
        areas, streets = ['["building"]', *areas], ['["highway"]']
        lines += [*streets, '["railway"]', *(f'["{k}"="{v}"]' for k, v in meaning.DEFENCES)]
    parts = [
        *(f"node{wanted}{box};" for wanted in areas),
        *(f"way{wanted}{box};" for wanted in lines + areas),
        *(f'relation["type"="multipolygon"]{wanted}{box};' for wanted in areas + streets),
    ]
    return f"[out:json][timeout:{QUERY_S}];({''.join(parts)});(._;>;);out;"


def _elements(transfer: Transfer, square: Bounds, everything: bool) -> Iterator[dict[str, Any]]:
    """One square, in parts if it times out. Each reply is cached, so that a download resumes."""
    query, side_m = _query(square, everything), max(sides_m(square))

    def write(path: Path) -> None:
        reply = transfer.retry(partial(_ask, transfer, query))
        if reply is None and side_m < 2 * SMALLEST_SQUARE_M:
            raise transfer.failure(f"it timed out even on a square of {side_m:.0f} m")
        path.write_bytes(gzip.compress(json.dumps(reply).encode(), 1))

    elements = json.loads(
        gzip.decompress(kept([transfer.url, query], ".json.gz", write).read_bytes())
    )
    yield from elements or ()
    for part in _squares(square, 0.51 * side_m) if elements is None else ():
        yield from _elements(transfer, part, everything)


def _ask(transfer: Transfer, query: str) -> list[dict[str, Any]] | None:
    """A query's elements, or None if the service times out or says that it is too large."""
    url = transfer.url.removesuffix("/interpreter") + "/interpreter"
    try:
        body, _ = transfer.request(url, {"data": query})
    except requests.ReadTimeout:
        return None
    try:
        reply = json.loads(body)
        elements = [e for e in reply["elements"] if e["type"] in {"node", "way", "relation"}]
        nodes = {e["id"]: (e["lon"], e["lat"]) for e in elements if e["type"] == "node"}
        whole = all(node in nodes for e in elements if e["type"] == "way" for node in e["nodes"])
    except (ValueError, KeyError, TypeError) as error:
        raise PassingError("its reply was cut off, or not what was asked for") from error
    remark = str(reply.get("remark") or "")
    if "timed out" in remark or "out of memory" in remark:
        return None
    if remark:
        raise PassingError(f"it sent only a part ({remark[:120]!r})", transfer.service.busy_wait_s)
    if not whole:
        raise PassingError("it sent streets without their nodes")
    return elements


def _write(writer: osmium.SimpleWriter, element: dict[str, Any]) -> None:
    common, kinds = {"id": element["id"], "tags": element.get("tags", {})}, osmium.osm.mutable
    if element["type"] == "node":
        writer.add_node(kinds.Node(location=(element["lon"], element["lat"]), **common))
    elif element["type"] == "way":
        writer.add_way(kinds.Way(nodes=element["nodes"], **common))
    else:
        members = [(m["type"][0], m["ref"], m.get("role", "")) for m in element.get("members", [])]
        writer.add_relation(kinds.Relation(members=members, **common))
