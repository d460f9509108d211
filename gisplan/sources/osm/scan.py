"""Two passes of pyosmium over a file, keeping only the objects that a district can use."""

import bz2
import gzip
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from xml.parsers import expat

import numpy as np
import osmium
import shapely

from gisplan.arrays import FloatArray
from gisplan.errors import InputError
from gisplan.progress import report
from gisplan.sources.files.limits import MAX_OSM_FEATURES, MAX_OSM_MB, check_limit
from gisplan.sources.files.source import Source, reading
from gisplan.sources.geometry.crs import Bounds, widen
from gisplan.sources.osm import tags as meaning
from gisplan.sources.osm.tags import Tags
from gisplan.sources.osm.ways import is_ford, is_over_culvert, is_street, stopped_by

FORMATS = {b"\x1f\x8b": "osm.gz", b"BZh": "osm.bz2", b"\x00\x00": "pbf"}
STREET_KEYS = ("highway", "barrier", "locked", "access", "ford", "tunnel", "culvert")
INDEX_ON_DISK_ABOVE_MB = 300
LARGEST_BUILDING_M = 1000
SMALLER = "Give a smaller area with --bbox, or cut the file with `osmium extract`."


class Feature(NamedTuple):
    osm_id: int
    tags: Tags
    shape: Any


class Way(NamedTuple):
    """A run of a way's nodes, all of which are in the file."""

    osm_id: int
    tags: Tags
    nodes: list[int]
    points: FloatArray


@dataclass
class Found:
    """The objects that a scan of a file has kept."""

    streets: list[Way] = field(default_factory=list)
    lines: list[Feature] = field(default_factory=list)
    areas: list[Feature] = field(default_factory=list)
    points: list[Feature] = field(default_factory=list)
    barriers: dict[int, tuple[str, ...]] = field(default_factory=dict)  # whom each node stops
    fords: set[int] = field(default_factory=set)  # nodes
    culverts: set[int] = field(default_factory=set)  # nodes
    street_extent: Bounds | None = None  # of those outside the box, to say where they are
    open_water: int = 0  # water bodies whose outline the extract cuts


def scan(source: Source, bounds: Bounds | None) -> Found:
    """Collect what touches `bounds`. The objects may be in any order, and ways may lack nodes."""
    size_mb = source.path.stat().st_size / 1e6
    check_limit(source, size_mb, MAX_OSM_MB, "MB", "Cut it to the region with `osmium extract`.")
    with reading(source, "OpenStreetMap data"), _node_index(size_mb) as index:
        scanner = _Scanner(source, bounds or (-180, -90, 180, 90))
        locations = osmium.NodeLocationsForWays(index)
        locations.ignore_errors()
        tagged = osmium.filter.KeyFilter(*meaning.AREA_KEYS, *STREET_KEYS)
        first = osmium.FileProcessor(_file(source), osmium.osm.NODE | osmium.osm.RELATION)
        for item in first.with_filter(locations).with_filter(tagged):
            (scanner.node if isinstance(item, osmium.osm.Node) else scanner.relation)(item)
        ways = osmium.FileProcessor(_file(source), osmium.osm.WAY)
        if not _has_own_locations(source):
            ways = ways.with_filter(locations)
        for count, way in enumerate(ways, 1):
            scanner.way(way)
            if count % 100_000 == 0:
                report(f"Reading {source.path.name}: {count:,} ways")
                scanner.check_size()
        return scanner.finish()


def header_bounds(source: Source) -> Bounds | None:
    """The box in the file's header."""
    with reading(source, "OpenStreetMap data"):
        with osmium.io.Reader(_file(source), osmium.osm.NOTHING) as reader:
            box = reader.header().box()
        if not box.valid():
            return None
        return box.bottom_left.lon, box.bottom_left.lat, box.top_right.lon, box.top_right.lat


def _format(source: Source) -> str:
    """The format that the file's first bytes show, whatever it is called."""
    with source.path.open("rb") as file:
        head = file.read(2000)
        file.seek(max(source.path.stat().st_size - 2000, 0))
        tail = file.read()
    kind = next((kind for magic, kind in FORMATS.items() if head.startswith(magic)), "osm")
    if kind == "osm" and b"<osm" not in head.replace(b"\x00", b""):
        raise InputError(f"{source} is not OpenStreetMap data. Give a .osm.pbf or .osm file.")
    if kind == "osm" and b"<remark> runtime error" in tail:
        raise InputError(f"{source} is an Overpass reply that broke off. Download it again.")
    return kind


def _file(source: Source) -> Any:
    kind, path = _format(source), str(source.path.absolute())
    if not path.isascii() and source.path.stat().st_size < INDEX_ON_DISK_ABOVE_MB * 1e6:
        # On Windows, libosmium opens only names in the local code page.
        return osmium.io.FileBuffer(source.path.read_bytes(), kind)
    return osmium.io.File(path, kind)


def _marked_deleted(source: Source) -> set[tuple[str, int]]:
    """The objects that JOSM saved with `action="delete"`, which libosmium does not read, and
    those whose last version is not visible, which would leave an earlier one standing."""
    openers: dict[str, Any] = {"osm": open, "osm.gz": gzip.open, "osm.bz2": bz2.open}
    deleted: set[tuple[str, int]] = set()
    if (opener := openers.get(_format(source))) is None:
        return deleted

    def note(element: str, attributes: dict[str, str]) -> None:
        if element in ("node", "way", "relation"):
            gone = attributes.get("action") == "delete" or attributes.get("visible") == "false"
            (deleted.add if gone else deleted.discard)((element, int(attributes["id"])))

    with opener(source.path, "rb") as file:
        # Parsing in Python is slow, so look for the word first.
        text = b""
        while b"delete" not in text and not re.search(rb"visible=.false", text):
            if not (chunk := file.read(1 << 22)):
                return deleted
            text = text[-16:] + chunk.replace(b"\x00", b"")
        file.seek(0)
        parser = expat.ParserCreate()
        parser.StartElementHandler = note
        parser.ParseFile(file)
    return deleted


def _has_own_locations(source: Source) -> bool:
    """Whether ways hold their nodes' positions, as after Overpass's `out geom`."""
    ways: Any = osmium.FileProcessor(_file(source), osmium.osm.WAY)
    return next((any(node.location.valid() for node in way.nodes) for way in ways), False)


@contextmanager
def _node_index(size_mb: float) -> Iterator[Any]:
    if size_mb < INDEX_ON_DISK_ABOVE_MB:
        yield osmium.index.create_map("flex_mem")
        return
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        yield osmium.index.create_map(f"sparse_file_array,{Path(folder) / 'nodes'}")


class _Scanner:
    """Receives nodes and relations, then ways."""

    def __init__(self, source: Source, bounds: Bounds) -> None:
        self.source = source
        self.bounds = bounds
        self.around = widen(bounds, LARGEST_BUILDING_M)
        self.found = Found()
        self.rings: list[Way] = []
        self.relations: list[tuple[int, Tags, list[int]]] = []
        self.members: dict[int, list[FloatArray]] = {}
        self.squares: dict[int, Tags] = {}  # for each way that outlines a square, the square's tags
        self.holes: dict[
            int, tuple[Tags, list[int]]
        ] = {}  # for each inner way: those, and outlines
        self.rims: list[Way] = []  # of the holes
        self.deleted = _marked_deleted(source)
        self.last_way = 0
        self.factory = osmium.geom.WKBFactory()

    def node(self, node: Any) -> None:
        if not _within(node.location, self.around) or self._is_deleted("node", node):
            return
        tags = _tags(node)
        if stopped := stopped_by(tags):
            self.found.barriers[node.id] = stopped
        if is_ford(tags):
            self.found.fords.add(node.id)
        if is_over_culvert(tags):
            self.found.culverts.add(node.id)
        if _within(node.location, self.bounds) and meaning.is_area(tags):
            self.found.points.append(Feature(node.id, tags, shapely.Point(node.lon, node.lat)))

    def relation(self, relation: Any) -> None:
        tags = _tags(relation)
        if tags.get("type") != "multipolygon" or self._is_deleted("relation", relation):
            return
        ways = [member.ref for member in relation.members if member.type == "w"]
        if is_street(tags):
            outer = [m.ref for m in relation.members if m.type == "w" and m.role != "inner"]
            self.holes.update({way: (tags, outer) for way in ways if way not in outer})
            self.squares.update(dict.fromkeys(outer, tags))
        if meaning.is_area(tags):
            self.relations.append((relation.id, tags, list(dict.fromkeys(ways))))
            self.members.update({way: [] for way in ways})

    def way(self, way: Any) -> None:
        nodes, osm_id = way.nodes, way.id
        if osm_id == self.last_way:
            self._forget(osm_id)
        self.last_way = osm_id
        if len(nodes) < 2 or self._is_deleted("way", way):
            return
        start = nodes[0].location
        inside = _within(start, self.bounds)
        member = osm_id in self.members
        far = not inside and not member and start.valid() and not _within(start, self.around)
        if far and "building" in way.tags:
            return
        runs = self._runs(way)
        if member:
            self.members[osm_id] = [points for _, points in runs]
        near = [run for run in runs if inside or _touches(run[1], self.bounds)]
        if near:
            self._keep(way, near)
        elif runs and not self.found.streets and "highway" in way.tags:
            x, y = runs[0][1][0]
            west, south, east, north = self.found.street_extent or (x, y, x, y)
            self.found.street_extent = min(west, x), min(south, y), max(east, x), max(north, y)

    def check_size(self) -> None:
        kept = len(self.found.streets) + len(self.rings)
        check_limit(self.source, kept, MAX_OSM_FEATURES, "or more features in the area", SMALLER)

    def finish(self) -> Found:
        self.found.streets += [*self._ways_to_holes()]
        if self.rings:
            owner = np.repeat(np.arange(len(self.rings)), [len(r.points) for r in self.rings])
            points = np.concatenate([ring.points for ring in self.rings])
            polygons = shapely.polygons(shapely.linearrings(points, indices=owner))
            broken = ~shapely.is_valid(polygons)
            polygons[broken] = _repaired(polygons[broken])
            pairs = zip(self.rings, polygons, strict=True)
            self.found.areas += [Feature(ring.osm_id, ring.tags, shape) for ring, shape in pairs]
        for relation in self.relations:
            self._assemble(*relation)
        keep = ~shapely.is_empty([area.shape for area in self.found.areas])
        self.found.areas = [area for area, kept in zip(self.found.areas, keep, strict=True) if kept]
        for objects in (self.found.streets, self.found.lines, self.found.areas, self.found.points):
            objects.sort(key=lambda item: item.osm_id)
        return self.found

    def _ways_to_holes(self) -> Iterator[Way]:
        """Where a street meets a hole in a square, a way from there to the square's outline."""
        wanted = {node for rim in self.rims for node in rim.nodes}
        met = (
            wanted.intersection(node for way in self.found.streets for node in way.nodes)
            if wanted
            else wanted
        )
        outlines = [way for way in self.found.streets if way.osm_id in self.squares]
        for rim in (rim for rim in self.rims if not met.isdisjoint(rim.nodes)):
            if edges := [way for way in outlines if way.osm_id in self.holes[rim.osm_id][1]]:
                nodes = [node for way in edges for node in way.nodes]
                points = np.concatenate([way.points for way in edges])
                apart = np.linalg.norm(rim.points[:, None] - points, axis=2)
                inner, outer = np.unravel_index(apart.argmin(), apart.shape)
                yield rim
                if apart.min() > 0:
                    link = np.array([rim.points[inner], points[outer]])
                    yield rim._replace(nodes=[rim.nodes[inner], nodes[outer]], points=link)

    def _is_deleted(self, element: str, item: Any) -> bool:
        return bool(item.deleted) or (element, item.id) in self.deleted

    def _forget(self, osm_id: int) -> None:
        """Drop a way's earlier version: a file with history lists each version in turn."""
        for kept in (self.found.streets, self.found.lines, self.rings, self.rims):
            while kept and kept[-1].osm_id == osm_id:
                kept.pop()

    def _keep(self, way: Any, runs: list[tuple[slice, FloatArray]]) -> None:
        osm_id, tags = way.id, _tags(way)
        if street := (tags if is_street(tags) else self.squares.get(osm_id)):
            self.found.streets += _as_ways(way, street, runs)
        elif osm_id in self.holes:
            self.rims += _as_ways(way, self.holes[osm_id][0], runs)
        if meaning.is_line(tags):
            self.found.lines += [Feature(osm_id, tags, shapely.LineString(xy)) for _, xy in runs]
        if way.is_closed() and meaning.is_area(tags):
            points = runs[0][1]
            if len(points) == len(way.nodes) > 3:
                self.rings.append(Way(osm_id, tags, [], points))
            elif meaning.first_match(tags, meaning.WATERS):
                self.found.open_water += 1

    def _assemble(self, osm_id: int, tags: Tags, ways: list[int]) -> None:
        runs = [points for way in ways for points in self.members[way]]
        if not runs or not _touches(np.concatenate(runs), self.bounds):
            return
        outline = shapely.union_all([shapely.LineString(points) for points in runs])
        shape = shapely.build_area(outline)
        # With its outer ring cut, a lake's islands would be taken for the lake.
        cut = not shapely.boundary(outline).is_empty or not all(map(self.members.get, ways))
        if shape.is_empty or (cut and not shape.covers(outline)):
            self.found.open_water += bool(meaning.first_match(tags, meaning.WATERS))
        else:
            self.found.areas.append(Feature(osm_id, tags, _repaired(shape)))

    def _runs(self, way: Any) -> list[tuple[slice, FloatArray]]:
        """The stretches of a way whose nodes are in the file, and their coordinates."""
        try:
            line = self.factory.create_linestring(way.nodes, osmium.geom.ALL)
            return [(slice(None), np.frombuffer(bytes.fromhex(line), offset=9).reshape(-1, 2))]
        except osmium.InvalidLocationError:
            points = np.array([self._position(node) for node in way.nodes])
        known = np.concatenate([[False], np.isfinite(points[:, 0]), [False]])
        spans = np.flatnonzero(np.diff(known)).reshape(-1, 2)
        return [(slice(a, b), points[a:b]) for a, b in spans if b - a > 1]

    def _position(self, node: Any) -> tuple[float, float]:
        if node.location.valid():
            return node.lon, node.lat
        return self._drawn.get(node.ref, (np.nan, np.nan)) if node.ref < 0 else (np.nan, np.nan)

    @cached_property
    def _drawn(self) -> dict[int, tuple[float, float]]:
        """The nodes added in an editor, whose negative numbers the location index cannot hold."""
        nodes: Any = osmium.FileProcessor(_file(self.source), osmium.osm.NODE)
        return {n.id: (n.lon, n.lat) for n in nodes if n.id < 0 and n.location.valid()}


def _as_ways(way: Any, tags: Tags, runs: list[tuple[slice, FloatArray]]) -> list[Way]:
    listed = way.nodes
    nodes = [listed[index].ref for index in range(len(listed))]
    return [Way(way.id, tags, nodes[span], points) for span, points in runs]


def _tags(item: Any) -> dict[str, str]:
    # Stopping at the last tag saves the C++ exception that ends the iteration, which is slow.
    return dict(islice(item.tags, len(item.tags)))


def _repaired(polygons: Any) -> Any:
    return shapely.make_valid(polygons, method="structure", keep_collapsed=False)


def _within(location: Any, box: Bounds) -> bool:
    return bool(
        location.valid() and box[0] <= location.lon <= box[2] and box[1] <= location.lat <= box[3]
    )


def _touches(points: FloatArray, box: Bounds) -> bool:
    (west, south), (east, north) = points.min(axis=0), points.max(axis=0)
    return bool(west <= box[2] and east >= box[0] and south <= box[3] and north >= box[1])
