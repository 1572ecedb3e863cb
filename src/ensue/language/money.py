"""Amounts of money for people to read. ISO 4217 gives the decimal places and Babel the rest."""

import re
from copy import copy
from decimal import Context, Decimal, localcontext
from functools import lru_cache
from typing import TYPE_CHECKING

from ensue.language.errors import ExpressionError, LimitError, quote
from ensue.language.expr.kinds import NUMBERS
from ensue.language.expr.numbers import read_numeral, round_places

if TYPE_CHECKING:
    from babel import Locale

_MAX_DIGITS = 60
_LOCALE_NAME = re.compile(r"[A-Za-z]{2,3}([_-][A-Za-z0-9]{2,8}){0,2}")


@lru_cache(maxsize=256)
def minor_units(currency: str) -> int:
    """The decimal places of a currency: 2 for USD, 0 for JPY, 3 for KWD."""
    from iso4217 import Currency

    try:
        places = Currency(currency.upper()).exponent
    except ValueError:
        raise ExpressionError(f"unknown currency {quote(currency)}; use an ISO 4217 code such as USD") from None
    return 2 if places is None else places


def money(amount: int | float | Decimal | str, currency: str, locale: str = "en_US") -> str:
    """`money("1250.5", "usd")` is "$1,250.50". The amount is in whole units, and halves round away from zero."""
    number = _read_amount(amount)
    places = minor_units(currency)
    conventions = _load_locale(locale)
    pattern = copy(conventions.currency_formats["standard"])
    # Babel's own places differ from ISO's for some currencies, and it rounds halves to even.
    pattern.frac_prec = (places, places)
    with localcontext(Context(prec=2 * _MAX_DIGITS)):
        rounded = round_places(number, places)
        return str(pattern.apply(rounded, conventions, currency=currency.upper(), currency_digits=False))


def _read_amount(amount: int | float | Decimal | str) -> Decimal:
    number = None
    if isinstance(amount, str):
        number = read_numeral(amount)
    elif type(amount) in NUMBERS or isinstance(amount, float):
        number = Decimal(repr(amount) if isinstance(amount, float) else amount)
    if number is None or not number.is_finite():
        raise ExpressionError(f"expected an amount of money, got {quote(amount)}")
    if number.adjusted() >= _MAX_DIGITS:
        raise LimitError(f"the amount is beyond the limit of {_MAX_DIGITS} digits")
    return number


@lru_cache(maxsize=64)
def _load_locale(name: str) -> "Locale":
    from babel import Locale, UnknownLocaleError

    problem = ExpressionError(f"unknown locale {quote(name)}; use a name such as en_GB")
    if not _LOCALE_NAME.fullmatch(name):
        raise problem
    try:
        return Locale.parse(name.replace("-", "_"))
    except (UnknownLocaleError, ValueError):
        raise problem from None
