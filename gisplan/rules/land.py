"""Figures about the land: urban fabrics, and the sites that a district is assumed to have."""

from typing import Any, Literal

from pydantic import Field

from gisplan.rules.section import Section, assumed, fixed


class Fabric(Section):
    """A kind of urban fabric. Add a table to define a new one."""

    people_per_ha: float = Field(ge=0, description="Residents, where none were measured")
    must_leave_share: float = Field(ge=0, le=1, description="Share who cannot go upstairs")
    runoff_coefficient: float = Field(ge=0, le=1, description="Share of the rain that runs off")
    retention: float = Field(ge=0, le=1, description="Share of that runoff held where it falls")
    drains_mm_h: float = Field(ge=0, le=1000, description="What the drains can remove")
    manning_n: float = assumed(
        0.05, "Manning's roughness", "Ours: streets and plots as one rough surface.", ge=0.005, le=1
    )
    curve_number: float = assumed(
        0,
        "Curve number of the soil; 0 if paved",
        "Grass and crops on soil of group B (USDA TR-55).",
        ge=0,
        le=100,
    )


def _fabric(*figures: float) -> Fabric:
    return Fabric(**dict(zip(Fabric.model_fields, figures, strict=False)))


FABRICS = {
    "old_town": _fabric(180, 0.30, 0.88, 0.10, 15, 0.06),
    "slab_blocks": _fabric(200, 0.10, 0.80, 0.13, 22, 0.05),
    "towers": _fabric(250, 0.04, 0.72, 0.15, 30, 0.05),
    "commercial": _fabric(90, 0.25, 0.92, 0.08, 25, 0.04),
    "industrial": _fabric(15, 0.15, 0.90, 0.12, 18, 0.035),
    "urban_village": _fabric(220, 0.65, 0.70, 0.18, 6, 0.07),
    # Not one of the game's own fabrics: all its figures are our assumptions.
    "low_rise": _fabric(60, 0.35, 0.80, 0.12, 12, 0.05),
    "park": _fabric(3, 0.00, 0.20, 0.45, 0, 0.08, 71),
    "farmland": _fabric(10, 0.45, 0.30, 0.30, 4, 0.06, 75),
    "water": _fabric(0, 0.00, 1.00, 0.00, 0, 0.03),
}


CoverName = Literal["trees", "shrub", "grass", "crops", "bare", "water", "wetland"]


class Cover(Section):
    """A class of land cover. Built land follows its hex's fabric instead."""

    runoff_share: float = assumed(
        ..., "Share of any rain that runs off", "Ours: paths, ditches and crusted soil.", ge=0, le=1
    )
    curve_number: float = assumed(
        ..., "Curve number of the soil", "That cover on soil of group B (USDA TR-55).", ge=0, le=100
    )
    manning_n: float = assumed(
        ..., "Manning's roughness", "Ours, for shallow flow over that cover.", ge=0.005, le=1
    )


COVER_FIGURES = {
    name: Cover(runoff_share=share, curve_number=number, manning_n=manning_n)
    for name, (share, number, manning_n) in {
        "trees": (0.08, 60, 0.12),
        "shrub": (0.10, 67, 0.08),
        "grass": (0.11, 69, 0.05),
        "crops": (0.21, 78, 0.06),
        "bare": (0.30, 86, 0.03),
        "water": (1.00, 100, 0.03),
        "wetland": (0.30, 90, 0.08),
    }.items()
}


class Sites(Section):
    """Shelters and service bases. Counts are for the reference population, and scale with it."""

    reference_population: int = assumed(
        437_000, "Residents of the reference board", "Implied by its must-leave figures.", gt=0
    )
    shelters: int = fixed(18, "Shelters", ge=0, le=10_000)
    shelter_places: int = fixed(1800, "Places in a shelter of unknown size", ge=0, le=1_000_000)
    candidate_places: int = assumed(
        100,
        "Places in a shelter found in OSM with no building mapped",
        "A small hall, so that unknown buildings do not hide a shortage.",
        ge=0,
        le=1_000_000,
    )
    police_stations: int = fixed(3, "Police stations", ge=0, le=1000)
    depots: int = fixed(2, "Public works depots", ge=0, le=1000)
    stations: int = fixed(12, "Measuring stations", ge=0, le=10_000)


def _typical(value: float, meaning: str, **limits: float) -> Any:
    return assumed(value, meaning, "A round figure for an ordinary town.", **limits)


def _threshold(value: float, meaning: str, **limits: float) -> Any:
    return assumed(value, meaning, "Our own dividing line between fabrics.", gt=0, **limits)


class Land(Section):
    """How `build` reads a district from its sources. Build again after changing these."""

    street_margin_m: float = assumed(
        600, "Streets kept past the hexes", "Enough for a detour round the rim.", ge=0, le=5000
    )
    lane_width_m: float = _typical(3.0, "Width of a lane, where no width is mapped", gt=0)
    path_width_m: float = _typical(2.0, "Width of a path, likewise", gt=0)

    floor_m2_per_resident: float = _typical(
        50, "Gross floor per resident, if none is counted", gt=0
    )
    street_m_per_resident: float = _typical(3.0, "Street per resident, with no buildings", gt=0)
    floor_m2_per_job: float = _typical(40, "Gross floor per job", gt=0)
    jobs_per_resident: float = _typical(0.4, "Jobs, where none were counted", ge=0, le=10)
    pupils_per_resident: float = _typical(0.16, "School places, likewise", ge=0, le=1)
    most_pupils_per_school: float = _typical(1500, "Pupils put in any one school", gt=0)
    least_must_leave_share: float = assumed(
        0.04, "Share who cannot go upstairs in any building", "That of towers.", ge=0, le=1
    )
    usable_floor_share: float = assumed(
        0.5,
        "Share of an OSM building's floor that could shelter people",
        "The rest is walls, corridors, kitchens and stores.",
        gt=0,
        le=1,
    )
    least_shelter_m2: float = _typical(150, "Usable floor of the smallest candidate shelter", ge=0)
    most_shelter_m2: float = assumed(
        9100, "Usable floor counted in any one candidate", "That of a new shelter.", gt=0
    )

    mapped_m2_per_resident: float = assumed(
        4.0,
        "Floor per resident under which a hex's buildings count as not yet mapped",
        "Less than the most crowded housing has.",
        ge=0,
    )
    built_cover: float = _threshold(0.03, "Share of ground under buildings in a built-up hex", le=1)
    dense_cover: float = _threshold(0.25, "The same, in an old town or urban village", le=1)
    city_cover: float = _threshold(0.1, "Cover by large buildings in a city centre", le=1)
    small_house_m2: float = _threshold(150, "Mean footprint under which buildings are small")
    block_levels: float = _threshold(3, "Mean levels from which homes are blocks of flats")
    tower_levels: float = _threshold(8, "Mean levels from which they are towers")
    rural_people_per_ha: float = _threshold(3, "Residents and jobs under which land is open")
    unbuilt_people_per_ha: float = _threshold(15, "The same, where a mapped town has no buildings")
    block_people_per_ha: float = _threshold(130, "Residents from which homes are taken as flats")
    centre_jobs_per_ha: float = _threshold(40, "Jobs from which a place of work is commercial")
