"""Numbers and amounts of money as people save them."""

import re
import unicodedata
from decimal import Decimal
from typing import NamedTuple

from ensue.core.errors import Invalid
from ensue.features.audience.transfer.sheet import Numeral
from ensue.language.errors import ExpressionError
from ensue.language.money import minor_units

_UNIT = r"[A-Za-z]{3}|[A-Z]{0,2}\$|[€£¥₹]"
_AMOUNT = re.compile(
    rf"(?P<sign>[+-]?) ?(?P<before>{_UNIT})? ?(?P<inner>-?)(?P<digits>[.,]?[0-9](?:[0-9.,' ]{{0,80}}[0-9])?)"
    rf"(?P<last>-?) ?(?P<after>{_UNIT})?"
)
_SIGNS = {"€": "EUR", "£": "GBP", "₹": "INR", "US$": "USD", "CA$": "CAD", "A$": "AUD", "AU$": "AUD", "R$": "BRL"}
_NO_DOLLARS = ("EUR", "GBP", "INR", "JPY", "CHF")
_TIDY = str.maketrans({"\u2212": "-", "\u2013": "-", "\u2019": "'"})
# By decimal mark. Groups of two are India's.
_FORMS = {
    mark: re.compile(rf"(\d*|[1-9]\d{{0,2}}(?:[{other}' ]\d{{2,3}})*[{other}' ]\d{{3}})(?:[{mark}](\d+))?")
    for mark, other in (".,", ",.")
}


class Amount(NamedTuple):
    readings: dict[str, Decimal]  # by each decimal mark with which it can be read
    unit: str | None

    @property
    def currency(self) -> str | None:
        """A bare $ or ¥ stands for several, so it names none."""
        unit = self.unit or ""
        return unit.upper() if unit.isalpha() else _SIGNS.get(unit)

    def is_in(self, currency: str) -> bool:
        if self.currency or not self.unit:
            return self.currency in (None, currency)
        return currency in ("JPY", "CNY") if self.unit == "¥" else currency not in _NO_DOLLARS


def parse(text: str) -> Amount:
    if isinstance(text, Numeral):
        return Amount(dict.fromkeys(_FORMS, Decimal(text)), None)
    text = text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_TIDY)
    is_bracketed = text[0] + text[-1] == "()"
    found = _AMOUNT.fullmatch(text[1:-1] if is_bracketed else text)
    readings = {}
    if found and (minuses := is_bracketed + text.count("-")) < 2 and _is_money(found["before"], found["after"]):
        for mark, form in _FORMS.items():
            if parts := form.fullmatch(found["digits"]):
                whole = re.sub(r"\D", "", parts[1]) or "0"
                readings[mark] = Decimal("-" * minuses + whole + (f".{parts[2]}" if parts[2] else ""))
    if not found or not readings:
        raise Invalid("This is not a number such as 1250.50, $1,250.50 or 1.250,50.")
    return Amount(readings, found["after"] or found["before"])


def _is_money(before: str | None, after: str | None) -> bool:
    """Three letters may be a currency, or the 'mil' of '5 mil'."""
    try:
        for unit in (before, after):
            if unit and unit.isalpha():
                minor_units(unit)
    except ExpressionError:
        return False
    return not (before and after) or before[-1] == "$"
