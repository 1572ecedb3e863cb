import asyncio
from dataclasses import replace

import pytest

from ensue.assembly.features import CATALOG
from ensue.catalog.declarations import Action, Gate
from ensue.catalog.fields import Field
from ensue.catalog.outcomes import Fault, Ruling
from ensue.core import subjects
from ensue.store import holds
from tests.support.receiver import DROP, Answer
from tests.support.steps import call, delay, step, trigger

HERE = "tests.engine.test_effects"


async def test_passing_faults_retry_on_the_schedule_with_one_id_and_then_give_up(world):
    world.receiver.answer("/act", 500, DROP, 429, 503)
    await world.apply(trigger(), call("act"))
    await world.send()
    assert (await world.run())["waiting"][0]["until"] == "2027-03-01T09:00:05Z"
    await world.advance("2 days")
    expected = "09:00:00 09:00:05 09:01:05 09:03:05 09:08:05 09:18:05 09:48:05 10:48:05 12:48:05 16:48:05"
    assert " ".join(time[6:] for time in world.times) == expected
    assert len({request.headers["webhook-id"] for request in world.receiver.requests}) == 1
    assert "gave up after 10 attempts" in (await world.run())["error"]["message"]


@pytest.mark.parametrize(("retry_after", "second"), [("120", "03-01T09:02:00"), ("1", "03-01T09:00:05")])
async def test_retry_after_can_only_lengthen_the_wait(world, retry_after, second):
    world.receiver.answer("/act", Answer(429, headers={"Retry-After": retry_after}), 200)
    await world.apply(trigger(), call("act"))
    await world.send()
    await world.advance("1 hour")
    assert world.times[1:] == [second]


async def test_the_request_is_fixed_before_the_first_attempt_and_each_attempt_is_recorded(world):
    world.receiver.answer("/act", Answer(503, "busy"), Answer(201, {"id": 9}))
    await world.api("POST", "/contacts", {"email": "ana@example.com", "first_name": "Ana"})
    await world.apply(trigger(), call("act", {"name": "{{contact.first_name}}"}))
    await world.send(email="ana@example.com")
    await world.api("POST", "/contacts", {"email": "ana@example.com", "first_name": "Anabel"})
    await world.advance("1 minute")
    recorded = await world.step("act")
    assert world.bodies == [attempt["request"]["body"] for attempt in recorded["attempts"]] == [{"name": "Ana"}] * 2
    assert [(a["outcome"], a["response"]["body"]) for a in recorded["attempts"]] == [
        ("passing", "busy"),
        ("success", {"id": 9}),
    ]
    assert recorded["outputs"] == {"status": 201, "body": {"id": 9}, "error": None}


async def test_a_call_cut_short_repeats_with_its_id_even_once_isolated(world):
    await world.apply(trigger(), call("act"))
    await world.send(settle=False)
    for arrivals in range(1, 5):
        await world.cut_short(world.receiver, arrivals)
    await world.engine.settle()
    assert len({request.headers["webhook-id"] for request in world.receiver.requests}) == 1
    assert [a["outcome"] for a in (await world.step("act"))["attempts"]] == ["interrupted"] * 4 + ["success"]


async def test_a_call_that_is_always_cut_short_fails_in_the_end(world):
    await world.apply(trigger(), call("act"))
    await world.send(settle=False)
    for arrivals in range(1, 9):
        await world.cut_short(world.receiver, arrivals)
    await world.engine.settle()
    assert "cut short" in (await world.run())["error"]["message"] and len(world.calls) == 8


async def test_a_call_under_way_when_its_run_is_halted_is_still_recorded(world):
    await world.apply(trigger(), call("act"), call("never"))
    await world.send(settle=False)
    world.receiver.hold()
    working = asyncio.create_task(world.engine.settle())
    await world.receiver.until(1)
    await world.api("POST", f"/runs/{(await world.run(status='running'))['id']}/halt")
    world.receiver.release()
    await working
    assert (world.calls, await world.statuses(), (await world.step("act"))["status"]) == (
        ["act"],
        ["halted"],
        "success",
    )


def office_hours(context, effect):
    opens = 1803898800000  # 2027-03-01T11:00:00Z
    return Ruling("defer", "closed", until=opens) if context.tx.now < opens else None


def approval(context, effect):
    answer = context.state.history.record("contact", {}).get("answer")
    return {"yes": None, "no": Ruling("skip", "declined")}.get(answer, Ruling("hold", "unanswered", key="approval"))


@pytest.mark.parametrize(("answer", "times", "status"), [("yes", ["03-02T09:00:00"], "success"), ("no", [], "skipped")])
async def test_gates_are_passed_in_order_and_their_reasons_recorded(world, answer, times, status):
    gates = Gate("hours", f"{HERE}:office_hours", 1, ("hook",)), Gate("approval", f"{HERE}:approval", 2, ("hook",))
    gated = replace(CATALOG.actions["send_webhook"], tags=frozenset({"hook"}))
    await world.restart(catalog=replace(CATALOG, gates=gates, actions={"send_webhook": gated}))
    await world.apply(trigger(), call("act"))
    await world.send(email="ana@example.com")
    await world.advance("1 day")
    assert (await world.run())["waiting"][0]["reason"] == "unanswered"
    await world.api("POST", "/contacts", {"email": "ana@example.com", "properties": {"answer": answer}})
    await world.engine.write(lambda tx: holds.release(tx, 1, "approval"))
    await world.engine.settle()
    recorded = await world.step("act")
    assert (world.times, recorded["status"], await world.statuses()) == (times, status, ["success"])
    assert [(a["outcome"], a["reason"]) for a in recorded["attempts"][:2]] == [
        ("defer", "closed"),
        ("hold", "unanswered"),
    ]


def write_then(context, inputs):
    subjects.upsert_contact(context.tx, context.actor, {"email": f"{inputs['then']}@example.com"})
    if inputs["then"] == "fault":
        raise Fault("refused")
    return {"n": 1 // (inputs["then"] != "bug")}


async def test_a_local_actions_writes_go_with_its_step_and_a_bug_fails_only_its_own_run(world):
    action = Action("write_then", "", "local", f"{HERE}:write_then", parameters=(Field("then"),))
    await world.restart(catalog=replace(CATALOG, actions={**CATALOG.actions, action.name: action}))
    await world.apply(
        trigger(), delay("pause", "1 hour"), step("write", "write_then", {"then": "{{trigger.then}}"}), call("act")
    )
    await world.send_together(*({"name": "go", "payload": {"then": then}} for then in ("one", "fault", "bug", "two")))
    await world.advance("1 hour")
    assert await world.statuses() == ["success", "error", "error", "success"]
    assert [contact["email"] for contact in await world.listed("/contacts")] == ["one@example.com", "two@example.com"]
    assert world.calls == ["act", "act"]


async def test_a_bug_in_a_runs_first_steps_loses_no_event(world):
    action = Action("write_then", "", "local", f"{HERE}:write_then", parameters=(Field("then"),))
    await world.restart(catalog=replace(CATALOG, actions={**CATALOG.actions, action.name: action}))
    await world.apply(trigger(), step("write", "write_then", {"then": "{{trigger.then}}"}))
    await world.send_together(*({"name": "go", "payload": {"then": then}} for then in ("one", "bug", "two")))
    assert await world.statuses() == ["success", "error", "success"]
