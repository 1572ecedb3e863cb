"""What valid documents compile to."""

from ensue.catalog.fields import Field
from ensue.definition.plan import ActionStep, OnError, Parallel, Path
from tests.definition.support import document, link, note, plan_of, step, trigger, when


def targets(paths):
    return [path.to for path in paths]


def inputs(compiled, data=None):
    return {field.name: template.render(data or {}, 0) for field, template in compiled.inputs}


def test_triggers_lead_to_the_first_other_step():
    plan = plan_of(document(trigger("a", "one"), trigger("b", "two"), note("x"), note("y"), connections=[]))
    assert [(t.event_name, t.next) for t in plan.triggers] == [("a", (Path("x"),)), ("b", (Path("x"),))]
    assert (plan.steps["x"].next, plan.steps["y"].next, plan.entry) == ((Path("y"),), (), None)


def test_branches_rejoin_below():
    wait = step("wait", "wait_for_event", {"event_name": "b"}, received=[note("got")])
    steps = plan_of(document(trigger(), when("check", then=[wait]), note("last"))).steps
    assert [targets(getattr(steps["check"], way)) for way in ("met", "not_met", "next")] == [
        ["wait"],
        ["last"],
        ["last"],
    ]
    assert [targets(steps["wait"].received), targets(steps["wait"].timed_out)] == [["got"], ["last"]]
    assert targets(steps["got"].next) == ["last"]


def test_both_forms_give_the_same_paths():
    listed = plan_of(document(trigger(), when("check", then=[note("a")], else_=[note("b")]), note("end")))
    connections = [
        link("start", "check"),
        link("check", "a", "condition_met"),
        link("check", "b", "condition_not_met"),
        *(link(key, "end", "default") for key in ("a", "b", "check")),
    ]
    graph = plan_of(document(note("end"), note("b"), note("a"), when("check"), trigger(), connections=connections))
    for key, expected in listed.steps.items():
        for way in ("next", "met", "not_met"):
            assert getattr(graph.steps[key], way, None) == getattr(expected, way, None)


def test_the_fall_through_comes_last():
    connections = [
        link("start", "split"),
        link("split", "a"),
        link("split", "b", condition="n > 2"),
        link("split", "c", rules=[{"field": "n", "operator": "gt", "value": 1}]),
    ]
    split = plan_of(document(trigger(), step("split", "condition"), *map(note, "abc"), connections=connections)).steps[
        "split"
    ]
    assert split.condition is None
    assert [(path.to, path.condition is None) for path in split.next] == [("b", False), ("c", False), ("a", True)]


def test_a_default_connection_serves_outcomes_without_their_own():
    steps = [trigger(), step("wait", "wait_for_event", {"event_name": "b"}), note("a"), note("b")]
    connections = [link("start", "wait"), link("wait", "a", "timeout"), link("wait", "b")]
    wait = plan_of(document(*steps, connections=connections)).steps["wait"]
    assert [targets(wait.timed_out), targets(wait.received), targets(wait.next)] == [["a"], ["b"], ["b"]]


def test_bodies_end_with_no_path_and_know_their_loops():
    inner = step("again", "do_until", {"max_iterations": 2, "steps": [note("deep")]})
    both = step("both", "parallel", branches=[[note("a"), inner], [], [step("bundle", "group", steps=[note("b")])]])
    steps = plan_of(document(trigger(), step("each", "for_each", {"items": [1]}, steps=[both]), note("last"))).steps
    assert (steps["each"].body, steps["again"].body, steps["both"].branches) == ("both", "deep", ("a", "bundle"))
    assert isinstance(steps["bundle"], Parallel)
    assert (steps["bundle"].type, steps["bundle"].branches) == ("group", ("b",))
    assert [steps[key].next for key in ("both", "again", "deep", "b")] == [()] * 4
    assert [steps[key].loops for key in ("each", "b", "deep", "last")] == [(), ("each",), ("each", "again"), ()]


def test_a_source_is_a_step_inside_its_loop():
    config = {"until": "status == 'paid'", "source": {"type": "get_invoice", "config": {"invoiceId": "x"}}}
    steps = plan_of(document(trigger(), step("poll", "do_until", config), note("last"))).steps
    source = steps[steps["poll"].source]
    assert isinstance(source, ActionStep)
    assert (source.key, source.loops, source.next, steps["poll"].body) == ("poll_source", ("poll",), (), None)


def test_until_takes_every_form_of_condition():
    rules = {"match": "any", "rules": [{"field": "n", "operator": "eq", "value": 1}]}
    for until in ("n == 1", {"condition": "n == 1"}, {"operator": "not", "expressions": ["n != 1"]}, rules):
        loop = plan_of(document(trigger(), step("loop", "do_until", {"until": until}))).steps["loop"]
        assert [loop.until.check({"n": n}, 0).satisfied for n in (1, 2)] == [True, False]


def test_inputs_hold_what_is_given_and_the_defaults():
    steps = plan_of(
        document(
            trigger(),
            step("hook", "send_webhook", {"url": "https://example.com/{{trigger.id}}", "body": None}),
            step("mail", "send_email", {"text": "Hi {{{NAME|you}}}"}),
            step("pause", "delay", {"duration": 3, "unit": "days"}),
            step("wait", "wait_for_event", {"event_name": "b", "timeout": None}),
            step("each", "for_each", {"items": []}, steps=[]),
            step("sub", "call", {"automation": "other"}),
            step("end", "stop", {"reason": None}),
        )
    ).steps
    assert inputs(steps["hook"], {"trigger": {"id": "a/b"}}) == {
        "url": "https://example.com/a%2Fb",
        "body": None,
        "method": "POST",
    }
    assert inputs(steps["mail"])["text"].fill({}.__getitem__) == "Hi you"
    assert inputs(steps["pause"]) == {"duration": {"duration": 3, "unit": "days"}}
    assert inputs(steps["wait"]) == {"timeout": "7 days"}
    assert inputs(steps["each"]) == {"items": [], "wait": "all", "max_parallel": 100}
    assert inputs(steps["sub"]) == {"automation": "other", "wait": True}
    assert inputs(steps["end"]) == {}


def test_match_forms():
    data = {"trigger": {"inputs": {"id": 1, "a": {"b-c": 2}, "in": 3}}}

    def values(match):
        wait = step("wait", "wait_for_event", {"event_name": "b", "match": match})
        plan = plan_of(document(trigger(), wait, exit_on=[{"event_name": "b", "match": match}]))
        found = [
            listen.match and {name: value.evaluate(data, 0) for name, value in listen.match.items()}
            for listen in (*plan.steps["wait"].listens, *plan.exit_on)
        ]
        assert found[0] == found[1]
        return found[0]

    assert values("id") == {"id": 1}
    assert values(["a.b-c", "in"]) == {"a.b-c": 2, "in": 3}
    assert values({"x": "{{trigger.inputs.id}} + 1", "n": 5, "ok": True}) == {"x": 2, "n": 5, "ok": True}
    assert (values({}), values(None)) == ({}, None)


def test_trigger_settings():
    daily = step("daily", "trigger", {"schedule": {"calendar": {"hour": 9}}, "timezone": "Asia/Tokyo"})
    event, schedule = plan_of(document(trigger(once_per="a.b", condition="n > 1"), daily)).triggers
    assert (event.once_per, event.condition.source, event.schedule) == (("a", "b"), "n > 1", None)
    assert schedule.schedule.next_after(0) == 86_400_000


def test_on_error():
    modes = [None, "stop", "continue", {"call": "handler"}]
    plan = plan_of(document(*(step(f"s{n}", on_error=mode) for n, mode in enumerate(modes))))
    expected = [OnError(), OnError(), OnError("continue"), OnError("call", "handler")]
    assert [compiled.on_error for compiled in plan.steps.values()] == expected


def test_subroutines():
    declared = {"a": "string", "b": {"type": "integer", "default": 0, "description": "B"}, "c": {"required": False}}
    plan = plan_of(document(note("first", "{{inputs.a}}"), inputs=declared, outputs={"x": "{{first.outputs.value}}"}))
    assert plan.inputs == (Field("a", required=True), Field("b", "integer", "B", default=0), Field("c", "any"))
    assert (plan.entry, list(plan.outputs)) == ("first", ["x"])
    graph = plan_of(document(note("b"), note("a"), inputs=["n"], connections=[link("a", "b")]))
    assert (graph.entry, graph.inputs) == ("a", (Field("n", "any", required=True),))


def test_the_longest_document_in_both_forms():
    steps = [trigger(key="s0"), *(note(f"s{n}", f"{{{{s{n - 1}.outputs.value}}}}") for n in range(1, 1000))]
    for connections in ([], [link(f"s{n - 1}", f"s{n}") for n in range(1, 1000)]):
        assert len(plan_of(document(*steps, connections=connections)).steps) == 1000
