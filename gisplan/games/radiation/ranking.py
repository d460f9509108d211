"""Who won: most saved, then most healthy, then most sick rather than very sick."""

from dataclasses import dataclass
from fractions import Fraction

from gisplan.games.radiation.board import RadiationBoard
from gisplan.games.radiation.state import RadiationState


@dataclass(frozen=True)
class Standing:
    """One player's result. `saved`, `dead` and `stranded` add up to their people, drivers apart."""

    player: int
    team: int
    rank: int  # of the team; equal results share one
    score: int
    saved: int
    healthy: int
    sick: int
    very_sick: int
    dead: int
    stranded: int
    drivers_saved: int
    drivers_dead: int
    drivers_stranded: int
    counters: int
    stamina: int
    supplies: int


def standings(board: RadiationBoard, state: RadiationState) -> list[Standing]:
    """Each player's standing, by seat."""
    merits = [_team_merit(board, state, team) for team in range(board.teams)]
    return [
        _standing(board, state, seat, 1 + sum(m > merits[board.team(seat)] for m in merits))
        for seat in board.seats
    ]


def tie_break(board: RadiationBoard, state: RadiationState) -> str | None:
    """The health that set the winner above a side with the same score, if it came to that."""
    best, *others = sorted(
        (_team_merit(board, state, team) for team in range(board.teams)), reverse=True
    )
    if not others or others[0] == best or others[0][0] != best[0]:
        return None
    return "healthy" if others[0][1] != best[1] else "sick"


def _merit(board: RadiationBoard, state: RadiationState, seat: int) -> tuple[int, int, int]:
    """The score, then the healthy and the sick among the people saved."""
    healthy, sick, very_sick = state.services[seat].saved
    drivers = sum(each.fate == "flown_out" for each in state.fleet(seat))
    return healthy + sick + very_sick + board.rules.driver_score * drivers, healthy, sick


def _team_merit(board: RadiationBoard, state: RadiationState, team: int) -> list[Fraction]:
    """The mean over members, so that teams of unequal size can meet."""
    members = [_merit(board, state, seat) for seat in board.seats if board.team(seat) == team]
    return [Fraction(sum(column), len(members)) for column in zip(*members, strict=True)]


def _standing(board: RadiationBoard, state: RadiationState, seat: int, rank: int) -> Standing:
    service, fates = state.services[seat], [each.fate for each in state.fleet(seat)]
    healthy, sick, very_sick = service.saved
    return Standing(
        player=seat + 1,
        team=board.team(seat) + 1,
        rank=rank,
        score=_merit(board, state, seat)[0],
        saved=sum(service.saved),
        healthy=healthy,
        sick=sick,
        very_sick=very_sick,
        dead=service.dead,
        stranded=state.stranded(seat),
        drivers_saved=fates.count("flown_out"),
        drivers_dead=fates.count("driver_dead"),
        drivers_stranded=fates.count("on_board") + fates.count("destroyed"),
        counters=service.counters,
        stamina=service.stamina,
        supplies=service.supplies,
    )
