"""Read sums of money: `--price`, `--budget`, and the cost of a work."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from babel.numbers import get_currency_symbol, is_currency

from gisplan.errors import InputError
from gisplan.sources.tables.numbers import readings

SYMBOLS = {"€": "EUR", "£": "GBP", "R$": "BRL", "US$": "USD", "EURO": "EUR", "EUROS": "EUR"}
SCALES = {"K": 1e3, "THOUSAND": 1e3, "M": 1e6, "MILLION": 1e6, "BN": 1e9}
SUM = re.compile(r"([^\d.,-]*?)\s*([\d.,'\s]*\d(?:E\+?\d\d?)?)\s*([^\d/]*?)")
SCALED = re.compile(r"(THOUSAND|MILLION|BN|K|M)S?\s*(.*)")
PER_M2 = re.compile(r"(?i)\s*(?:/|per)\s*m[2²]$")
DOLLAR = "$"  # or a peso: it takes its meaning from the other sums
MOST_PRICE, MOST_SUM = 1e10, 1e15


class Written(NamedTuple):
    """A sum as it was typed. Its digits may still be read two ways, as in 1,200."""

    digits: str
    scale: float
    currency: str  # an ISO 4217 code, "" for none, or whatever else was written there


@dataclass(frozen=True)
class Price:
    per_m2: float
    currency: str  # an ISO 4217 code


def split_sum(text: str) -> Written | None:
    """
    >>> split_sum("1,2 M€"), split_sum("MXN 40k")
    (Written(digits='1,2', scale=1000000.0, currency='EUR'), Written(digits='40', scale=1000.0, currency='MXN'))
    """  # noqa: E501
    found = SUM.fullmatch(text.strip().upper()) if len(text) < 60 else None
    if not found:
        return None
    scale, after = 1.0, found[3]
    if not is_currency(after) and (scaled := SCALED.fullmatch(after)):
        scale, after = SCALES[scaled[1]], scaled[2]
    return Written(found[2].strip(), scale, SYMBOLS.get(found[1] + after, found[1] + after))


def parse_price(text: str | None) -> Price | None:
    """
    >>> parse_price("900EUR"), parse_price("£ 1 250.50/m2")
    (Price(per_m2=900.0, currency='EUR'), Price(per_m2=1250.5, currency='GBP'))
    """
    if text is None:
        return None
    fix = "Give the cost of building a square metre and its currency's code, as in 900EUR."
    amount, currency = _sum(PER_M2.sub("", text.strip()), "--price", fix)
    if not 0 < amount <= MOST_PRICE:
        raise InputError(f"--price is {text[:60]!r}, which is no price. {fix}")
    if not is_currency(currency):
        raise InputError(f"--price {text!r} names no currency that is known. {fix}")
    return Price(amount, currency)


def parse_budget(budget: str | float) -> tuple[float, str]:
    """The sum, and its currency or "".

    >>> parse_budget(20), parse_budget("2.5M EUR"), parse_budget("0.125")
    ((20.0, ''), (2500000.0, 'EUR'), (0.125, ''))
    """
    text = budget if isinstance(budget, str) else f"{budget:f}"
    return _sum(text, "--budget", "Give money, as in 2500000EUR, or points: a shelter costs 5.")


def is_known(currency: str) -> bool:
    """Whether it is a currency, or blank."""
    return currency in ("", DOLLAR) or is_currency(currency)


def one_currency(named: dict[str, str]) -> str:
    """The currency of all the sums, which are keyed by where they stand; "" if none names one.

    >>> one_currency({"--price": "CLP", "line 2": "$", "line 3": ""})
    'CLP'
    """
    first = {currency: where for where, currency in reversed(named.items()) if currency}
    signs = [get_currency_symbol(each, "en") for each in first if each != DOLLAR]
    if signs and all(DOLLAR in sign or sign.isalpha() for sign in signs):
        first.pop(DOLLAR, None)
    if len(first) > 1:
        said = " and ".join(f"{where} is in {currency}" for currency, where in first.items())
        raise InputError(f"Sums differ in currency: {said}. Convert them to one.")
    return next(iter(first), "")


def _sum(text: str, option: str, fix: str) -> tuple[float, str]:
    written = split_sum(text)
    amounts = sorted({n for n in readings(written.digits) if n is not None}) if written else []
    if not written or not amounts or amounts[0] * written.scale > MOST_SUM:
        raise InputError(f"{option} is {text[:60]!r}, which is no {option[2:]}. {fix}")
    if not is_known(written.currency):
        raise InputError(f"{option} {text!r} names no currency that is known. {fix}")
    least, most = amounts[0] * written.scale, amounts[-1] * written.scale
    if least < most:
        raise InputError(
            f"{option} {text!r} may mean {least:.12g} or {most:.12g}. "
            f"Write it with no mark between thousands, as in {most:.12g}{written.currency}."
        )
    return least, written.currency
