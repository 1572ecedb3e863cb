from urllib.parse import quote

from ensue.connectors.twilio import is_signed
from ensue.engine import upkeep
from tests.features.texting.common import ADA, BOB, contact, put, results, says, sent, text
from tests.support.fake_twilio import NUMBER, post
from tests.support.steps import call, delay, trigger

EVENTS = ("sms.received", "email.received", "call.received", "call.missed", "lead.created")


async def listen(world):
    for event in EVENTS:
        await world.apply(trigger(event), call(event.replace(".", "_")), name=event.replace(".", "-"))


async def hooks(world, twilio, **settings):
    await twilio.connect(world, **settings)
    return await world.api("GET", "/connections/texts/twilio")


def test_the_signature_agrees_with_twilios_library():
    form, signature = [("From", "+15005550006"), ("Body", "STOP")], "Nu4BxZfhGC6FP0paS+CSnuZ4m6Q="
    assert is_signed("example-key", "https://example.com/hook", form, signature)
    assert is_signed("example-key", "https://example.com:8443/hook", form, signature)
    assert not is_signed("example-key", "https://example.com/hook", form[:1], signature)
    assert not is_signed("example-key", "https://example.com/hook", form, "é")


async def test_a_doubtful_identity_is_rejected_with_its_reason_and_starts_nothing(world):
    await listen(world)
    for place in ("north", "south"):
        await world.api("PUT", f"/locations/{place}", {})
    ada = await contact(world, phone=ADA, email="ada@example.com", location_id="north")
    bob, _ = [await contact(world, phone=BOB, email=f"{name}@example.com") for name in ("bob", "bea")]
    cases = {
        "not verified": {"verified": None},
        "has no 'from'": {"from": None},
        "must be a phone number": {"from": "Anonymous"},
        "no contact has +14155550199": {"from": "+14155550199"},
        f"no contact '{bob['id']}' who has": {"contactId": bob["id"]},
        "not of the location 'south'": {"locationId": "south"},
        "2 contacts have": {"from": BOB},
    }
    for number, (reason, fields) in enumerate(cases.items()):
        await says(world, f"m{number}", "Hello", status="received", **fields)
        stored = await world.api("GET", f"/records/message/m{number}")
        assert (stored["status"], stored["contactId"], reason in stored["reason"]) == ("rejected", None, True)
    refusal = await world.api("POST", "/events", {"name": "sms.received", "phone": ADA}, expect=422)
    assert "/records/message/" in refusal["detail"]
    assert (world.calls, len(await world.listed("/contacts"))) == ([], 3)

    for _ in range(2):
        await says(world, "m6", "Hello", contactId=bob["id"], **{"from": BOB})
        await put(world, "message", "e1", channel="email", body="Stop", **{"from": "Ada <ADA@example.com>"})
    runs = await world.listed("/runs")
    assert world.calls == ["sms_received", "email_received"]
    assert [run["contact_id"] for run in runs] == [bob["id"], ada["id"]]
    await world.api("DELETE", f"/contacts/{ada['id']}")
    assert sorted(each["id"] for each in await world.listed("/records/message")) == ["m1", "m2", "m3", "m6"]
    await world.advance("92 days")
    await upkeep.apply_retention(world.engine)
    assert [each["id"] for each in await world.listed("/records/message")] == ["m6"]


async def test_an_unknown_number_makes_a_lead_only_when_asked_and_only_for_news(world):
    await world.advance("13 hours")
    steps = trigger("lead.created"), text("hello"), delay("pause", "1 minute"), text("more")
    await world.apply(*steps, exit_on=[{"event_name": "sms.received"}])
    await says(world, "before", "Hello")
    await world.api("PATCH", "/texting/settings", {"leads_from_unknown_numbers": True})
    await says(world, "unverified", "Hello", verified=False)
    await says(world, "keyword", "HELP")
    await says(world, "old", "Hello", createdAt="2026-01-01")
    await says(world, "short-code", "Hello", **{"from": "55555"})
    await world.api("POST", "/records/call", [{"id": "history", "from": ADA, "verified": True}])
    assert await world.listed("/contacts") == []
    for _ in range(2):
        await says(world, "new", "My boiler leaks")
    await world.advance("5 minutes")
    [lead] = await world.listed("/records/lead")
    assert (lead["source"], lead["description"]) == ("sms", "My boiler leaks")
    assert await sent(world) == [("hello", "03-01T22:00"), ("more", "03-01T22:01")]


async def test_only_signed_texts_count_and_each_only_once(world, twilio):
    url = (await hooks(world, twilio))["messages"]
    await listen(world)
    await world.apply(trigger(), text())
    await contact(world, phone=ADA)

    def form(sid, body, **more):
        return {"MessageSid": sid, "From": ADA, "To": NUMBER, "Body": body, "Blank": "", **more}

    await post(world, url, form("SM0", "Hi"), token="another", expect=401)
    await post(world, url.replace("/messages", "x/messages"), form("SM0", "Hi"), expect=404)
    await post(world, url, {"From": ADA}, expect=422)
    start = form("SM2", "START")
    for each in (form("SM1", "Hi é\0"), form("SM1", "Hi é\0"), start, form("SM3", "Arrêt", OptOutType="STOP"), start):
        assert await post(world, url, each) == "<Response></Response>"
    await world.send(phone=ADA)
    assert (world.calls, await results(world)) == (["sms_received"], ["stopped"])
    await post(world, url, form("SM4", "Yes", OptOutType="START"))
    await world.send(phone=ADA)
    assert (world.calls, await results(world)) == (["sms_received"] * 2, ["stopped", "success"])


async def test_a_call_is_missed_once_and_its_routing_goes_on(world, twilio):
    await world.api("PUT", "/locations/north", {})
    url = (await hooks(world, twilio, location="north"))["calls"]
    await world.api("PATCH", "/texting/settings", {"leads_from_unknown_numbers": True})
    await listen(world)

    async def report(sid, status, url=url, **more):
        form = {"CallSid": sid, "From": ADA, "To": NUMBER, "Direction": "inbound", "CallStatus": status, **more}
        before, answer = len(world.calls), await post(world, url, form)
        return sorted(world.calls[before:]), answer

    assert (await report("CA1", "ringing"))[0] == ["call_received", "lead_created"]
    voicemail = f"{url}?next={quote('https://example.com/voicemail?a=1&b=2', safe='')}"
    redirect = "<Response><Redirect>https://example.com/voicemail?a=1&amp;b=2</Redirect></Response>"
    assert await report("CA1", "in-progress", voicemail, DialCallStatus="no-answer") == (["call_missed"], redirect)
    assert await report("CA1", "in-progress", voicemail, DialCallStatus="no-answer") == ([], redirect)
    assert (await report("CA1", "completed"))[0] == []
    assert (await world.api("GET", "/records/call/CA1"))["missed"] is True
    assert (await report("CA2", "completed", DialCallStatus="completed"))[0] == ["call_received"]
    assert (await report("CA3", "canceled", Direction="outbound-dial", ParentCallSid="CA2"))[0] == []
    assert (await report("CA4", "busy"))[0] == ["call_missed", "call_received"]
    assert (await report("CA5", "busy", From="+86282452253"))[0] == []
    assert (await report("CA6", "busy", To=BOB))[0] == []
    assert "not the location's number" in (await world.api("GET", "/records/call/CA6"))["reason"]
    assert [each["location_id"] for each in await world.listed("/contacts")] == ["north"]


async def test_only_a_placed_message_can_be_enrolled_by_hand_and_that_is_no_reply(world):
    await world.advance("13 hours")
    await contact(world, phone=ADA)
    await says(world, "placed", "Hello")
    await says(world, "doubtful", "Hello", verified=False)
    await world.apply(trigger("sms.received"), text(body="Re: {{trigger.body}}"))
    refusal = await world.api("POST", "/automations/flow/enrol", {"record": "doubtful"}, expect=409)
    assert "not verified" in refusal["detail"]
    await world.api("POST", "/automations/flow/enrol", {"record": "placed"})
    await world.advance("1 day")
    assert await sent(world) == [("Re: Hello", "03-02T09:00")]
