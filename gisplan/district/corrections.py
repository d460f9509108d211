"""Local knowledge, applied to streets and hexes before anything is worked out from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame

from gisplan.arrays import BoolArray, IntArray, whole_shares
from gisplan.district.hexes.fabric import known_fabrics
from gisplan.district.hexes.grid import HexGrid
from gisplan.district.hexes.labels import hexes_named
from gisplan.district.streets.networks import components, group_totals
from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.sources.files.text import name_key, spelling_key
from gisplan.sources.places.corrections import Correction

POINT_REACH_M = 50
LINE_REACH_M = 12
STREET_FIELDS = ["structure", "tunnel", "culvert", "walk", "drive"]  # that a correction may set
COUNTS = ("population", "jobs")


@dataclass
class Corrected:
    """The corrected streets, and for each hex column the corrected values, missing elsewhere."""

    streets: GeoDataFrame
    hex_values: dict[str, pd.Series] = field(default_factory=dict)
    to_keep: list[Correction] = field(default_factory=list)
    unmatched: list[Correction] = field(default_factory=list)

    def over(self, column: str, values: Any) -> Any:
        """A column's values for each hex, with the corrected ones in place of their own."""
        result = np.array(values, dtype=object if column in ("fabric", "quarter") else None)
        if column in self.hex_values:
            result[self.hex_values[column].index] = self.hex_values[column].to_numpy()
        return result

    def quarters(self, names: list[str]) -> list[str]:
        """Each hex's quarter once corrected. A name that the district has keeps its spelling."""
        spelt = {spelling_key(name): name for name in names}
        return [spelt.setdefault(spelling_key(name), name) for name in self.over("quarter", names)]

    def counts(self, people_per_ha: Mapping[str, float] | None, grid: HexGrid) -> dict[str, Any]:
        """The corrected counts. Give each fabric's density where the residents are an estimate,
        which rested on a reading of the hex that a corrected fabric overrules."""
        counts = {name: self.hex_values[name] for name in COUNTS if name in self.hex_values}
        if people_per_ha and "fabric" in self.hex_values:
            density = self.hex_values["fabric"].map(people_per_ha)
            people = (density * grid.area_ha[density.index]).round()
            counts["population"] = counts.get("population", people).combine_first(people)
        return counts

    def notes(self) -> list[Message]:
        places = ", ".join(correction.where for correction in self.unmatched[:3])
        lost = message("district.corrections_unmatched", count=len(self.unmatched), places=places)
        return [lost] if self.unmatched else []


def apply_corrections(
    corrections: Sequence[Correction],
    streets: GeoDataFrame,
    joined_ways: Mapping[str, Sequence[int]],
    hexes: pd.DataFrame,
    grid: HexGrid,
    fabrics: Mapping[str, object],
) -> Corrected:
    """Apply each in turn, so that the last word stands. `hexes` has `h3` and `label`."""
    result = Corrected(streets.copy())
    if not corrections:
        return result
    finder = _Finder(streets, joined_ways, hexes, grid)
    result.to_keep = list(by_index(corrections, hexes))
    for correction in corrections:
        found = (
            finder.streets_of(correction) if correction.on_streets else finder.hexes_of(correction)
        )
        if not found.any():
            result.unmatched.append(correction)
        elif correction.on_streets:
            _change_streets(result.streets, found, correction.changes)
        else:
            _change_hexes(result.hex_values, found, correction, fabrics)
    return result


def by_index(corrections: Sequence[Correction], hexes: pd.DataFrame) -> tuple[Correction, ...]:
    """Name hexes by H3 index, which outlives a change of area as a label does not."""
    return tuple(
        replace(each, hex=next(iter(hexes["h3"][hexes_named(hexes, each.hex)]), each.hex))
        if each.hex
        else each
        for each in corrections
    )


def find_joined_ways(streets: GeoDataFrame, ways: GeoDataFrame) -> dict[str, list[int]]:
    """The rows of the streets that each OSM way is part of, where they bear another's `osm_id`."""
    found: dict[str, list[int]] = {}
    for row, osm_ids in enumerate(ways["osm_ids"].to_numpy()[streets["way"]]):
        for osm_id in osm_ids[1:]:
            found.setdefault(str(osm_id), []).append(row)
    return found


def changed_values(before: pd.DataFrame, after: pd.DataFrame) -> dict[str, list[list[Any]]]:
    """For each of `before`'s columns, the rows that differ and their old values, as JSON."""
    changed = {}
    for column, values in before.items():
        differs = (values != after[column]) & (values.notna() | after[column].notna())
        old = values[differs].to_numpy(object, na_value=None)
        changed[str(column)] = [
            [int(r), v] for r, v in zip(values.index[differs], old, strict=True)
        ]
    return {column: pairs for column, pairs in changed.items() if pairs}


def refuse_unmatched(corrected: Corrected) -> None:
    """A new correction that matches nothing is a mistake. A kept one only gets a note."""
    if first := next((each for each in corrected.unmatched if not each.kept), None):
        thing = "street" if first.on_streets else "hex"
        raise InputError(
            f"{first.where} matches no {thing} of the district. Check its name, id, label or "
            "position against the district's map."
        )


def _change_streets(streets: GeoDataFrame, found: BoolArray, changes: Mapping[str, Any]) -> None:
    for column in ("structure", "walk", "drive"):
        if column in changes:
            streets.loc[found, column] = changes[column]
    if "structure" in changes:
        streets.loc[found, ["tunnel", "culvert"]] = False
    if changes.get("closed"):
        streets.loc[found, ["walk", "drive"]] = False


def _change_hexes(
    values: dict[str, pd.Series],
    found: BoolArray,
    correction: Correction,
    fabrics: Mapping[str, object],
) -> None:
    rows = np.flatnonzero(found)
    for column, value in correction.changes.items():
        new: Any = value
        if column in COUNTS:
            new = whole_shares(float(value), np.ones(len(rows)))
        elif column == "fabric":
            [new] = known_fabrics([str(value)], fabrics, correction.where)
        both = pd.concat([values.get(column), pd.Series(new, index=rows)])
        values[column] = both[~both.index.duplicated(keep="last")]


def street_stretches(streets: GeoDataFrame) -> IntArray:
    """A number shared by the segments of one street from junction to junction."""
    ends = streets[["u", "v"]].to_numpy().ravel()
    through = np.flatnonzero(np.bincount(ends)[ends] == 2)
    first, second = (through[np.argsort(ends[through], kind="stable")] // 2).reshape(-1, 2).T
    kind = streets.groupby(["name", "highway", "structure", "tunnel"]).ngroup().to_numpy()
    alike = kind[first] == kind[second]
    return components(first[alike], second[alike], len(streets))


class _Finder:
    """Finds what a correction is about. Everything that it names must hold at once."""

    def __init__(
        self,
        streets: GeoDataFrame,
        joined_ways: Mapping[str, Sequence[int]],
        hexes: pd.DataFrame,
        grid: HexGrid,
    ) -> None:
        self.hexes, self.grid = hexes, grid
        self.hex, self.stretch = streets["hex"].to_numpy(), street_stretches(streets)
        self.names = streets["name"].map({name: name_key(name) for name in set(streets["name"])})
        self.osm_ids, self.joined_ways = streets["osm_id"].to_numpy(), joined_ways
        self.lines_m = grid.flatten(streets.geometry.to_numpy())

    def streets_of(self, correction: Correction) -> BoolArray:
        found = np.ones(len(self.stretch), bool)
        if correction.osm_id is not None:
            found = self.osm_ids == correction.osm_id
            found[list(self.joined_ways.get(str(correction.osm_id), ()))] = True
        if correction.street:
            found &= (self.names == name_key(correction.street)).to_numpy()
        if correction.hex:
            found &= np.isin(self.hex, np.flatnonzero(hexes_named(self.hexes, correction.hex)))
        if correction.geometry is not None:
            found &= self._streets_at(self.grid.flatten(correction.geometry), found)
        return found

    def hexes_of(self, correction: Correction) -> BoolArray:
        found = np.ones(len(self.grid), bool)
        if correction.hex:
            found &= hexes_named(self.hexes, correction.hex)
        if (shape := correction.geometry) is not None:
            centred = shapely.contains_xy(shape, *self.grid.centres.T)
            found &= centred if centred.any() else shapely.intersects(shape, self.grid.polygons)
        return found

    def _streets_at(self, shape_m: Any, among: BoolArray) -> BoolArray:
        """At a point, the nearest street from junction to junction. Under a line or a polygon,
        the segments that it mostly covers or, if there are none, those that it crosses."""
        if shapely.get_dimensions(shape_m) == 0:
            tree = shapely.STRtree(self.lines_m[among])
            points_m = shapely.get_parts(shape_m)
            nearest = tree.query_nearest(points_m, POINT_REACH_M, all_matches=False)[1]
            return np.isin(self.stretch, self.stretch[among][nearest])
        is_line = shapely.get_dimensions(shape_m) == 1
        zone = shape_m.buffer(LINE_REACH_M, cap_style="flat") if is_line else shape_m
        near = among & shapely.intersects(zone, self.lines_m)
        inside_m = np.zeros(len(near))
        inside_m[near] = shapely.length(shapely.intersection(zone, self.lines_m[near]))
        covered = inside_m > shapely.length(self.lines_m) / 2
        if is_line:
            # The stub of a side street also lies close to the line, but does not run along it.
            whole_m = group_totals(self.stretch, shapely.length(self.lines_m))
            covered &= group_totals(self.stretch, inside_m) > np.minimum(
                3 * LINE_REACH_M, whole_m / 2
            )
        return np.asarray(covered if covered.any() else shapely.intersects(shape_m, self.lines_m))
