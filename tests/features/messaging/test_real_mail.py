import dkim
import pytest
from sqlalchemy import select

from ensue.features.messaging.deliverability.tables import Domain
from ensue.features.messaging.tables import Message
from tests.features.messaging.support import ANA, listen, refusal, subjects
from tests.support.mailserver import DROP
from tests.support.steps import mail, step, trigger


@pytest.mark.parametrize(
    ("reply", "events"),
    [
        ("550 5.1.1 No such user", ["bounced", "failed", "suppressed"]),
        ("550 5.7.1 Blocked by policy", ["failed", "sent"]),
        ("450 4.2.2 Mailbox full", ["sent", "sent"]),
    ],
)
async def test_only_an_address_fault_suppresses(world, smtp, reply, events):
    await listen(world, "sent", "bounced", "failed", "suppressed")
    smtp.answer_rcpt(reply, 250)
    await world.apply(trigger(), mail("hello", transactional=True))
    for _ in range(2):
        await world.send(**ANA)
        await world.advance("1 hour")
    assert sorted(world.calls) == events
    first = (await world.listed("/messages"))[0]
    assert first["engagement"]["bounced"] == bool(await world.listed("/suppressions")) == ("bounced" in events)


async def test_a_line_dropped_after_data_is_neither_sent_nor_failed_and_keeps_its_place_under_the_cap(world, smtp):
    await listen(world, "sent", "failed")
    await world.api("PUT", "/frequency-cap", {"limit": 1, "per": "1 day", "on_excess": "skip"})
    smtp.answer_data(DROP)
    await world.apply(trigger(), mail("one"), mail("two"))
    await world.send(**ANA)
    await world.advance("2 days")
    assert (subjects(smtp), world.calls, await world.listed("/suppressions")) == (["one"], [], [])


async def test_the_signature_covers_the_mail_as_it_arrives_and_its_unsubscribe_headers(world, smtp):
    await world.api("POST", "/domains", {"name": "example.com", "open_tracking": True})
    await world.engine.write(lambda tx: tx.execute(Domain.table.update().values(status="verified")))
    key = await world.engine.read(lambda tx: tx.execute(select(Domain.table.c.public_key)).scalar())
    await world.apply(trigger(), mail("hello", html="<p>Grüße</p>"))
    await world.send(**ANA)
    [message] = smtp.messages
    assert dkim.verify(message.content, dnsfunc=lambda *_, **__: f"v=DKIM1; p={key}".encode())
    assert "list-unsubscribe-post" in message.parsed["DKIM-Signature"].lower()


async def test_an_unverified_sender_is_refused_when_turning_on_and_when_sending(world, mailserver):
    await world.apply(trigger(), mail("hello", **{"from": "a@example.org"}))
    await world.apply(trigger(), mail("hello", **{"from": "{{trigger.sender}}"}), name="computed")
    await world.restart(smtp_url=mailserver.url)
    assert "example.org is not verified" in await refusal(world, mail("hello", **{"from": "a@example.org"}))
    await world.send("go", {"sender": "b@example.org"}, **ANA)
    for name in ("flow", "computed"):
        assert "example.org is not verified" in (await world.run(automation=name))["error"]["message"]
    assert not mailserver.messages


@pytest.mark.parametrize(
    "config",
    [
        {},
        {"transactional": True, "text": "{{{UNSUBSCRIBE_URL}}}"},
        {"transactional": True, "text": "{{links.ok}}"},
        {"transactional": True, "html": "<p>Hi</p>", "track": True},
    ],
)
async def test_links_need_a_public_url_when_turning_on_and_when_sending(world, mailserver, config):
    steps = mail("hello", **config), step("ok", "wait_for_approval", {"title": "Fine?"})
    await world.apply(trigger(), *steps)
    await world.restart(smtp_url=mailserver.url, url=None)
    assert "ENSUE_URL" in await refusal(world, *steps)
    await world.apply(trigger(), mail("receipt", accountId="a1", html="<p>Paid</p>"), name="no links")
    await world.send("go", {"accountId": "a1"}, **ANA)
    assert "ENSUE_URL" in (await world.run(automation="flow"))["error"]["message"]
    assert subjects(mailserver) == ["receipt"]


async def test_erasing_a_contact_removes_its_mail_even_from_before_it_was_one(world):
    await world.apply(trigger(), mail("hello", to="{{trigger.to}}"))
    await world.send("go", {"to": "ana@example.com"})
    await world.send("go", {"to": "bo@example.com"})
    await world.api("POST", "/contacts", ANA)
    await world.api("DELETE", "/contacts/ana@example.com")
    assert [message["to"] for message in await world.listed("/messages")] == ["bo@example.com"]


async def test_a_private_run_stores_no_content_even_for_a_bounce(world, smtp):
    await listen(world, "bounced")
    smtp.answer_rcpt(250, "550 5.1.1 No such user")
    await world.apply(trigger(), mail("one"), mail("two"), store_data=False)
    await world.send(**ANA)
    stored = await world.engine.read(lambda tx: tx.fetch(Message, [(1,)]))
    assert [(message.address, message.content) for message in stored] == [(None, None)] * 2
    assert world.calls == ["bounced"] and "ana@" not in str(world.bodies)
