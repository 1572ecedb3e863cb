"""Amounts and dates as customers read them."""

from typing import Any

from ensue.core.happenings import Fields, Surroundings
from ensue.language.money import money
from ensue.language.values import to_text


def amount_text(amount: Any, currency: str | None) -> str:
    return "" if amount is None else money(amount, currency) if currency else to_text(amount)


def day_text(around: Surroundings, fields: Fields, *names: str) -> str:
    if (instant := around.instant(fields, *names)) is None:
        return ""
    day = around.day(fields, instant)
    return f"{day.day} {day:%B %Y}"
