"""What a study's figures rest on and what they leave out."""

from statistics import geometric_mean

import numpy as np

from gisplan.export.planning.phrases import about, listed
from gisplan.language.assumptions import word_assumptions
from gisplan.language.catalogue import Catalogue
from gisplan.language.message import Message, message
from gisplan.planning.study import Study

# Notes on the game's hexes and units, and on a single design storm, would mislead here.
NOT_ABOUT_PLANNING = (
    "district.without_route", "district.police", "district.depot", "district.station",
    "storm.cell",
)  # fmt: skip
# These say that the water may be too low, its times made up, or its climate not today's.
FOR_PAGE_ONE = (
    "terrain.catchment", "storm.level_global_dem", "depth.ends_wet",
    "water.level_too_low", "water.level_rises", "water.rising_at_end", "storm.climate",
    "storm.other_clock", "storm.other_clock_utc",
)  # fmt: skip
GUESSED_PEOPLE = ("district.people_from_buildings", "district.people_from_streets")


def stamp(study: Study, words: Catalogue) -> str:
    marks = {"fictional": study.district.fictional, "screening": study.screening}
    said = [words(f"frame.stamp.{name}") for name, due in marks.items() if due]
    percent = study.climate_percent
    return " · ".join(said + [words("assess.climate_stamp", percent=percent)] * bool(percent))


def storms_tried(study: Study, count: int) -> Message:
    periods = study.family.return_periods_y
    if own := study.family.own_periods_y:
        key = "risk.tried_maps" if study.maps else "risk.tried_floods"
        return message(key, count=len(own), runs=count, shortest=own[0], longest=own[-1])
    if study.maps:
        return message("assess.tried.maps", count=count)
    if periods is None:
        title = study.storms[0].title
        key = "assess.tried.own" if count > study.family.own else "assess.tried.own_once"
        return message(key, count=study.family.own, runs=count, title=title)
    key = "assess.tried.one_period" if periods[0] == periods[1] else "assess.tried.periods"
    years = {
        "shortest": periods[0],
        "longest": periods[1],
        "middle": round(geometric_mean(periods)),
    }
    return message(key, count=count, **years)


def people_counted(study: Study) -> Message:
    return message(
        "assess.counted",
        people=int(study.network().hex_people.sum()),
        day=message(f"assess.day.{study.opening.day}"),
        time=study.opening.time,
    )


def warnings(study: Study, people_unknown: float = 0) -> list[Message]:
    """For page one."""
    network = study.network()
    without_route = about(network.hex_without_route.sum())
    sites = network.district.sites
    given = np.flatnonzero((sites["kind"] == "shelter") & (sites["source"] == "given"))
    unused = sites["name"].iloc[np.setdiff1d(given, network.shelters)]
    due = {
        "screening": study.screening,
        "no_river": not study.has_river_or_sea,
        "assumed_rain": study.assumed_curve,
        "assumed_people": any(note.key in GUESSED_PEOPLE for note in study.district.assumptions),
        "assumed_shelters": sites["assumed"].iloc[network.shelters].any(),
        "unused_shelters": len(unused) > 0,
        "untimed": not study.timed,
        "without_route": without_route > 0,
        "unknown": people_unknown >= 0.5,
        "left_out": True,
    }
    people = {"without_route": without_route, "unknown": about(people_unknown)}
    shelters = {"count": len(unused), "names": listed(unused.head(3))}
    values = people | shelters | {"hours": network.rules.upstairs_max_hours}
    own = [message(f"assess.warning.{name}", **values) for name in due if due[name]]
    lent = {note.key: note for note in study.input_notes() if note.key in FOR_PAGE_ONE}
    return [*own, *lent.values()]


def assumptions(study: Study, words: Catalogue, *more: Message) -> dict[str, list[str]]:
    """The entries of a summary: everything, once each, and what matters most."""
    rules = study.rules.planning
    figures = {
        name: value for name, value in rules.model_dump().items() if not isinstance(value, dict)
    }
    names = ["depths", "leaving", "walking", "shares"]
    notes = [message(f"assess.assumed.{name}", **figures) for name in names]
    evacuation = study.rules.evacuation
    notes.append(
        message(
            "assess.assumed.response",
            **evacuation.model_dump(exclude={"fleet", "occupants", "preparation_min"}),
        )
    )
    notes.append(message("assess.assumed.fleet", **evacuation.fleet.model_dump()))
    if not study.network().region.roads.directed:
        notes.append(message("assess.assumed.two_way"))
    if not study.timed:
        notes.append(message("assess.assumed.untimed_notice", hours=(study.notice_min or 0) / 60))
    if study.timed:
        sirens = study.network().town.sirens
        notes.append(message("assess.assumed.sirens", count=int(sirens.sum()), all=len(sirens)))
        order = {"minutes": rules.decision_min, "gain": rules.station_gain_min}
        if study.notice is None:
            notes.append(message("invest.assumed.order", **order))
        else:
            notes.append(message("assess.assumed.notice", hours=study.notice / 60))
    if study.fails_later:
        notes.append(message("defences.unforeseen", minutes=rules.decision_min))
        notes.append(message("defences.planned_for"))
    if not study.maps:
        error = {"error_m": study.terrain_error_m, "reach_m": rules.doubt.error_reach_m}
        notes.append(message("assess.assumed.terrain", **error))
    if study.works:
        notes.append(message("assess.assumed.works", count=len(study.works)))
    inputs = [note for note in study.input_notes() if not note.key.startswith(NOT_ABOUT_PLANNING)]
    everything = [*warnings(study), *more, *notes, *inputs]
    return word_assumptions(everything, words)
