"""The radiological game over 500 games: the good player against the random one, and fair seats."""

from collections.abc import Sequence

import numpy as np

from gisplan.arrays import FloatArray
from gisplan.games.dice import Dice
from gisplan.games.radiation.game import RadiationGame, new_game, play_on
from gisplan.games.radiation.ground import classic_ground
from gisplan.games.radiation.layout import lay_out
from gisplan.games.radiation.ranking import standings
from gisplan.rules.radiation import Radiation

GAMES = 500
LEAST_WINS = 0.9
MOST_FROM_EVEN = 0.05
GROUND = classic_ground()


def play(seed: int, seating: Sequence[str], contamination: bool = False) -> RadiationGame:
    board = lay_out(GROUND, Radiation(), Dice(seed), len(seating), None, contamination)
    return play_on(new_game(board, seed, seating))


def wins(game: RadiationGame) -> FloatArray:
    """Each seat's share of this game's one win."""
    first = np.array([standing.rank == 1 for standing in standings(game.board, game.state)])
    return np.asarray(first / first.sum())


def duel(games: int, contamination: bool) -> float:
    """The share of games that the good player wins outright, taking each seat in turn."""
    seatings = ("good", "random"), ("random", "good")
    shares = [wins(play(n, seatings[n % 2], contamination))[n % 2] for n in range(games)]
    return float(np.mean(np.array(shares) == 1))


def main() -> None:
    met = []
    for contamination in (False, True):
        share = duel(GAMES, contamination)
        met.append(share >= LEAST_WINS)
        print(f"good beats random, contamination {contamination}: {share:.1%} (target 90 %)")
    for players, contamination in ((2, False), (3, False), (4, False), (5, False), (4, True)):
        games = [play(seed, ["good"] * players, contamination) for seed in range(GAMES)]
        shares = np.mean([wins(game) for game in games], axis=0)
        worst = np.abs(shares - 1 / players).max()
        rounds = np.percentile([game.state.round for game in games], [0, 5, 50, 95, 100])
        saved = np.mean([s.saved for game in games for s in standings(game.board, game.state)])
        met.append(worst <= MOST_FROM_EVEN)
        print(
            f"{players} good players, contamination {contamination}: wins by seat "
            f"{', '.join(f'{share:.1%}' for share in shares)}; at most {100 * worst:.1f} points "
            f"from even (target 5); {saved:.1f} saved each; rounds (least, 5 %, median, 95 %, "
            f"most) {', '.join(f'{n:.0f}' for n in rounds)}"
        )
    if not all(met):
        raise SystemExit("A target was missed.")


if __name__ == "__main__":
    main()
