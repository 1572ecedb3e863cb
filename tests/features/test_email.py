import pytest

from tests.support.mailserver import DROP
from tests.support.steps import call, mail, trigger, wait

ANA = {"email": "ana@example.com"}


@pytest.fixture
async def smtp(world, mailserver):
    await world.restart(smtp_url=mailserver.url)
    return mailserver


def recipients(smtp):
    return [address for message in smtp.messages for address in message.recipients]


async def test_values_are_filled_in_once_and_escaped_for_where_they_land(world, smtp):
    await world.api("POST", "/contacts", {**ANA, "first_name": "Ana", "properties": {"plan": "pro"}})
    subject = "{{{FIRST_NAME|friend}}} {{{LAST_NAME|Doe}}}: {{{credits|some}}} on {{{plan}}} at {{trigger.firm}}"
    await world.apply(
        trigger(), mail("hello", subject=subject, html="<p>{{{firm}}} {{trigger.tag}}</p>", text="{{{firm}}}")
    )
    await world.send("go", {"credits": 0, "firm": "Ö & <Co>\r\nBcc: x@example.com", "tag": "{{{EMAIL}}}"}, **ANA)
    [message] = smtp.messages
    assert message.subject.split() == "Ana Doe: 0 on pro at Ö & <Co> Bcc: x@example.com".split()  # noqa: SIM905
    assert "Ö &amp; &lt;Co&gt;" in message.html and "{{{EMAIL}}}" in message.html and "Ö & <Co>" in message.text
    assert (message.recipients, message.parsed["bcc"]) == (["ana@example.com"], None)


async def test_a_merge_tag_with_no_value_and_no_fallback_sends_nothing(world, smtp):
    await world.apply(trigger(), mail("hello", text="You owe {{{amount}}}"))
    await world.send(**ANA)
    assert "amount" in (await world.run())["error"]["message"] and not smtp.messages


async def test_with_no_mail_connection_mail_lands_in_the_test_inbox(world):
    await world.apply(trigger(), mail("hello", text=None, body="Dear {{trigger.name}},\nthanks"))
    await world.send("go", {"name": "<b>Ana</b>"}, **ANA)
    [message] = await world.listed("/messages", status="test_inbox")
    assert (message["text"], message["html"]) == (
        "Dear <b>Ana</b>,\nthanks",
        "Dear &lt;b&gt;Ana&lt;/b&gt;,<br>\nthanks",
    )
    assert (await world.step("hello"))["outputs"]["delivered"] is False


async def test_the_recipient_is_to_then_the_accounts_billing_contact_then_the_runs(world, smtp):
    await world.api("PUT", "/accounts/a1", {"billing_email": "ap@example.com"})
    await world.apply(trigger(), mail("one", to="Ops <OPS@example.com>"), mail("two", accountId="a1"), mail("three"))
    await world.send(**ANA)
    await world.send("go", {"accountId": "a1"})
    assert [address[:-12] for address in recipients(smtp)] == ["ops", "ap", "ana", "ops", "ap", "ap"]


@pytest.mark.parametrize(
    ("config", "fields"),
    [({}, {}), ({"accountId": "other"}, ANA), ({"to": "{{trigger.to ?? nil}}"}, ANA), ({}, {"phone": "+14155550134"})],
)
async def test_with_no_recipient_the_step_fails(world, smtp, config, fields):
    await world.apply(trigger(), mail("hello", **config))
    await world.send(**fields)
    assert "no recipient" in (await world.run())["error"]["message"] and not smtp.messages


async def test_consent_is_checked_at_each_attempt_and_transactional_mail_passes_it(world, smtp):
    smtp.answer_rcpt(451, 250)
    await world.apply(
        trigger(),
        mail("news"),
        mail("direct", to="ana@example.com"),
        mail("receipt", transactional=True),
        mail("bill", accountId="a1"),
    )
    await world.send("go", {"accountId": "a1"}, **ANA)
    await world.api("POST", "/contacts", {**ANA, "unsubscribed": True})
    await world.advance("1 minute")
    assert [message.subject for message in smtp.messages] == ["receipt", "bill"]
    assert (await world.step("news"))["outputs"] == {"skipped": True, "reason": "unsubscribed", "error": None}


@pytest.mark.parametrize(("replies", "delivered", "status"), [((451, 250), 1, "success"), ((550,), 0, "error")])
async def test_a_4xx_is_retried_and_a_5xx_is_not(world, smtp, replies, delivered, status):
    smtp.answer_rcpt(*replies)
    await world.apply(trigger(), mail("hello"))
    await world.send(**ANA)
    await world.advance("1 day")
    assert (len(smtp.messages), await world.statuses()) == (delivered, [status])


@pytest.mark.parametrize("mishap", ["dropped line", "crash"])
async def test_mail_whose_outcome_is_unknown_is_never_resent_and_the_run_goes_on(world, smtp, mishap):
    await world.apply(trigger(), mail("hello"), call("after"))
    await world.send(settle=False, **ANA)
    if mishap == "crash":
        await world.cut_short(smtp, 1)
    else:
        smtp.answer_data(DROP)
    await world.advance("1 day")
    run = await world.run()
    assert (len(smtp.messages), world.calls, run["status"], run["unknown_outcomes"]) == (1, ["after"], "success", 1)
    assert [message["status"] for message in await world.listed("/messages")] == ["outcome_unknown"]


async def test_a_stored_connection_is_used(world, mailserver):
    await world.api("PUT", "/connections/mail", {"kind": "smtp", "settings": {"url": mailserver.url}})
    await world.apply(trigger(), mail("hello"))
    await world.send(**ANA)
    assert recipients(mailserver) == ["ana@example.com"]


async def test_a_value_in_a_link_stays_data_and_a_call_to_action_is_added(world):
    markup = (
        """<a href="https://example.com/?q={{trigger.q}}" title={{{q}}}>{{{q}}}</a><a href='{{trigger.bad}}'></a>"""
    )
    await world.apply(trigger(), mail("hello", html=markup, cta={"label": "Pay & go", "url": "{{trigger.url}}"}))
    await world.send("go", {"q": "a &b", "bad": "javascript:x", "url": "https://example.com/?a&b"}, **ANA)
    [message] = await world.listed("/messages")
    assert message["html"] == (
        """<a href="https://example.com/?q=a%20%26b" title=a&#32;&amp;b>a &amp;b</a><a href='javascript%3Ax'></a>"""
        """<p><a href="https://example.com/?a&amp;b">Pay &amp; go</a></p>"""
    )
    assert message["text"] == "Hello\n\nPay & go: https://example.com/?a&b"


async def test_a_run_about_an_account_can_wait_for_its_mail(world):
    await world.api("PUT", "/accounts/a1", {"billing_email": "ap@example.com"})
    await world.apply(trigger(), mail("hello"), wait("arrived", "email.delivered", [call("act")]))
    await world.send("go", {"accountId": "a1"})
    assert world.calls == ["act"]
