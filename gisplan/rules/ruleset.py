"""The whole ruleset: one section per TOML table."""

from gisplan.rules.land import FABRICS, Fabric, Land, Sites
from gisplan.rules.planning import Planning
from gisplan.rules.radiation import Radiation
from gisplan.rules.section import Section, fixed
from gisplan.rules.storm import Clock, DesignStorm
from gisplan.rules.water import Water


class Rules(Section):
    """Every figure that gisplan uses. `Rules()` is the `exercise` ruleset."""

    clock: Clock = Clock()
    fabrics: dict[str, Fabric] = fixed(FABRICS, "Urban fabrics, by key")
    sites: Sites = Sites()
    water: Water = Water()
    land: Land = Land()
    storm: DesignStorm = DesignStorm()
    planning: Planning = Planning()
    radiation: Radiation = Radiation()
