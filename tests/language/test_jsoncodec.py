from datetime import UTC, datetime
from decimal import Decimal
from types import MappingProxyType

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ensue.language.expr.times import HOUR, Span, Time
from ensue.language.jsoncodec import JsonError, dumps, exact, loads, loads_stored
from ensue.language.templates import MergeText

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text() | st.decimals(-(10**30), 10**30, places=6),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=8,
)


@settings(derandomize=True, database=None, deadline=None)
@given(VALUES)
def test_round_trip(value):
    text = dumps(value)
    assert loads(text) == loads_stored(text) == value


def test_digits_survive():
    text = '{"id":123456789012345678901234567890,"amount":10.10}'
    assert dumps(loads(b"\xef\xbb\xbf" + text.encode())) == text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ('{"é":\n  ?}', r"line 2, column 3: unexpected '\?'"),
        ('{"a": [1', "ends too soon"),
        ("[NaN]", "NaN"),
        ('["1e9999", 1e9999]', "column 12: .*exponent"),
        ("1e" + "9" * 30, "exponent"),
        ("9" * 5000, "digits"),
        (b'"\xff"', "UTF-8"),
        ('"\ud800"', "UTF-8"),
        ('"\\ud800"', "surrogate"),
        ("[" * 65 + "]" * 65, "column 65: .*limit of 64"),
        ("[" * 200_000, "limit of 64"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_refusal(text, message):
    with pytest.raises(JsonError, match=message):
        loads(text)


def test_depth_counts_nesting_and_nothing_else():
    assert loads("[" * 64 + "]" * 64)
    assert loads(dumps([["[" * 99]] * 99), max_depth=2)


def test_dumps_takes_the_engines_other_values():
    class Point(msgspec.Struct):
        x: Decimal

    value = [Point(Decimal("1.0")), MappingProxyType({"a": MergeText("b")}), Time(0), Span(HOUR)]
    assert dumps(value) == '[{"x":1.0},{"a":"b"},"1970-01-01T00:00:00Z","1h0m0s"]'


def test_exact():
    data = {1: (0.1, datetime(2027, 1, 2, tzinfo=UTC))}
    assert exact(data) == {"1": [Decimal("0.1"), "2027-01-02T00:00:00Z"]}
    circular = []
    circular.append(circular)
    for value in (float("nan"), object(), circular):
        with pytest.raises(JsonError):
            exact(value)
