import pytest
from sqlalchemy import select

from ensue.assembly.tables import metadata
from tests.support.receiver import Answer
from tests.support.steps import call, delay, each, mail, step, trigger, when


async def test_only_actions_that_succeed_count_as_tasks(world):
    world.receiver.answer("/flaky", 503, 200)
    world.receiver.answer("/bad", 400)
    await world.api("POST", "/contacts", {"email": "ana@example.com", "unsubscribed": True})
    await world.apply(call("inner"), name="sub")
    counted = call("flaky"), each("all", [1, 2, 3], call("one")), step("emit", "send_event", {"name": "x"})
    free = (
        call("bad", on_error={"call": "sub"}),
        mail("skipped"),
        when("check", "true"),
        step("shape", "transform", {"outputs": {"a": 1}}),
    )
    await world.apply(trigger(), *counted, *free)
    await world.send(email="ana@example.com")
    await world.advance("1 minute")
    assert (await world.run(automation="flow"))["tasks"] == 5
    assert (await world.api("GET", "/usage"))["by_automation"] == {"flow": 5, "sub": 1}
    assert (await world.api("GET", "/usage", month="2027-02"))["tasks"] == 0


async def test_at_the_task_limit_runs_wait_until_it_is_raised_or_the_month_ends(world):
    await world.api("PUT", "/limits", {"tasks_per_month": 3})
    await world.apply(trigger(), call("act"))
    await world.apply(trigger("local"), step("emit", "send_event", {"name": "x"}), name="local")
    await world.send_together(*[{"name": "go"}] * 5)
    await world.send("local")
    assert (len(world.calls), (await world.statuses()).count("snoozed")) == (3, 3)
    assert "limit of 3 tasks" in (await world.run(automation="local"))["waiting"][0]["reason"]
    await world.api("PUT", "/limits", {"tasks_per_month": 4})
    await world.engine.settle()
    assert (await world.api("GET", "/usage"))["tasks"] == 4
    await world.restart(downtime="31 days")
    await world.engine.settle()
    assert (len(world.calls), await world.statuses()) == (5, ["success"] * 6)


async def test_the_limit_on_active_automations_refuses_one_more(world):
    await world.api("PUT", "/limits", {"active_automations": 1})
    await world.apply(call("act"), name="sub")
    await world.apply(trigger(), name="one")
    await world.apply(trigger(), name="two", on=False)
    assert "limit of 1" in (await world.api("POST", "/automations/two/on", expect=409))["detail"]
    await world.api("POST", "/automations/one/off")
    await world.api("POST", "/automations/two/on")


async def everything_stored(world):
    return str(
        await world.engine.read(lambda tx: [tx.execute(select(table)).all() for table in metadata.tables.values()])
    )


async def test_without_data_storage_nothing_that_a_run_read_or_sent_remains(world):
    world.receiver.answer("/bad", 400)
    steps = (
        call("act", "{{trigger.note}}"),
        mail("hello", text="{{trigger.note}}"),
        delay("pause", "1 day"),
        call("bad", "{{trigger.note}}"),
    )
    await world.apply(trigger(condition='note != ""', once_per="note"), *steps, store_data=False)
    await world.send("go", {"note": "confidential"}, id="e1", email="ana@example.com")
    assert "confidential" not in str(await world.run())
    await world.advance("1 day")
    run = await world.run()
    assert world.bodies == ["confidential"] * 2
    assert [step["status"] for step in run["steps"]] == ["success"] * 4 + ["error"]
    assert "confidential" not in await everything_stored(world)
    await world.api("POST", f"/runs/{run['id']}/retry", expect=409)
    await world.api("POST", "/events/e1/replay", expect=409)


async def test_without_data_storage_a_web_service_still_answers_and_then_forgets(world):
    service = step("start", "trigger", {"web_service": {}})
    await world.apply(service, outputs={"echo": "{{trigger.note}}"}, store_data=False)
    [way_in] = (await world.api("GET", "/automations/flow/triggers"))["data"]
    assert (await world.http.post(way_in["url"], json={"note": "confidential"})).json() == {"echo": "confidential"}
    await world.advance("1 minute")
    assert "confidential" not in await everything_stored(world)


@pytest.mark.parametrize("private", ["caller", "called"])
async def test_what_is_not_to_be_stored_is_not_stored_by_another_run(world, private):
    world.receiver.answer("/fetch", Answer(200, "confidential"))
    failing = call("fetch"), call("use", "{{int(fetch.outputs.body)}}")
    if private == "caller":
        await world.apply(call("tell", "{{inputs.error.message}}"), name="sub")
        await world.apply(trigger(), step("both", "group", steps=failing, on_error={"call": "sub"}), store_data=False)
    else:
        await world.apply(*failing, name="sub", store_data=False)
        await world.apply(trigger(), step("sub", "call", {"automation": "sub"}))
    await world.send()
    assert len(await world.listed("/runs")) == 2 and "confidential" not in await everything_stored(world)
