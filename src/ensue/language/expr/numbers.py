"""Exact arithmetic. Nothing here depends on the thread's decimal context."""

import decimal
import re
from collections.abc import Callable
from decimal import Context, Decimal

from ensue.language.errors import ExpressionError, LimitError
from ensue.language.expr.frame import Meter
from ensue.language.jsoncodec import MAX_DIGITS

Number = int | Decimal

_FAULTS = [decimal.InvalidOperation, decimal.DivisionByZero, decimal.Overflow, decimal.Underflow]
_SHORT = Context(prec=100, Emax=MAX_DIGITS, Emin=-MAX_DIGITS, traps=[*_FAULTS, decimal.Rounded])
_LONG = Context(prec=MAX_DIGITS, Emax=MAX_DIGITS, Emin=-MAX_DIGITS, traps=[*_FAULTS, decimal.Inexact])
_ROUNDING = Context(prec=34, Emax=MAX_DIGITS, Emin=-MAX_DIGITS, traps=list(_FAULTS))
_UNBOUNDED = Context(prec=decimal.MAX_PREC, Emax=decimal.MAX_EMAX, Emin=decimal.MIN_EMIN)

_SHORT_BITS = 128
_TOO_LONG = 10**MAX_DIGITS
_SLOW_OPERATION = 1000
_NUMERAL = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)")


def too_many_digits() -> LimitError:
    return LimitError(f"the number is beyond the limit of {MAX_DIGITS:,} digits")


def read_numeral(text: str) -> Decimal | None:
    """The number that text such as "900.00" spells, if it spells one."""
    return Decimal(text) if len(text) <= MAX_DIGITS and _NUMERAL.fullmatch(text) else None


def read_decimal(text: str) -> Decimal:
    """Text already known to have a number's syntax."""
    try:
        return _LONG.create_decimal(text)
    except decimal.DecimalException:
        raise too_many_digits() from None


def weigh(meter: Meter, integer: int) -> int:
    """Pass an integer through, paying for a long one and refusing an absurd one."""
    bits = integer.bit_length()
    if bits > _SHORT_BITS:
        if abs(integer) >= _TOO_LONG:
            raise too_many_digits()
        meter.spend(bits >> 2)
    return integer


def to_decimal(meter: Meter, number: Number) -> Decimal:
    """An operand as a Decimal, paying for a long one."""
    if not isinstance(number, Decimal):
        return Decimal(weigh(meter, number))
    if (length := len(str(number))) > _SHORT.prec:
        meter.spend(length >> 2)
    return number


def exactly(meter: Meter, operation: Callable[[Context, Decimal, Decimal], Decimal], a: Number, b: Number) -> Decimal:
    left, right = to_decimal(meter, a), to_decimal(meter, b)
    meter.spend(2)
    try:
        result = operation(_SHORT, left, right)
    except decimal.DecimalException:
        meter.spend(_SLOW_OPERATION)
        try:
            result = operation(_LONG, left, right)
        except decimal.DecimalException:
            raise too_many_digits() from None
    return result or result.copy_abs()


def divide(meter: Meter, dividend: Number, divisor: Number) -> Decimal:
    if not divisor:
        raise ExpressionError("division by zero")
    meter.spend(4)
    try:
        return _tidy(_ROUNDING.divide(to_decimal(meter, dividend), to_decimal(meter, divisor)))
    except decimal.DecimalException:
        raise too_many_digits() from None


def power(meter: Meter, base: Number, exponent: Number) -> Decimal:
    """Exact for a whole exponent where the digits allow; otherwise 34 digits, like division."""
    base, exponent = to_decimal(meter, base), to_decimal(meter, exponent)
    whole = exponent == exponent.to_integral_value()
    if not exponent:
        return Decimal(1)
    if not base and exponent < 0:
        raise ExpressionError("division by zero")
    if base < 0 and not whole:
        raise ExpressionError("a negative number has no fractional power")
    if whole and 0 < exponent <= 4 * MAX_DIGITS:
        meter.spend(int(exponent))
        try:
            return exactly(meter, Context.power, base, exponent)
        except LimitError:
            if base == base.to_integral_value():
                raise
    meter.spend(_SLOW_OPERATION)
    try:
        return _tidy(strip_zeros(_ROUNDING.power(_ROUNDING.plus(base), _ROUNDING.plus(exponent))))
    except decimal.DecimalException:
        raise too_many_digits() from None


def round_whole(meter: Meter, number: Number, rounding: str) -> Decimal:
    return _tidy(to_decimal(meter, number).to_integral_value(rounding))


def round_places(number: Decimal, places: int) -> Decimal:
    """Halves go away from zero."""
    rounded = number.quantize(Decimal((0, (1,), -places)), decimal.ROUND_HALF_UP, _UNBOUNDED)
    return rounded or rounded.copy_abs()


def strip_zeros(number: Decimal) -> Decimal:
    return number.normalize(_UNBOUNDED) if number else Decimal(0)


def _tidy(number: Decimal) -> Decimal:
    """1000 rather than 1E+3, and no negative zero."""
    if 0 < number.adjusted() < _ROUNDING.prec and "E" in str(number):
        return Decimal(int(number))
    return number or number.copy_abs()
