"""An erased contact is searched for in every table."""

import asyncio

from sqlalchemy import select

from ensue.automations.backtest_rows import Backtest
from ensue.features.alerts import watch
from ensue.features.crm.sync.tables import Pending
from ensue.store.schema import metadata
from tests.features.sync.conftest import crms  # noqa: F401
from tests.features.sync.support import start
from tests.support.steps import call, delay, mail, step, trigger

OLD, EMAIL, PHONE, NAME = "zed.old@example.com", "zed@example.com", "+14155550134", "Zebedee"
TRACES = (OLD, EMAIL, PHONE[2:], NAME)
WHO = "{{contact.first_name}} {{contact.email}} {{contact.phone}}"
TELL_STAFF = step(
    "tell", "notify_staff", {"to": "boss@example.com", "subject": WHO, "body": WHO, "from": "a@example.com"}
)


async def tables_with_traces(world):
    def search(tx):
        rows = {name: str(tx.execute(select(table)).all()) for name, table in metadata.tables.items()}
        return {name for name, text in rows.items() if any(trace in text for trace in TRACES)}

    return await world.engine.read(search)


async def zed(world, **fields):
    await world.api("POST", "/contacts", {"id": "z", "email": EMAIL, "phone": PHONE, "first_name": NAME, **fields})


async def erase(world):
    await world.api("DELETE", "/contacts/z")
    await world.engine.settle()


async def test_no_table_keeps_the_address_the_phone_or_the_name(world, crms):  # noqa: F811
    hub, force = crms
    hub.add("contact", email=OLD, firstname=NAME, lastname="Left")
    force.add("contact", Email=OLD, FirstName="Other", LastName="Left")
    await start(world)
    await world.api("POST", "/syncs/people/stop")
    await world.apply(trigger("early"), mail("early", to="{{trigger.to}}"), name="early")
    await world.send("early", {"to": OLD})
    await world.api("PUT", "/records/call/c0", {"from": PHONE, "verified": True})
    await zed(world, email=OLD)
    await zed(world, account_id="acct", billing=True)
    await world.apply(
        trigger("lead.created"),
        mail("hello", text=WHO),
        step("text", "send_sms", {"body": WHO}),
        step("task", "create_task", {"title": WHO}),
        step("note", "add_note", {"text": WHO}),
        TELL_STAFF,
        step("ask", "request_review", {"body": WHO}),
        call("hook", {"who": WHO}),
        delay("pause", "1 day"),
    )
    await world.apply(trigger("sms.received"), delay("fail", WHO), name="fails")
    await world.apply(trigger("call.missed", condition="contact.first_name == 'Ann'"), call("never"), name="picky")
    await world.apply(
        trigger("office"), step("task", "create_task", {"title": "{{account.properties.x}}"}), name="acct"
    )
    await world.api("PUT", "/accounts/acct", {"properties": {"x": "call them"}})
    await world.send("office", {"accountId": "acct"})
    theirs = {
        "lead": {"email": EMAIL, "description": NAME},
        "estimate": {"phone": PHONE, "status": "sent", "title": NAME, "expiresAt": "2027-04-01"},
        "job": {"email": EMAIL, "firstName": NAME, "title": NAME},
        "review": {"email": EMAIL, "rating": 5, "text": NAME},
        "message": {"channel": "sms", "from": PHONE, "body": NAME, "verified": True},
        "call": {"from": PHONE, "verified": True, "missed": True},
        "invoice": {"email": EMAIL, "firstName": NAME, "status": "issued", "amount": 5, "currency": "USD"},
    }
    for kind, fields in theirs.items():
        await world.api("PUT", f"/records/{kind}/r1", fields)
    await world.api("PUT", "/records/job/r1", {"title": "Roof"})
    await world.api("POST", "/suppressions", {"email": OLD})
    await world.api("POST", "/automations/flow/test", {"email": EMAIL, "payload": {"leadId": "r1"}})
    await world.advance("1 minute")
    await watch.look(world.engine)
    now = world.clock.instant
    reports = {"named": f'{{"customer":"{EMAIL}"}}', "other": '{"customer":"ann@example.com"}', "busy": None}
    rows = [Backtest(1, k, "flow", None, "done" if r else "running", 0, now, now, report=r) for k, r in reports.items()]
    await world.engine.write(lambda tx: tx.insert(rows))
    await world.engine.write(lambda tx: tx.insert([Pending(1, "s", 0, "1", now, problem=f"{EMAIL} is taken")]))
    expected = {"records", "revisions", "messages", "steps", "attempts", "runs", "events", "decisions", "backtests"}
    assert await tables_with_traces(world) >= expected | {"sync_pairs", "sync_conflicts", "sync_pending"}
    assert await world.listed("/alerts")

    await erase(world)
    assert await tables_with_traces(world) == {"events"}  # the one that is about nobody
    await world.engine.write(lambda tx: tx.execute(metadata.tables["events"].delete().filter_by(name="early")))
    assert await tables_with_traces(world) == set()
    left = await world.engine.read(lambda tx: tx.fetch(Backtest, [(1,)]))
    assert {row.id: row.status for row in left} == {"named": "failed", "other": "done", "busy": "failed"}
    assert (await world.step("task", automation="acct"))["inputs"] is None


async def test_a_staff_notice_on_its_way_is_not_kept(world, mailserver):
    await world.restart(smtp_url=mailserver.url)
    await zed(world)
    await world.apply(trigger(), TELL_STAFF)
    await world.send(settle=False, email=EMAIL)
    mailserver.hold()
    working = asyncio.create_task(world.engine.settle())
    await mailserver.until(1)
    await world.api("DELETE", "/contacts/z")
    mailserver.release()
    await working
    await world.engine.settle()
    assert await tables_with_traces(world) == set()


async def test_someone_who_shares_the_phone_keeps_their_texts(world):
    await zed(world)
    await world.api("POST", "/contacts", {"email": "ann@example.com", "phone": PHONE})
    await world.apply(trigger(), step("text", "send_sms", {"body": "For {{contact.email}}"}))
    for email in (EMAIL, "ann@example.com"):
        await world.send(email=email)
    await erase(world)
    assert [message["text"] for message in await world.listed("/messages")] == ["For ann@example.com"]
