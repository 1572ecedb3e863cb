"""The schema passes all that compiles, the manual's examples compile, and no value breaks the compiler."""

from copy import deepcopy

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from ensue.assembly.features import CATALOG
from ensue.catalog.declarations import Catalog
from ensue.definition.compiler import compile_document
from ensue.definition.problems import InvalidDocument
from ensue.definition.schema import json_schema
from ensue.definition.source import Source
from tests.definition.support import document, link, note, step
from tests.docs.test_documents import DOCUMENTS
from tests.support.seeded import seeded

VALIDATOR = Draft202012Validator(json_schema(CATALOG))
EXAMPLES = list(DOCUMENTS.values())


def test_the_schema_is_one():
    for catalog in (CATALOG, Catalog()):
        Draft202012Validator.check_schema(json_schema(catalog))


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


@pytest.mark.parametrize(
    ("named", "is_valid"),
    [
        ({}, False),
        ({"recordID": "1"}, True),
        ({"recordID": "1", "quoteId": None}, True),
        ({"recordID": "1", "quoteId": "q"}, False),
    ],
)
def test_the_schema_takes_only_one_of_rival_parameters(named, is_valid):
    action = next(
        each for each in CATALOG.actions.values() if each.only_one and not any(f.required for f in each.parameters)
    )
    assert VALIDATOR.is_valid(document(step("a", action.name, named))) == is_valid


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


@seeded(600)
@given(altered_examples() | JSON)
def test_any_value_gives_problems_or_a_sound_plan_that_passes_the_schema(written):
    try:
        plan = compile_document(Source.of(written), CATALOG)
    except InvalidDocument as error:
        assert error.problems
        return
    VALIDATOR.validate(written)
    assert plan.triggers or plan.entry in plan.steps
    for compiled in plan.steps.values():
        for way in ("next", "met", "not_met", "received", "timed_out"):
            assert all(path.to in plan.steps for path in getattr(compiled, way, None) or ())
