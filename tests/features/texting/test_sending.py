import pytest

from ensue.language.instants import parse_instant
from tests.features.texting.common import ADA, BOB, contact, put, results, says, sent, text
from tests.support.fake_twilio import MESSAGES, NUMBER, TOKEN, post
from tests.support.receiver import DROP, Answer
from tests.support.steps import delay, step, trigger

SECRET = "whsec_" + "bWFkZS11cC0x" * 4


async def test_a_text_goes_as_written_and_its_delivery_is_noted(world, twilio):
    await twilio.connect(world)
    assert "Acme" in str(await world.api("POST", "/connections/texts/check"))
    await world.apply(trigger(), text(body="{{trigger.words}}"))
    await world.send(payload={"words": "5 < 6 & To=+1 é {{x}}"}, phone=ADA)
    [form] = twilio.sent
    assert (form["To"], form["From"], form["Body"]) == (ADA, NUMBER, "5 < 6 & To=+1 é {{x}}")
    assert TOKEN not in str([await world.run(), await world.listed("/connections")])
    for status in ("delivered", "sent", "undelivered"):
        await post(world, form["StatusCallback"], {"MessageSid": "SM1", "MessageStatus": status})
    [message] = await world.listed("/messages")
    assert (message["channel"], message["status"], message["delivery"]) == ("sms", "sent", "delivered")


async def test_with_no_connection_it_is_in_the_test_inbox_until_the_contact_is_erased(world):
    await world.apply(trigger(), text())
    await world.apply(trigger("email.sent"), text(), name="about-mail")
    await world.send(phone=ADA)
    [message] = await world.listed("/messages", status="test_inbox")
    assert (message["to"], (await world.step("text"))["outputs"]["delivered"]) == (ADA, False)
    await world.api("DELETE", f"/contacts/{ADA}")
    assert await world.listed("/messages") == []


async def test_a_live_charge_is_refused_while_its_texts_go_nowhere(world, twilio):
    billing = {"kind": "billing_http", "settings": {"base_url": world.receiver.url, "secret": SECRET}}
    await world.api("PUT", "/connections/books", billing)
    steps = trigger(), text(), step("charge", "retry_invoice_payment", {"invoiceId": "in_1", "previousPaymentId": "p1"})
    await world.apply(*steps, on=False)
    with pytest.raises(AssertionError, match="texts reach only the test inbox"):
        await world.apply(*steps)
    await twilio.connect(world)
    await world.apply(*steps)


async def test_only_what_twilio_surely_did_not_take_is_tried_again(world, twilio):
    await twilio.connect(world)
    await world.apply(trigger(), text())
    unsure = [500, 503, DROP, Answer(200, "<html>"), Answer(201, []), Answer(201, {"sid": 7})]
    refused = Answer(400, {"code": 21211, "message": f"Invalid number {TOKEN}"})
    twilio.answer(MESSAGES, *unsure, refused, Answer(429, {"code": 20429}), Answer(201, {"sid": "SM1"}))
    for _ in range(8):
        await world.send(phone=ADA)
    await world.advance("8 hours")
    assert await results(world) == ["outcome_unknown"] * 6 + ["error", "success"]
    assert len(twilio.requests) == 9
    failed = str(await world.run(status="error"))
    assert "error 21211: Invalid number" in failed
    assert TOKEN not in failed


async def test_a_refused_login_holds_the_text_and_a_kill_never_repeats_it(world, twilio):
    await twilio.connect(world, auth_token="wrong")
    await world.apply(trigger(), text())
    await world.send(phone=ADA)
    assert await world.statuses() == ["snoozed"]
    await twilio.connect(world)
    await world.cut_short(twilio, 2)
    await world.advance("2 hours")
    assert (len(twilio.sent), await results(world)) == (1, ["outcome_unknown"])


async def test_quiet_hours_follow_the_recipients_clock_through_its_changes(world):
    await world.apply(trigger(), text())
    cases = [
        ("Asia/Kolkata", "03-01T14:29", "03-01T14:29"),
        ("Asia/Kolkata", "03-01T14:30", "03-02T03:30"),
        ("America/New_York", "03-14T01:00", "03-14T13:00"),
        ("Australia/Lord_Howe", "04-03T09:00", "04-03T22:30"),
        ("Europe/Berlin", "10-30T18:00", "10-31T08:00"),
    ]
    for zone, start, _ in cases:
        world.clock.instant = parse_instant(f"2027-{start}:00Z")
        await contact(world, phone=ADA, timezone=zone)
        await world.send(phone=ADA)
        await world.advance("1 minute" if start == "03-01T14:29" else "1 day")
    assert [at for _, at in await sent(world)] == [expected for *_, expected in cases]


async def test_only_a_prompt_reply_to_the_caller_passes_quiet_hours_and_an_opt_out(world):
    await world.advance("13 hours")
    await contact(world, phone=ADA, unsubscribed=True)
    for name, steps in {
        "reply": [text("reply"), delay("pause", "31 minutes"), text("later")],
        "notice": [delay("pause", "31 minutes"), text("notice", transactional=True)],
        "staff": [text("staff", to=BOB, window={"days": ["wed"]})],
    }.items():
        await world.apply(trigger("call.missed"), *steps, name=name)
    await put(world, "call", "c1", missed=True)
    await world.advance("3 days")
    assert sorted(await sent(world)) == [("notice", "03-02T09:00"), ("reply", "03-01T22:00"), ("staff", "03-03T09:00")]
    assert await results(world, "later") == ["unsubscribed"]


async def test_stop_outlives_erasure_until_a_verified_start(world):
    await world.apply(trigger(), text(transactional=True))
    await world.apply(trigger("sms.received"), text("answer"), name="replies")
    await contact(world, phone=ADA)
    await says(world, "m1", " Stop. ")
    await world.api("DELETE", f"/contacts/{ADA}")
    await says(world, "m2", "START", verified=False)
    await says(world, "m3", "START", createdAt="2027-02-01")
    await world.send(phone=ADA)
    await says(world, "m4", "start")
    await world.send(phone=ADA)
    assert (await results(world), await results(world, "answer")) == (["stopped", "success"], [])


async def test_an_opt_out_at_twilio_is_a_skip_for_every_sender(world, twilio):
    await twilio.connect(world)
    await twilio.connect(world, "other")
    twilio.opted_out.add(ADA)
    await world.apply(trigger(), text(), text("again", connection="other"))
    await world.send(phone=ADA)
    await world.advance("1 minute")
    assert (await results(world), await results(world, "again"), len(twilio.requests)) == (["stopped"], ["stopped"], 1)
    await world.send(phone=BOB)
    late = {"MessageSid": "SM1", "MessageStatus": "failed", "ErrorCode": "21610", "To": BOB}
    await post(world, twilio.sent[0]["StatusCallback"], late)
    await world.send(phone=BOB)
    assert await results(world) == ["stopped", "success", "stopped"]


async def test_a_location_texts_from_its_own_number_and_never_from_anothers(world, twilio):
    await twilio.connect(world, location="north", expect=422)
    await twilio.connect(world, expect=422, **{"from": None})
    for place, phone in (("north", ADA), ("south", BOB)):
        await world.api("PUT", f"/locations/{place}", {})
        await contact(world, phone=phone, location_id=place)
    await twilio.connect(world, location="north")
    await world.apply(trigger(), text())
    await world.send(phone=BOB)
    assert "no twilio connection is for the location 'south'" in str(await world.run())
    await twilio.connect(world, "shared", messaging_service_sid="MG1", **{"from": None})
    await world.send(phone=ADA)
    await world.send(phone=BOB)
    assert [(form.get("From"), form.get("MessagingServiceSid")) for form in twilio.sent] == [
        (NUMBER, None),
        (None, "MG1"),
    ]
    await world.apply(trigger("south"), text(connection="texts"), name="southern", location="south")
    await world.send("south", phone=BOB)
    assert "'texts' is another location's" in str(await world.run(automation="southern"))


async def test_a_typed_number_is_one_contact_once_the_country_is_known(world):
    await world.apply(trigger(), text())
    older = await contact(world, phone="(415) 555-0134")
    await world.send(contact_id=older["id"])
    assert "the workspace has no phone_country" in str(await world.run())
    await world.api("PATCH", "/workspace", {"phone_country": "US"})
    assert (await says(world, "m1", "Hello"))["contactId"] == older["id"]
    await world.send(phone=ADA)
    await world.send(phone="415.555.0135")
    await world.api("POST", "/contacts/bulk", [{"phone": "1 415 555 0134"}, {"phone": BOB}])
    await world.api("PUT", "/records/lead/l1", {"phone": "415-555-0135"})
    await contact(world, phone="(415) 555-0135", email="bob@example.com")
    assert sorted(each["phone"] for each in await world.listed("/contacts")) == [ADA, BOB]
    assert [message["to"] for message in await world.listed("/messages")] == [ADA, BOB]


async def test_a_text_that_cannot_be_sent_says_why(world):
    await world.apply(trigger(), text(body="{{trigger.body}}", to="{{trigger.to}}"))
    cases = {"'body' is empty": (" ", ADA), "limit is 1,600": ("x" * 1601, ADA), "'to' is empty": ("Hi", "")}
    for why, (body, to) in (cases | {"must be a phone number": ("Hi", "call me")}).items():
        await world.send(payload={"body": body, "to": to}, phone=BOB)
        assert why in str(await world.api("GET", f"/runs/{(await world.listed('/runs'))[-1]['id']}"))
    assert await sent(world) == []
