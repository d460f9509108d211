"""Read `--price`: what a square metre of floor costs to build."""

import re
from dataclasses import dataclass

from babel.numbers import is_currency

from gisplan.errors import InputError
from gisplan.sources.tables.numbers import readings

SYMBOLS = {"€": "EUR", "£": "GBP", "R$": "BRL", "US$": "USD", "EURO": "EUR", "EUROS": "EUR"}
PRICE = re.compile(r"([^\d.,-]*?)\s*([\d.,'\s]*\d)\s*([^\d/]*?)(?:\s*(?:/|PER)\s*M[2²])?")
MOST = 1e10


@dataclass(frozen=True)
class Price:
    per_m2: float
    currency: str  # an ISO 4217 code


def parse_price(text: str | None) -> Price | None:
    """
    >>> parse_price("900EUR"), parse_price("£ 1 250.50/m2")
    (Price(per_m2=900.0, currency='EUR'), Price(per_m2=1250.5, currency='GBP'))
    """
    if text is None:
        return None
    fix = "Give the cost of building a square metre and its currency's code, as in 900EUR."
    found = PRICE.fullmatch(text.strip().upper()) if len(text) < 60 else None
    amounts = sorted({each for each in readings(found[2].strip()) if each}) if found else []
    if not found or not amounts or amounts[0] > MOST:
        raise InputError(f"--price is {text[:60]!r}, which is no price. {fix}")
    currency = SYMBOLS.get(written := found[1] + found[3], written)
    if not is_currency(currency):
        raise InputError(f"--price {text!r} names no currency that is known. {fix}")
    if len(amounts) > 1:
        raise InputError(
            f"--price {text!r} may mean {amounts[0]:g} or {amounts[1]:g}. "
            f"Write it with no mark between thousands, as in {amounts[1]:g}{currency}."
        )
    return Price(amounts[0], currency)
