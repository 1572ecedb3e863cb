"""The schema passes all that compiles, the manual's examples compile, and no value breaks the compiler."""

import re
from copy import deepcopy
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from ensue.catalog.declarations import Catalog
from ensue.definition.controls import CONTROLS
from ensue.definition.problems import InvalidDocument
from ensue.definition.schema import json_schema
from ensue.definition.source import read_source
from tests.definition.support import CATALOG, document, link, note, plan_of, step, trigger

VALIDATOR = Draft202012Validator(json_schema(CATALOG))
MANUAL = (Path(__file__).parents[2] / "docs" / "document.md").read_text(encoding="utf-8")
BLOCKS = [read_source(block).value for block in re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)]
EXAMPLES = [block if isinstance(block, dict) else document(trigger(), *block) for block in BLOCKS]


def test_the_schema_is_one():
    for catalog in (CATALOG, Catalog()):
        Draft202012Validator.check_schema(json_schema(catalog))


@pytest.mark.parametrize("example", EXAMPLES)
def test_the_manual_s_examples_are_valid(example):
    plan_of(example)
    VALIDATOR.validate(example)


def test_the_manual_shows_every_control_step():
    assert {compiled.type for example in EXAMPLES for compiled in plan_of(example).steps.values()} >= set(CONTROLS)


@pytest.mark.parametrize(
    "written",
    [
        document(),
        document(note("a"), colour="red"),
        document(note("a/b")),
        document(step("a", "dealy")),
        document(step("a", "delay")),
        document(step("a", then=[])),
        document(step("a", on_error="retry")),
        document(step("a", "send_email", {"subject": "x"})),
        document(step("a", "for_each", {"items": "text"}, steps=[])),
        document(step("a", "group", steps=[step("b", "note", {"valeu": 1})])),
        document(note("a"), connections=[link("a", "b", "sideways")]),
    ],
)
def test_the_schema_refuses_wrong_shapes(written):
    assert not VALIDATOR.is_valid(written)


def places(value):
    for name, part in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield value, name
        yield from places(part)


PARTS = [holder[name] for holder, name in places(EXAMPLES)]
NAMES = sorted({name for _, name in places(EXAMPLES) if isinstance(name, str)} | {"since", "wait", "call", "required"})
JSON = st.recursive(
    st.sampled_from([None, True, 0, 1.5, "", "{{", "{{item}}", "{{source.outputs.id}}"]) | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(NAMES), inner, max_size=3),
    max_leaves=6,
)


@st.composite
def altered_examples(draw):
    root = [deepcopy(draw(st.sampled_from(EXAMPLES)))]
    for _ in range(draw(st.integers(1, 3))):
        holder, name = draw(st.sampled_from(list(places(root))))
        change = draw(st.sampled_from(["replace", "add", "remove"]))
        if change == "remove" and holder is not root:
            del holder[name]
            continue
        if change == "add" and isinstance(holder, dict):
            name = draw(st.sampled_from(NAMES))
        holder[name] = deepcopy(draw(JSON | st.sampled_from(PARTS)))
    return root[0]


@settings(derandomize=True, deadline=None, max_examples=600)
@given(altered_examples() | JSON)
def test_any_value_gives_problems_or_a_sound_plan_that_passes_the_schema(written):
    try:
        plan = plan_of(written)
    except InvalidDocument as error:
        assert error.problems
        return
    VALIDATOR.validate(written)
    assert plan.triggers or plan.entry in plan.steps
    for compiled in plan.steps.values():
        for way in ("next", "met", "not_met", "received", "timed_out"):
            assert all(path.to in plan.steps for path in getattr(compiled, way, ()))
