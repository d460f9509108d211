"""Figures about the land: urban fabrics, and the sites that a district is assumed to have."""

from pydantic import Field

from gisplan.rules.section import Section, assumed, fixed


class Fabric(Section):
    """A kind of urban fabric. Add a table to define a new one."""

    people_per_ha: float = Field(ge=0, description="Residents, where none were measured")
    must_leave_share: float = Field(ge=0, le=1, description="Share who cannot go upstairs")
    runoff_coefficient: float = Field(ge=0, le=1, description="Share of the rain that runs off")
    retention: float = Field(ge=0, le=1, description="Share of that runoff held where it falls")
    drains_mm_h: float = Field(ge=0, le=1000, description="What the drains can remove")
    manning_n: float = Field(0.05, ge=0.005, le=1, description="Manning's roughness")


def _fabric(*figures: float) -> Fabric:
    return Fabric(**dict(zip(Fabric.model_fields, figures, strict=True)))


FABRICS = {
    "old_town": _fabric(180, 0.30, 0.88, 0.10, 15, 0.06),
    "slab_blocks": _fabric(200, 0.10, 0.80, 0.13, 22, 0.05),
    "towers": _fabric(250, 0.04, 0.72, 0.15, 30, 0.05),
    "commercial": _fabric(90, 0.25, 0.92, 0.08, 25, 0.04),
    "industrial": _fabric(15, 0.15, 0.90, 0.12, 18, 0.035),
    "urban_village": _fabric(220, 0.65, 0.70, 0.18, 6, 0.07),
    "low_rise": _fabric(60, 0.35, 0.60, 0.20, 15, 0.05),
    "park": _fabric(3, 0.00, 0.20, 0.45, 0, 0.08),
    "farmland": _fabric(10, 0.45, 0.30, 0.30, 4, 0.06),
    "water": _fabric(0, 0.00, 1.00, 0.00, 0, 0.03),
}


class Sites(Section):
    """Shelters and service bases. Counts are for the reference population, and scale with it."""

    reference_population: int = assumed(
        437_000, "Residents of the reference board", "Implied by its must-leave figures.", gt=0
    )
    shelters: int = fixed(18, "Shelters", ge=0, le=10_000)
    shelter_places: int = fixed(1800, "Places in a shelter of unknown size", ge=0, le=1_000_000)
    police_stations: int = fixed(3, "Police stations", ge=0, le=1000)
    depots: int = fixed(2, "Public works depots", ge=0, le=1000)
    stations: int = fixed(12, "Measuring stations", ge=0, le=10_000)


class Land(Section):
    """How a district is read from its sources."""
