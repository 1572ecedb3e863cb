from decimal import Decimal

from tests.support.steps import call, delay, step, trigger


async def test_every_event_that_reaches_an_automation_leaves_a_decision_with_its_values(world):
    await world.apply(trigger(condition="amount > 100", once_per="invoice.id"), call("chase"), on=False)
    await world.send("go", {"amount": 500, "invoice": {"id": 1}})
    await world.api("POST", "/automations/flow/on")
    for payload in ({"amount": "80.00"}, {}, {"amount": 500}, {"amount": 500, "invoice": {"id": 1}}):
        await world.send("go", payload)
    await world.send("go", {"amount": 900, "invoice": {"id": "1"}})
    await world.send("another event")

    off, small, absent, keyless, started, again = await world.listed("/decisions")
    assert off["outcome"] == "automation_off"
    assert (small["outcome"], small["detail"]["values"]) == ("condition_not_met", {"amount": "80.00"})
    assert (absent["outcome"], absent["detail"]["absent"]) == ("condition_not_met", ["amount"])
    assert keyless["outcome"] == "ineligible" and "invoice.id" in keyless["detail"]["reason"]
    assert (started["outcome"], started["run_id"]) == ("started", (await world.run())["id"])
    assert (again["outcome"], again["detail"]["handled_at"]) == ("already_handled", "2027-03-01T09:00:00Z")
    assert world.calls == ["chase"]


async def test_the_same_event_id_changes_nothing(world):
    await world.apply(trigger(), call("act"))
    receipts = await world.send_together({"name": "go", "id": "e1"}, {"name": "go", "id": "e1"})
    await world.restart()
    again = await world.send("go", id="e1", email="stranger@example.com")

    assert [receipt["duplicate"] for receipt in (*receipts, again)] == [False, True, True]
    assert await world.outcomes() == ["started"]
    assert await world.listed("/contacts") == []


async def test_once_per_holds_within_a_batch_and_across_versions_but_not_across_automations(world):
    event = {"name": "go", "payload": {"id": 2**63 + 1}}
    await world.apply(trigger(once_per="id"), call("old"))
    await world.send_together(event, event, {"name": "go", "payload": {"id": 2**63}})
    await world.apply(trigger(key="renamed", once_per="id"), call("new"))
    await world.apply(trigger(once_per="id"), call("other"), name="other")
    await world.advance("5 years")
    await world.send_together(event)
    assert world.calls == ["old", "old", "other"]


async def test_a_run_keeps_its_version_and_goes_on_while_the_automation_is_off(world):
    await world.apply(trigger(), delay("pause", "1 day"), call("old"))
    await world.send()
    await world.apply(trigger(), call("new"))
    await world.send()
    await world.api("POST", "/automations/flow/off")
    await world.send()
    await world.restart()
    await world.advance("1 day")
    assert world.calls == ["new", "old"]
    assert [(run["version"], run["status"]) for run in await world.listed("/runs")] == [(1, "success"), (2, "success")]


async def test_one_event_starts_one_run_from_the_first_trigger_that_it_satisfies(world):
    triggers = trigger(key="big", condition="n > 10"), trigger(key="any"), trigger("other", key="third")
    await world.apply(*triggers, call("act"))
    await world.send_together(
        {"name": "go", "payload": {"n": 50}}, {"name": "go", "payload": {"n": 1}}, {"name": "other"}
    )
    assert [run["trigger"] for run in await world.listed("/runs")] == ["big", "any", "third"]


async def test_a_chain_of_events_caused_by_runs_stops_at_depth_ten(world):
    await world.apply(trigger(), step("again", "send_event", {"name": "go"}))
    await world.send(email="ana@example.com")
    runs = await world.listed("/runs", contact="ana@example.com")
    assert await world.outcomes() == ["started"] * 10 + ["loop_guard"]
    assert [run["cause"] for run in runs] == [None] + [run["id"] for run in runs[:-1]]


async def test_subjects_come_from_the_email_and_the_payload(world):
    await world.apply(trigger(), call("act", {"email": "{{contact.email}}", "account": "{{account.id}}"}))
    await world.send("go", {"accountID": 77}, email="  Ana@Example.COM ")
    await world.send("go", {"customerId": "77"}, email="ana@example.com")
    [contact] = await world.listed("/contacts")
    await world.send("go", {"accountId": "77"}, contact_id=contact["id"])
    assert world.bodies == [{"email": "ana@example.com", "account": "77"}] * 3


async def test_a_condition_on_a_contact_that_is_not_there_is_ineligible_not_false(world):
    await world.apply(trigger(condition='contact.plan != "pro"'), call("upsell"))
    await world.send()
    await world.send(email="ana@example.com")
    assert await world.outcomes() == ["ineligible", "started"]


async def test_numbers_keep_their_digits_through_a_parked_loop(world):
    amounts = [Decimal("0.10"), Decimal("12345678901234567890.123456789"), 10**30]
    loop = step("each", "for_each", {"items": "{{trigger.amounts}}", "max_parallel": 1})
    await world.apply(trigger(), {**loop, "steps": [delay("pause", "1 hour"), call("act", {"n": "{{item}}"})]})
    await world.send("go", {"amounts": amounts})
    await world.advance("1 day")
    assert [request.body.decode() for request in world.receiver.requests] == [f'{{"n":{n}}}' for n in amounts]


async def test_once_per_may_name_the_events_email(world):
    await world.apply(trigger(once_per="email"), call("act"))
    for fields in ({"email": "ana@example.com"}, {"email": "ANA@example.com"}, {}):
        await world.send(**fields)
    assert await world.outcomes() == ["started", "already_handled", "ineligible"]
