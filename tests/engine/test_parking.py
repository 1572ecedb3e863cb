import pytest

from ensue.automations import answers
from ensue.core.errors import NotFound, WrongState
from tests.support.steps import call, delay, each, step, trigger

ANA = {"email": "ana@example.com"}


@pytest.mark.parametrize(
    ("until", "expected"),
    [
        ("2027-03-02", "03-01T15:00:00"),
        ("2027-03-02 09:30", "03-02T00:30:00"),
        ("2027-03-02T09:00:00Z", "03-02T09:00:00"),
        ("2020-01-01", "03-01T09:00:00"),
    ],
)
async def test_a_snooze_lasts_until_a_time_in_the_subjects_zone(world, until, expected):
    await world.api("POST", "/contacts", {**ANA, "timezone": "Asia/Seoul"})
    await world.apply(trigger(), step("nap", "snooze", {"until": "{{trigger.until}}"}), call("act"))
    await world.send("go", {"until": until}, **ANA)
    await world.advance("2 days")
    assert world.times == [expected]


@pytest.mark.parametrize(("until", "cause"), [("03/04/2027", "not a time"), ("2040-01-01", "10 years")])
async def test_a_snooze_refuses_a_bad_time(world, until, cause):
    await world.apply(trigger(), step("nap", "snooze", {"until": "{{trigger.until}}"}))
    await world.send("go", {"until": until})
    assert cause in (await world.run())["error"]["message"]


@pytest.mark.parametrize(("first", "second"), [("won", "reply"), ("reply", "won")])
async def test_the_first_of_several_events_ends_a_wait(world, first, second):
    config = {"match": "id", "events": ["won", {"event_name": "reply", "match": {}, "condition": "real"}]}
    await world.apply(trigger(), step("any", "wait_for_event", config), call("act", "{{any.outputs.event_name}}"))
    noise = [{"name": "won", "payload": {"id": 2}, **ANA}, {"name": "reply", "payload": {"real": False}, **ANA}]
    await world.send_together(*({"name": name, "payload": {"id": 1, "real": True}, **ANA} for name in ("go",)), *noise)
    assert not world.calls
    await world.send_together(*({"name": name, "payload": {"id": 1, "real": True}, **ANA} for name in (first, second)))
    assert world.bodies == [first]


def approval(**more):
    return call("ask", "{{links.ok}}"), step(
        "ok", "wait_for_approval", {"title": "Refund?", "timeout": "1 day"}, **more
    )


async def by_link(world, url, values):
    await world.engine.operate(lambda cycle: answers.answer_by_link(cycle, url.rpartition("/")[2], values))
    await world.engine.settle()


@pytest.mark.parametrize(
    ("branches", "verdict", "calls"),
    [
        ({}, True, ["refund"]),
        ({}, False, []),
        ({}, None, []),
        ({"rejected": []}, False, ["refund"]),
        ({"approved": [call("yes")], "rejected": [call("no")]}, False, ["no", "refund"]),
        ({"timed_out": [call("late")]}, None, ["late", "refund"]),
    ],
)
async def test_nothing_goes_on_without_approval_unless_a_branch_says_so(world, branches, verdict, calls):
    await world.apply(trigger(), *approval(**branches), call("refund"))
    await world.send()
    await world.restart()
    if verdict is not None:
        await by_link(world, world.bodies[0], {"approved": verdict, "comment": "Because"})
        assert (await world.step("ok"))["outputs"].items() >= {
            "approved": verdict,
            "comment": "Because",
            "by": "link",
        }.items()
    await world.advance("2 days")
    assert (world.calls[1:], await world.statuses()) == (calls, ["success"])


async def test_in_a_graph_only_an_approval_follows_the_default_connection(world):
    links = [{"from": a, "to": b} for a, b in (("start", "ask"), ("ask", "ok"), ("ok", "refund"))]
    await world.apply(trigger(), *approval(), call("refund"), connections=links)
    for verdict in (False, True):
        await world.send()
        await by_link(world, world.bodies[-1], {"approved": verdict})
    assert world.calls == ["ask", "ask", "refund"]


async def test_each_item_has_its_own_link_which_counts_once_and_only_in_time(world):
    await world.apply(trigger(), each("all", [1, 2, 3], *approval(), call("refund", "{{item}}")))
    await world.send()
    links = dict(enumerate(sorted(world.bodies)))
    await by_link(world, links[1], {"approved": True})
    with pytest.raises(WrongState, match="already"):
        await by_link(world, links[1], {"approved": False})
    with pytest.raises(NotFound):
        await by_link(world, links[0] + "x", {"approved": True})
    await world.restart(downtime="1 day")
    with pytest.raises(WrongState, match="no longer"):
        await by_link(world, links[2], {"approved": True})
    assert world.bodies[3:] == [2]


async def test_a_form_is_checked_and_can_be_answered_with_a_key(world):
    fields = [{"name": "po", "required": True}, {"name": "seats", "type": "number"}]
    await world.apply(
        trigger(),
        step("form", "wait_for_form", {"title": "PO", "fields": fields}),
        call("save", "{{form.outputs.values}}"),
    )
    await world.send()
    path = f"/runs/{(await world.run())['id']}/answer"
    refusal = await world.api("POST", path, {"step": "form", "values": {"seats": "1,200"}}, expect=422)
    assert "'po'" in refusal["detail"] and "'seats'" in refusal["detail"]
    await world.api("POST", path, {"step": "form", "values": {"po": " 007 ", "seats": "12", "other": 1}})
    await world.engine.settle()
    assert world.bodies == [{"po": "007", "seats": 12}]


def launch(items, **config):
    started = step(
        "launch", "call", {"automation": "child", "inputs": {"hours": "{{item}}"}, "latch": "batch", **config}
    )
    return each("all", items, started)


def latch(**config):
    summary = (
        "{{[join.outputs.total, join.outputs.failed, join.outputs.pending, map(join.outputs.results, .output?.hours)]}}"
    )
    return step(
        "join",
        "wait_for_latch",
        {"latch": "batch", **config},
        received=[call("done", summary)],
        timed_out=[call("late", summary)],
    )


@pytest.fixture
async def child(world):
    await world.apply(delay("work", "{{inputs.hours}} hours"), name="child", outputs={"hours": "{{inputs.hours}}"})


@pytest.mark.parametrize(
    ("items", "config", "expected"),
    [
        ([3, 1, 2], {}, ("done", "12:00", [3, 0, 0, [3, 1, 2]])),
        ([], {}, ("done", "09:00", [0, 0, 0, []])),
        ([3, 1], {"timeout": "2 hours"}, ("late", "11:00", [2, 0, 1, [None, 1]])),
        ([1, "x"], {"allow_failures": True}, ("done", "10:00", [2, 1, 0, [1, None]])),
    ],
)
async def test_a_latch_waits_for_the_runs_started_with_it(world, child, items, config, expected):
    await world.apply(trigger(), launch(items), latch(**config))
    await world.send()
    await world.restart()
    await world.advance("1 day")
    assert list(zip(world.calls, (time[6:11] for time in world.times), world.bodies, strict=True)) == [expected]
    assert "snoozed" not in await world.statuses()


async def test_a_child_that_ends_at_once_counts(world, child):
    started = step("launch", "call", {"automation": "child", "inputs": {"hours": "x"}, "latch": "batch"})
    await world.apply(trigger(), started, latch(allow_failures=True))
    await world.send()
    assert world.bodies == [[1, 1, 0, [None]]]


async def test_a_failed_child_fails_the_latch(world, child):
    await world.apply(trigger(), launch([1, "x"]), latch())
    await world.send()
    await world.advance("1 day")
    assert "1 of its 2 runs" in (await world.run(automation="flow"))["error"]["message"]


@pytest.mark.parametrize(("scope", "time"), [("run", "09:00"), ("automation", "09:00"), ("workspace", "11:00")])
async def test_a_latchs_scope_says_who_shares_its_name(world, child, scope, time):
    await world.apply(trigger(), launch([2], latch_scope=scope))
    await world.apply(trigger("check"), latch(scope=scope), name="other")
    await world.send()
    await world.send("check")
    await world.advance("1 day")
    assert world.times == [f"03-01T{time}:00"]


async def test_variables_belong_to_one_run_and_all_its_branches(world):
    def change(name, operation, value):
        return step(f"{operation}_{name}", "set_variable", {"name": name, "operation": operation, "value": value})

    body = delay("pause", "1 hour"), change("total", "add", "{{item}}"), change("seen", "append", "{{index}}")
    await world.apply(
        trigger(),
        change("total", "set", 1),
        each("all", ["0.1", "0.2"], *body),
        call("act", "{{[vars.total, vars.seen]}}"),
    )
    await world.send_together({"name": "go"}, {"name": "go"})
    await world.advance("1 hour")
    assert [request.body for request in world.receiver.requests] == [b"[1.3,[0,1]]"] * 2


@pytest.mark.parametrize(
    ("body", "cause"), [("{{vars.totl}}", "'totl' is not a variable"), ("{{links.start}}", "wait_for_approval")]
)
async def test_an_unknown_variable_or_link_is_refused(world, body, cause):
    assert (
        cause
        in (
            await world.api("POST", "/automations", {"name": "x", "steps": [trigger(), call("act", body)]}, expect=422)
        )["detail"]
    )
