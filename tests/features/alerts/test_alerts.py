import asyncio

import pytest

from ensue.automations.alerts import raise_alert
from ensue.core import connections
from ensue.features.alerts.silence import HOUR_MS
from ensue.features.alerts.tables import TriggerHour
from ensue.features.alerts.watch import look
from tests.support.mailserver import DROP
from tests.support.people import joined
from tests.support.steps import call, mail, trigger

on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


async def watch(world, after="5 minutes"):
    await world.advance(after)
    await look(world.engine)
    await world.engine.settle()
    return await world.listed("/alerts", status="open")


async def test_many_failures_are_one_alert_one_mail_and_one_event_that_cannot_loop(world):
    await joined(world)
    await world.apply(trigger(), call("fail"))
    await world.apply(trigger("alert.raised"), call("route", "{{trigger.inputs}}"), name="route")
    for path in ("/fail", "/route"):
        world.receiver.answer(path, 400)
    await world.send_together(*[{"name": "go"}] * 20)
    await world.api("POST", "/automations/flow/test", {"real": True})
    await world.advance("1 minute")
    await asyncio.gather(look(world.engine), look(world.engine))  # as two processes would
    [alert], [sent] = await world.listed("/alerts"), await world.listed("/messages")
    assert (alert["count"], alert["mail"], sent["to"]) == (20, "in the test inbox", "ana@example.com")
    assert "20 runs of 'flow' failed" in sent["text"]
    await world.send()
    for _ in range(3):
        found = await watch(world)
    assert [each["count"] for each in found] == [21, 1]  # the second is about the automation that routes them
    assert (world.calls.count("route"), len(await world.listed("/messages"))) == (1, 2)

    await world.api("POST", f"/alerts/{alert['id']}/dismiss")
    await world.send()
    assert (await watch(world))[-1]["mail"] is None
    assert (await watch(world, "1 hour"))[-1]["mail"] == "in the test inbox"
    assert len(await watch(world)) == 2
    assert await watch(world, "25 hours") == []


async def test_a_broken_mail_connection_stands_unmailed_and_resolves_when_mended(world, mailserver):
    await world.api("PATCH", "/alerts/settings", {"to": ["ops@example.com"]})
    await world.api("PUT", "/connections/post", {"kind": "smtp", "settings": {"url": mailserver.url}})

    def refuse(tx):
        connections.mark_broken(tx, connections.find(tx, 1, "post"), "535 no")
        raise_alert(tx, 1, "brake", "cancellations", "A brake has engaged.")

    await world.engine.write(refuse)
    brake, broken = await watch(world)
    assert (broken["kind"], brake["mail"]) == (
        "connection_broken",
        "not sent yet: the mail connection 'post' is broken",
    )
    await world.api("POST", f"/alerts/{broken['id']}/dismiss")
    assert await watch(world) == [brake]
    await world.api("PUT", "/connections/post", {"kind": "smtp", "settings": {"url": mailserver.url}})
    for _ in range(2):
        assert [each["mail"] for each in await watch(world)] == ["sent"]
    assert [message.subject for message in mailserver.messages] == ["Ensue: an alert in Default"]


async def test_an_unknown_outcome_stands_until_it_is_acknowledged(world, mailserver):
    await world.restart(smtp_url=mailserver.url)
    await world.api("PATCH", "/alerts/settings", {"mail": False})
    mailserver.answer_data(DROP)
    await world.apply(trigger(), mail("hello"))
    await world.send(email="ana@example.com")
    assert [(each["kind"], each["mail"]) for each in await watch(world)] == [("outcome_unknown", "turned off")]
    await world.api("POST", f"/runs/{(await world.run())['id']}/acknowledge")
    assert await watch(world) == []
    assert [each["status"] for each in await world.listed("/alerts")] == ["resolved"]


async def test_silence_counts_only_in_hours_that_are_usually_busy(world):
    """The clock starts on a Monday at 09:00. Events came on weekdays from 09:00 to 17:00, until last Friday."""
    automation = (await world.apply(trigger(), call("a")))["automation"]["id"]
    monday = world.clock.instant // HOUR_MS
    hours = [monday - 168 * week + 24 * day + hour for week in (1, 2, 3) for day in range(5) for hour in range(8)]
    await world.engine.write(lambda tx: tx.insert([TriggerHour(1, f"{automation} go", hour, 15) for hour in hours]))
    assert await watch(world) == await watch(world, "1 hour") == []  # a whole weekend, and then only 15 missed
    [alert] = await watch(world, "1 hour")
    assert "No 'go' has reached 'flow' for 66 hours" in alert["text"] and "usually 30" in alert["text"]
    await world.send()
    assert await watch(world) == await watch(world, "1 hour") == []


@on_sqlite
async def test_bad_input_is_refused(world):
    for body in ({"to": ["nobody"]}, {"sender": "nobody"}, {"mails": True}):
        await world.api("PATCH", "/alerts/settings", body, expect=422)
    await world.api("POST", "/alerts/none/dismiss", expect=404)
    await world.api("POST", "/events", {"name": "alert.raised"}, expect=422)
