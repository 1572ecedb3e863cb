import msgspec
import pytest

from ensue.authoring.operations import Operation, apply_all
from ensue.authoring.results import MOST_CHARACTERS, bounded, untrusted
from ensue.core.errors import Invalid


def edited(*operations):
    steps = [
        {"key": "first", "config": {"a": 1, "b": 2}},
        "junk",
        {"key": "loop", "config": {"steps": [{"key": "in"}]}},
    ]
    document = {"name": "flow", "steps": steps}
    apply_all(document, msgspec.convert(operations, list[Operation]))
    return document


def test_steps_are_reached_at_any_depth_of_a_broken_document():
    assert edited(
        {"op": "change", "key": "first", "fields": {"key": "one", "config": {"a": None, "c": 3}}},
        {"op": "add", "step": {"key": "both"}, "before": "in"},
        {"op": "move", "key": "one", "into": "both", "branch": 0},
        {"op": "add", "step": {"key": "last"}, "into": "loop", "arm": "steps"},
        {"op": "remove", "key": "in"},
    )["steps"] == [
        "junk",
        {
            "key": "loop",
            "config": {
                "steps": [{"key": "both", "branches": [[{"key": "one", "config": {"b": 2, "c": 3}}]]}, {"key": "last"}]
            },
        },
    ]


@pytest.mark.parametrize(
    ("operation", "reason"),
    [
        ({"op": "remove", "key": "frist"}, "Did you mean 'first'"),
        ({"op": "add", "step": {"key": "in"}}, "a step 'in' already"),
        ({"op": "add", "step": {}}, "needs a 'key'"),
        ({"op": "change", "key": "in", "step": {}}, "takes no 'step'"),
        ({"op": "move", "key": "loop", "after": "in"}, "inside itself"),
        ({"op": "move", "key": "in", "into": "first"}, "'arm' or 'branch'"),
        ({"op": "move", "key": "in", "into": "first", "branch": -1}, "0 for a new one"),
        ({"op": "set", "fields": {"name": "other"}}, "name is fixed"),
    ],
)
def test_a_mistake_is_explained(operation, reason):
    with pytest.raises(Invalid, match=reason):
        edited(operation)


def test_a_large_answer_is_cut_and_stays_marked():
    text = bounded(untrusted([{"note": "x" * 5000}] * 1000)).text
    assert len(text) <= MOST_CHARACTERS and all(word in text for word in ('"cut"', '"notice"', "950 more"))
