"""Stripe's minor units, which are not ISO 4217's: ISK travels with two decimals, and MGA with none."""

from decimal import Decimal

# Stripe lists UGX as zero-decimal, yet asks for it multiplied by 100, as for ISK. The latter is taken here.
_ZERO_DECIMAL = frozenset(
    {"bif", "clp", "djf", "gnf", "jpy", "kmf", "krw", "mga", "pyg", "rwf", "vnd", "vuv", "xaf", "xof", "xpf"}
)
_THREE_DECIMAL = frozenset({"bhd", "jod", "kwd", "omr", "tnd"})


def places(currency: str) -> int:
    code = currency.lower()
    return 0 if code in _ZERO_DECIMAL else 3 if code in _THREE_DECIMAL else 2


def major(amount: int | Decimal, currency: str) -> Decimal:
    """1999 is 19.99 in USD, 1999 in JPY and 1.999 in KWD."""
    return Decimal(amount).scaleb(-places(currency))
