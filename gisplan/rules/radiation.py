"""Figures for the radiological game."""

from typing import Self

from pydantic import Field, model_validator

from gisplan.rules.section import Section, assumed, fixed


class VehicleRules(Section):
    """One kind of vehicle. Each player has one of each."""

    range_hexes: int = Field(ge=1, le=8, description="Hexes that it covers in a round")
    seats: int = Field(ge=1, le=50, description="People that it carries, beside its driver")


class Contamination(Section):
    """The optional rule of lingering contamination."""

    stamina: int = assumed(
        20, "Each player's stamina", "A careless player runs out late in a game.", ge=1, le=1000
    )
    cards: int = assumed(
        60, "Cards in each player's deck", "It outlasts a player's stamina.", ge=1, le=1000
    )
    quiet_cards: int = assumed(
        24, "Of which quiet", "Two counters in five linger for another round.", ge=0
    )
    choice_round: int = assumed(
        4, "Round of the Salvage-or-Vent card", "Most people are still on the board then.", ge=1
    )
    spread_round: int = assumed(
        6, "Round of the Spread card", "By then several players hold counters.", ge=1
    )
    salvage_supplies: int = fixed(4, "Supply tokens gained by Salvage", ge=0, le=20)
    vent_damage: int = fixed(8, "Damage that Vent does to everyone on the board", ge=0, le=1000)
    vent_counters: int = fixed(4, "Counters that Vent gives every player", ge=0, le=1000)
    damage_per_sv: int = assumed(
        8, "Damage that makes 1 Sv", "Vent then worsens everyone by one state.", ge=1
    )
    reaction_supplies: int = assumed(
        1,
        "Supply tokens for a discard that holds a harmful card",
        "A small amends, which does not grow with the harm.",
        ge=0,
        le=20,
    )

    @model_validator(mode="after")
    def _quiet_cards_fit(self) -> Self:
        if self.quiet_cards > self.cards:
            raise ValueError("quiet_cards cannot be more than cards")
        return self


class Radiation(Section):
    """The radiological game. Its doses are a game's, not a dispersion model's."""

    reactors: int = fixed(7, "Reactors; the die has one face more", ge=1, le=12)
    airfields: int = fixed(2, "Airfields", ge=1, le=6)
    people: int = fixed(20, "People of each player", ge=1, le=200)
    bus: VehicleRules = fixed(VehicleRules(range_hexes=2, seats=4), "The bus")
    car: VehicleRules = fixed(VehicleRules(range_hexes=3, seats=3), "The car")
    helicopter: VehicleRules = fixed(VehicleRules(range_hexes=4, seats=2), "The helicopter")
    driver_fatal_sv: int = fixed(3, "One reactor's dose in one round that kills a driver", ge=1)
    reactor_limit: int = fixed(5, "Tokens on one reactor that end the game", ge=1, le=10)
    board_limit: int = fixed(16, "Tokens on the board that end the game", ge=1, le=100)
    driver_score: int = assumed(
        1, "Score for a driver who flies out", "A driver counts as one person.", ge=0, le=100
    )
    group_size: int = assumed(
        2, "People who start together", "Filling a vehicle then takes planning.", ge=1, le=200
    )
    fewest_hexes: int = assumed(
        30,
        "Fewest hexes of a board made from a district",
        "On less, nearly every hex touches a reactor.",
        ge=20,
        le=84,
    )
    contamination: Contamination = Contamination()
