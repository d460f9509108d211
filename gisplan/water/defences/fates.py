"""What became of each defence in a flood."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd
from geopandas import GeoDataFrame

from gisplan.arrays import FloatArray
from gisplan.language.message import Message, message
from gisplan.sources.places.defences import LINE_KINDS
from gisplan.water.defences.structures import Structures
from gisplan.water.following.course import Course
from gisplan.water.solver.scheme import PUDDLE_M
from gisplan.water.storms.storm import Failure

FIGURES = ["overtopped_min", "failed_min", "freeboard_m"]


@dataclass(frozen=True)
class Fate:
    """What became of one defence in one flood.

    Of all the rows of one name. Times are from the storm's start, and None is "never".
    """

    name: str
    kind: str
    overtopped_min: float | None = None
    failed_min: float | None = None
    freeboard_m: float | None = None  # from the highest water up to the crest; None if it was dry
    volume_m3: float | None = None  # through a pump or a gate
    breach_lon: float | None = None
    breach_lat: float | None = None

    @property
    def outcome(self) -> str:
        """One of failed, overtopped, held, dry, worked and idle."""
        if self.failed_min is not None:
            return "failed"
        if self.overtopped_min is not None:
            return "overtopped"
        if self.kind in LINE_KINDS:
            return "dry" if self.freeboard_m is None else "held"
        return "worked" if self.volume_m3 else "idle"


def defence_fates(
    built: Structures, course: Course, failures: tuple[Failure, ...], until_min: float
) -> tuple[Fate, ...]:
    """A fate for each defence that the solver was given, after it has run until that minute."""
    defences, crests = built.defences, built.crests
    if defences.empty:
        return ()
    failed = {failure.name: failure.minute for failure in failures if failure.minute <= until_min}
    faces = crests.south.astype(int), crests.rows, crests.columns
    owner, head_m = built.walls.owner[faces], course.crest_head_m
    # A puddle on a level crest, or on a road's embankment, has not come over it.
    sharp = built.steep & (defences["kind"].to_numpy()[owner] != "embankment")
    over_min = np.where(sharp | (head_m > PUDDLE_M), course.overtopped_min, np.nan)
    for breach in built.breaches:  # what runs through a gap has not come over the top
        gap = breach.faces[over_min[breach.faces] >= breach.start_min]
        over_min[gap] = np.nan
    watched = built.walls.top[faces] & (owner >= 0)
    names = defences["name"].to_numpy()
    lines = pd.DataFrame({"minute": over_min, "head_m": head_m})[watched]
    lines = lines.groupby(names[owner[watched]]).agg({"minute": "min", "head_m": "max"})
    film = lines["minute"].isna() & lines["head_m"].between(0, PUDDLE_M)
    lines["freeboard_m"] = -lines["head_m"].mask(film, 0)
    volumes_m3 = pd.Series(course.lifted_m3)
    volumes_m3 = volumes_m3.groupby(names[built.pump_rows + built.gate_rows]).sum()
    lines_first = defences.sort_values("kind", key=lambda k: ~k.isin(LINE_KINDS), kind="stable")
    return tuple(
        Fate(
            name,
            kind,
            _rounded(lines["minute"].get(name), 1),
            failed.get(name),
            _rounded(lines["freeboard_m"].get(name), 2),
            _rounded(volumes_m3.get(name), 0),
            *built.breach_places.get(name, ()) if name in failed else (),
        )
        for name, kind in lines_first.drop_duplicates("name")[["name", "kind"]].to_numpy()
        if name in lines.index or name in volumes_m3.index or name in failed
    )


def line_figures(fates: Sequence[Fate], defences: GeoDataFrame) -> FloatArray:
    """(rows of `defences`, FIGURES) of one flood, to be kept with others. NaN is never, or dry."""
    known = pd.DataFrame([asdict(fate) for fate in fates], columns=["name", *FIGURES])
    return np.asarray(known.set_index("name").reindex(defences["name"]), float)


def over_storms(
    figures: Sequence[FloatArray], defences: GeoDataFrame
) -> tuple[list[Fate], dict[str, float]]:
    """From each storm's `line_figures`: the worst fate of each line that was reached or failed,
    and by name the share of storms that overtop it.
    """
    by_storm, fates, shares = np.array(figures), [], {}
    lines = defences.reset_index(drop=True)
    lines = lines[lines["kind"].isin(LINE_KINDS)].drop_duplicates("name")
    for row, name, kind in lines[["name", "kind"]].itertuples():
        if not np.isnan(least := np.fmin.reduce(by_storm[:, row])).all():
            fates.append(Fate(name, kind, *(_rounded(value, 2) for value in least)))
            shares[name] = round(float(np.isfinite(by_storm[:, row, 0]).mean()), 3)
    return fates, shares


def late_failures(failures: tuple[Failure, ...], until_min: float) -> list[Message]:
    late = [failure for failure in failures if failure.minute > until_min]
    return [message("defences.too_late", name=f.name, at=f.minute, end=until_min) for f in late]


def _rounded(value: float | None, digits: int) -> float | None:
    return None if value is None or math.isnan(value) else round(float(value), digits) + 0.0
