"""The whole ruleset: one section per TOML table."""

from pydantic import ValidationInfo, field_validator

from gisplan.rules.centre import Actions, CentreRules, Forecasts, Observation, Services
from gisplan.rules.damage import Damage
from gisplan.rules.evacuation import EvacuationRules
from gisplan.rules.land import COVER_FIGURES, FABRICS, Cover, CoverName, Fabric, Land, Sites
from gisplan.rules.people import Alert, LossRules, Night, Presence, Progress, Supplies
from gisplan.rules.planning import Planning
from gisplan.rules.radiation import Radiation
from gisplan.rules.section import Section, fixed
from gisplan.rules.stakes import Cards, Politics, Scoring, Seasons
from gisplan.rules.storm import ClockRules, DesignStorm
from gisplan.rules.water import Defences, WaterRules
from gisplan.rules.works import Investments, Works


class Rules(Section):
    """Every figure that gisplan uses. `Rules()` is the `exercise` ruleset."""

    advice: bool = fixed(
        False,
        "Whether a run follows [planning] in place of dice, hex paces and an always safe upstairs",
    )
    clock: ClockRules = ClockRules()
    fabrics: dict[str, Fabric] = fixed(FABRICS, "Urban fabrics, by key")
    covers: dict[CoverName, Cover] = fixed(COVER_FIGURES, "Classes of land cover, by key")
    sites: Sites = Sites()
    water: WaterRules = WaterRules()
    defences: Defences = Defences()
    land: Land = Land()
    storm: DesignStorm = DesignStorm()
    bulletin: Forecasts = Forecasts()
    presence: Presence = Presence()
    centre: CentreRules = CentreRules()
    services: Services = Services()
    actions: Actions = Actions()
    observation: Observation = Observation()
    alert: Alert = Alert()
    progress: Progress = Progress()
    supplies: Supplies = Supplies()
    losses: LossRules = LossRules()
    night: Night = Night()
    cards: Cards = Cards()
    politics: Politics = Politics()
    score: Scoring = Scoring()
    season: Seasons = Seasons()
    works: Investments = Investments()
    planning: Planning = Planning()
    evacuation: EvacuationRules = EvacuationRules()
    damage: Damage = Damage()
    radiation: Radiation = Radiation()

    def with_buses(self, works: Works) -> "Rules":
        """With the buses that those works add to the fleet."""
        if not (added := sum(work.count or 0 for work in works)):
            return self
        fleet = self.evacuation.fleet
        fleet = fleet.model_copy(update={"buses": fleet.buses + added})
        evacuation = self.evacuation.model_copy(update={"fleet": fleet})
        return self.model_copy(update={"evacuation": evacuation})

    @field_validator("alert", "politics")
    @classmethod
    def _fabrics_exist(cls, section: Alert | Politics, info: ValidationInfo) -> Alert | Politics:
        known = info.data.get("fabrics", FABRICS)
        for key in section.no_cell_fabrics if isinstance(section, Alert) else section.fabrics:
            if key not in known:
                raise ValueError(f"the fabric {key[:40]!r} is none of {', '.join(known)}")
        return section
