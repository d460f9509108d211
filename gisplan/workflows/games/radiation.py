"""Set up, play, replay and write a radiological game."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from geopandas import GeoDataFrame

from gisplan.district.model import District
from gisplan.export.radiation.layers import write_radiation_gis
from gisplan.export.radiation.pages import outcome, write_radiation_pages
from gisplan.export.radiation.picture import basemap_of
from gisplan.games.dice import DEFAULT_SEED, Dice
from gisplan.games.radiation.board import check_table
from gisplan.games.radiation.game import HUMAN, RadiationGame, new_game, play_on
from gisplan.games.radiation.ground import classic_ground, district_ground, on_land
from gisplan.games.radiation.layout import assumptions, lay_out
from gisplan.games.radiation.players import PLAYERS
from gisplan.games.radiation.ranking import standings
from gisplan.language.catalogue import Catalogue, catalogue, error_from, explained
from gisplan.progress import report, stage
from gisplan.sources.places.sites import read_sites
from gisplan.sources.typed.rulesets import read_rules
from gisplan.storage.atomic import result_folder
from gisplan.workflows.districts import district_file, open_district
from gisplan.workflows.games.saves.files import write_save
from gisplan.workflows.games.saves.radiation import Match, keep_match, restore_match, save_of
from gisplan.workflows.results import Result, Seconds, choose_folder, write_summary
from gisplan.workflows.scenario import RadiationRequest

DEFAULT_PLAYERS = 4
SITE_KINDS = ("reactor", "airfield")
# Of a district's assumptions, only those about its residents touch this game.
ON_PEOPLE = ("district.fictional", "district.people_")


@explained
def run_radiation(
    request: RadiationRequest, seats: Sequence[str] = (), out: Path | None = None, lang: str = "en"
) -> Result:
    """Play a game to its end with automatic players: `good`, unless `seats` names others."""
    words, seconds = catalogue(lang), Seconds()
    if HUMAN in seats:
        raise error_from("errors.radiation.human_in_run")
    with stage(seconds, "board", "Setting up the board"):
        match = open_match(request, seats, default=["good"])
    folder = choose_folder(out, match.game.board.ground.name, "radiation")
    seating = tuple("good" if name == HUMAN else name for name in match.game.seating)
    with stage(seconds, "game", "Playing"):
        match = replace(match, game=play_on(replace(match.game, seating=seating)))
    with result_folder(folder) as draft:
        return Result(folder, write_match(draft, match, words, seconds))


def replay_radiation(path: Path, out: Path | None = None, lang: str = "en") -> Result:
    """Write a saved game's results again, as far as it was played."""
    words, match = catalogue(lang), restore_match(path)
    folder = choose_folder(out, match.game.board.ground.name, "radiation")
    with result_folder(folder) as draft:
        return Result(folder, write_match(draft, match, words))


def open_match(request: RadiationRequest, seats: Sequence[str], default: Sequence[str]) -> Match:
    """A new or a resumed game. A list of seats shorter than the table repeats its last name."""
    if unknown := set(seats) - {HUMAN, *PLAYERS}:
        raise error_from(
            "errors.radiation.seat_name", word=min(unknown)[:20], names=", ".join([*PLAYERS, HUMAN])
        )
    if request.resume is None:
        players = request.players
        if players is None:
            players = len(seats) if len(seats) > 1 else DEFAULT_PLAYERS
        check_table(players, players if request.teams is None else request.teams)
        return _new_match(request, _seating(seats or default[:players], players))
    if replace(request, resume=None) != RadiationRequest():
        raise error_from("errors.radiation.resumed")
    match = restore_match(request.resume)
    seating = _seating(seats or match.game.seating, len(match.game.seating))
    return replace(match, game=replace(match.game, seating=seating))


def write_match(
    folder: Path, match: Match, words: Catalogue, seconds: Seconds | None = None
) -> dict[str, Any]:
    """Write every result of a game into an existing folder, and return its summary."""
    game, seconds = match.game, {} if seconds is None else seconds
    summary = summarise(game, words)
    if match.district is not None:
        on_people = (n for n in match.district.assumptions if n.key.startswith(ON_PEOPLE))
        summary["assumptions"] += map(words, on_people)
    notes = summary["assumptions"]
    with stage(seconds, "maps", "Drawing the maps"):
        basemap = basemap_of(game.board.ground, match.district)
        write_radiation_pages(folder, game, basemap, words, notes)
    with stage(seconds, "gis", "Writing the GIS layers"):
        write_radiation_gis(folder, game, match.district, words, [*notes, *basemap.credits])
    report("Saving")
    write_save(folder, save_of(match, keep_match(folder, match)), words)
    return write_summary(folder, summary | {"seconds": seconds})


def _seating(seats: Sequence[str], players: int) -> tuple[str, ...]:
    if len(seats) > players:
        raise error_from("errors.radiation.seats", count=len(seats), seats=players)
    return (*seats, *[seats[-1]] * (players - len(seats)))


def _new_match(request: RadiationRequest, seating: Sequence[str]) -> Match:
    rules = read_rules(request.rules)
    seed = DEFAULT_SEED if request.seed is None else request.seed
    district, file, ground = None, None, classic_ground()
    if request.district is not None:
        district, file = open_district(request.district), district_file(request.district)
        ground = district_ground(district, rules.radiation)
    options = len(seating), request.teams, request.contamination, _points(request, district)
    land = None if district is None else on_land(district, ground)
    board = lay_out(ground, rules.radiation, Dice(seed), *options, land)
    return Match(new_game(board, seed, seating), rules, district, file)


def _points(request: RadiationRequest, district: District | None) -> GeoDataFrame | None:
    """The user's reactors and airfields: those of `--sites`, else those built into the district."""
    if request.sites is not None:
        points = read_sites(request.sites).sites
        if not points["kind"].isin(SITE_KINDS).any():
            raise error_from("errors.radiation.no_sites", file=str(request.sites))
        return points
    if district is None:
        return None
    for note in district.assumptions:
        if note.key == "district.sites_outside" and note.values.get("reactors"):
            raise error_from(
                "errors.radiation.reactor_outside", board=district.name, names=note.values["names"]
            )
    return district.sites[district.sites["source"] == "given"]


def summarise(game: RadiationGame, words: Catalogue) -> dict[str, Any]:
    board, state = game.board, game.state
    results = standings(board, state)
    return {
        "game": "radiation",
        "district": board.ground.name,
        "hexes": len(board.ground.cells),
        "seed": game.seed,
        "contamination": board.contamination,
        "teams": board.teams,
        "rounds": state.round,
        "ending": state.ending.key.rpartition(".")[2] if state.ending else None,
        "verdict": " ".join(f"{line.rstrip('.')}." for line in outcome(game, words)),
        "tokens": list(state.tokens),
        "winners": [result.player for result in results if result.rank == 1 and state.ending],
        "players": [asdict(r) | {"played_by": game.seating[r.player - 1]} for r in results],
        "assumptions": [words(assumption) for assumption in assumptions(board)],
    }
