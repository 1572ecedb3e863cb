from dataclasses import replace

import pytest

from ensue.definition.compiler import compile_document, compile_stored
from ensue.definition.problems import InvalidDocument
from ensue.definition.source import Source, read_source
from ensue.language.jsoncodec import dumps
from tests.definition.support import CATALOG

TEXT = "name: a\nsteps:\n  - {key: n, type: note, config: {value: 1.0}}"


def test_a_document_is_compiled_once_however_it_comes():
    source = read_source(TEXT, "a.yaml")
    plan = compile_document(source, CATALOG)
    assert compile_document(Source.of(source.value), CATALOG) is plan
    assert compile_stored(dumps(source.value), CATALOG) is plan


def test_another_value_or_catalog_is_compiled_afresh():
    plan = compile_document(read_source(TEXT), CATALOG)
    assert compile_document(read_source(TEXT.replace("1.0", "1.00")), CATALOG) is not plan
    with pytest.raises(InvalidDocument):
        compile_document(read_source(TEXT), replace(CATALOG, actions={}))


def test_problems_have_the_file_and_lines_of_each_reading():
    for file, above in (("a.yaml", ""), ("b.yaml", "\n\n")):
        with pytest.raises(InvalidDocument) as caught:
            compile_document(read_source(above + TEXT.replace("note", "nope"), file), CATALOG)
        assert [(each.file, each.line) for each in caught.value.problems] == [(file, 3 + len(above))]
