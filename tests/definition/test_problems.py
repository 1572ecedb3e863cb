"""Each mistake is reported once, in its place, with nothing that merely follows from it."""

import pytest

from tests.definition.support import document, link, note, only_problem, problems_of, step, trigger, when

HOOK = {"url": "https://example.com", "body": {}}


def test_every_problem_at_once_with_its_line():
    problems = problems_of(
        """\
name: example
steps:
  - key: start
    type: trigger
    config:
      event_name: payment_failed
      condition:
        expressions:
          - amount >
          - amont > 1
  - key: pause
    type: dealy
  - key: hook
    type: send_webhook
    config:
      body:
        id: "{{trigger.inputs.invoiceID}}"
        open: "{{trigger.amount"
        early: ["{{pause.outputs.x}}", "{{later.outputs.value}}"]
  - {key: later, type: note}
"""
    )
    assert [(problem.line, problem.step) for problem in problems] == [
        (9, "start"),
        (10, "start"),
        (12, "pause"),
        *((line, "hook") for line in (15, 17, 18, 19)),
    ]
    assert str(problems[2]) == "a.yaml:12: step 'pause': 'dealy' is not a step type. Did you mean 'delay'?"


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("", "is empty"),
        ([], "is a list"),
        ({"steps": [note("a")]}, "'name' is required"),
        ({"nmae": "x", "steps": [note("a")]}, "Did you mean 'name'?"),
        ({"name": "x", "step": [note("a")], "outputs": {"x": "{{a.outputs.value}}"}}, "Did you mean 'steps'?"),
        (document(), "at least one step"),
        (document(note("a"), name="a/b"), "a name is"),
        (document(note("a"), name="a" * 101), "up to 100"),
        (document(note("a"), name=2027), 'quote it, as in "2027"'),
        (document(note("a"), trigger()), "must come before"),
        (document(step("a", "triger"), trigger(), note("b")), "Did you mean 'trigger'?"),
        (document(step("a", "triger"), note("b", "{{trigger.x}}")), "Did you mean 'trigger'?"),
        (document(trigger(), inputs=["a"]), "'inputs' is for a subroutine"),
        (document(note("a"), inputs={"n": "integr"}), "Did you mean 'integer'?"),
        (document(note("a"), inputs={"n": {"type": "integer", "default": "x"}}), "default of 'n' must be a whole"),
        (document(note("a", "{{inputs.n}}"), inputs=[{"n": "any"}]), "holds names"),
        (document(note("a"), inputs=["n", "n"]), "declared twice"),
        (document(note("a"), outputs=["x"]), "must be an object"),
        (document(trigger(), exit_on=["paid"]), "must be an object"),
        (document(trigger(), exit_on=[{"event": "paid"}]), "Did you mean 'event_name'?"),
        (document(step("t", "trigger")), "needs 'event_name' or 'schedule'"),
        (document(trigger(schedule={"calendar": {}})), "not both"),
        (document(trigger(timezone="UTC")), "goes with 'schedule'"),
        (document(trigger(match={"status": "paid"})), "needs 'rules'"),
        (document(trigger(once_per="{{trigger.id}}")), "without {{ }}"),
        (document(trigger("payment_failed", once_per="invoiceID")), "Did you mean 'invoiceId'?"),
        (document(step("t", "trigger", {"schedule": "0 9 * * *"})), "cron"),
        (document(step("t", "trigger", {"schedule": {"calendar": {}}, "timezone": "Europe/Londn"})), "Europe/London"),
        (document(*(note(f"s{n}") for n in range(1001))), "1,000 steps"),
    ],
)
def test_a_mistake_in_the_document(written, expected):
    assert expected in only_problem(written)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("pause", "a step must be an object"),
        ({"type": "note"}, "'key' is required"),
        ({"key": "a"}, "'type' is required"),
        (note("start"), "already used"),
        (when("a", then=[note("a")]), "already used"),
        *((note(key), "a key is") for key in ("", "a/b", "a:b", "a!", "a#", "a b", "a\n")),
        *((note(key), "reserved") for key in ("steps", "item", "index")),
        (note("trigger"), "only a trigger"),
        (step("a", "action"), "name is its type"),
        (step("a", "group", steps=[trigger(key="b")]), "top level"),
        (step("a", "delay", duration="1 day"), "belongs under 'config'"),
        (step("a", "delay", confg={"duration": "1 day"}), "Did you mean 'config'?"),
        (step("a", "delay", "1 day"), "'config' must be an object"),
        (step("a", "delay", {"duration": 3}), "needs a unit"),
        (step("a", "delay", {"duration": 3, "unit": "dayz"}), "Did you mean 'days'?"),
        (step("a", "delay", {"duration": ["{{trigger.x}}"]}), "not a list"),
        (step("a", condition="true"), "which takes key, type"),
        (step("a", "delay", {"duration": "11 years"}), "10 years"),
        (step("a", "note", {"on_error": "continue"}), "belongs beside 'config'"),
        (step("a", on_error="contine"), "Did you mean 'continue'?"),
        (step("a", on_error={}), "'call' is required"),
        (step("a", then=[note("b")]), "'then' is not a field of a note step"),
        (step("a", "condition", then=[note("b")]), "needs 'condition'"),
        (step("a", "condition", {"condition": None}), "needs 'condition'"),
        (step("a", "condition", condition="true"), "belongs under 'config'"),
        (step("a", "condition", {"conditon": "true"}), "Did you mean 'condition'?"),
        (step("a", "condition", {"rules": [{"field": "n", "operator": "gtee", "value": 1}]}), "Did you mean 'gte'?"),
        (when("a", then=note("b")), "'then' must be a list"),
        (step("a", "send_webhook", {"url": "x"}), "'body' is required"),
        (step("a", "send_webhook", {"ulr": "x", "body": {}}), "Did you mean 'url'?"),
        (step("a", "send_webhook", {**HOOK, "url": None}), "'url' is required"),
        (step("a", "send_webhook", {**HOOK, "url": ["{{trigger.x}}"]}), "must be text, not a list"),
        (step("a", "send_webhook", {**HOOK, "method": "PUTT"}), "Did you mean 'PUT'?"),
        (step("a", "send_webhook", {**HOOK, "body": "{{{NAME}}}"}), "merge tag"),
        (step("a", "send_webhook", {**HOOK, "headers": "x {{trigger.x}}"}), "must be an object, and text around"),
        (step("a", "send_email", {"subject": "x"}), "needs 'html' or 'text'"),
        (step("a", "send_email", {"subject": 2027, "text": "x"}), 'quote it, as in "2027"'),
        (step("a", "send_email", {"subject": True, "text": "x"}), 'quote it, as in "true"'),
        (step("a", "for_each", {"items": []}), "'steps' needs at least one step"),
        (step("a", "for_each", {"items": [], "max_parallel": 0}, steps=[]), "at least 1"),
        (step("a", "for_each", {"items": [0] * 100_001}, steps=[]), "100,000"),
        (step("a", "for_each", {"items": [], "steps": []}, steps=[]), "keep one"),
        (step("a", "do_until"), "needs 'until' or 'max_iterations'"),
        (step("a", "do_until", {"max_iterations": 100_001}), "at most 100,000"),
        (step("a", "do_until", {"until": "true", "source": {"type": "delay"}}), "must be an action"),
        (step("a", "parallel", branches=[[]]), "at least one step"),
        (step("a", "parallel", branches=[note("b")]), "each of 'branches' must be a list"),
        (step("a", "wait_for_event", {"event_name": "{{trigger.x}}"}), "fixed text"),
        (step("a", "wait_for_event", {"event_name": "b", "since": "start"}), "one of step, trigger"),
        (step("a", "wait_for_event", {"event_name": "b", "match": 3}), "a field's name"),
        (step("a", "wait_for_event", {"event_name": "b", "match": {"x": None}}), "needs an expression"),
        (step("a", "wait_for_event", {"event_name": "invoice_paid", "match": "amount"}), "payload of 'invoice_paid'"),
        (step("a", "call"), "'automation' is required"),
    ],
)
def test_a_mistake_in_a_step(written, expected):
    assert expected in only_problem(document(trigger(), written))


@pytest.mark.parametrize(
    "holder",
    [
        when("a", thne=[note("b")]),
        step("a", "condition", {"condition": "true", "then": [note("b")]}),
        step("a", "for_eahc", {"items": []}, steps=[note("b", "{{item}}")]),
        step("a", "paralel", {"branches": [[note("b")]]}),
        step("a", "group", step=[note("b")]),
        step("a", "parallel", branches=[note("b")]),
    ],
)
def test_steps_under_a_mistake_can_still_be_read(holder):
    only_problem(document(trigger(), holder, note("last", "{{b.outputs.value}}")))


def test_data_that_looks_like_steps_is_left_alone():
    items = [{"key": "start", "type": "fruit"}]
    assert "at least 1" in only_problem(
        document(trigger(), step("a", "for_each", {"items": items, "max_parallel": 0}, steps=[]))
    )


CHAIN = [link("start", "first"), link("first", "second")]


@pytest.mark.parametrize(
    ("connections", "expected"),
    [
        ({}, "must be a list"),
        ([link("start", "first"), link("first", "secnd")], "Did you mean 'second'?"),
        ([link("start", "first"), link("frist", "second")], "Did you mean 'first'?"),
        ([link("first", "second")], "step 'first': no connection leads to this step"),
        ([*CHAIN, link("second", "first")], "cycle: first -> second -> first"),
        ([*CHAIN, link("second", "second")], "cycle: second -> second"),
        ([*CHAIN, link("second", "start")], "cannot lead to the trigger"),
        ([*CHAIN, link("start", "second")], "'parallel'"),
        ([*CHAIN, link("first", "second")], "given twice"),
        ([*CHAIN, link("start", "second", conditon="true")], "Did you mean 'condition'?"),
        ([*CHAIN, link("start", "second", condition="1 +")], "'condition' is not valid"),
        ([*CHAIN, link("first", "second", "timeout")], "no 'timeout' exit"),
        ([*CHAIN, link("first", "second", "defualt")], "Did you mean 'default'?"),
        ([*CHAIN, link("second", "inner")], "nested"),
        ([*CHAIN, {"from": "second"}], "'to' is required"),
    ],
)
def test_a_mistake_in_the_connections(connections, expected):
    second = step("second", "group", steps=[note("inner", "{{first.outputs.value}}")])
    assert expected in only_problem(document(trigger(), note("first"), second, connections=connections))


@pytest.mark.parametrize(
    ("first", "onward", "expected"),
    [
        (step("first", "condition"), link("first", "second"), "needs a condition"),
        (step("first", "condition"), link("first", "second", "condition_met"), "needs a condition"),
        (when("first", then=[note("inner")]), link("first", "second"), "not a nested 'then'"),
        (step("first", "conditon"), link("first", "second", "condition_met"), "Did you mean 'condition'?"),
    ],
)
def test_a_mistake_in_a_graph_branch(first, onward, expected):
    assert expected in only_problem(document(trigger(), first, note("second"), connections=[CHAIN[0], onward]))


def test_each_separate_cycle_is_named():
    connections = [link("a", "b"), link("b", "a"), link("c", "d"), link("d", "c")]
    problems = problems_of(document(trigger(), *map(note, "abcd"), connections=connections))
    assert ["cycle" in problem.message for problem in problems] == [True, True]


def test_a_document_full_of_mistakes_has_them_all_reported():
    assert len(problems_of(document(*(note(f"step_{n}", f"{{{{stpe_{n}.outputs.x}}}}") for n in range(1000))))) == 1000
