"""The game's hidden chance: the die, the decks and who is dealt each card. Players never see it."""

from dataclasses import dataclass

from gisplan.arrays import BoolArray
from gisplan.games.dice import Dice
from gisplan.games.radiation.board import RadiationBoard


@dataclass(frozen=True)
class Luck:
    board: RadiationBoard
    dice: Dice

    def die(self, round_number: int, step_number: int) -> int:
        """A reactor's number, or one more than the last for none: a d8 with seven reactors."""
        return 1 + self.dice.pick(round_number, f"die {step_number}", len(self.board.reactors) + 1)

    def deck(self, seat: int) -> BoolArray:
        """Which of a player's cards are harmful, from the top."""
        rules = self.board.rules.contamination
        return self.dice.shuffled(0, f"deck {seat}", rules.cards) >= rules.quiet_cards

    def holder(self, card: str) -> int:
        return self.dice.pick(0, f"holder of {card}", len(self.board.seats))
