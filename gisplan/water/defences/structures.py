"""From a district's defences and a storm's failures to the solver's crests, pumps and gates."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import shapely
from geopandas import GeoDataFrame, GeoSeries
from scipy import ndimage

from gisplan.arrays import BoolArray, FloatArray, IntArray, values_at
from gisplan.district.defences import direction
from gisplan.district.terrain.drainage import steepest_drainage, trace_drainage
from gisplan.district.terrain.model import Terrain
from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.sources.geometry.crs import DEGREES
from gisplan.sources.grids.rasters import apply
from gisplan.sources.places.defences import LINE_KINDS
from gisplan.water.defences.walls import (
    Walls,
    bank_cells,
    crossed_faces,
    regions,
    sides,
    some_names,
)
from gisplan.water.solver.basin import Basin, outer_ring
from gisplan.water.solver.structures import Breach, Crests, Gate, Pump
from gisplan.water.storms.storm import Failure

GATE_WIDTH_M = 2.0
SUMP_M = 50  # the radius that a pump draws from
ON_LINE_M = 100  # a point this near a line of defence belongs to it
FRONT_M = 100  # a line faces the water where it is no further from it than its nearest, plus this
TOWN_M = 500
SLIGHT_M = 0.05  # a crest no higher than this above the bed is the bed


@dataclass(frozen=True, eq=False)
class Threat:
    """Where a storm's water comes from, which decides where a line breaks and which way is out."""

    water: BoolArray  # what a level raises, else the main open water; may be empty
    level_m: float  # the highest level, or -inf
    fed: BoolArray  # under an inflow


@dataclass(eq=False)
class Structures:
    """What the solver is given. `*_rows` say which row of `defences` each thing stands for."""

    defences: GeoDataFrame  # as `on_grid` gives them
    walls: Walls
    bed_cut_m: FloatArray  # the bed is no higher than this, in a breach through a bank
    open_m: FloatArray  # `walls.crest_m` once every breach has opened
    notes: list[Message] = field(default_factory=list)
    crests: Crests = field(default_factory=Crests)
    steep: BoolArray = field(default_factory=lambda: np.zeros(0, bool))  # each crest: has a drop
    breaches: list[Breach] = field(default_factory=list)
    pumps: list[Pump] = field(default_factory=list)
    gates: list[Gate] = field(default_factory=list)
    pump_rows: list[int] = field(default_factory=list)
    gate_rows: list[int] = field(default_factory=list)
    breach_places: dict[str, tuple[float, float]] = field(default_factory=dict)  # lon, lat

    def added_to(self, basin: Basin) -> Basin:
        breaches, pumps, gates = tuple(self.breaches), tuple(self.pumps), tuple(self.gates)
        return replace(basin, crests=self.crests, breaches=breaches, pumps=pumps, gates=gates)


def build_structures(
    placed: GeoDataFrame,
    terrain: Terrain,
    walls: Walls,
    failures: tuple[Failure, ...],
    threat: Threat,
    town: FloatArray,
) -> Structures:
    """The crests, breaches, pumps and gates for the solver.

    `town` is the longitudes and latitudes of homes, which the defences are taken to protect.
    """
    no_cut_m = np.full(terrain.bed_m.shape, np.inf, np.float32)
    built = Structures(placed, walls, no_cut_m, walls.crest_m.copy())
    homes = np.column_stack(terrain.to_grid(*town.T)[::-1]) if len(town) else town
    site = _Site(placed, terrain, walls, threat, homes)
    gaps = [gap for failure in failures for gap in site.gaps(failure)]
    cuts = [_cut(built, site, *gap) for gap in gaps]
    _add_crests(built, terrain, cuts)
    _add_points(built, site, {failure.name: failure for failure in failures})
    return built


@dataclass(frozen=True, eq=False)
class _Crossing:
    """A place on a line, and the unit vector across it, in columns and rows."""

    row: int  # of `defences`
    centre: FloatArray
    normal: FloatArray
    line: shapely.LineString

    def inset(self, cells: IntArray | FloatArray) -> FloatArray:
        """How far cells lie from the line itself, bends and all; positive on the normal's side."""
        places, line = np.column_stack([cells[1], cells[0]]), self.line
        points = shapely.points(places)
        along = shapely.line_locate_point(line, points) + np.array([[-1e-3], [0], [1e-3]])
        along = along % line.length if line.is_closed else along.clip(0)
        feet = shapely.get_coordinates(shapely.line_interpolate_point(line, along))
        before, foot, after = feet.reshape(3, -1, 2)
        (dx, dy), (x, y) = (after - before).T, (places - foot).T
        return np.asarray(np.sign(dx * y - dy * x) * np.hypot(x, y))

    def offsets(self, cells: IntArray | FloatArray) -> tuple[FloatArray, FloatArray]:
        """How far cells, as (rows, columns), lie across the line and along it."""
        x, y = cells[1] - self.centre[0], cells[0] - self.centre[1]
        return x * self.normal[0] + y * self.normal[1], x * self.normal[1] - y * self.normal[0]


@dataclass(frozen=True, eq=False)
class _Site:
    """The lie of the land around the defences. Lengths are in cells."""

    placed: GeoDataFrame
    terrain: Terrain
    walls: Walls
    threat: Threat
    homes: FloatArray

    @cached_property
    def lines(self) -> GeoDataFrame:
        """Those that hold water back, in single parts."""
        return self.placed.loc[np.unique(self.walls.owner[self.walls.top])].explode()

    @cached_property
    def compartments(self) -> IntArray:
        return regions(np.ones(self.terrain.bed_m.shape, bool), np.isfinite(self.walls.crest_m))

    @cached_property
    def from_water(self) -> FloatArray:
        """The distance to what the level covers, or else to a river or the open water."""
        threat, bed_m = self.threat, self.terrain.bed_m
        wet = threat.water
        if math.isfinite(threat.level_m):
            pools = regions(wet | (bed_m < threat.level_m), np.isfinite(self.walls.crest_m))
            wet = np.isin(pools, pools[wet])
        elif threat.fed.any():
            land_m = np.where(self.terrain.open_water, np.float32(np.nan), bed_m)
            flow = steepest_drainage(trace_drainage(land_m, land_m), land_m, self.terrain.cell_m)
            course = flow.upstream_sum(threat.fed.astype(float)) > 0
            wet = (course & np.isin(self.compartments, self.compartments[threat.fed])) | threat.fed
        if not wet.any():
            return np.zeros(bed_m.shape)
        return np.asarray(ndimage.distance_transform_edt(~wet))

    def around(self, centre: FloatArray, radius: float) -> IntArray:
        """The (rows, columns) of the cells within a radius, nearest first."""
        low = np.maximum(np.floor(centre[::-1] - radius), 0).astype(int)
        high = np.minimum(np.ceil(centre[::-1] + radius) + 1, self.terrain.bed_m.shape).astype(int)
        cells = np.mgrid[low[0] : max(high[0], low[0]), low[1] : max(high[1], low[1])].reshape(
            2, -1
        )
        away = np.hypot(cells[1] - centre[0], cells[0] - centre[1])
        return np.asarray(cells[:, np.argsort(away, kind="stable")[: np.sum(away <= radius)]])

    def crossing(self, point: shapely.Point, name: str | None = None) -> _Crossing | None:
        """The nearest place on a line, or on the line of that name, if one is near."""
        lines = self.lines if name is None else self.lines[self.lines["name"] == name]
        away = shapely.distance(lines.geometry.to_numpy(), point)
        if not (near := away <= ON_LINE_M / self.terrain.cell_m + 1).any():
            return None
        joined = shapely.line_merge(shapely.multilinestrings(lines.geometry.to_numpy()[near]))
        line = min(shapely.get_parts(joined), key=point.distance)
        dx, dy = direction(line, point, 2)
        centre = shapely.get_coordinates(line.interpolate(line.project(point)))[0]
        return _Crossing(lines.index[away.argmin()], centre, np.array([-dy, dx]), line)

    def joined_to_first(self, cells: IntArray) -> IntArray:
        """Those of the cells that water reaches from the first, over no crest and no other cell."""
        if not cells.size:
            return cells
        low, high = cells.min(axis=1), cells.max(axis=1) + 1
        among, local = np.zeros(high - low, bool), cells - low[:, None]
        among[*local] = True
        shut = np.isfinite(self.walls.crest_m[:, low[0] : high[0], low[1] : high[1]])
        region = regions(among, shut)[*local]
        return np.asarray(cells[:, region == region[0]])

    def gaps(self, failure: Failure) -> list[tuple[_Crossing, Failure]]:
        """Where a failure opens a line: at a `breach` or a gate, or else where it matters most."""
        named = self.placed[self.placed["name"] == failure.name]
        is_line, found = named["kind"].isin(LINE_KINDS).any(), []
        points = named[named["kind"].isin(["breach"] if is_line else ["breach", "gate"])]
        for point in points.itertuples():
            crossing, width_m = self.crossing(point.geometry), point.width_m
            if point.kind == "gate":
                failure = replace(failure, width_m=GATE_WIDTH_M, duration_min=1)
            if crossing is None:
                raise InputError(
                    f"{failure.name!r} cannot fail: it is not within {ON_LINE_M} m of a dike or a "
                    "wall that holds water back. Move it onto one, in the layer `defences`."
                )
            found.append((crossing, replace(failure, width_m=width_m) if width_m > 0 else failure))
        return found or ([(self._worst_place(failure.name), failure)] if is_line else [])

    def _worst_place(self, name: str) -> _Crossing:
        """Where the line faces deep water, as near as it comes to the middle of the town."""
        rows = self.placed.index[self.placed["name"] == name]
        faces = np.array(np.nonzero(self.walls.top & np.isin(self.walls.owner, rows)))
        if higher := self.walls.superseded.get(name):
            raise InputError(
                f"{name!r} cannot fail: {higher!r} stands on the same line, at least as high, and "
                f"supersedes it. Give --fail {higher!r}."
            )
        if not faces.size:
            raise InputError(
                f"{name!r} cannot fail: it has no height above the ground, so it holds nothing "
                "back. Give it crest_m or height_m, in the layer `defences`."
            )
        away = np.minimum(*sides(self.from_water, faces))
        front_m = 0 if math.isfinite(self.threat.level_m) else FRONT_M
        faces = faces[:, away <= away.min() + front_m / self.terrain.cell_m + 1]
        steps = range(bank_cells(self.terrain))
        feet_m = np.fmin.reduce([sides(self.terrain.bed_m, faces, step) for step in steps])
        head_m = np.nan_to_num(self.threat.level_m - np.fmax(*feet_m), neginf=0)
        if head_m.max() > 0:
            faces = faces[:, head_m >= head_m.max() / 2]
        places = np.column_stack([faces[2] + (1 - faces[0]) / 2, faces[1] + faces[0] / 2])
        middle = np.median(self.homes if len(self.homes) else places, axis=0)
        place = shapely.Point(places[np.hypot(*(places - middle).T).argmin()])
        crossing = self.crossing(place, name)
        assert crossing is not None
        return crossing

    def both_sides(self, crossing: _Crossing) -> tuple[IntArray, IntArray]:
        """The cells near a crossing that lie inside, and those outside, each lowest first."""
        reach = bank_cells(self.terrain) + 0.5
        cells = self.around(crossing.centre, reach)
        across, bed_m = crossing.inset(cells), self.terrain.bed_m[*cells]
        halves, ranks = [], []
        for sign in (1, -1):
            far = self.around(crossing.centre + sign * reach * crossing.normal, reach)
            far = far[:, sign * crossing.inset(far) > 0]
            half = np.flatnonzero(sign * across > 0)
            if far.size:
                same = self.compartments[*cells[:, half]] == self.compartments[*far[:, 0]]
                half = half[same] if same.any() else half
            order = np.argsort(np.nan_to_num(bed_m[half], nan=-np.inf).round(1), kind="stable")
            halves.append(cells[:, half[order]])
            ranks.append(self._outwardness(crossing, sign, halves[-1], far))
        return (halves[0], halves[1]) if ranks[0] < ranks[1] else (halves[1], halves[0])

    def _outwardness(
        self, crossing: _Crossing, sign: int, half: IntArray, far: IntArray
    ) -> tuple[Any, ...]:
        """Outside is the side with the water; or the open one, the emptier, or the lower."""
        if not half.size or not far.size:
            return (True, True, math.inf, 0, 0)
        own = self.compartments == self.compartments[*far[:, 0]]
        offset = self.homes - crossing.centre if len(self.homes) else np.empty((0, 2))
        near = np.hypot(*offset.T) < TOWN_M / self.terrain.cell_m
        return (
            bool((own & (self.threat.fed | self.threat.water)).any()),
            bool(own[outer_ring(own.shape)].any()),
            -round(float(self.from_water[*far[:, 0]])),
            -int(np.sum(near & (sign * (offset @ crossing.normal) > 0))),
            -float(np.nan_to_num(self.terrain.bed_m[*half[:, 0]], nan=-np.inf)),
        )


_Cut = tuple[IntArray, IntArray, Failure]  # the faces of the line, and the other crests in its way


def _cut(built: Structures, site: _Site, crossing: _Crossing, failure: Failure) -> _Cut:
    """Take a bank out of the bed across a breach, so that only crests hold until it opens."""
    terrain, walls = site.terrain, built.walls
    reach, half = bank_cells(terrain) + 1, failure.width_m / 2 / terrain.cell_m + 0.75
    cells = site.around(crossing.centre, math.hypot(reach, half))
    across, along = crossing.offsets(cells)
    inside = (np.abs(across) <= reach) & (np.abs(along) <= half)
    cells, across = cells[:, inside], across[inside]
    gap, bed_m = np.zeros(terrain.bed_m.shape, bool), terrain.bed_m[*cells]
    gap[*cells] = True
    feet_m = [np.fmin.reduce(bed_m[sign * across > 0], initial=np.nan) for sign in (1, -1)]
    built.bed_cut_m[*cells] = np.fmin(built.bed_cut_m[*cells], np.fmax(*feet_m))

    rows = site.placed.index[site.placed["name"] == site.placed["name"][crossing.row]]
    line = crossed_faces(site.lines.geometry[rows.intersection(site.lines.index)], walls.top.shape)
    line_faces = np.unique(line[1][:, np.logical_and(*sides(gap, line[1]))], axis=1)
    crests = np.array(np.nonzero(np.isin(walls.owner, [-1, *rows]) & np.isfinite(walls.crest_m)))
    crests = crests[:, np.logical_and(*sides(gap, crests))]
    # A line that only names a bank has no crest of its own, and needs one to set the gap's width.
    top_m = np.max(walls.crest_m[*crests], initial=-np.inf)
    crestless = tuple(line_faces[:, ~walls.top[*line_faces]])
    walls.crest_m[crestless] = np.fmax(walls.crest_m[crestless], top_m)
    built.open_m[*crests] = built.open_m[*line_faces] = np.nan
    place = GeoSeries.from_xy(*apply(terrain.transform, *crossing.centre[:, None] + 0.5))
    place = place.set_crs(terrain.crs).to_crs(DEGREES)[0]
    built.breach_places[failure.name] = round(place.x, 6), round(place.y, 6)
    figures = {"width_m": failure.width_m, "minutes": failure.duration_min}
    built.notes.append(message("defences.breach", name=failure.name, at=failure.minute, **figures))
    built.notes += _homes_too_high(site, crossing, failure.name, walls.crest_m[*line_faces])
    return line_faces, crests, failure


def _homes_too_high(
    site: _Site, crossing: _Crossing, name: str, crests_m: FloatArray
) -> list[Message]:
    """Warn if a coarse DEM puts the homes behind a defence above the water that it holds back."""
    water_m = site.threat.level_m
    water_m = water_m if math.isfinite(water_m) else np.fmax.reduce(crests_m, initial=np.nan)
    homes = site.homes[np.hypot(*(site.homes - crossing.centre).T) * site.terrain.cell_m < TOWN_M]
    ground_m = values_at(site.terrain.ground_m, homes[:, 1], homes[:, 0], np.nan)
    ground_m = ground_m[~np.isnan(ground_m)]
    if site.terrain.fine or not ground_m.size or not np.median(ground_m) > water_m:
        return []
    figures = {"ground_m": float(np.median(ground_m)), "water_m": float(water_m)}
    return [message("defences.too_high", name=name, **figures)]


def _add_crests(built: Structures, terrain: Terrain, cuts: list[_Cut]) -> None:
    """The crests that stand above the bed, are watched or will fall; and the breaches in them."""
    walls = built.walls
    faces = np.array(np.nonzero(np.isfinite(walls.crest_m)))
    crest_m = walls.crest_m[*faces]
    beds_m = sides(np.minimum(terrain.bed_m, built.bed_cut_m), faces)
    bed_m, steep = np.fmax(*beds_m), ~(crest_m < np.minimum(*beds_m) + SLIGHT_M)
    needed = ~(crest_m <= bed_m) | walls.top[*faces] | np.isnan(built.open_m[*faces])
    # Or a film of rain on top of a bank would count as water that has risen over it.
    crest_m = np.where((crest_m > bed_m) & (crest_m < bed_m + SLIGHT_M), bed_m, crest_m)[needed]
    south, rows, columns = faces = faces[:, needed]
    built.crests = Crests(rows, columns, south == 1, crest_m, walls.length_share[*faces])
    built.steep = steep[needed]
    number = np.full(walls.top.shape, -1)
    number[*faces] = np.arange(rows.size)
    free = np.ones(rows.size, bool)  # a face opens once, with the first breach to reach it
    for line_faces, others, failure in sorted(cuts, key=lambda cut: cut[2].minute):
        for some, width_m in ((line_faces, failure.width_m), (others, math.inf)):
            opened = number[*some][number[*some] >= 0]
            opened = opened[free[opened]]
            free[opened] = False
            if opened.size:
                width_m = min(width_m, opened.size * terrain.cell_m)
                built.breaches.append(Breach(opened, width_m, failure.minute, failure.duration_min))


def _add_points(built: Structures, site: _Site, failures: dict[str, Failure]) -> None:
    """Pumps, gates and culverts. One that is on a line works from its inside."""
    terrain, astray = site.terrain, []
    dry_land = ~np.isnan(terrain.bed_m) & ~terrain.open_water & ~outer_ring(terrain.bed_m.shape)
    for point in site.placed[site.placed["kind"].isin(["pump", "gate", "culvert"])].itertuples():
        stops_min = failures[point.name].minute if point.name in failures else math.inf
        if point.name in failures and point.kind != "gate":
            built.notes.append(message("defences.stops", name=point.name, at=stops_min))
        crossing = site.crossing(point.geometry)
        if point.kind == "pump":
            sump = _sump(site, shapely.get_coordinates(point.geometry)[0], crossing, dry_land)
            if sump.size:
                built.pumps.append(Pump(sump[0], sump[1], point.flow_m3_s, stops_min=stops_min))
                built.pump_rows.append(point.Index)
                continue
        elif crossing:
            halves = site.both_sides(crossing)
            width_m, before = point.width_m if point.width_m > 0 else GATE_WIDTH_M, len(built.gates)
            for intakes, outfalls in [halves, halves[::-1]][: 1 + (point.kind == "culvert")]:
                intakes = intakes[:, dry_land[*intakes]]
                if intakes.size and outfalls.size:
                    intake, outfall = tuple(intakes[:, 0]), tuple(outfalls[:, 0])
                    built.gates.append(Gate(intake, outfall, width_m, stops_min=stops_min))
                    built.gate_rows.append(point.Index)
            if len(built.gates) > before:
                continue
        if point.source != "assumed":
            astray.append(point.name)
    if astray:
        built.notes.append(message("defences.astray", count=len(astray), names=some_names(astray)))


def _sump(
    site: _Site, place: FloatArray, crossing: _Crossing | None, dry_land: BoolArray
) -> IntArray:
    radius = max(SUMP_M / site.terrain.cell_m, 1.5)
    if crossing is None or not (inside := site.both_sides(crossing)[0]).size:
        cells = site.around(place, radius)
        return np.asarray(cells[:, dry_land[*cells]])
    inward = np.sign(crossing.inset(inside[:, :1])[0])
    if inward * crossing.inset(place[::-1, None])[0] < bank_cells(site.terrain):
        place = inside[::-1, 0].astype(float)
    cells = site.around(place, radius)
    behind = inward * crossing.inset(cells) > 0
    behind &= site.compartments[*cells] == site.compartments[*inside[:, 0]]
    cells = site.joined_to_first(cells[:, behind])
    return np.asarray(cells[:, dry_land[*cells]])
