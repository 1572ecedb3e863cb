from sqlalchemy import func, select

from ensue.engine.upkeep import apply_retention
from ensue.store.tables import Attempt, Decision, Due, SignalRow, StepRow
from tests.support.steps import call, delay, mail, step, trigger, wait


async def test_old_history_goes_but_ids_and_once_per_keys_stay(world):
    await world.apply(trigger(once_per="n"), call("act"), mail("hello"), exit_on=[{"event_name": "go", "match": "n"}])
    await world.send_together(
        *({"name": "go", "id": n, "email": "ana@example.com", "payload": {"n": n}} for n in range(250))
    )
    await world.advance("89 days")
    await apply_retention(world.engine)
    assert len(await world.listed("/runs")) == 250
    await world.advance("2 days")
    await apply_retention(world.engine)

    assert [await world.listed(path) for path in ("/runs", "/events", "/messages")] == [[], [], []]
    for row_type in (Attempt, Decision, SignalRow, StepRow):
        count = select(func.count()).select_from(row_type.table)
        assert await world.engine.read(lambda tx, count=count: tx.execute(count).scalar()) == 0
    assert (await world.send(id=7))["duplicate"]
    await world.send("go", {"n": 7})
    assert await world.outcomes() == ["already_handled"]


async def test_a_live_run_keeps_all_that_it_may_need(world):
    looking_back = wait("paid", "paid", [call("thanks", ["{{trigger.n}}", "{{paid.outputs.n}}"])], since="trigger")
    await world.apply(step("end", "stop"), name="sub")
    await world.apply(trigger(), step("sub", "call", {"automation": "sub"}), delay("pause", "1 year"), looking_back)
    await world.send("paid", {"n": 0}, id="before", email="ana@example.com")
    await world.send("go", {"n": 1}, id="trigger", email="ana@example.com")
    await world.send("paid", {"n": 2}, id="hers", email="ana@example.com")
    await world.send("paid", {"n": 3}, id="his", email="ben@example.com")
    await world.advance("300 days")
    await apply_retention(world.engine)
    assert [event["id"] for event in await world.listed("/events")] == ["trigger", "hers"]
    assert await world.statuses() == ["snoozed", "success"]
    await world.advance("70 days")
    assert world.bodies == [[1, 2]]


async def test_a_record_can_be_seen_as_it_stood_at_any_retained_time(world):
    for name, days in (("a", 10), ("b", 100), ("c", 10)):
        await world.api("PUT", "/accounts/a1", {"name": name})
        await world.advance(f"{days} days")
    await apply_retention(world.engine)
    assert [revision["data"]["name"] for revision in await world.listed("/accounts/a1/revisions")] == ["b", "c"]


async def test_work_left_by_a_run_that_has_been_removed_is_dropped(world):
    await world.apply(call("act"), name="sub")
    await world.apply(trigger(), step("sub", "call", {"automation": "sub"}))
    await world.send(settle=False)
    await world.cut_short(world.receiver, 1)
    await world.api("POST", f"/runs/{(await world.run(automation='flow'))['id']}/halt")
    await world.restart(downtime="91 days")
    await apply_retention(world.engine)
    await world.engine.settle()
    assert await world.engine.read(lambda tx: tx.fetch(Due, [(1,)])) == []
