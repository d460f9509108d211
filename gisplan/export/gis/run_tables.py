"""A flood run as tables: each hex, link and street as a whole, and then turn by turn."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame

from gisplan.arrays import FloatArray, IntArray
from gisplan.district.model import District
from gisplan.export.flood.truth import trapped_by_hex, true_walkers
from gisplan.export.gis.layers import NOMINAL_MONDAY, Timeline
from gisplan.games.flood.board.counters import BLOCKING, NEVER, SLOWED, Status
from gisplan.games.flood.board.hazard import first_turn
from gisplan.games.flood.board.model import shelter_code
from gisplan.games.flood.board.opening import DAYS
from gisplan.games.flood.episode import Episode
from gisplan.games.flood.score import saved_by_hex
from gisplan.games.flood.state import State
from gisplan.water.depths.by_turn import water_class
from gisplan.water.depths.turns import turn_ends_min
from gisplan.water.flood import Depths, Flood
from gisplan.water.storms.storm import in_steps

PEOPLE = ("exposed", "upstairs", "walking", "sheltered", "out_of_area", "victims")


@dataclass(frozen=True, eq=False)
class RunTables:
    """What is unknown, or never happened, is null."""

    district: District
    flood: Flood
    depths: Depths
    episode: Episode

    @cached_property
    def timeline(self) -> Timeline:
        board = self.episode.board
        day = DAYS.index(board.opening.day)
        opening = NOMINAL_MONDAY + timedelta(days=day, minutes=board.opening.start_min)
        return Timeline(board.rules.clock.turn_min, len(self.episode.states) - 1, opening)

    def hexes(self) -> GeoDataFrame:
        hazard, last = self.episode.hazard, self.episode.states[-1]
        return self.district.hexes.assign(
            present=self.episode.board.present,
            no_upper_floor=self.episode.board.no_upper_floor,
            flooded=hazard.flooded,
            cut_off=hazard.cut_off,
            unknown=hazard.unknown,
            threatened=hazard.threatened > 0,
            threatened_people=hazard.threatened,
            cut_turn=_or_null(hazard.cut_turn),
            peak_depth_m=_peak(self.depths.hex_m),
            saved=saved_by_hex(self.episode.world, last),
            ordered_out=last.ordered_out,
            **{name: getattr(last.people, name) for name in PEOPLE},
        )

    def links(self) -> GeoDataFrame:
        return self.district.links.assign(**self._closure(self.depths.link_m))

    def streets(self) -> GeoDataFrame:
        return self.district.streets.assign(**self._closure(self.depths.street_m))

    def shelters(self) -> GeoDataFrame:
        shelters = self.episode.board.shelters
        sites = self.district.sites.iloc[shelters.site]
        return sites[["name", "h3", "assumed", "geometry"]].assign(
            name=shelters.names,
            shelter=[shelter_code(row) for row in range(len(sites))],
            capacity=shelters.places,
            occupants=self.episode.states[-1].occupants,
            peak_depth_m=_rounded(self.episode.hazard.impact.site_peak_m[shelters.site]),
        )

    def hex_turns(self) -> GeoDataFrame:
        depth_m = self.depths.hex_m
        town, impact = self.episode.board.town, self.episode.hazard.impact
        first_cut_min, homes = np.full(len(depth_m[0]), np.inf), town.people > 0
        np.minimum.at(first_cut_min, town.hex[homes], impact.cut_off_min[homes])
        statuses = np.array([status.name.lower() for status in Status], dtype=object)
        storm, ends_min = self.flood.storm, turn_ends_min(self.episode.board.rules.clock)
        return self._by_turn(
            self.district.hexes[["h3", "label", "geometry"]],
            rain_mm=_rounded(storm.rain_by(ends_min)),
            runoff_mm=_rounded(in_steps(self.flood.runoff_mm, storm.minutes, ends_min)),
            depth_m=_rounded(depth_m),
            water_class=self._classes(depth_m),
            known_class=self._stack(lambda state: state.picture.hex_class),
            status=statuses[self._stack(lambda state: state.status)],
            cut_off=self._stack(lambda state: first_cut_min <= state.span.end_min),
            no_route=self._stack(lambda state: state.no_route),
            trapped=self._stack(lambda state: trapped_by_hex(self.episode.world, state)),
            **{
                name: np.array([getattr(state.people, name) for state in self.episode.states])
                for name in PEOPLE
            },
        )

    def link_turns(self) -> GeoDataFrame:
        """Links of class 0 have no state, so they are left out."""
        links = self.district.links
        real = np.flatnonzero(links["link_class"] > 0)
        depth_m = self.depths.link_m[:, real]
        pumped = self._stack(lambda state: state.walk_class)[:, real]
        return self._by_turn(
            links.iloc[real][["h3_a", "h3_b", "geometry"]],
            depth_m=_rounded(depth_m),
            water_class=self._classes(depth_m),
            pumped_class=np.where(np.isnan(depth_m[: len(pumped)]), NEVER, pumped),
            known_class=self._stack(lambda state: state.picture.walk_class)[:, real],
            walkers=np.array([true_walkers(self.episode.board, s) for s in self.episode.states])[
                :, real
            ],
        )

    def unit_turns(self) -> GeoDataFrame:
        board, hexes = self.episode.board, self.district.hexes
        moments = [(state.turn, unit) for state in self.episode.states for unit in state.units]
        units = [unit for _, unit in moments]
        places = hexes.iloc[[unit.hex for unit in units]]
        table = self.timeline.columns(np.array([turn for turn, _ in moments], dtype=int)).assign(
            unit=[unit.name for unit in units],
            kind=[str(unit.kind) for unit in units],
            status=[str(unit.status) for unit in units],
            job=[str(unit.task.job) if unit.task else None for unit in units],
            h3=places["h3"].to_numpy(),
            destination=[None if u.destination is None else board.h3[u.destination] for u in units],
        )
        return GeoDataFrame(table, geometry=shapely.points(places[["lon", "lat"]]), crs=hexes.crs)

    def street_spells(self) -> GeoDataFrame:
        """One row for each run of turns that a street spends in one water class above 0."""
        classes = self._classes(self.depths.street_m)[: self.timeline.turns + 1].T
        changes = np.diff(classes, prepend=0, append=0) != 0
        street, first = np.nonzero(changes[:, :-1] & (classes >= SLOWED))
        _, last = np.nonzero(changes[:, 1:] & (classes >= SLOWED))
        return (
            self.district.streets[["osm_id", "name", "geometry"]]
            .iloc[street]
            .assign(
                water_class=classes[street, first].astype(np.int32),
                first_turn=first,
                last_turn=last,
                start=self.timeline.columns(first)["start"].to_numpy(),
                end=self.timeline.columns(last)["end"].to_numpy(),
            )
        )

    def _by_turn(self, features: GeoDataFrame, **by_turn: Any) -> GeoDataFrame:
        """The features once for each turn, with values from (turns, features) arrays."""
        turns = self.timeline.turns + 1
        values = {name: array[:turns].ravel() for name, array in by_turn.items()}
        for name in {"water_class", "pumped_class", "known_class"} & set(values):
            values[name] = _or_null(values[name])
        rows = features.iloc[np.tile(np.arange(len(features)), turns)].reset_index(drop=True)
        times = self.timeline.columns(np.repeat(np.arange(turns), len(features)))
        return rows.assign(**times, **values)

    def _stack(self, read: Callable[[State], Any]) -> IntArray:
        return np.array([read(state) for state in self.episode.states])

    def _classes(self, depth_m: FloatArray) -> IntArray:
        return np.where(np.isnan(depth_m), NEVER, water_class(depth_m, self.episode.board.rules))

    def _closure(self, depth_m: FloatArray) -> dict[str, Any]:
        cut_turn = first_turn(self._classes(depth_m) >= BLOCKING)
        return {"cut_turn": _or_null(cut_turn), "peak_depth_m": _peak(depth_m)}


def _or_null(values: IntArray) -> Any:
    return pd.arrays.IntegerArray(values.astype(np.int32), values == NEVER)


def _peak(depth_m: FloatArray) -> FloatArray:
    return _rounded(np.fmax.reduce(depth_m, axis=0))


def _rounded(values: FloatArray) -> FloatArray:
    """Down to a ten-thousandth, so that no depth is lifted into the class above its own."""
    return np.floor(values.astype(np.float64) * 10_000 + 1e-3) / 10_000
