"""The web app reads and edits a document as the compiler understands it, for every recipe and example."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from ensue.assembly.features import CATALOG
from ensue.definition import plan
from ensue.definition.compiler import compile_document
from ensue.definition.controls import CONTROLS
from ensue.definition.source import Source, read_source
from tests.docs.pages import ROOT
from tests.docs.test_documents import DOCUMENTS

RECIPES = [path for path in ROOT.glob("src/ensue/recipes/*.yaml") if ".scenario" not in path.name]
ALL = DOCUMENTS | {path.stem: read_source(path.read_text("utf-8")).value for path in sorted(RECIPES)}
FIELDS = {"then": "met", "else": "not_met", "approved": "received"}


@pytest.fixture(scope="module")
def results():
    command = [Path(sys.executable).with_name("node"), Path(__file__).with_name("draw.mjs")]
    done = subprocess.run(command, input=json.dumps(ALL, default=float), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def compiled(document):
    return compile_document(Source.of(document), CATALOG)


def own_steps(made):
    return {key: step for key, step in made.steps.items() if not isinstance(step, plan.BulkItem)}


def paths(made):
    """(from, exit, to, whether it has a condition) for each path that leads a run to a step."""
    found = {(None, "default", made.entry, False)}
    for key, step in own_steps(made).items():
        arms = CONTROLS[step.type].arms if step.type in CONTROLS else ()
        if isinstance(step, plan.ConditionStep) and step.condition is None:
            arms = ()
        if step.type == "split":
            weights = next(template for field, template in step.inputs if field.name == "weights").render({}, None)
            arms = [arm for arm in arms if arm.name in weights]
        exits = {arm.connection: getattr(step, FIELDS.get(arm.name, arm.name)) or () for arm in arms}
        if step.type != "stop" and (not arms or step.on_error.mode != "stop"):
            exits["default"] = step.next
        found |= {(key, name, path.to, bool(path.condition)) for name, some in exits.items() for path in some}
        bodies = [step.body] if isinstance(step, plan.ForEach | plan.DoUntil) else getattr(step, "branches", ())
        found |= {(key, "body", first, False) for first in bodies}
    return {path for path in found if path[2]}


@pytest.mark.parametrize("form", ["written", "graph"])
def test_what_is_drawn_is_the_plan(results, form):
    for name, result in results.items():
        drawn, made = result[form], compiled(ALL[name])
        ways = [way for way in drawn["ways"] if way["to"] and way.get("note") != "never"]
        assert sorted(drawn["keys"]) == sorted(own_steps(made)), name
        assert {(way["from"], way["exit"], way["to"], "guard" in way) for way in ways} == paths(made), name


def test_graph_form_compiles_to_the_same_plan(results):
    for name, result in results.items():
        written, graph = result["written"]["document"], result["graph"]["document"]
        assert graph.get("connections") or not any(path[0] for path in paths(compiled(written))), name
        assert shape(compiled(graph)) == shape(compiled(written)), name
        assert settings(graph["steps"]) == settings(written["steps"]), name


def shape(made):
    wiring = ("type", "next", "met", "not_met", "received", "rejected", "timed_out", *"abcd", "within", "on_error")
    return made.entry, {key: [ends(getattr(step, name, None)) for name in wiring] for key, step in made.steps.items()}


def ends(value):
    return [getattr(path, "to", path) for path in value] if isinstance(value, tuple) else value


def settings(steps):
    """Each step as written, less its arms."""
    found = {}
    for step in steps:
        arms = [arm.name for arm in CONTROLS[step["type"]].arms] if step["type"] in CONTROLS else []
        found[step["key"]] = {name: value for name, value in step.items() if name not in arms}
        for arm in arms:
            found |= settings(step.get(arm) or [])
    return found


@pytest.mark.parametrize("form", ["written", "graph"])
def test_adding_a_step_on_any_line_and_deleting_it_changes_no_path(results, form):
    for name, result in results.items():
        before = paths(compiled(ALL[name]))
        for undone in result[form]["undone"]:
            assert undone == result[form]["document"] or paths(compiled(undone)) == before, name


def test_references_follow_a_renamed_step(results):
    for name, result in results.items():
        keys = {key.removesuffix("_new") for key in own_steps(compiled(result["renamed"]))}
        assert keys == set(result["written"]["keys"]), name
