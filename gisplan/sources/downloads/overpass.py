"""Streets and features from Overpass, through OSMnx, one modest query at a time."""

import gzip
import json
import math
import socket
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import pairwise, product
from pathlib import Path
from typing import Any

import numpy as np
import osmium

from gisplan.errors import InputError
from gisplan.progress import report
from gisplan.sources.downloads.transfer import (
    USER_AGENT,
    NotThereError,
    PassingError,
    Service,
    Transfer,
    cached,
    stored,
)
from gisplan.sources.geometry.crs import Bounds, describe, sides_m
from gisplan.sources.limits import MAX_DOWNLOAD_KM2, check_limit
from gisplan.sources.osm import tags as meaning
from gisplan.storage import cache

QUERY_S = 180
SERVICE = Service(
    "the streets",
    "GISPLAN_OVERPASS_URL",
    "https://overpass-api.de/api",
    "Give an OpenStreetMap extract with --osm FILE.",
    silence_s=QUERY_S + 30,
    busy_wait_s=30,
)
TILE_M = 12_000


def download_osm(bounds: Bounds) -> Path:
    """A PBF file of everything that a district uses inside `bounds`."""
    km2 = math.prod(sides_m(bounds)) / 1e6
    where = f"The area {describe(bounds)}"
    check_limit(where, km2, MAX_DOWNLOAD_KM2, "km2 to download", SERVICE.instead)
    transfer = Transfer(SERVICE)
    queries = [_query(tile) for tile in _tiles(bounds)]
    name = f"download-{cache.content_key(transfer.url, queries)}.osm.pbf"
    if path := cached(name):
        return path
    written: set[tuple[str, int]] = set()
    streets = 0
    with cache.storing(name) as draft, osmium.SimpleWriter(draft) as writer:
        for number, query in enumerate(queries):
            report(f"Downloading {SERVICE.subject}", number / len(queries))
            for element in _elements(transfer, query):
                if (key := (element["type"], element["id"])) not in written:
                    written.add(key)
                    _write(writer, element)
                    streets += key[0] == "way" and "highway" in element.get("tags", {})
        if not streets:
            raise InputError(
                f"{where} has no streets in OpenStreetMap. "
                "Check that longitude comes before latitude."
            )
    return stored(name)


def _tiles(bounds: Bounds) -> list[Bounds]:
    wide, tall = (math.ceil(side / TILE_M) for side in sides_m(bounds))
    columns = pairwise(np.linspace(bounds[0], bounds[2], wide + 1).tolist())
    rows = pairwise(np.linspace(bounds[1], bounds[3], tall + 1).tolist())
    return [(west, south, east, north) for (west, east), (south, north) in product(columns, rows)]


def _query(tile: Bounds) -> str:
    """Numbers and our own tags only: nothing that a user typed goes into a query."""
    west, south, east, north = tile
    box = f"({south:.6f},{west:.6f},{north:.6f},{east:.6f})"
    values: dict[str, list[str]] = {}
    for tag in sorted(meaning.AREA_TAGS):
        key, _, value = tag.partition("=")
        values.setdefault(key, []).append(value)
    areas = ['["building"]', *(f'["{k}"~"^({"|".join(v)})$"]' for k, v in values.items())]
    lines = ['["highway"]', '["waterway"]', '["railway"]', '["natural"="coastline"]']
    lines += [f'["{key}"="{value}"]' for key, value in meaning.DEFENCES]
    parts = [
        *(f"node{wanted}{box};" for wanted in areas),
        *(f"way{wanted}{box};" for wanted in lines + areas),
        *(f'relation["type"="multipolygon"]{wanted}{box};' for wanted in [*areas, lines[0]]),
    ]
    return f"[out:json][timeout:{QUERY_S}];({''.join(parts)});(._;>;);out;"


def _elements(transfer: Transfer, query: str) -> list[dict[str, Any]]:
    """One tile's reply. Each is cached, so that a failed download resumes where it stopped."""
    name = f"download-{cache.content_key(transfer.url, query)}.json.gz"
    if path := cached(name):
        return list(json.loads(gzip.decompress(path.read_bytes())))
    try:
        with _bounded_osmnx(transfer):
            elements = transfer.retry(partial(_ask, query))
    except NotThereError:
        raise transfer.no_page() from None
    with cache.storing(name) as draft:
        draft.write_bytes(gzip.compress(json.dumps(elements).encode(), 1))
    return elements


@contextmanager
def _bounded_osmnx(transfer: Transfer) -> Iterator[None]:
    """Left alone, OSMnx retries for ever, asks a public DNS service and patches `socket`."""
    from osmnx import settings

    ours = {
        "overpass_url": transfer.url.removesuffix("/interpreter"),
        "overpass_rate_limit": False,
        "doh_url_template": None,
        "use_cache": False,
        "requests_timeout": transfer.service.silence_s,
        "requests_kwargs": {"hooks": {"response": transfer.check_status}},
        "http_user_agent": USER_AGENT,
        "http_referer": USER_AGENT,
    }
    theirs, getaddrinfo = {key: getattr(settings, key) for key in ours}, socket.getaddrinfo
    vars(settings).update(ours)
    try:
        yield
    finally:
        vars(settings).update(theirs)
        socket.getaddrinfo = getaddrinfo


def _ask(query: str) -> list[dict[str, Any]]:
    # The public functions return a finished graph, and hide the remark that marks it as partial.
    from osmnx._overpass import _overpass_request

    try:
        reply = _overpass_request(OrderedDict(data=query))
        elements = [e for e in reply["elements"] if e["type"] in {"node", "way", "relation"}]
        nodes = {e["id"]: (e["lon"], e["lat"]) for e in elements if e["type"] == "node"}
        whole = all(node in nodes for e in elements if e["type"] == "way" for node in e["nodes"])
    except (ValueError, KeyError, TypeError) as error:
        raise PassingError("its reply was cut off, or not what was asked for") from error
    if remark := reply.get("remark"):
        raise PassingError(f"it sent only a part ({str(remark)[:120]!r})", SERVICE.busy_wait_s)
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
