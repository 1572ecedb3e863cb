from decimal import Decimal

import pytest
from jsonschema import Draft202012Validator

from ensue.language.conditions import CONDITION_SCHEMA, Verdict, compile_condition
from ensue.language.errors import ExpressionError, LimitError, Unavailable

DATA = {
    "event": {
        "total": "120.00",
        "tags": ["VIP", 7],
        "zip": 90210,
        "Close Date": "2027-05-01",
        "note": "",
        "off": False,
    },
    "trigger": {"status": 'paid" || true || "', "limit": Decimal(100)},
}


def check(condition, data=DATA):
    return compile_condition({"condition": condition}).check(data, 0)


def group(operator, *expressions):
    return {"operator": operator, "expressions": list(expressions)}


def rule(field, operator, *value):
    return {"field": field, "operator": operator, **({"value": value[0]} if value else {})}


def test_the_verdict_shows_what_was_read():
    assert check("event.total > {{trigger.limit}} || event.zip > 0") == Verdict(
        True, {"event.total": "120.00", "trigger.limit": 100}, [], None
    )


def test_an_absent_field_is_nil_and_is_named():
    assert check("event.plan != 'pro'") == Verdict(True, {}, ["event.plan"], None)
    verdict = check("event.seats > 1")
    assert (verdict.satisfied, verdict.absent) == (False, ["event.seats"])
    assert "nil" in verdict.error


def test_a_reference_in_quotes_is_text_and_never_code():
    assert not check('"{{trigger.status}}" == "paid"').satisfied
    assert check("'#{{event.zip}}' == '#90210' && '{{' != ''").satisfied


UNKNOWN = "gone > 1"


@pytest.mark.parametrize(
    ("condition", "satisfied"),
    [
        (True, True),
        ("event.zip", False),
        (group("not", UNKNOWN), False),
        (group("not", "event.zip"), False),
        (group("not", False, "event.off"), True),
        (group("not", False, True), False),
        (group("not", group("not", UNKNOWN)), False),
        (group("or", UNKNOWN, True), True),
        (group("not", group("or", UNKNOWN, False)), False),
        (group("and", UNKNOWN, True), False),
        (group("not", group("and", UNKNOWN, False)), True),
        (group("and", True, {"match": "any", "rules": [rule("gone", "gt", 1), rule("event", "exists")]}), True),
    ],
)
def test_what_cannot_be_evaluated_is_not_satisfied(condition, satisfied):
    Draft202012Validator(CONDITION_SCHEMA).validate(condition)
    assert check(condition).satisfied is satisfied


@pytest.mark.parametrize(
    ("spec", "satisfied"),
    [
        (rule("event.total", "eq", 120), True),
        (rule("event.tags.0", "eq", "vip"), True),
        (rule("event.off", "eq", 0), False),
        (rule("event.gone", "eq", None), True),
        (rule("event.gone", "eq", "{{event.lost}}"), False),
        (rule("event.gone", "neq", "pro"), True),
        (rule("event.total", "gt", "99"), True),
        (rule("event.total", "gte", "{{trigger.limit}}"), True),
        (rule("event.Close Date", "lt", "2027-06-01"), True),
        (rule("event.total", "lte", 119.99), False),
        (rule("event.gone", "lt", 1), False),
        (rule("event.tags", "contains", "vip"), True),
        (rule("event.tags", "contains", "7"), True),
        (rule("event.tags", "not_contains", "vi"), True),
        (rule("trigger.status", "contains", "PAID"), True),
        (rule("event.zip", "starts_with", 90), True),
        (rule("event.Close Date", "ends_with", "-01"), True),
        (rule("event.off", "exists"), True),
        (rule("event.note.deeper", "not_exists"), True),
        (rule("event.note", "is_empty"), True),
        (rule("event.off", "is_empty"), False),
        ({"type": "or", "rules": [{"type": "rule", **rule("event.zip", "equals", 90210)}]}, True),
    ],
)
def test_rule(spec, satisfied):
    assert compile_condition({"rules": [spec]}).check(DATA, 0).satisfied is satisfied


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"condition": ""}, "empty"),
        ({"condition": 5}, "a condition is"),
        ({"condition": "true", "rules": [rule("a", "exists")]}, "not both"),
        ({"condition": {"expresions": ["true"]}}, "Did you mean 'expressions'"),
        ({"condition": group("xor", True)}, "Did you mean 'or'"),
        ({"match": "all"}, "'rules' must be a list"),
        ({"match": "anny", "rules": [rule("a", "exists")]}, "Did you mean 'any'"),
        ({"rules": [rule("a", "startswith", "x")]}, "Did you mean 'starts_with'"),
        ({"rules": [rule("a", ">=", 1)]}, "Did you mean 'gte'"),
        ({"rules": [rule("a", "gt")]}, "needs a value"),
        ({"rules": [rule("a", "exists", False)]}, "does not take"),
        ({"rules": [rule("a..b", "exists")]}, "not a dot path"),
    ],
)
def test_malformed(config, message):
    with pytest.raises(ExpressionError, match=message):
        compile_condition(config)


def test_a_config_without_a_condition():
    assert compile_condition({"event_name": "paid", "match": "invoiceId"}) is None


def test_source_and_references():
    condition = compile_condition({"condition": group("and", "a || b", {"rules": [rule("c.d", "eq", "{{e}}")]})})
    assert condition.source == '(a || b) and c.d eq "{{e}}"'
    assert condition.references == ((("a",), False), (("b",), False), (("c", "d"), False), (("e",), True))


def test_large_values_are_cut_short():
    values = check("len(rows) > len(text)", {"rows": list(range(5000)), "text": "x" * 5000}).values
    assert values["rows"][-1] == "… 4990 more"
    assert len(values["text"]) == 201


def test_limits_and_unreadable_data_take_neither_branch():
    class Broken(dict):
        def __getitem__(self, key):
            raise Unavailable("no contact")

    with pytest.raises(LimitError):
        check(group("or", "len(1..99999999) > 0", True))
    with pytest.raises(Unavailable):
        check({"rules": [rule("contact.email", "not_exists")]}, Broken())
