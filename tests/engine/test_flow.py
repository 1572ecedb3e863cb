import itertools

import pytest

from tests.support.receiver import Answer
from tests.support.steps import call, delay, each, step, trigger, when


async def test_branches_rejoin_and_the_record_says_why(world):
    check = when("big", "{{trigger.amount}} > 100", [call("yes")], [call("no")])
    await world.apply(trigger(), check, call("after", {"yes": "{{yes.outputs.status ?? 'skipped'}}"}))
    await world.send("go", {"amount": 80})
    assert (world.calls, world.bodies[1]) == (["no", "after"], {"yes": "skipped"})
    assert (await world.step("big"))["outputs"]["values"] == {"trigger.amount": 80}


@pytest.mark.parametrize(("amount", "calls"), [(5000, ["huge", "end"]), (500, ["large", "end"]), (5, ["small"])])
async def test_a_graph_takes_the_first_path_that_holds(world, amount, calls):
    links = [
        {"from": "start", "to": "split"},
        {"from": "split", "to": "small"},
        {"from": "split", "to": "huge", "condition": "{{trigger.amount}} > 1000"},
        {"from": "split", "to": "large", "condition": "{{trigger.amount}} > 100"},
        {"from": "huge", "to": "end"},
        {"from": "large", "to": "end"},
    ]
    steps = trigger(), step("split", "condition"), *map(call, ("small", "huge", "large", "end"))
    await world.apply(*steps, connections=links)
    await world.send("go", {"amount": amount})
    assert world.calls == calls
    assert (await world.step("split"))["outputs"]["paths"][0]["values"] == {"trigger.amount": amount}


async def test_an_absent_input_fails_for_good_while_null_and_a_default_pass(world):
    await world.apply(
        trigger(), call("first", {"a": "{{trigger.a}}", "b": "{{trigger.b ?? 0}}"}), call("second", "{{trigger.b}}")
    )
    await world.send("go", {"a": None})
    await world.advance("1 day")
    run = await world.run()
    assert world.bodies == [{"a": None, "b": 0}]
    assert (run["status"], run["error"]["step"]) == ("error", "second") and "trigger.b" in run["error"]["message"]


async def test_the_output_of_a_failed_step_takes_neither_branch(world):
    world.receiver.answer("/lookup", 404)
    report = call("report", {"status": "{{lookup.outputs.error.status}}"})
    check = when("paid", "{{lookup.outputs.body.paid}}", [call("thank")], [call("cancel")])
    await world.apply(trigger(), call("lookup", on_error="continue"), report, check)
    await world.send()
    assert (world.calls, world.bodies[1]) == (["lookup", "report"], {"status": 404})
    assert (await world.run())["error"]["step"] == "paid"


async def test_a_record_that_is_not_stored_yet_snoozes_the_run_and_is_retried(world):
    await world.apply(trigger(), when("open", 'location.name == "Leeds"', [call("yes")], [call("no")]))
    await world.send("go", {"locationId": "l1"})
    run = await world.run()
    assert run["status"] == "snoozed" and "'l1' is not stored" in run["waiting"][0]["reason"]
    await world.api("PUT", "/locations/l1", {"name": "Leeds"})
    await world.advance("5 seconds")
    assert world.calls == ["yes"]


@pytest.mark.parametrize(
    ("contact", "location", "workspace", "expected"),
    [
        ("America/New_York", "Europe/London", "UTC", "04-01T08:00:00"),
        (None, "Asia/Tokyo", "America/New_York", "04-01T09:00:00"),
        (None, None, "Europe/Berlin", "04-01T08:00:00"),
    ],
)
async def test_days_are_counted_in_the_subjects_zone(world, contact, location, workspace, expected):
    await world.api("PATCH", "/workspace", {"timezone": workspace})
    await world.api("PUT", "/locations/l1", {"timezone": location})
    await world.api("PUT", "/accounts/a1", {"location_id": "l1"})
    await world.api("POST", "/contacts", {"email": "ana@example.com", "timezone": contact})
    await world.apply(trigger(), delay("pause", "31 days"), call("act"))
    await world.send("go", {"accountId": "a1"}, email="ana@example.com")
    await world.advance("40 days")
    assert world.times == [expected]


async def test_for_each_keeps_to_its_width_and_each_item_reads_its_own_outputs(world):
    body = delay("pause", "{{item}}"), call("act", {"index": "{{index}}", "until": "{{pause.outputs.until}}"})
    await world.apply(
        trigger(), each("all", "{{trigger.waits}}", *body, max_parallel=2), call("done", "{{all.outputs.count}}")
    )
    await world.send("go", {"waits": ["3 hours", "1 hour", "1 hour"]})
    await world.advance("1 day")
    assert world.bodies == [
        {"index": 1, "until": "2027-03-01T10:00:00Z"},
        {"index": 2, "until": "2027-03-01T11:00:00Z"},
        {"index": 0, "until": "2027-03-01T12:00:00Z"},
        3,
    ]


async def test_nested_loops_and_an_empty_list(world):
    inner = each("inner", "{{item}}", call("act", {"n": "{{item}}"}), max_parallel=1)
    await world.apply(trigger(), each("outer", [[1, 2], [], [3]], inner, max_parallel=1))
    await world.send()
    assert world.bodies == [{"n": 1}, {"n": 2}, {"n": 3}]
    assert await world.statuses() == ["success"]


@pytest.mark.parametrize("width", [1, 100, 100_000])
async def test_a_loop_longer_than_one_turn_does_every_item_once(world, width):
    body = when("rare", "item % 1000 == 0", [call("act", {"n": "{{item}}"})])
    await world.apply(trigger(), each("all", "{{1..3000}}", body, max_parallel=width), call("done", {"n": 0}))
    await world.send()
    assert sorted(body["n"] for body in world.bodies[:-1]) == [1000, 2000, 3000]
    assert world.calls[-1] == "done"


async def test_for_each_refuses_more_items_than_the_limit(world):
    await world.apply(trigger(), each("all", "{{1..100001}}", call("act")))
    await world.send()
    assert "100,000" in (await world.run())["error"]["message"] and not world.calls


async def test_first_to_complete_cancels_the_other_items(world):
    race = each("race", ["2 days", "1 day"], delay("pause", "{{item}}"), call("won"), wait="first_to_complete")
    await world.apply(trigger(), race, call("done", {"index": "{{race.outputs.index}}"}))
    await world.send()
    await world.advance("9 days")
    assert (world.calls, world.bodies[1]) == (["won", "done"], {"index": 1})
    assert [s["status"] for s in (await world.run())["steps"] if s["key"] == "pause"] == ["cancelled", "success"]


async def test_stop_ends_the_item_inside_a_loop_and_the_run_outside_one(world):
    sides = step(
        "sides",
        "parallel",
        branches=[[delay("pause", "1 hour"), call("slow")], [when("skip", "item == 1", [step("next", "stop")])]],
    )
    await world.apply(trigger(), each("all", [1, 2], sides), step("end", "stop", {"reason": "enough"}), call("never"))
    await world.send()
    await world.advance("1 day")
    run = await world.run()
    assert (world.calls, run["status"], run["reason"]) == (["slow"], "success", "enough")


async def test_parallel_branches_join_and_are_readable_afterwards(world):
    world.receiver.answer("/fast", Answer(200, {"n": 7}))
    both = step("both", "parallel", branches=[[delay("pause", "1 day"), call("slow")], [call("fast")]])
    await world.apply(trigger(), both, call("after", {"n": "{{steps.fast.output.body.n}}"}))
    await world.send()
    assert await world.statuses() == ["snoozed"]
    await world.advance("1 day")
    assert (world.calls, world.bodies[2]) == (["fast", "slow", "after"], {"n": 7})


async def test_a_failing_item_stops_the_run_unless_the_loop_deals_with_errors(world):
    body = delay("pause", "{{item.wait}}"), call("act", {"n": "{{item.n}}"})
    items = [{"wait": "1 hour"}, {"wait": "2 hours", "n": 2}]
    await world.apply(trigger("strict"), each("all", items, *body), call("after"), name="strict")
    await world.apply(
        trigger("lenient"), each("all", items, *body, on_error="continue"), call("after", "{{all.outputs.error.step}}")
    )
    await world.send("strict")
    await world.send("lenient")
    await world.advance("1 day")
    assert await world.statuses() == ["error", "success"]
    assert world.bodies == [{"n": 2}, "act"]


async def test_a_group_catches_the_errors_of_its_steps(world):
    world.receiver.answer("/bad", 400)
    await world.apply(
        trigger(), step("try", "group", steps=[call("bad"), call("never")], on_error="continue"), call("after")
    )
    await world.send()
    assert (world.calls, await world.statuses()) == (["bad", "after"], ["success"])


async def test_do_until_checks_its_source_before_each_round(world):
    world.receiver.answer("/poll", *(Answer(200, {"done": done}) for done in (False, False, True)))
    config = {"source": call("poll"), "until": "{{poll.outputs.body.done}}", "interval": "1 hour"}
    after = call(
        "after",
        {"rounds": "{{loop.outputs.iterations}}", "last": "{{poll.outputs.body}}", "nudge": "{{nudge.inputs.body}}"},
    )
    await world.apply(trigger(), step("loop", "do_until", config, steps=[call("nudge", {"round": "{{index}}"})]), after)
    await world.send()
    await world.advance("1 day")
    assert world.calls == ["poll", "nudge", "poll", "nudge", "poll", "after"]
    assert world.times[-1] == "03-01T11:00:00"
    assert world.bodies[-1] == {"rounds": 2, "last": {"done": True}, "nudge": {"round": 1}}


async def test_do_until_reads_its_last_round_and_waits_only_between_rounds(world):
    world.receiver.answer("/try", Answer(200, {"ok": False}), Answer(200, {"ok": True}))
    config = {"until": "{{try.outputs.body.ok}} == true", "interval": "1 day"}
    capped = step(
        "capped", "do_until", {"until": "false", "interval": "1 hour", "max_iterations": 2}, steps=[call("tick")]
    )
    await world.apply(
        trigger(), step("loop", "do_until", config, steps=[call("try")]), capped, call("after", "{{capped.outputs}}")
    )
    await world.send()
    await world.advance("9 days")
    assert world.times == ["03-01T09:00:00", "03-02T09:00:00", "03-02T09:00:00", "03-02T10:00:00", "03-02T10:00:00"]
    assert world.bodies[-1] == {"iterations": 2, "satisfied": False, "error": None}


async def test_halting_ends_a_run_and_only_a_live_one(world):
    await world.apply(trigger(), each("all", [1, 2], delay("pause", "1 day"), call("act")))
    await world.send()
    halted = await world.api("POST", f"/runs/{(await world.run())['id']}/halt")
    await world.send()
    await world.advance("2 days")
    assert (halted["status"], halted["waiting"], len(world.calls)) == ("halted", [], 2)
    await world.api("POST", f"/runs/{(await world.run(status='success'))['id']}/halt", expect=409)


async def test_one_loop_after_another_has_its_own_items(world):
    loops = (
        each(key, items, call(f"act_{key}", "{{item}}"), max_parallel=1)
        for key, items in (("a", [1, 2, 3]), ("b", [4, 5]))
    )
    await world.apply(trigger(), *loops)
    await world.send()
    assert world.bodies == [1, 2, 3, 4, 5]


async def test_a_name_means_the_same_in_a_trigger_and_in_a_step(world):
    condition = 'location == "NY" && invoice.total > 5 && event.event == "x"'
    await world.apply(trigger(condition=condition), when("same", condition, [call("yes")], [call("no")]))
    await world.send("go", {"location": "NY", "invoice": {"total": 9}, "invoiceId": "i1", "event": "x"})
    assert world.calls == ["yes"]


async def test_a_run_that_computes_for_long_gives_way(world):
    await world.apply(trigger(), each("all", "{{1..100}}", when("check", "item > 0")))
    world.clock.now = itertools.count(world.clock.instant).__next__  # each look at the clock takes a millisecond
    await world.send(settle=False)
    assert 2 < len((await world.run(status="running"))["steps"]) < 60
