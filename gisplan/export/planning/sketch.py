"""The small map on a quarter's sheet, as SVG paths that print sharply and need no script."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from geopandas import GeoDataFrame

from gisplan.export.frame.plane import Plane
from gisplan.export.planning.tables import Tables

MARGIN_SHARE = 0.04
WIDTH = 720


@dataclass(frozen=True)
class Mark:
    x: float
    y: float
    text: str


@dataclass(frozen=True)
class Sketch:
    """Paths are in the plane's units, and `unit` is what one screen pixel covers."""

    box: str
    unit: float
    paths: dict[str, str]
    hexes: list[Mark]
    shelters: list[Mark]
    meetings: list[Mark]


class Sketcher:
    def __init__(self, tables: Tables) -> None:
        self._tables, hexes = tables, tables.assessment.network.district.hexes
        self._plane = Plane(hexes["lon"].iloc[0], hexes["lat"].iloc[0])
        self._hexes = self._flat(hexes.geometry)
        self._streets = self._flat(tables.streets.geometry)
        self._tree = shapely.STRtree(self._streets)
        self._main = tables.streets["road_class"].to_numpy() > 1
        cleared = tables.assessment.plan.groups.member_street
        cleared = cleared[cleared >= 0]
        self._cleared_in = np.full(len(self._streets), None)
        self._cleared_in[cleared] = tables.streets["quarter"].to_numpy()[cleared]

    def sketch(self, quarter: str, rows: GeoDataFrame) -> Sketch:
        """The quarter's streets to clear, and the ways from them to confirmed shelters."""
        tables, sent = self._tables, rows[rows["shelter_confirmed"]]
        inside = (tables.hexes["quarter"] == quarter).to_numpy()
        routes = self._flat(sent.geometry)
        shelters = tables.shelters[tables.shelters["number"].isin(sent["shelter_number"])]
        doors = self._flat(shelters.geometry)
        left, top, right, bottom = shapely.total_bounds([*self._hexes[inside], *routes, *doors])
        size = max(right - left, bottom - top)
        frame = shapely.box(left, top, right, bottom).buffer(
            size * MARGIN_SHARE, join_style="mitre"
        )
        left, top, right, bottom = frame.bounds
        seen = np.sort(self._tree.query(frame))
        main, cleared = self._main[seen], self._cleared_in[seen] == quarter
        named = tables.hexes["label"].isin(rows["label"]).to_numpy()
        meetings = sent.drop_duplicates(["meeting_lon", "meeting_lat"])
        points = shapely.points(meetings[["meeting_lon", "meeting_lat"]].to_numpy(float))
        lines = {
            "hexes": shapely.boundary(self._hexes[inside]),
            "streets": self._streets[seen[~main]],
            "main": self._streets[seen[main]],
            "cleared": self._streets[seen[cleared]],
            "routes": routes,
        }
        return Sketch(
            box=f"{left:.0f} {top:.0f} {right - left:.0f} {bottom - top:.0f}",
            unit=round(size / WIDTH, 2),
            paths={name: _path(shapes, size / WIDTH) for name, shapes in lines.items()},
            hexes=_marks(self._hexes[named], tables.hexes["label"][named]),
            shelters=_marks(doors, shelters["number"].astype(str)),
            meetings=_marks(self._flat(points), meetings["meeting_point"]),
        )

    def _flat(self, shapes: Any) -> Any:
        return shapely.transform(np.array(list(shapes), object), self._plane.project)


def _path(lines: Any, tolerance: float) -> str:
    parts = shapely.get_parts(shapely.simplify(lines, tolerance / 2, preserve_topology=False))
    points, part = shapely.get_coordinates(parts, return_index=True)
    starts = np.where(np.diff(part, prepend=-1), "M", "L").tolist()
    whole = np.rint(points).astype(int).tolist()
    return "".join(f"{start}{x} {y}" for start, (x, y) in zip(starts, whole, strict=True))


def _marks(shapes: Any, texts: Any) -> list[Mark]:
    points = shapely.get_coordinates(shapely.centroid(shapes)).round().tolist()
    return [Mark(x, y, text) for (x, y), text in zip(points, texts, strict=True)]
