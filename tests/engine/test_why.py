import pytest
from sqlalchemy import event as sql_event

from ensue.cli.wording import decision_text, run_note, step_note
from tests.support.steps import call, delay, each, mail, step, trigger, wait, when

ANA = {"email": "ana@example.com"}
on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


async def why(world, customer=ANA["email"], **query):
    return (await world.api("GET", "/why", customer=customer, **query))["data"][::-1]


async def told(world, customer=ANA["email"], **query):
    return [entry["sentence"] for entry in await why(world, customer, **query)]


async def test_every_decision_is_told_with_its_values_in_the_customers_zone(world):
    await world.api("POST", "/contacts", {**ANA, "timezone": "America/New_York"})
    await world.apply(
        trigger(condition="amount > 100", once_per="order"),
        mail("thanks", window={"from": "09:00", "to": "17:00"}),
        wait("reply", "replied", timeout="1 day"),
        mail("again"),
        delay("pause", "3 days"),
        exit_on=[{"event_name": "left"}],
    )
    for amount in (80, 150, 150):
        await world.send("go", {"amount": amount, "order": "A1"}, **ANA)
    assert (await told(world))[-1].startswith("Now waiting until 2027-03-01 09:00 EST: outside the sending window")
    await world.advance("6 hours")
    await world.api("POST", "/contacts", {**ANA, "unsubscribed": True})
    await world.advance("1 day")
    await world.api("POST", "/automations/flow/off")
    await world.send("go", {"amount": 150}, **ANA)
    await world.advance("1 hour")
    await world.send("left", **ANA)
    run, entries = await world.run(), await why(world, automation="flow")
    assert [(each["local_time"][5:16], each["step"], each["sentence"]) for each in entries] == [
        ("03-01 04:00", None, "'go' came; not started: `amount > 100` was false because amount was 80."),
        ("03-01 04:00", None, f"'go' came; started {run['id']}: `amount > 100` was true because amount was 150."),
        ("03-01 04:00", "thanks", "Held until 2027-03-01 09:00 EST: outside the sending window in America/New_York."),
        ("03-01 04:00", None, "'go' came; not started: order \"A1\" was already handled on 2027-03-01 04:00 EST."),
        ("03-01 09:00", "thanks", "The mail to ana@example.com was not delivered: it is in the test inbox."),
        ("03-02 04:00", "reply", "Timed out: no 'replied' that counted came in time."),
        ("03-02 04:00", "again", "Skipped: they have unsubscribed."),
        ("03-02 10:00", None, "'go' came; not started: it was off."),
        ("03-02 11:00", None, f"The run {run['reason']}."),
    ]
    # `ensue runs` and `ensue simulate` say the same.
    assert decision_text((await world.listed("/decisions"))[0]) in entries[0]["sentence"]
    assert f"{step_note(await world.step('again'))}." == entries[6]["sentence"].lower()
    assert run_note(run).startswith("exited on 'left'")


@on_sqlite
async def test_what_did_not_come_and_who_is_not_known(world):
    await world.apply(trigger("order.placed"), call("a"))
    await world.apply(trigger("refund"), call("a"), name="other")
    await world.send("Order_Placed", **ANA)
    await world.send("refund", id="nobodys")
    assert await told(world) == [
        "'Order_Placed' came, and reached no trigger.",
        "No 'order.placed' came for ana@example.com, but 'Order_Placed' did.",
        "No event came that starts 'other'.",
    ]
    assert "nobodys had the right name, but named no contact" in (await told(world, automation="other"))[0]
    await world.apply(trigger("Order_Placed"), call("a"), name="late")
    assert "the trigger is newer" in (await told(world, automation="late"))[0]
    missing = await world.api("GET", "/why", customer="anna@example.com", expect=404)
    assert "Did you mean 'ana@example.com'?" in missing["detail"]
    for cursor in ("nonsense", "WzEsMiwzLDRd"):
        await world.api("GET", "/why", customer=ANA["email"], cursor=cursor, expect=422)


async def test_an_account_its_contacts_a_sweep_and_a_rejected_text(world):
    await world.api("POST", "/contacts", {**ANA, "phone": "+14155550100", "account_id": "acme", "unsubscribed": True})
    await world.apply(
        trigger("sweep"), mail("notice", to=ANA["email"], transactional=True), mail("ad", to=ANA["email"])
    )
    await world.apply(trigger("billed"), call("a"), name="billing")
    world.receiver.answer("/a", 503, 503, 400)
    await world.send("sweep")
    await world.send("billed", {"accountId": "acme"})
    await world.advance("1 hour")
    for name, sender in (("m1", "+14155550100"), ("m2", "+14155550999")):
        await world.api("PUT", f"/records/message/{name}", {"channel": "sms", "from": sender, "body": "Hi"})
    for customer in ("acme", "+14155550100"):
        text = "\n".join(await told(world, customer))
        assert 'The mail "notice" to ana@example.com was not delivered' in text
        assert 'The mail "ad" to ana@example.com was skipped: they have unsubscribed.' in text
        assert "2 attempts failed" in text and "The run failed at 'a'" in text
        assert "A message from +14155550100 was rejected: its sender is not verified" in text
    assert {each["about"] for each in await why(world, automation="billing")} == {"acme"}
    assert "was rejected on" in (await world.api("GET", "/why", customer="+14155550999", expect=404))["detail"]


@on_sqlite
async def test_private_values_and_other_locations_stay_hidden(world):
    for place in ("north", "south"):
        await world.api("PUT", f"/locations/{place}", {})
    await world.api("POST", "/contacts", {**ANA, "location_id": "north"})
    steps = trigger(condition="pin != nil"), when("check", "trigger.pin != nil"), delay("pause", "1 day")
    await world.apply(*steps, store_data=False)
    await world.send("go", {"pin": "s3cret"}, **ANA)
    assert "Its condition was true." in await told(world) and "s3cret" not in str(await why(world))
    await world.apply(*steps, name="open")
    await world.send("go", {"pin": "s3cret"}, **ANA)
    assert "s3cret" in str(await why(world))
    north, south = [
        await world.api("POST", "/keys", {"name": place, "role": "viewer", "locations": [place]})
        for place in ("north", "south")
    ]
    world.http.headers["authorization"] = f"Bearer {north['key']}"
    assert "open" in str(await why(world)) and "s3cret" not in str(await why(world))
    world.http.headers["authorization"] = f"Bearer {south['key']}"
    assert "ana@" not in (await world.api("GET", "/why", customer="anna@example.com", expect=404))["detail"]
    await world.api("GET", "/why", customer=ANA["email"], expect=404)


async def test_pages_hold_everything_once_and_an_old_wait_is_on_the_first(world):
    await world.apply(trigger("first"), wait("reply", "replied"), name="old")
    await world.apply(trigger(), when("check", "true"))
    await world.send("first", **ANA)
    await world.advance("1 hour")
    await world.send_together(*[{"name": "go", **ANA}] * 8, *[{"name": "noise", **ANA}] * 300)

    async def pages(**query):
        found = [await world.api("GET", "/why", customer=ANA["email"], **query)]
        while cursor := found[-1]["next"]:
            found.append(await world.api("GET", "/why", customer=ANA["email"], cursor=cursor, **query))
        return [entry["kind"] for page in found for entry in page["data"]]

    assert await pages(automation="old") == ["waiting", "started"]
    assert sorted(await pages(automation="flow", limit=3)) == ["ended"] * 8 + ["started"] * 8 + ["step"] * 8
    assert len(await pages(limit=100)) == 300 + 24 + 2


async def test_a_large_run_is_cut_short_and_nothing_is_scanned_or_sorted(world):
    await world.api("POST", "/contacts", {**ANA, "account_id": "acme"})
    loop = each("loop", list(range(150)), when("check", "item >= 0"))
    await world.apply(trigger(), loop, when("last", "true"), step("pause", "delay", {"duration": "1 day"}))
    await world.send(**ANA)
    database, asked = world.engine.services.database, []
    sql_event.listen(database.dialect.engine, "before_cursor_execute", note := lambda *a: asked.append(a[2:4]))
    assert [each["step"] for each in await why(world, automation="flow") if each["kind"] == "step"] == [
        "loop",
        *["check"] * 10,
        "last",
    ]
    sql_event.remove(database.dialect.engine, "before_cursor_execute", note)
    explain = "EXPLAIN " if database.dialect.is_shared else "EXPLAIN QUERY PLAN "
    with database.read() as tx:
        queries = [(sql, values) for sql, values in asked if sql.startswith("SELECT") and "FROM automations" not in sql]
        plans = "\n".join(row[-1] for sql, v in queries for row in tx.connection.exec_driver_sql(explain + sql, v))
    assert [word for word in ("Seq Scan", "Sort", "SCAN", "TEMP B-TREE") if word in plans] == [], plans
    if not database.dialect.is_shared:  # with so few rows, PostgreSQL finds every index as good as another
        for table in ("events", "decisions", "runs", "runs_live"):
            assert f"{table}_by_contact" in plans and f"{table}_by_account" in plans
