"""How a layer is drawn. Colours are `#rrggbb` or `#rrggbbaa`; sizes are millimetres on screen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from gisplan.language.message import Message, message

CLEAR = "#00000000"


@dataclass(frozen=True)
class Fill:
    colour: str
    outline: str = CLEAR
    outline_mm: float = 0.15
    hatched: bool = False


@dataclass(frozen=True)
class Line:
    colour: str
    width_mm: float = 0.3
    dashed: bool = False


@dataclass(frozen=True)
class Marker:
    colour: str
    size_mm: float = 3.0
    shape: Literal["circle", "square", "diamond", "triangle", "star", "cross_fill"] = "circle"
    outline: str = "#ffffff"
    offset_mm: tuple[float, float] = (0.0, 0.0)


Symbol = Fill | Line | Marker


@dataclass(frozen=True)
class Class:
    """One legend entry. `where` is a QGIS expression; empty means every feature."""

    label: Message | str  # a plain string is shown as it is
    symbol: Symbol
    where: str = ""
    from_scale: int = 0  # drawn at 1:`from_scale` and closer; 0 is at every scale


@dataclass(frozen=True)
class Labels:
    """Text beside each feature: a field or QGIS expression, shown at 1:`from_scale` and closer."""

    expression: str
    from_scale: int = 0  # 0: at every scale
    size_pt: float = 8.0
    colour: str = "#333333"
    bold: bool = False
    raised_mm: float = 0.0  # above the centre of an area


@dataclass(frozen=True)
class Style:
    """Classes are drawn in order, the last on top. A feature in no class is not drawn."""

    classes: Sequence[Class]
    labels: Labels | None = None


def single(symbol: Symbol) -> list[Class]:
    """The same symbol for every feature."""
    return [Class("", symbol)]


def categories(
    field: str, symbols: Mapping[str, Symbol] | Mapping[int, Symbol], names: str
) -> list[Class]:
    """A class for each value, labelled by the catalogue entry `<names>.<value>`."""
    return [
        Class(message(f"{names}.{value}"), symbol, equals(field, value))
        for value, symbol in symbols.items()
    ]


def ranges(
    field: str, bounds: Sequence[float], symbols: Sequence[Symbol], unknown: Symbol | None = None
) -> list[Class]:
    """A class from each bound up to the next, the last open-ended, and one for nulls if wanted.

    >>> [each.where for each in ranges("depth_m", [0.1, 0.3], [Line("#aaaaff"), Line("#0000ff")])]
    ['"depth_m" >= 0.1 AND "depth_m" < 0.3', '"depth_m" >= 0.3']
    """
    classes = []
    for low, high, symbol in zip(bounds, [*bounds[1:], None], symbols, strict=True):
        where, label = f'"{field}" >= {low}', message("gis.range.from", low=low)
        if high is not None:
            where += f' AND "{field}" < {high}'
            label = message("gis.range.between", low=low, high=high)
        classes.append(Class(label, symbol, where))
    if unknown:
        classes.append(Class(message("gis.range.unknown"), unknown, f'"{field}" IS NULL'))
    return classes


def equals(field: str, value: str | int) -> str:
    """An expression in which `value` stays a value, whatever it holds.

    >>> print(equals("name", "l'eau"))
    "name" = 'l''eau'
    """
    return f'"{field}" = {quoted(value) if isinstance(value, str) else value}'


def quoted(text: str) -> str:
    """Text as a literal in an expression."""
    return "'" + text.replace("\\", "\\\\").replace("'", "''").replace("\n", "\\n") + "'"
