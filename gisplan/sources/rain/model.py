"""Rain as the readers hand it on, and what the user said about it."""

from collections.abc import Callable
from dataclasses import dataclass, field

from gisplan.arrays import FloatArray
from gisplan.errors import InputError
from gisplan.language.message import Message
from gisplan.sources.files.source import Source
from gisplan.sources.files.units import RainUnits, rain_units
from gisplan.sources.tables.times import Dating


@dataclass(frozen=True, eq=False)
class Rain:
    """Rain by step and by place.

    Row i of `mm` falls on each place between `edges_min[i]` and `edges_min[i + 1]`.
    """

    edges_min: FloatArray
    mm: FloatArray  # (steps, places); NaN only until the gaps are filled
    dated: bool  # the edges are minutes since 1970
    notes: tuple[Message, ...] = ()
    dating: Dating = field(default_factory=Dating)


@dataclass(frozen=True)
class RainRequest:
    """The rain options. `check_minutes` may refuse the record's length before it is read."""

    source: Source
    units: str | None
    step_min: float | None
    transpose: bool
    check_minutes: Callable[[float], object]

    def settle_units(self, declared: str, integers: bool = False) -> RainUnits:
        """`::units` corrects a file; `--rain-units` speaks only where the file does not."""
        source, own = self.source, rain_units(declared)
        said = source.get("units") or self.units
        given = rain_units(said) if said else None
        if said and not given:
            raise InputError(
                f"{said!r} is not a unit of rain. Use mm (a total per step) or mm/h (a rate)."
            )
        silent = declared.lower().strip("[] ") in ("", "-", "1", "none", "unknown")
        if given and (silent or given == own or source.get("units")):
            return given
        if own and not given:
            return own
        if silent:
            tenths = " Whole numbers may be tenths: --rain-units 0.1mm." if integers else ""
            raise InputError(
                f"{source} gives no units. "
                f"Add --rain-units mm (total per step) or --rain-units mm/h.{tenths}"
            )
        if own:
            raise InputError(
                f"{source} is in {declared}, but --rain-units says {said}. Leave the option out."
            )
        raise InputError(
            f"{source} says that it is in {declared}, which is not a unit of rain. Check that it "
            "is the right file. Only if that label is wrong, give the true unit with ::units."
        )
