"""Each parser gives a usable value or its own error, for input that is nearly right."""

from contextlib import suppress
from decimal import Decimal
from itertools import islice
from typing import get_args

from hypothesis import given
from hypothesis import strategies as st

from ensue.language.durations import DAY_MS, UNITS, parse_duration
from ensue.language.errors import ExpressionError
from ensue.language.expr.functions import FUNCTIONS, METHODS, PREDICATES
from ensue.language.expr.operators import BINARY
from ensue.language.expressions import compile_expression
from ensue.language.instants import format_instant, parse_instant, parse_local_time
from ensue.language.jsoncodec import dumps
from ensue.language.schedules import occurrences
from ensue.language.templates import Escape, MergeText, compile_template
from tests.support.seeded import seeded

DATA = {"a": {"b": [1, "2", None]}, "n": Decimal("1.5"), "s": "<a\0\n&é>"}
ZONES = st.sampled_from(["UTC", "America/New_York", "Australia/Lord_Howe", "Pacific/Apia", "Pacific/Kiritimati"])
NUMBERS = st.integers(-1, 60) | st.sampled_from([9900, 10**30, Decimal("0.5"), Decimal("1e1000"), Decimal("1e-1000")])


def joined(pieces, most):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=2), max_size=most).map("".join)


def _compound(inner):
    def written(form, *names):
        return st.builds(form.format, *map(st.sampled_from, names), a=inner, b=inner, c=inner)

    functions = [*FUNCTIONS, *PREDICATES]
    return st.one_of(
        *(written(form, functions) for form in ("{}({a})", "{}({a}, {b})", "{}({a}, {b}, {c})")),
        *(written(form, list(METHODS)) for form in ("({a}).{}()", "({a}).{}({b})")),
        written("({a} {} {b})", [*BINARY, "??", "&&"]),
        *map(written, ("[{a}, {b}]", "{{k: {a}}}", "({a})[{b}]", "({a})[{b}:{c}]", "({a} ? {b} : {c})", "-({a})")),
    )


LEAVES = [
    *("nil", "true", "0", "-1", "2", "2.5", "1e-999", "1e999", "9223372036854775808", "#", "a", "a.b", "n", "s", "[]"),
    *(
        "''",
        "'²'",
        "'12'",
        "'1e999'",
        "'NaN'",
        "'USD'",
        "'de_DE'",
        "'(a'",
        "'2006-01-02'",
        r"'\ud800'",
        r"'\U0010ffff'",
    ),
    *("now()", "date('9999-12-31T23:59:59Z')", "date('0001-01-01')", "duration('1h')", "timezone('Asia/Tokyo')"),
]


@seeded(100)
@given(st.recursive(st.sampled_from(LEAVES), _compound, max_leaves=6))
def test_any_well_formed_expression_is_evaluated_or_refused(source):
    with suppress(ExpressionError):
        dumps(compile_expression(source).evaluate(DATA, 0))


MARKUP = [
    "{{",
    "}}",
    "{{{",
    "}}}",
    "|",
    "{{s}}",
    "{{a}}",
    "{{{s}}}",
    "{{{x|y}}}",
    "<a href=",
    '"',
    "'",
    ">",
    "<!--",
    "?",
]


@seeded(100)
@given(joined(MARKUP, 8), st.sampled_from(get_args(Escape)), st.booleans())
def test_any_template_is_filled_or_refused(text, escape, merge_tags):
    with suppress(ExpressionError):
        rendered = compile_template(text, escape=escape, merge_tags=merge_tags).render(DATA, 0)
        filled = dumps(rendered.fill(DATA.__getitem__) if isinstance(rendered, MergeText) else rendered)
        assert escape != "html" or not isinstance(rendered, str) or dumps(DATA["s"])[1:-1] not in filled


DURATIONS = (
    st.builds("{} {}".format, NUMBERS, st.sampled_from(UNITS))
    | joined(["1", "0", ".", "9" * 40, " ", ",", " and ", "-", "ms", "h", "d", "mo", "y"], 6)
    | st.fixed_dictionaries({"duration": NUMBERS | st.floats() | st.text(max_size=3), "unit": st.sampled_from(UNITS)})
)


@seeded(100)
@given(DURATIONS, ZONES)
def test_any_duration_is_within_ten_years_or_refused(written, zone):
    try:
        duration = parse_duration(written)
    except ValueError:
        return
    assert 0 <= duration.after(0, zone) <= 3655 * DAY_MS


RANGES = NUMBERS | st.dictionaries(st.sampled_from(["start", "end", "step"]), NUMBERS)
CALENDARS = st.dictionaries(
    st.sampled_from(["year", "month", "dayOfMonth", "dayOfWeek", "hour", "minute", "second"]),
    st.integers(1, 7) | RANGES | st.lists(RANGES, max_size=2),
    max_size=3,
)
INTERVALS = st.fixed_dictionaries({"every": DURATIONS}, optional={"offset": DURATIONS})
MOMENTS = st.sampled_from(
    ["0001-01-01T00:00:00Z", "2011-12-29T09:00:00Z", "2027-03-14T06:59:59Z", "9999-12-31T23:59:59Z"]
)


@seeded(100)
@given(st.fixed_dictionaries({"calendar": CALENDARS}) | st.fixed_dictionaries({"interval": INTERVALS}), ZONES, MOMENTS)
def test_any_schedule_moves_forward_or_is_refused(schedule, zone, after):
    try:
        found = occurrences(schedule, zone, after)
    except ValueError:
        return
    instants = [parse_instant(after), *(moment.timestamp() * 1000 for moment in islice(found, 3))]
    assert instants == sorted(set(instants))


@seeded(50)
@given(
    st.sampled_from(["0001-01-01", "2027-02-29", "9999-12-31"]),
    st.sampled_from(["", "T00:00", " 23:59:59", "T24:00:00", "T23:59:59.9999999"]),
    st.sampled_from(["", "Z", "+23:59", "-23:59", "+24:00"]),
    ZONES,
)
def test_any_time_that_is_read_can_be_written(day, time, offset, zone):
    for read in (parse_instant, lambda text: parse_local_time(text, zone)):
        try:
            instant = read(day + time + offset)
        except ValueError:
            continue
        assert parse_instant(format_instant(instant)) == instant
