from functools import partial

import pytest

from tests.support.steps import RECEIVER, call, delay, each, mail, step, trigger, wait, when

PAUSE, ANA = delay("pause", "2 days"), {"email": "ana@example.com"}


async def move(world, method="POST"):
    report = await world.api(method, "/automations/flow/move")
    await world.engine.settle()
    return report["movable"], [(group["count"], group["reason"]) for group in report["staying"]]


async def test_runs_move_with_their_deadline_and_repeat_nothing(world):
    await world.apply(trigger(), mail("hello"), call("first"), delay("short", "1 hour"), PAUSE, call("old"))
    for _ in range(3):
        await world.send(**ANA)
    await world.advance("1 day")
    await world.send(**ANA)
    reads = call("new", {"was": "{{first.outputs.status}}"})
    await world.apply(trigger(), delay("pause", "9 days"), call("first"), mail("hello"), reads)
    expected = 3, [(1, "wait on the removed step 'short'")]
    assert [await move(world, "GET"), await move(world), await move(world)] == [expected, expected, (0, expected[1])]
    await world.restart()
    await world.advance("5 days")
    assert (world.calls, world.times[4]) == (["first"] * 4 + ["new"] * 3 + ["old"], "03-03T10:00:00")
    assert (len(await world.listed("/messages")), world.bodies[4]) == (4, {"was": 200})
    assert [(run["version"], run["moved_from"]) for run in await world.listed("/runs")] == [(2, [1])] * 3 + [(1, [])]


@pytest.mark.parametrize(
    ("steps", "reason"),
    [
        ((wait("hold", "other"),), "has another type, place or event"),
        ((wait("hold", "paid"), mail("renamed", subject="hello")), "would do it again as 'renamed'"),
        ((wait("hold", "paid"), each("loop", [1], mail("hello"))), "now lies ahead with another type or place"),
        ((call("look"), wait("hold", "paid"), call("use", {"a": "{{look.outputs.status}}"})), "past the step 'look'"),
    ],
)
async def test_a_run_stays_where_moving_it_could_go_wrong(world, steps, reason):
    await world.apply(trigger(), mail("hello"), wait("hold", "paid"))
    await world.send(**ANA)
    await world.apply(trigger(), *steps)
    moved, [(count, why)] = await move(world)
    assert (moved, count, (await world.run())["version"]) == (0, 1, 1) and reason in why


async def test_a_moved_run_hears_the_new_exits_and_goes_on_inside_its_loop(world):
    await world.apply(
        trigger(), each("loop", [1, 2], PAUSE, call("old"), max_parallel=1), exit_on=[{"event_name": "a"}]
    )
    for email in ("ana@example.com", "bo@example.com", "cy@example.com"):
        await world.send(email=email)
    body = PAUSE, call("new", {"who": "{{contact.email}}", "n": "{{item}}"})
    await world.apply(trigger(), each("loop", [9], *body), step("end", "stop"), exit_on=[{"event_name": "b"}])
    await world.send("b", email="bo@example.com")
    await world.api("POST", "/automations/flow/move", {"version": 1}, expect=409)
    assert await move(world) == (3, [])
    await world.send("a", **ANA)
    await world.send("b", email="cy@example.com")
    await world.advance("5 days")
    assert world.bodies == [{"who": "ana@example.com", "n": 1}, {"who": "ana@example.com", "n": 2}]


@pytest.mark.parametrize("again", ["retry", "restart", "restart on a newer version"])
async def test_going_over_a_moved_run_again_does_no_step_that_it_was_moved_past(world, again):
    broken = step("last", "send_webhook", {"url": "{{contact.hook}}"})
    await world.apply(trigger(), mail("hello"), PAUSE, broken)
    await world.send(**ANA)
    for more in ((), (call("end"),)):
        ahead = when("new_check", "false", [PAUSE, broken, *more])
        await world.apply(trigger(), mail("renamed", subject="hello"), call("new"), ahead)
        assert await move(world) == (1, [])
    await world.advance("3 days")
    await world.api("POST", "/contacts", {**ANA, "properties": {"hook": f"{RECEIVER}/last"}})
    if "newer" in again:
        await world.apply(trigger(), mail("renamed", subject="hello"), call("new"), ahead, description="Newer")
    body = None if again == "retry" else {"step": "last"}
    await world.api("POST", f"/runs/{(await world.run(status='error'))['id']}/{again.split()[0]}", body)
    await world.advance("3 days")
    assert (world.calls, len(await world.listed("/messages"))) == (["last", "end"], 1)


async def test_a_restart_does_not_send_a_renamed_mail_again(world):
    world.receiver.answer("/last", 400, 200)
    await world.apply(trigger(), mail("hello"), call("last"))
    await world.send(**ANA)
    restart = partial(world.api, "POST", f"/runs/{(await world.run())['id']}/restart", {"step": "last"})
    await world.apply(trigger(), mail("renamed", subject="hello"), call("last"))
    assert "would do it again as 'renamed'" in (await restart(expect=409))["detail"]
    await world.apply(trigger(), mail("hello"), call("look"), call("last"))
    await restart()
    await world.engine.settle()
    assert (world.calls, len(await world.listed("/messages"))) == (["last", "look", "last"], 1)


USE = call("use", {"a": "{{look.outputs.status}}"})


@pytest.mark.parametrize(
    ("versions", "reason"),
    [
        ([(PAUSE,), (PAUSE, mail("renamed", subject="hello"))], "would do it again as 'renamed'"),
        ([(PAUSE,), (PAUSE, call("hello"))], "now lies ahead with another type or place"),
        ([(call("look"), PAUSE), (call("look"), PAUSE, USE)], "past the step 'look'"),
    ],
)
async def test_a_second_move_knows_what_the_run_did_before_the_first(world, versions, reason):
    await world.apply(trigger(), mail("hello"), PAUSE)
    await world.send(**ANA)
    for steps in versions:
        await world.apply(trigger(), *steps)
        moved, staying = await move(world)
    assert moved == 0 and reason in staying[0][1]


@pytest.mark.parametrize("around", [partial(each, "box", [1]), lambda *steps: step("box", "group", steps=list(steps))])
async def test_a_new_step_above_the_run_in_its_own_body_has_no_result(world, around):
    await world.apply(trigger(), around(PAUSE))
    await world.send()
    await world.apply(trigger(), around(call("look"), PAUSE, USE))
    assert await move(world) == (0, [(1, "are past the step 'look', whose result 'use' would read")])
    await world.apply(trigger(), around(PAUSE, call("look"), USE))
    assert await move(world) == (1, [])
