"""A result's assumptions in words: all of them, how its inputs were read, and what matters most."""

from collections.abc import Iterable

from gisplan.language.catalogue import Catalogue
from gisplan.language.message import Message

MAIN_COUNT = 3
# Keys are matched by how they begin.
READ = ("read.", "rain.read", "rain.transposed", "gauge.tips", "gauge.rolling", "sources.place")
TOLD_WITH_THE_ANSWER = ("run.recount.",)
# From the weightiest down. The empty entry stands for every key that is not listed.
BY_WEIGHT = (
    # An input may be wrong, or the result is incomplete.
    "run.unfinished", "storm.other_clock", "gauge.jump", "gauge.stuck", "gauge.gap",
    "rain.none", "rain.never_falls", "depth.no_water", "depth.whole_numbers",
    "depth.no_shallows", "depth.zones_alike", "depth.uncovered", "water.level_too_low",
    "water.rising_at_end", "water.inflow_at_edge", "depth.ends_wet", "storm.cut_short",
    "storm.beyond_record", "storm.dates_ignored", "game.assumed.unknown", "assess.warning.unknown",
    "assess.warning.unused_shelters", "rain.gap", "rain.uneven", "depth.missing_maps",
    "sources.beyond_raster", "sources.nodata_people", "sources.blank_population",
    "district.beyond_the_dem", "district.sites_outside", "district.corrections_unmatched",
    "defences.too_high", "water.fords_unknown", "water.game_opens_late",
    "defences.too_late", "defences.buried", "defences.no_height", "defences.astray",
    "defences.beyond", "defences.closed_lake", "terrain.river_too_large", "open.failed",
    # The answer rests on a guess.
    "defences.unforeseen", "defences.foreknown", "defences.planned_for", "defences.breach",
    "game.assumed.upstairs",
    "district.fictional", "district.people_from", "assess.warning.assumed_people",
    "storm.level_global_dem", "storm.level_datum", "depth.metres", "depth.zone_default",
    "assess.warning.screening", "terrain.smoothed", "terrain.breached", "storm.default_curve",
    "open.coarse_curve",
    "assess.warning.assumed_rain", "terrain.catchment_unread", "terrain.dem_ends",
    "terrain.wide_river", "terrain.catchment", "assess.warning.", "rain.coarse",
    "depth.", "district.shelter_", "game.assumed.exercise",
    "district.upstairs_from_fabric", "water.method", "water.bare",
    "",
    # Routine.
    "terrain.catchment_added",
    "district.", "terrain.", "game.assumed.", "assess.assumed.",
)  # fmt: skip


def word_assumptions(notes: Iterable[Message], words: Catalogue) -> dict[str, list[str]]:
    """The `assumptions`, `main_assumptions` and `read` entries of a summary. No line repeats."""
    keys = {words(note): note.key for note in notes}
    one_of_each: dict[str, str] = {}
    for text, key in keys.items():
        one_of_each.setdefault(key, text)
    weighed = [
        text for key, text in one_of_each.items() if not key.startswith(READ + TOLD_WITH_THE_ANSWER)
    ]
    return {
        "assumptions": list(keys),
        "main_assumptions": sorted(weighed, key=lambda text: _rank(keys[text]))[:MAIN_COUNT],
        "read": [text for text, key in keys.items() if key.startswith(READ)],
    }


def _rank(key: str) -> int:
    return BY_WEIGHT.index(max((start for start in BY_WEIGHT if key.startswith(start)), key=len))
