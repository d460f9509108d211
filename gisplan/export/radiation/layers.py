"""A radiological game for GIS. Its rounds have no length, so each takes an hour of the slider."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame

from gisplan.district.model import District
from gisplan.export import palette
from gisplan.export.gis.district import base_layers, in_base, streets_layer
from gisplan.export.gis.layers import Layer, Timeline
from gisplan.export.gis.results import write_gis
from gisplan.export.gis.styles import (
    CLEAR,
    Class,
    Fill,
    Labels,
    Line,
    Marker,
    Style,
    ranges,
    single,
)
from gisplan.export.gis.tables import write_csv
from gisplan.export.radiation.pages import title_of
from gisplan.export.radiation.picture import DOSE_COLOURS, PLAYER_COLOURS
from gisplan.games.radiation.board import RadiationBoard
from gisplan.games.radiation.doses import reactor_doses_sv
from gisplan.games.radiation.game import RadiationGame
from gisplan.games.radiation.ranking import standings
from gisplan.games.radiation.state import HEALTH, RadiationState
from gisplan.language.catalogue import Catalogue
from gisplan.language.message import message

ROUND_MIN = 60
SHAPES: dict[str, Any] = {"bus": "square", "car": "diamond", "helicopter": "triangle"}

Row = dict[str, Any]


def write_radiation_gis(
    folder: Path,
    game: RadiationGame,
    district: District | None,
    words: Catalogue,
    notes: Sequence[str],
) -> None:
    """Write `results.gpkg`, `project.qgz` and `tables/`."""
    board, timeline = game.board, Timeline(ROUND_MIN, game.state.round)

    def by_round(rows_of: Any) -> pd.DataFrame:
        rows = [{"turn": s.round} | row for s in game.frames for row in rows_of(board, s)]
        table = pd.DataFrame(rows)
        return timeline.columns(table.pop("turn").to_numpy()).join(table)

    def placed(table: pd.DataFrame, shapes: Any) -> GeoDataFrame:
        rows = table.pop("hex").to_numpy()
        cells = {
            "h3": np.take(board.ground.cells, rows),
            "label": np.take(board.ground.labels, rows),
        }
        return GeoDataFrame(pd.DataFrame(cells).join(table), geometry=shapes[rows], crs=4326)

    areas, centres = board.ground.grid.polygons, shapely.points(board.ground.grid.centres)
    hexes = pd.DataFrame({"hex": range(len(areas)), "population": board.ground.population})
    hexes = hexes[["hex"]] if board.ground.classic else hexes
    tables = {
        "vehicle_turns": placed(by_round(_vehicles), centres),
        "people_turns": placed(by_round(_people), centres),
        "reactor_turns": placed(by_round(_reactors), centres),
        "airfields": placed(pd.DataFrame(map(asdict, board.airfields)), centres),
        "hexes": placed(hexes, areas),
        "links": _roads(board),
        "hex_turns": placed(by_round(_hexes), areas),
    }
    layers = [_layer(name, table, board) for name, table in tables.items()]
    if district is not None:
        main = district.streets[district.streets["road_class"] > 1]
        layers += [in_base(streets_layer(main)), *base_layers(district)]
    write_gis(folder, title_of(game, words), layers, words, timeline, notes)
    write_csv(folder / "tables" / "player_turns.csv", by_round(_players))


def _hexes(board: RadiationBoard, state: RadiationState) -> Iterable[Row]:
    doses = reactor_doses_sv(board, state.tokens)
    lethal, people = doses.max(axis=0) >= board.rules.driver_fatal_sv, state.waiting.sum(axis=0)
    for place, dose in enumerate(doses.sum(axis=0)):
        yield {"hex": place, "dose_sv": dose, "kills_drivers": lethal[place]} | _health(
            people[place]
        )


def _people(board: RadiationBoard, state: RadiationState) -> Iterable[Row]:
    for seat, place in np.argwhere(state.waiting.any(axis=2)):
        yield {"hex": place, "player": seat + 1} | _health(state.waiting[seat, place])


def _vehicles(board: RadiationBoard, state: RadiationState) -> Iterable[Row]:
    for each in state.vehicles:
        facts = {"hex": each.hex, "player": each.seat + 1, "kind": each.kind, "status": each.fate}
        yield facts | _health(each.aboard)


def _reactors(board: RadiationBoard, state: RadiationState) -> Iterable[Row]:
    for number, (site, tokens) in enumerate(zip(board.reactors, state.tokens, strict=True), 1):
        yield asdict(site) | {"reactor": number, "tokens": tokens}


def _players(board: RadiationBoard, state: RadiationState) -> Iterable[Row]:
    return map(asdict, standings(board, state))


def _health(people: Iterable[int]) -> Row:
    return dict(zip(HEALTH, map(int, people), strict=True))


def _roads(board: RadiationBoard) -> GeoDataFrame:
    ground, ends = board.ground, np.array(board.ground.roads, dtype=int).reshape(-1, 2)
    cells = pd.DataFrame(np.take(ground.cells, ends), columns=["h3_a", "h3_b"])
    return GeoDataFrame(cells, geometry=shapely.linestrings(ground.grid.centres[ends]), crs=4326)


def _layer(name: str, table: GeoDataFrame, board: RadiationBoard) -> Layer:
    group = message(
        "radiation.gis.pieces" if table.geom_type.eq("Point").any() else "radiation.gis.board"
    )
    shown = name != "links" or not board.ground.classic
    title = message(f"radiation.gis.{name}")
    return Layer(name, table, title, _styles(board)[name], group, shown, "radiation.field")


def _styles(board: RadiationBoard) -> dict[str, Style]:
    """Players' pieces stand side by side, vehicles above people, so that none hides another."""
    shift = {seat: 3.0 * (seat - (len(board.seats) - 1) / 2) for seat in board.seats}
    vehicles = [
        Class(
            message(f"radiation.vehicle_of.{kind}", player=seat + 1),
            Marker(PLAYER_COLOURS[seat], 3.4, shape, offset_mm=(shift[seat], 2.0 * tier - 4)),
            f'"player" = {seat + 1} AND "kind" = \'{kind}\' AND "status" = \'on_board\'',
        )
        for seat in board.seats
        for tier, (kind, shape) in enumerate(SHAPES.items())
    ]
    people = [
        Class(
            message(f"radiation.gis.{name}", player=seat + 1),
            Marker(fill, 2.8, "circle", outline, (shift[seat], 3.5)),
            f'"player" = {seat + 1} AND "sick" + "very_sick" {test}',
        )
        for seat, colour in zip(board.seats, PLAYER_COLOURS, strict=False)
        for name, fill, outline, test in (
            ("well", colour, palette.PAPER, "= 0"),
            ("unwell", palette.PAPER, colour, "> 0"),
        )
    ]
    reactors = [Marker(c, 9, outline=palette.INK) for c in ("#e3e0d8", "#ffd23f", palette.HEAT[2])]
    doses = ranges("dose_sv", [1, 2, 3], [Fill(f"{colour}c0") for colour in DOSE_COLOURS])
    lethal = Fill(f"{palette.DANGER}90", hatched=True)
    return {
        "vehicle_turns": Style(vehicles),
        "people_turns": Style(people),
        "reactor_turns": Style(
            ranges("tokens", [0, 1, 3], reactors),
            Labels("'R' || \"reactor\" || ': ' || \"tokens\"", size_pt=9, bold=True),
        ),
        "airfields": Style(single(Marker(palette.SAFE, 11, "star")), Labels('"name"')),
        "hexes": Style(
            single(Fill(CLEAR, palette.UNKNOWN, 0.25)),
            Labels('"label"', size_pt=7, colour=palette.MUTED, raised_mm=8),
        ),
        "links": Style(single(Line(f"{palette.ROAD[2]}90", 0.5))),
        "hex_turns": Style(
            [*doses, Class(message("radiation.key.kills_drivers"), lethal, '"kills_drivers"')]
        ),
    }
