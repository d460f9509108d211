"""A paper's map, as SVG that prints sharply and needs no script. North is up."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from geopandas import GeoDataFrame

from gisplan.arrays import FloatArray
from gisplan.export.frame.basemap import unmapped_water
from gisplan.export.planning.plan.directions import Guide, distance, public_sites
from gisplan.language.catalogue import Catalogue
from gisplan.planning.plan.network import Network

WIDTH = 930  # five units to a millimetre of paper
LETTER, LINE = 7.0, 14  # of a name
PIN = 11
TAG = "tag"  # the kind of a pin that is only a small number, left out where it has no room
MARGIN = 45
LEAST_SPAN_M = 500
MOST_NAMES = 60
# Past this many metres to a unit, the streets of class 1 would run together; then those of class 2.
CLASSES_TO_M = 12, 24
STREET_NAMES_TO_M = 6
WIDEST_NAME_SHARE = 0.4  # of the map
SCALES_M = (20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 20_000)
SHIFTS = [
    (reach * np.cos(angle), reach * np.sin(angle))
    for reach in (0, 26, 50, 76)
    for angle in np.radians(range(-45, 315, 45))[: 8 if reach else 1]
]


@dataclass(frozen=True)
class Pin:
    """A numbered place. `kind` is its style."""

    kind: str
    text: str
    lon: float
    lat: float
    name: str = ""


@dataclass(frozen=True)
class Sketch:
    """One map, ready for its template.

    `pins` and `names` are placed so that none hides another, where there is room.
    """

    width: int
    height: int
    paths: dict[str, str]  # by style, from the bottom up
    pins: list[dict[str, Any]]
    names: list[dict[str, Any]]
    scale: float
    scale_text: str
    keys: dict[str, str]  # by style


class Sketcher:
    """Draws the maps of one district's papers."""

    def __init__(self, network: Network, guide: Guide, words: Catalogue) -> None:
        district, self._words = network.district, words
        self._in_metres = network.region.roads.in_metres
        streets, backdrop, hexes = district.streets, district.backdrop, district.hexes
        self._streets = shapely.STRtree(guide.lines_m)
        self._class, self._names = streets["road_class"].to_numpy(), streets["name"].to_numpy()
        of_kind = {kind: list(rows.geometry) for kind, rows in backdrop.groupby("kind")}
        of_kind["water"] = [*of_kind.get("water", []), *unmapped_water(district)]
        self._backdrop = {
            kind: shapely.make_valid(self._flat(of_kind.get(kind, [])))
            for kind in ("park", "water", "waterway", "railway")
        }
        named, sites = backdrop[backdrop["name"].fillna("") != ""], public_sites(district.sites)
        mapped = shapely.total_bounds(self._flat([*hexes.geometry, *of_kind["water"]]))
        self._mapped = shapely.box(*mapped)
        quarters = hexes[hexes["population"] > 0].groupby("quarter")[["lon", "lat"]].median()
        self._places = {
            "quarter": (self._flat(shapely.points(quarters.to_numpy())), list(quarters.index)),
            "site": (self._flat(sites.geometry), list(sites["name"])),
            "land": (shapely.make_valid(self._flat(named.geometry)), list(named["name"])),
        }

    def sketch(
        self,
        shown: Iterable[Any],
        height_mm: float,
        layers: Mapping[str, Iterable[Any]],
        pins: Sequence[Pin] = (),
        keys: Mapping[str, str] | None = None,
        width: int = WIDTH,
    ) -> Sketch:
        """Frame the `shown` shapes. `layers` are by style; `keys` word those that get drawn."""
        size = np.array([width, round(5 * height_mm)])
        low, high = shapely.total_bounds(self._flat(shown)).reshape(2, 2)
        unit_m = max(*((high - low) / (size - 2 * min(MARGIN, width / 20))), LEAST_SPAN_M / width)
        corner = (low + high - size * unit_m) / 2
        frame = (*corner, *(corner + size * unit_m))

        def on_page(shapes: Any) -> Any:
            inside = shapely.clip_by_rect(shapes, *frame)
            return shapely.transform(
                inside, lambda xy: (xy - corner) / unit_m * [1, -1] + [0, size[1]]
            )

        seen = np.sort(self._streets.query(shapely.box(*frame)))
        seen = seen[self._class[seen] > np.searchsorted(CLASSES_TO_M, unit_m)]
        streets, main = on_page(self._streets.geometries[seen]), self._class[seen] > 1
        own = {style: on_page(self._flat(shapes)) for style, shapes in layers.items()}
        drawn = {kind: on_page(shapes) for kind, shapes in self._backdrop.items()}
        if unit_m <= CLASSES_TO_M[-1]:  # on a smaller scale, streets would hide the zones
            drawn |= {style: shapes for style, shapes in own.items() if style.startswith("zone")}
        drawn |= {"street": streets[~main], "main": streets[main]}
        drawn |= {"unmapped": on_page([shapely.box(*frame).difference(self._mapped)])} | own
        paths = {style: path for style, shapes in drawn.items() if (path := _path(shapes))}

        page = _Lettering(size)
        points = on_page(self._flat(shapely.Point(pin.lon, pin.lat) for pin in pins))
        kept = [(pin, at) for pin, at in zip(pins, points, strict=True) if not at.is_empty]
        tags = [(pin, at) for pin, at in kept if pin.kind == TAG]
        kept = [(pin, at) for pin, at in kept if pin.kind != TAG]
        placed = [page.pin(pin, at) for pin, at in kept]
        for pin, at in tags:
            page.name(pin.text, TAG, at.x, at.y)
        for (pin, _), spot in zip(kept, placed, strict=True):
            page.name(pin.name, "site", spot["x"], spot["y"], beside=PIN + 3)
        if unit_m < STREET_NAMES_TO_M:
            page.places("site", on_page(self._places["site"][0]), self._places["site"][1])
            marked = [shape for shapes in own.values() for shape in shapes]
            page.streets(streets, self._names[seen], main, marked)
        for kind in ("quarter", "land"):
            page.places(kind, on_page(self._places[kind][0]), self._places[kind][1])

        scale_m = max(m for m in SCALES_M if m <= max(unit_m * width / 5, SCALES_M[0]))
        used = {*paths, *(pin["kind"] for pin in placed)}
        keys = {**(keys or {}), "water": self._words("paper.key.water")}
        return Sketch(
            width=width,
            height=int(size[1]),
            paths=paths,
            pins=placed,
            names=page.names,
            scale=round(scale_m / unit_m, 1),
            scale_text=self._words(distance(scale_m)),
            keys={style: text for style, text in keys.items() if style in used},
        )

    def span_m(self, shapes: Iterable[Any]) -> float:
        """The width of ground that a map of the least height shows, to hold those shapes."""
        low, high = self._in_metres(shapely.total_bounds(list(shapes)).reshape(2, 2))
        return float(max(*((high - low) * [1, 2]), LEAST_SPAN_M))

    def _flat(self, shapes: Iterable[Any]) -> Any:
        return shapely.transform(np.array(list(shapes), object), self._in_metres)


class _Lettering:
    """Puts pins and names on the page. The first to come get the room."""

    def __init__(self, size: FloatArray) -> None:
        self.names: list[dict[str, Any]] = []
        self._page = shapely.box(0, 0, *size)
        # The scale is in the bottom left corner.
        self._taken = [shapely.box(0, size[1] - 34, size[0] / 5 + 60, size[1])]

    def pin(self, pin: Pin, at: shapely.Point) -> dict[str, Any]:
        """Moved aside, on a line, if its place is taken."""
        half = max(PIN, 4.5 * len(pin.text) + 4)
        spots = [(at.x + dx, at.y + dy) for dx, dy in SHIFTS]
        free = (
            s
            for s in spots
            if self._take(shapely.box(*np.add(s, (-half, -PIN)), *np.add(s, (half, PIN))))
        )
        x, y = next(free, spots[0])
        whole = {"x": x, "y": y, "at_x": at.x, "at_y": at.y, "half": half}
        return {"kind": pin.kind, "text": pin.text} | {k: round(v) for k, v in whole.items()}

    def name(
        self, text: str, kind: str, x: float, y: float, angle: float = 0, beside: float = 0
    ) -> bool:
        again = kind != TAG and any(name["text"] == text for name in self.names)
        if not text or again or len(self.names) >= MOST_NAMES:
            return False
        half = LETTER * len(text) / 2 * (1.25 if kind == "quarter" else 1)
        if kind == "quarter" and 2 * half > WIDEST_NAME_SHARE * self._page.bounds[2]:
            return False
        along = half * np.array([np.cos(angle), np.sin(angle)])
        aside = [(half + beside + 4, 0), (-half - beside - 4, 0), (0, beside + 9), (0, -beside - 9)]
        for shift in aside if beside else [(0, 0)]:
            middle = np.add((x, y), shift)
            line = shapely.LineString([middle - along, middle + along])
            if self._take(line.buffer(LINE / 2, cap_style="flat")):
                spot = {"x": middle[0], "y": middle[1], "angle": np.degrees(angle)}
                dot = {"dot": (round(x), round(y)) if 0 < beside < PIN else None}
                self.names.append(
                    {"text": text, "kind": kind} | dot | {k: round(v) for k, v in spot.items()}
                )
                return True
        return False

    def places(self, kind: str, shapes: Any, names: Sequence[str]) -> None:
        rows = np.flatnonzero(~shapely.is_empty(shapes))[: MOST_NAMES // 3]
        for row in rows:
            at = shapely.point_on_surface(shapes[row])
            self.name(names[row], kind, at.x, at.y, beside=3 * (kind == "site"))

    def streets(self, lines: Any, names: Any, main: Any, marked: Sequence[Any]) -> None:
        """Those that the paper is about come first, then main roads."""
        length = shapely.length(lines)
        middles = shapely.centroid(lines)
        about = np.zeros(len(lines), bool)
        about[shapely.STRtree(marked).query(middles, "dwithin", 2)[0]] = True
        order = np.lexsort((-length, ~main, ~about))
        order = order[(names[order] != "") & (length[order] > 8)]
        tries: dict[str, int] = {}
        for row in order[: 6 * MOST_NAMES]:
            tries[names[row]] = tries.get(names[row], 0) + 1
            if tries[names[row]] <= 4:
                start, *_, end = shapely.get_coordinates(lines[row])
                angle = (np.arctan2(*(end - start)[::-1]) + np.pi / 2) % np.pi - np.pi / 2
                x, y = (start + end) / 2 + 8 * np.array([np.sin(angle), -np.cos(angle)])
                if self.name(names[row], "street", x, y, angle):
                    tries[names[row]] = 4

    def _take(self, shape: Any) -> bool:
        free = self._page.contains(shape) and not shapely.intersects(self._taken, shape).any()
        if free:
            self._taken.append(shape)
        return bool(free)


def _path(shapes: Any) -> str:
    parts = shapely.get_parts(shapely.get_parts(shapes))
    areas = shapely.get_dimensions(parts) == 2
    parts = np.concatenate([shapely.get_rings(parts[areas]), parts[~areas]])
    simple = shapely.simplify(parts, 0.5, preserve_topology=False)
    points, part = shapely.get_coordinates(simple, return_index=True)
    forms = np.where(np.diff(part, prepend=-1), "M%d %d", "L%d %d").tolist()
    return "".join(forms) % tuple(np.rint(points).astype(int).ravel().tolist())


def shelter_pins(words: Catalogue, shelters: GeoDataFrame, named: bool = True) -> list[Pin]:
    return [
        Pin("shelter", words("paper.shelter_code", number=number), at.x, at.y, name * named)
        for number, name, at in zip(
            shelters["number"], shelters["name"], shelters.geometry, strict=True
        )
    ]
