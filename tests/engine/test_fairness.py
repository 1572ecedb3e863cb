import asyncio

import pytest
from sqlalchemy import func, select

from ensue.engine.lanes import CALLS_OUT
from tests.support.receiver import Receiver
from tests.support.steps import call, delay, mail, step, trigger


def many(name, count, **fields):
    return [{"name": name, "payload": {"n": n}, **fields} for n in range(count)]


async def calls_out(world):
    return await world.engine.read(lambda tx: tx.execute(select(func.count()).where(*CALLS_OUT)).scalar())


async def test_a_dead_host_takes_only_its_own_cap_and_holds_up_nobody(world):
    await world.restart(calls_per_host=3, calls_in_all=5)
    with Receiver() as dead:
        dead.hold()
        await world.apply(trigger("slow"), call("act", config={"url": dead.url}), name="slow")
        await world.apply(trigger(), call("act"))
        world.engine.start()
        await world.api("POST", "/events/batch", many("slow", 50))
        await dead.until(3)
        await world.api("POST", "/events/batch", many("go", 20))
        await world.receiver.until(20)
        assert len(dead.requests) == 3
        dead.release()
        await dead.until(50)


async def test_a_connection_has_its_own_cap(world, mailserver):
    await world.restart(smtp_url=mailserver.url, calls_per_connection=2)
    await world.apply(trigger(), mail("hello"))
    mailserver.hold()
    working = asyncio.create_task(world.send_together(*many("go", 9, email="ana@example.com")))
    await mailserver.until(2)
    assert await calls_out(world) == 2
    mailserver.release()
    await working
    assert len(mailserver.messages) == 9


async def test_automations_take_turns_at_one_host(world):
    await world.restart(calls_per_host=1)
    for name in ("busy", "quiet"):
        await world.apply(trigger(name), call(name), name=name)
    await world.send_together(*many("busy", 20), *many("quiet", 3))
    assert world.calls[:6].count("quiet") == 3


async def test_a_backlog_of_timers_does_not_hold_up_another_automation(world):
    await world.apply(trigger("bulk"), delay("pause", "1 hour"), name="bulk")
    await world.apply(trigger(), delay("pause", "61 minutes"), call("act"))
    for _ in range(4):
        await world.send_together(*many("bulk", 1000))
    await world.send()
    await world.restart(downtime="2 hours")
    world.receiver.hold()
    working = asyncio.create_task(world.engine.settle())
    await world.receiver.until(1)
    assert await world.listed("/runs", status="snoozed", automation="bulk")
    world.receiver.release()
    await working
    assert not await world.listed("/runs", status="snoozed")


async def test_the_cap_on_runs_lets_them_in_by_order_and_frees_a_place_however_one_ends(world):
    steps = trigger(), call("begin", "{{trigger.n}}"), delay("pause", "1 hour"), step("end", "stop")
    await world.apply(*steps, max_concurrent_runs=2, exit_on=[{"event_name": "quit", "match": "n"}])
    await world.send_together(*many("go", 7))
    first, _, third, *_ = await world.listed("/runs")
    assert "max_concurrent_runs" in (await world.api("GET", f"/runs/{third['id']}"))["waiting"][0]["reason"]
    await world.send("quit", {"n": 2})
    await world.api("POST", f"/runs/{first['id']}/halt")
    await world.restart()
    await world.advance("1 hour")
    assert sorted(world.bodies) == [0, 1, 3, 4, 5]
    await world.apply(*steps)  # without the cap
    await world.engine.settle()
    assert world.bodies[-1] == 6


@pytest.mark.parametrize("is_line_moving", [False, True])
async def test_a_new_delivery_does_not_overtake_those_that_were_kept(world, is_line_moving):
    await world.apply(step("start", "trigger", {"webhook": {}}), call("act", "{{trigger.n}}"), on=False)
    [way_in] = (await world.api("GET", "/automations/flow/triggers"))["data"]
    for n in range(4):
        await world.http.post(way_in["url"], json={"n": n})
    await world.api("POST", "/automations/flow/on")
    if is_line_moving:
        await world.cut_short(world.receiver, 1)
    await world.http.post(way_in["url"], json={"n": 4})
    await world.engine.settle()
    assert world.bodies[is_line_moving:] == [0, 1, 2, 3, 4]
