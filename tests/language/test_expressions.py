import subprocess
import sys
from collections.abc import Mapping
from decimal import Decimal, localcontext

import pytest

import ensue
from ensue.language.errors import AbsentError, ExpressionError, Unavailable
from ensue.language.expressions import Reference, compile_expression
from ensue.language.instants import parse_instant

NOW = parse_instant("2027-03-13T17:00:00Z")
ORDER = {
    "ref": "SO-77",
    "price": 19.9,
    "quantity": 3,
    "quoted": "900.00",
    "gift": None,
    "rush": True,
    "buyer": {"name": "Zoë", "Post Code": "LS1"},
    "lines": [{"sku": "saw", "cost": 12.5, "kind": "tool"}, {"sku": "oil", "cost": 4, "kind": "care", "note": "x"}],
}


def value_of(source):
    return ensue.evaluate(source, ORDER, now=NOW)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        # Numbers
        ("0.1 + 0.2 == 0.3", True),
        ("price * quantity", Decimal("59.7")),
        ("99999999999999999999 * 10 + 1", 999999999999999999991),
        ("1 / 3", Decimal("0." + "3" * 34)),
        ("2 ** 200 + 1", Decimal(2**200 + 1)),
        ("-2 ** 2", Decimal(-4)),
        ("2 ^ 3 ^ 2", Decimal(512)),
        ("2 ** -2", Decimal("0.25")),
        ("-11 % 4", -3),
        ("round(-1.5)", Decimal(-2)),
        ("0b11 + 0x_f + 0o10", 26),
        ("[bitand(6, 3), bitnand(6, 3), bitshl(1, 70), bitushr(-1, 60), bitnot(0)]", [2, 4, 2**70, 15, -1]),
        ("[max([1, [7]], 2), min(2.5, 3), median(9, 1, 4), mean([1, 2])]", [7, 2.5, 4, 1.5]),
        # Numerals and kinds
        ("quoted == 900 && quoted > 99 && quoted > '99'", True),
        ("quoted == '900'", False),
        ("900 in [quoted]", True),
        ("rush == 1 || ref == 0 || gift == false", False),
        ("uniq([1, 1.0, true, '1', [2], [2.0]])", [1, True, "1", [2]]),
        ("1 < quantity <= 3", True),
        ("7 in 1..99999999999", True),
        # Members
        ("gift.wrap.colour", None),
        ("nothing[0]", None),
        ("nothing?.Year()", None),
        ("buyer['Post Code']", "LS1"),
        ("buyer.name[2] + buyer.name[-3:-1]", "ëZo"),
        ("gift == null", True),
        ("{k: 1, k: 2}.k", 1),
        # Predicates
        ("lines | filter(.cost > 5) | map(.sku)", ["saw"]),
        ("map(lines, [map([7, 8], #index), .sku, #index])", [[[0, 1], "saw", 0], [[0, 1], "oil", 1]]),
        ("reduce(lines, #acc + .cost, 0)", Decimal("16.5")),
        ("findLast(lines, {.cost > 0}).sku", "oil"),
        ("map(lines, {{id: .sku}})", [{"id": "saw"}, {"id": "oil"}]),
        ("groupBy(1..3, # > 1)[true]", [2, 3]),
        ("keys(groupBy(1..3, # % 2))", [1, 0]),
        ("sortBy(lines, .cost)[0].sku", "oil"),
        ("sort([2, '10', 1.5], 'desc')", ["10", 2, 1.5]),
        ("toPairs(fromPairs([['a', 1]]))", [["a", 1]]),
        ("let net = price * 2; if net > 50 { 'a' } else if net > 30 { 'b' } else { 'c' }", "b"),
        # References are nodes
        ("{{buyer.name}} == 'Zoë' && {{ quantity + 1 }} * 2 == 8", True),
        ("any(lines, {{quantity}} < .cost)", True),
        ("'{{ref}}'", "{{ref}}"),
        # Text
        ("upper('straße')", "STRAßE"),
        ("[indexOf('Zoë Zoë', ' '), lastIndexOf('Zoë Zoë', 'Zo'), lastIndexOf('a', 'b')]", [3, 4, -1]),
        ("split('abc', '', 2)", ["a", "bc"]),
        ("fromBase64(toBase64('Zoë'))", "Zoë"),
        ("`a``b` + '\\u{1F600}'", "a`b😀"),
        ("b'é\\x00'", [195, 169, 0]),
        ("ref matches `^SO-\\d+$` and ref not contains 'x'", True),
        ("string([1.50, nil, {b: 1, a: 1e21}, 0.00001])", "[1.5 <nil> map[a:1e+21 b:1] 1e-05]"),
        ("toJSON({b: [1.0], a: '<'})", '{\n  "a": "\\u003c",\n  "b": [\n    1\n  ]\n}'),
        ("[type(1), type(4 / 2), type(now()), type(buyer)]", ["int", "float", "time.Time", "map"]),
        # Money
        ("money(1250.5, 'usd')", "$1,250.50"),
        ("money('0.125', 'EUR')", "€0.13"),
        ("money(1200.5, 'JPY')", "¥1,201"),
        ("money(-0.001, 'GBP')", "£0.00"),
        ("money(5, 'HUF') endsWith '5.00'", True),
        ("money(1250.5, 'EUR', 'de-DE')", "1.250,50\xa0€"),
        # Time
        ("now() + duration('3d')", "2027-03-16T17:00:00Z"),
        ("duration('1 day 2 hours')", "26h0m0s"),
        ("[duration('1.5ms'), duration('-90s'), duration('0')]", ["1.5ms", "-1m30s", "0s"]),
        ("duration('100m').Round(duration('1h')).Hours()", Decimal(2)),
        ("now().In(timezone('America/New_York')).AddDate(0, 0, 1)", "2027-03-14T12:00:00-04:00"),
        ("date('2027-01-31').AddDate(0, 1, 0).Day()", 3),
        ("now().Truncate(duration('24h'))", "2027-03-13T00:00:00Z"),
        ("[now().Month() == 3, string(now().Month()), now().Weekday(), now().YearDay()]", [True, "March", 6, 72]),
        ("date('09:30:15')", "0000-01-01T09:30:15Z"),
        ("date('Sat, 13 Mar 2027 17:00:00 GMT') == now()", True),
        ("date('13/03/27 6:00pm', '02/01/06 3:04pm', 'Europe/Paris') == now()", True),
        ("string(date('2027-03-13T17:00:00.25+05:30'))", "2027-03-13 17:00:00.25 +0530 +0530"),
        ("now().Format('Mon Jan _2 03:04:05.000 PM MST -07:00 Z0700')", "Sat Mar 13 05:00:00.000 PM UTC +00:00 Z"),
        ("formatDate('2027-03-01')", "March 1, 2027"),
        ("formatDate('2027-03-01', '2 Jan', 'America/Chicago')", "1 Mar"),
        ("formatDate(now(), '2006-01-02 15:04', 'Asia/Tokyo')", "2027-03-14 02:00"),
        ("formatDate(86400, '2006-01-02')", "1970-01-02"),
        ("toJSON([now()]) contains '2027-03-13T17:00:00Z'", True),
    ],
)
def test_value(source, expected):
    result = value_of(source)
    assert result == expected
    assert type(result) is type(expected)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("price / 0", r"division by zero \(at column 7\)"),
        ("ref +\n 1", r"cannot apply '\+' to text and an integer \(at line 1, column 5\)"),
        ("rush + 1", "a boolean and an integer"),
        ("price % 2", "a decimal"),
        ("ref = 1", "compare with =="),
        ("uper(ref)", "Did you mean 'upper'"),
        ("ref.upper()", r"Write upper\(value\)"),
        ("ref.Year()", "text has no method Year"),
        ("len(ref, 1)", "takes 1 argument, got 2"),
        ("upper(price)", r"upper\(\): expected text, got a decimal"),
        ("lines[2]", "out of range"),
        ("lines[0.5]", "whole number"),
        ("gift ?? 1 + 2", "cannot be mixed"),
        ("quantity && rush", "expected true or false"),
        ("filter(lines, #index > 0)", "no #index"),
        ("reduce([], #acc + #)", "initial value"),
        ("let a = 1; let a = 2; a", "already declared"),
        ("ref matches '('", "invalid pattern"),
        ("'open", "never closed"),
        ("date('2027-02-29')", "not a date"),
        ("date('30.02.2027', '02.01.2006')", "day is out of range"),
        ("duration('2 months')", "AddDate"),
        ("timezone('Europe/Pari')", "Did you mean 'Europe/Paris'"),
        ("formatDate(now(), 'YYYY-MM-DD')", "not a layout"),
        ("money(1, 'ZZZ')", "unknown currency"),
        ("money(gift, 'USD')", "amount of money"),
        ("ref.__class__", "has no member"),
    ],
)
def test_error_names_its_cause(source, message):
    with pytest.raises(ensue.ExpressionError, match=message):
        value_of(source)


def test_arithmetic_ignores_the_callers_decimal_context():
    with localcontext(prec=2):
        assert value_of("-abs(-1234.56) * 2 + round(1234.5)") == Decimal("-1234.12")


def test_a_field_hides_a_function_only_in_the_one_shot_call():
    data = {"date": "2027-01-05"}
    assert compile_expression("date(date).Day()").evaluate(data, NOW) == 5
    assert ensue.evaluate("::date(date).Day()", data) == 5
    with pytest.raises(ExpressionError, match="field of the data"):
        ensue.evaluate("date(date)", data)


def test_references_are_the_longest_fixed_paths():
    expression = compile_expression("let n = a.b['c d'][0].e; any({{s.outputs.rows}}, .x > n + lim[k]) && $env.z.Day()")
    assert expression.references == (
        Reference(("a", "b", "c d"), False),
        Reference(("s", "outputs", "rows"), True),
        Reference(("lim",), False),
        Reference(("k",), False),
        Reference(("z",), False),
    )


class Lazy(Mapping):
    def __init__(self, **fields):
        self.fields, self.asked = fields, []

    def __getitem__(self, key):
        self.asked.append(key)
        if key == "broken":
            raise Unavailable("the lookup failed", retry=True)
        return self.fields[key]

    def __iter__(self):
        raise AssertionError("the root must not be iterated")

    def __len__(self):
        raise AssertionError("the root must not be measured")


def test_only_the_needed_keys_are_read():
    data = Lazy(a=Lazy(b="xy"))
    assert compile_expression("len(a.b) == 2 || other").evaluate(data, NOW) is True
    assert data.asked == ["a"]


@pytest.mark.parametrize(
    "source", ["broken ?? 1", "broken?.a", "get($env, 'broken')", "'broken' in $env", "any([1], broken == nil)"]
)
def test_unavailable_passes_through_everything(source):
    with pytest.raises(Unavailable) as raised:
        compile_expression(source).evaluate(Lazy(), NOW)
    assert raised.value.retry


@pytest.mark.parametrize(
    ("source", "path"),
    [
        ("buyer.phone.work", "buyer.phone.work"),
        ("gift.wrap", "gift.wrap"),
        ("lines[5]", "lines[5]"),
        ("a ?? b", "b"),
        ("upper(a) ?? ''", "a"),
        ("a > 1 ? 1 : 2", "a"),
        ("map(lines, .note)", ".note"),
    ],
)
def test_require_names_the_absent_path(source, path):
    with pytest.raises(AbsentError) as raised:
        compile_expression(source).require(ORDER, NOW)
    assert raised.value.path == path


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("gift", None),
        ("a ?? b.c ?? 3", 3),
        ("(a ?? b) ?? 3", 3),
        ("a?.b.c", None),
        ("lines[5].sku ?? 'none'", "none"),
        ("a == nil ? 1 : a", 1),
        ("a == 'gold' ? 1 : 2", 2),
        ("count(lines, .note == 'x')", 1),
    ],
)
def test_require_accepts_an_absence_that_is_provided_for(source, expected):
    assert compile_expression(source).require(ORDER, NOW) == expected


def test_importing_ensue_loads_nothing_else():
    script = "import sys, ensue; print([m for m in sys.modules if m.startswith(('ensue.', 'msgspec', 'httpx'))])"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
