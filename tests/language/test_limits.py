"""No input may give anything but a value or an ExpressionError."""

from contextlib import suppress
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ensue.language.conditions import compile_condition
from ensue.language.errors import ExpressionError, LimitError
from ensue.language.expr.functions import FUNCTIONS, METHODS, PREDICATES
from ensue.language.expr.operators import BINARY
from ensue.language.expressions import compile_expression
from ensue.language.jsoncodec import dumps
from ensue.language.rules import OPERATORS
from ensue.language.templates import compile_template
from tests.support.seeded import seeded

QUICK = seeded(300)
DATA = {"a": {"b": [1, "2", None]}, "n": Decimal("1.5")}
VALUES = [
    *("nil", "true", "0", "-1", "3", "2.5", "1e3000", "int(10 ** 30)", "''", "'é'", "'12'", "'2027-03-01'", "'USD'"),
    *("[]", "[2, 1]", "[['a', 1], [nil, {}]]", "a", "a.b", "groupBy([1], #)"),
    *("now()", "date('00:00:00')", "duration('1h')", "timezone('Asia/Tokyo')", "now().Month()"),
]


def run(source):
    with suppress(ExpressionError):
        dumps(compile_expression(source).evaluate(DATA, 0))


def doubling(start, step, result):
    lets = "".join(f"let v{n + 1} = {step.format(v=f'v{n}')}; " for n in range(60))
    return f"let v0 = {start}; {lets}{result}"


@pytest.mark.parametrize(
    "source",
    [
        "1..10000000000",
        "repeat(repeat('ab', 999999), 999999)",
        "let s = repeat('a', 99999); replace(s, '', s)",
        "let s = repeat('a', 999999); map(1..1000, s)",
        "9 ** 9 ** 9",
        "bitshl(1, 99999999999)",
        "let long = 10 ** 3900 + 1; map(1..99999, -long)",
        "1e99999999999999999999",
        "map(1..9999, map(1..9999, 1..9999))",
        "reduce(1..9999, [#acc])",
        doubling("'ab'", "{v} + {v}", "v60"),
        doubling("99", "{v} * {v}", "v60"),
        doubling("9.9", "{v} * {v}", "v60"),
        *(doubling("1", "[{v}, {v}]", use) for use in ("v60", "v60 == v60", "toJSON(v60)", "flatten(v60)")),
        "(" * 3000 + "1" + ")" * 3000,
        "-" * 5000 + "1",
        "1" + " | abs()" * 1000,
        "1" + " " * 10_000,
    ],
    ids=lambda source: source[-30:],
)
def test_a_blow_up_is_stopped(source):
    with pytest.raises(LimitError):
        compile_expression(source).evaluate({}, 0)


def test_large_honest_work_fits_the_budget():
    rows = [{"id": n, "total": Decimal(n), "status": "due"} for n in range(100_000)]
    source = "rows | filter(.status == 'due' && .total >= 0) | map(.id * 2)"
    assert len(compile_expression(source).evaluate({"rows": rows}, 0)) == 100_000


def test_length_is_not_depth():
    assert compile_expression("1" + "+1" * 4000).evaluate({}, 0) == 4001
    assert compile_expression("false?1:" * 1000 + "2").evaluate({}, 0) == 2


@pytest.mark.parametrize("name", [*FUNCTIONS, *PREDICATES])
def test_every_function_survives_every_kind_of_argument(name):
    most = (FUNCTIONS | PREDICATES)[name].most
    for first in VALUES:
        run(f"{name}({first})")
        for second in VALUES if most > 1 else ():
            run(f"{name}({first}, {second})")
            if most > 2:
                run(f"{name}({first}, {second}, {first})")


@pytest.mark.parametrize("symbol", [*BINARY, "??", "&&"])
def test_every_operator_survives_every_pair(symbol):
    for left in VALUES:
        for right in VALUES:
            run(f"({left}) {symbol} ({right})")


def test_every_method_survives_every_argument():
    for name in METHODS:
        for target in VALUES[-5:]:
            for arguments in ("", *VALUES, "99999, 0, 0", "0, -999999999999, 999999999999999999"):
                run(f"{target}.{name}({arguments})")


PIECES = [*VALUES, *BINARY, *"()[]{},.:;?|#!=`'\\", "{{", "}}", "{{{", "?.", "??", "let x", "if", "else", "not", "map("]


@QUICK
@given(st.lists(st.sampled_from(PIECES), max_size=9).map(" ".join) | st.text(max_size=20))
def test_any_text_is_evaluated_or_refused(source):
    run(source)
    with suppress(ExpressionError):
        dumps(compile_template(f"<{{{{{source}}}}}>", escape="url", merge_tags=True).render(DATA, 0))


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["a.b", "n > 1", "all", "not", "{{n}}", *OPERATORS]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["operator", "expressions", "match", "rules", "field", "value"]), inner)
    ),
    max_leaves=6,
)


@QUICK
@given(JSON)
def test_any_condition_is_checked_or_refused(spec):
    for config in ({"condition": spec}, {"rules": [{"field": "a.b", "operator": "contains", "value": spec}]}):
        try:
            condition = compile_condition(config)
        except ExpressionError:
            continue
        assert condition is None or isinstance(condition.check(DATA, 0).satisfied, bool)
