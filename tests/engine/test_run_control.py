import pytest

from tests.support.mailserver import DROP
from tests.support.receiver import Answer
from tests.support.steps import call, delay, each, mail, step, trigger, wait, when

ANA = {"email": "ana@example.com"}


async def act(world, action, body=None, expect=None, **query):
    answer = await world.api(
        "POST", f"/runs/{(await world.listed('/runs', **query))[0]['id']}/{action}", body, expect=expect
    )
    await world.engine.settle()
    return answer


async def test_waking_ends_a_pause_or_a_retry_but_not_a_wait(world):
    world.receiver.answer("/flaky", 503, 200)
    await world.apply(delay("pause", "1 year"), name="sub")
    await world.apply(
        trigger(), step("sub", "call", {"automation": "sub"}), call("flaky"), wait("paid", "paid", [], [call("late")])
    )
    await world.send(**ANA)
    await act(world, "wake")
    await act(world, "wake")
    await act(world, "wake", expect=409)
    await act(world, "time_out")
    await world.advance("1 second")
    assert (world.calls, await world.statuses()) == (["flaky", "flaky", "late"], ["success", "success"])
    await world.advance("2 years")
    assert len(world.calls) == 3


async def test_bulk_actions_choose_by_filter_or_id_and_one_refusal_stops_nothing(world):
    await world.apply(trigger(), when("slow", "n > 0", [delay("pause", "1 day"), call("act")]))
    await world.send_together(*({"name": "go", "payload": {"n": n, "accountId": n % 2}} for n in range(250)))
    cancelled = await world.api("POST", "/runs/bulk", {"action": "cancel", "account": "0"})
    assert (cancelled["done"], cancelled["refused"]) == (124, 1) and "'success'" in cancelled["refusals"][0]["reason"]
    chosen = [run["id"] for run in (await world.listed("/runs", status="snoozed"))[:2]]
    assert (await world.api("POST", "/runs/bulk", {"action": "wake", "ids": ["nothing", *chosen]}))["done"] == 2
    await world.engine.settle()
    assert (await world.api("POST", "/runs/bulk", {"action": "halt", "status": "snoozed"}))["done"] == 123
    await world.api("POST", "/runs/bulk", {"action": "halt"}, expect=422)
    await world.advance("2 days")
    assert len(world.calls) == 2


async def test_a_retry_repeats_only_what_was_not_done_with_the_same_key(world, mailserver):
    await world.restart(smtp_url=mailserver.url)
    mailserver.answer_data(DROP)
    world.receiver.answer("/one", 200, 400, 200)
    world.receiver.answer("/ignored", 400)
    await world.api("POST", "/contacts", {**ANA, "properties": {"plan": "pro", "list": [1, 2, 3]}})
    loop = each("all", "{{contact.list}}", call("one", "{{item}}"), max_parallel=1)
    steps = (
        mail("hello"),
        call("ignored", on_error="continue"),
        delay("pause", "1 day"),
        when("pro", 'contact.plan == "pro"', [loop]),
    )
    await world.apply(trigger(), *steps, wait("paid", "paid", [], [call("late")], timeout="1 day"))
    await world.send(**ANA)
    await world.advance("9 days")
    await world.api("POST", "/contacts", {**ANA, "properties": {"plan": "free", "list": [9]}})
    await act(world, "retry")
    await act(world, "retry", expect=409)
    await world.advance("2 days")

    ids = [request.headers["webhook-id"] for request in world.receiver.requests]
    assert (world.bodies[1:], len(mailserver.messages), ids[2]) == ([1, 2, 2, 3, {}], 1, ids[3])
    assert world.times[-2:] == ["03-10T09:00:00", "03-11T09:00:00"]
    run = await world.run()
    assert (run["status"], run["error"], run["tasks"], run["finished_at"]) == (
        "success",
        None,
        4,
        "2027-03-11T09:00:00Z",
    )
    assert [[a["outcome"] for a in s["attempts"]] for s in run["steps"] if s["key"] == "one"] == [
        ["success"],
        ["permanent", "success"],
        ["success"],
    ]


async def test_a_retry_goes_on_inside_the_subroutine_that_failed(world):
    world.receiver.answer("/second", 400, 200)
    await world.apply(call("first"), call("second"), name="sub")
    await world.apply(trigger(), step("sub", "call", {"automation": "sub"}), call("after"))
    await world.send()
    await act(world, "retry", expect=409, automation="sub")
    await act(world, "retry")
    assert (world.calls, await world.statuses()) == (["first", "second", "second", "after"], ["success", "success"])


async def test_a_retry_does_not_take_an_old_event_twice_or_wait_out_old_rounds(world):
    world.receiver.answer("/poll", 200, 200, 400, 200)
    rounds = step("loop", "do_until", {"max_iterations": 3, "interval": "1 day"}, steps=[call("poll")])
    await world.apply(trigger(), wait("one", "paid"), rounds, wait("two", "paid", [call("twice")], since="step"))
    await world.send_together({"name": "go", **ANA}, {"name": "paid", **ANA})
    await world.advance("2 days")
    await act(world, "retry")
    assert (world.calls, await world.statuses()) == (["poll"] * 4, ["snoozed"])


async def test_a_retry_heeds_an_exit_that_came_meanwhile(world):
    world.receiver.answer("/chase", 400, 200)
    await world.apply(trigger(), call("chase"), exit_on=[{"event_name": "paid"}])
    await world.send(**ANA)
    await world.send("paid", **ANA)
    await act(world, "retry")
    assert (world.calls, await world.statuses()) == (["chase"], ["success"])


async def test_a_restart_does_the_step_and_what_follows_again_on_the_active_version(world):
    world.receiver.answer("/lookup", Answer(200, {"n": 7}))

    def steps(label):
        count = step("count", "set_variable", {"name": "n", "operation": "add", "value": 1})
        loop = each("all", [0, 1, 2], call("before"), call("act", "{{item}}"), count, max_parallel=1)
        return trigger(), call("lookup"), loop, call("last", [label, "{{lookup.outputs.body.n}}", "{{vars.n}}"])

    await world.apply(*steps("old"))
    await world.send()
    await world.apply(*steps("new"))
    world.receiver.requests.clear()
    await act(world, "restart", {"step": "act"}, expect=404)
    await act(world, "restart", {"step": "act", "iteration": "1", "test": True})
    await act(world, "restart", {"step": "act", "iteration": "1"})
    assert world.bodies == [1, ["new", 7, 3]]
    assert [(run["version"], run["status"], run["test"]) for run in await world.listed("/runs")] == [
        (1, "success", False),
        (2, "success", True),
        (2, "success", False),
    ]


async def test_a_live_run_is_not_restarted(world):
    await world.apply(trigger(), call("act"), delay("pause", "1 day"))
    await world.send()
    await act(world, "restart", {"step": "act"}, expect=409)


async def test_run_now_and_replay_go_through_the_trigger_of_one_automation(world):
    await world.apply(trigger(condition="n > 0"), call("act", "{{trigger.n}}"))
    await world.apply(trigger(), call("other"), wait("again", "go", [call("heard")]), name="other", on=False)
    await world.apply(step("start", "trigger", {"manual": {}}), call("manual"), name="manual")
    await world.api("POST", "/automations/other/run", expect=409)
    outcomes = [
        (await world.api("POST", "/automations/flow/run", {"payload": {"n": n}, "id": f"e{n}"}))["decisions"][0][
            "outcome"
        ]
        for n in (0, 5, 5)
    ]
    await world.api("POST", "/events/e5/replay")
    await world.engine.settle()
    await world.api("POST", "/automations/manual/run")
    await world.engine.settle()
    assert (outcomes, world.calls) == (["condition_not_met", "started", "started"], ["act", "act", "manual"])


@pytest.mark.parametrize(("status", "calls"), [(422, ["act", "after"]), (404, ["act"])])
async def test_non_critical_errors_are_answers_other_than_404(world, status, calls):
    world.receiver.answer("/act", status)
    await world.apply(
        trigger(), call("act", on_error="continue_non_critical"), call("after", "{{act.outputs.error.status}}")
    )
    await world.send()
    assert world.calls == calls


async def test_an_automation_with_a_trigger_can_be_called_by_name_while_it_is_on(world):
    await world.apply(trigger("never", condition="false"), name="other", outputs={"twice": "{{trigger.n * 2}}"})
    await world.apply(
        trigger(),
        step("ask", "call", {"automation": "{{trigger.name}}", "inputs": {"n": 4}}),
        call("act", "{{ask.outputs.twice}}"),
    )
    await world.send("go", {"name": "other"})
    await world.api("POST", "/automations/other/off")
    await world.send("go", {"name": "other"})
    assert world.bodies == [8] and "is off" in (await world.run(status="error"))["error"]["message"]


async def test_a_retry_goes_on_in_the_round_that_failed_whatever_the_condition_says_now(world):
    world.receiver.answer("/act", 200, 200, 400, 200)
    count = step("count", "set_variable", {"name": "n", "operation": "add", "value": 1})
    await world.apply(
        trigger(), step("loop", "do_until", {"until": "(vars.n ?? 0) >= 3"}, steps=[count, call("act", "{{vars.n}}")])
    )
    await world.send()
    await act(world, "retry")
    assert (world.bodies, (await world.step("loop"))["outputs"]["iterations"]) == ([1, 2, 3, 3], 3)


async def test_a_retry_keeps_where_waits_begin_and_no_output_steers_it(world):
    world.receiver.answer("/act", 400, 200)
    steps = (
        step("shape", "transform", {"outputs": {"branch": "stop"}}),
        step("both", "group", steps=[delay("pause", "1 day")]),
    )
    await world.apply(trigger(), *steps, call("act"), wait("reply", "reply", [call("early")], [call("late")]))
    await world.send_together({"name": "go", **ANA}, {"name": "reply", **ANA})
    await world.advance("1 day")
    await act(world, "retry")
    await world.advance("8 days")
    assert world.calls == ["act", "act", "late"]


async def test_a_retry_goes_on_inside_the_handler_that_failed(world):
    world.receiver.answer("/act", 400)
    world.receiver.answer("/tell", 400, 400, 200)
    await world.apply(call("refund"), call("tell"), name="repair")
    await world.apply(trigger(), call("act", on_error={"call": "repair"}), call("after"))
    await world.send()
    await act(world, "retry")
    await act(world, "retry")
    assert world.calls == ["act", "refund", "tell", "tell", "tell", "after"]


async def test_a_restart_after_a_retry_does_the_whole_loop_again(world):
    world.receiver.answer("/act", 200, 400, 200)
    await world.apply(trigger(), each("all", [1, 2], call("act", "{{item}}"), max_parallel=1))
    await world.send()
    await act(world, "retry")
    await act(world, "restart", {"step": "all"})
    assert world.bodies == [1, 2, 2, 1, 2]
    await world.api("POST", "/automations/flow/archive")
    await act(world, "restart", {"step": "all"}, expect=409)


async def test_a_restart_repeats_nothing_in_a_subroutine_beside_the_step(world):
    world.receiver.answer("/act", 400, 200)
    await world.apply(call("charge"), delay("pause", "1 hour"), call("receipt"), name="sub")
    sides = [[step("sub", "call", {"automation": "sub"})], [delay("pause", "1 minute"), call("act")]]
    await world.apply(trigger(), step("both", "parallel", branches=sides))
    await world.send()
    await world.advance("1 minute")
    await act(world, "restart", {"step": "act"})
    await world.advance("1 day")
    assert world.calls == ["charge", "act", "act", "receipt"]


async def test_a_restart_at_a_latch_still_knows_its_runs(world):
    world.receiver.answer("/work", 400)
    await world.apply(call("work"), name="sub")
    await world.apply(
        trigger(),
        step("go", "call", {"automation": "sub", "latch": "l"}),
        step("join", "wait_for_latch", {"latch": "l"}),
        call("fine"),
    )
    await world.send()
    await act(world, "restart", {"step": "join"})
    assert (world.calls, await world.statuses(automation="flow")) == (["work"], ["error", "error"])
