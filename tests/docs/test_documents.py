"""The YAML in the docs is valid, by the compiler and by the published schema."""

import pytest
from jsonschema import Draft202012Validator

from ensue.assembly.features import CATALOG
from ensue.definition.compiler import compile_document
from ensue.definition.controls import CONTROLS
from ensue.definition.schema import json_schema
from ensue.definition.source import Source, read_source
from tests.docs.pages import blocks
from tests.support.steps import trigger

VALIDATOR = Draft202012Validator(json_schema(CATALOG))


def documents():
    """Whole documents, and lists of steps, which get a trigger."""
    for number, (page, text) in enumerate(blocks("yaml")):
        block = read_source(text).value
        if isinstance(block, list):
            yield f"{page.stem}-{number}", {"name": "example", "steps": [trigger(key="begin"), *block]}
        elif "steps" in block:
            yield f"{page.stem}-{number}", block


DOCUMENTS = dict(documents())


@pytest.mark.parametrize("name", DOCUMENTS)
def test_an_example_is_valid(name):
    compile_document(Source.of(DOCUMENTS[name]), CATALOG)
    VALIDATOR.validate(DOCUMENTS[name])


def test_every_type_of_step_has_an_example():
    plans = [compile_document(Source.of(document), CATALOG) for document in DOCUMENTS.values()]
    assert {step.type for plan in plans for step in plan.steps.values()} >= {*CONTROLS, *CATALOG.actions}
