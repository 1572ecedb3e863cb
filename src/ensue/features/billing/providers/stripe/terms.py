"""A Stripe subscription's term and value, which Stripe itself does not state."""

from decimal import Decimal
from fractions import Fraction
from math import ceil, floor

from ensue.connectors.stripe.money import major
from ensue.connectors.stripe.objects import Recurring, Subscription

_IN_A_YEAR = {"day": 365, "week": 52, "month": 12, "year": 1}


def longest_period(subscription: Subscription) -> Recurring | None:
    periods = (item.price.recurring for item in subscription.items.data)
    return max(filter(None, periods), key=_years, default=None)


def term_end(subscription: Subscription) -> int | None:
    """A plan that renews more often than yearly has no term until it is set to end."""
    period = longest_period(subscription)
    return subscription.cancel_at or (subscription.period_end if period and _years(period) >= 1 else None)


def yearly_value(subscription: Subscription) -> Fraction | None:
    """In minor units, at list price and without metered usage. None where a price does not tell, as a tiered one."""
    total = Fraction()
    for item in subscription.items.data:
        price, quantity = item.price, 1 if item.quantity is None else item.quantity
        if price.recurring is None or price.recurring.usage_type == "metered":
            continue
        each = price.unit_amount if price.unit_amount_decimal is None else price.unit_amount_decimal
        if each is None or not Decimal(each).is_finite() or price.currency not in (None, subscription.currency):
            return None
        if packs := price.transform_quantity:
            quantity = (ceil if packs.round == "up" else floor)(Fraction(quantity, packs.divide_by))
        total += Fraction(each) * quantity / _years(price.recurring)
    return total


def rounded(minor_units: Fraction | None, currency: str) -> Decimal | None:
    return None if minor_units is None else major(floor(minor_units + Fraction(1, 2)), currency)


def _years(period: Recurring) -> Fraction:
    return Fraction(period.interval_count, _IN_A_YEAR[period.interval])
