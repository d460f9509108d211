"""Figures for the simulation of people leaving: how they respond, drive and are fetched."""

from typing import Self

from pydantic import model_validator

from gisplan.rules.section import Section, assumed

OWN_FLEET = "A stand-in: give your own."
GIVE_CAPACITY = "A stand-in: give each site's capacity."
LOCAL_PLAN = "A stand-in: use the site's own emergency plan."


class FleetRules(Section):
    """The vehicles that fetch people. They make round trips from pick-up points."""

    buses: int = assumed(10, "Buses with a driver", OWN_FLEET, ge=0, le=10_000)
    ambulances: int = assumed(4, "Ambulances with a crew", OWN_FLEET, ge=0, le=10_000)
    boats: int = assumed(2, "Boats with a crew", OWN_FLEET, ge=0, le=10_000)
    bus_seats: int = assumed(45, "People in a bus", "A city bus, seated.", ge=1, le=500)
    ambulance_seats: int = assumed(2, "Patients in an ambulance", "Two stretchers.", ge=1, le=50)
    boat_seats: int = assumed(12, "People in a boat", "A rescue launch.", ge=1, le=2000)
    bus_boarding_min: float = assumed(
        0.3, "Minutes for a person to board a bus", "Slow passengers with bags.", ge=0, le=60
    )
    ambulance_boarding_min: float = assumed(
        5, "The same for an ambulance", "A stretcher is carried out.", ge=0, le=60
    )
    boat_boarding_min: float = assumed(
        0.5, "The same for a boat", "One at a time, with a hand.", ge=0, le=60
    )
    unloading_min: float = assumed(
        5, "Minutes at the shelter between two trips", "To unload and turn.", ge=0, le=240
    )
    road_kmh: float = assumed(
        30, "Top speed of a bus or an ambulance", "Town streets in bad weather.", ge=1, le=130
    )
    boat_kmh: float = assumed(8, "Speed of a boat", "Loaded, among debris.", ge=1, le=100)


class Preparation(Section):
    """Minutes from the order until a site's people are ready at its door."""

    hospital: float = assumed(180, "A hospital", LOCAL_PLAN, ge=0, le=2880)
    care_home: float = assumed(120, "A care home", LOCAL_PLAN, ge=0, le=2880)
    campsite: float = assumed(90, "A campsite", LOCAL_PLAN, ge=0, le=2880)
    school: float = assumed(60, "A school", LOCAL_PLAN, ge=0, le=2880)


class Occupants(Section):
    """People at a site whose capacity is not given."""

    hospital: int = assumed(100, "A hospital", GIVE_CAPACITY, ge=0, le=100_000)
    care_home: int = assumed(60, "A care home", GIVE_CAPACITY, ge=0, le=100_000)
    campsite: int = assumed(100, "A campsite", GIVE_CAPACITY, ge=0, le=100_000)


class EvacuationRules(Section):
    """How people leave. The median delays to hear an order and to get ready are in [planning]."""

    never_least_share: float = assumed(
        0.11,
        "Share of households who never leave, in the storm that is best obeyed",
        "At Oroville in 2017, 11 to 14 % were never warned.",
        ge=0,
        le=1,
    )
    never_most_share: float = assumed(
        0.33,
        "The same in the storm that is least obeyed",
        "At Oroville in 2017, 67 to 68 % left.",
        ge=0,
        le=1,
    )
    delay_spread: float = assumed(
        0.6,
        "How much households differ in each delay: the standard deviation of its logarithm",
        "Sorensen and Mileti's delays have a long tail. Here one in ten takes twice the median.",
        ge=0,
        le=2,
    )
    pace_factor: float = assumed(
        2.5,
        "From storm to storm, the delays are up to this many times longer or shorter",
        "The slowest storms then come near Oroville, where most left after 2 to 3 hours.",
        ge=1,
        le=10,
    )
    car_share: float = assumed(
        0.3,
        "Share of those leaving who drive, where a road leads to a shelter",
        "A stand-in: use the share of households with a car.",
        ge=0,
        le=1,
    )
    people_per_car: float = assumed(2.5, "People in a car", "One household.", ge=1, le=9)
    gap_s: float = assumed(
        3.0,
        "Seconds that a driver leaves behind the car ahead",
        "A lane then carries 920 cars an hour at 30 km/h. Evacuating roads have sustained 600 to "
        "1,000 (TRB paper 11-4115).",
        ge=0.5,
        le=20,
    )
    queued_car_m: float = assumed(
        7.5, "Length of lane that a car takes in a queue", "A car and a gap.", ge=3, le=30
    )
    hospital_ambulance_share: float = assumed(
        0.5, "Share of a hospital's patients who need an ambulance", LOCAL_PLAN, ge=0, le=1
    )
    care_home_ambulance_share: float = assumed(
        0.2, "The same for a care home's residents", LOCAL_PLAN, ge=0, le=1
    )
    longest_fetch_min: float = assumed(
        180,
        "With no notice, the most minutes that an order is brought forward for round trips",
        "Beyond that, the plan asks for more vehicles.",
        ge=0,
        le=10_080,
    )
    untimed_notice_min: float = assumed(
        720,
        "Minutes of notice taken for a flood map with no times",
        "Such maps are mostly of river and coastal floods, which are forecast.",
        ge=0,
        le=10_080,
    )
    preparation_min: Preparation = Preparation()
    occupants: Occupants = Occupants()
    fleet: FleetRules = FleetRules()

    @model_validator(mode="after")
    def _range_rises(self) -> Self:
        if self.never_least_share > self.never_most_share:
            raise ValueError("never_least_share must be at most never_most_share")
        return self
