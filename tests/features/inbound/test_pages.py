from decimal import Decimal

from tests.features.inbound.support import hidden, payloads, starts, url_of, visit
from tests.support.steps import call, delay, step

FIELDS = [
    {"name": "email", "type": "email", "required": True},
    {"name": "budget", "type": "number"},
    {"name": "note", "type": "textarea"},
]
MARKUP = "</textarea><b>{{1}}"


async def form(world):
    await world.apply(starts("form", {"title": "<i>Quote", "fields": FIELDS, "thanks": "Got it"}), call("act"))
    return await url_of(world)


async def test_a_form_sent_twice_makes_one_run_about_its_contact(world):
    url = await form(world)
    page = await visit(world, "GET", url)
    assert "default-src 'none'" in page.headers["content-security-policy"] and "<i>" not in page.text
    assert (page.headers["cache-control"], page.headers["referrer-policy"]) == ("no-store", "no-referrer")
    data = {"_page": hidden(page, "_page"), "email": "ada@example.com", "budget": "10.50", "undeclared": "x"}
    assert all(["Got it" in (await visit(world, "POST", url, data=data)).text for _ in range(2)])
    assert await payloads(world) == [{"email": "ada@example.com", "budget": Decimal("10.50"), "note": None}]
    await visit(world, "POST", url, data=data | {"_page": hidden(await visit(world, "GET", url), "_page")})
    assert len(await world.statuses(contact="ada@example.com")) == 2


async def test_a_form_with_errors_keeps_what_was_typed(world):
    page = await visit(world, "POST", await form(world), data={"email": "a@b", "budget": "lots", "note": MARKUP})
    assert page.status_code == 422 and 'id="error-email"' in page.text and 'id="error-budget"' in page.text
    assert 'value="a@b"' in page.text and "&lt;b&gt;{{1}}" in page.text and "<b>" not in page.text
    assert await payloads(world) == []


async def test_a_form_is_closed_while_off(world):
    url = await form(world)
    await world.api("POST", "/automations/flow/off")
    for method in ("GET", "POST"):
        assert "closed" in (await visit(world, method, url, data={"email": "ada@example.com"})).text
    assert await payloads(world) == []


async def chat(world, then, **settings):
    await world.apply(starts("chat", {"title": "Help", **settings}), then, outputs={"reply": "Re {{trigger.message}}"})
    url = await url_of(world)
    world.engine.start()

    async def say(page, message):
        return await visit(world, "POST", url, data={"state": hidden(page, "state"), "message": message})

    return url, await visit(world, "GET", url), say


async def test_each_chat_message_starts_one_run_with_the_recent_history(world):
    url, page, say = await chat(world, call("act"))
    for number in range(12):
        before, page = page, await say(page, f"<b>{number}")
    assert "Re &lt;b&gt;11" in page.text and (await say(before, "<b>11")).text == page.text
    assert (await say(page, " ")).status_code == 422
    assert (await visit(world, "POST", url, data={"state": "made.up", "message": "hi"})).status_code == 422
    sent = [event["payload"] for event in await world.listed("/events")]
    assert len(sent) == 12 and len({payload["conversationId"] for payload in sent}) == 1
    assert len(sent[-1]["history"]) == 20 and sent[-1]["history"][-1] == {"role": "assistant", "text": "Re <b>10"}


async def test_a_chat_message_has_at_most_4000_characters(world):
    _, page, say = await chat(world, call("act"))
    at, past = await say(page, "a" * 4000), await say(page, "a" * 4001)
    assert (at.status_code, past.status_code) == (200, 422) and "4,000" in past.text


async def test_a_chat_message_that_failed_can_be_sent_again(world):
    world.receiver.answer("/act", 400, 200)
    _, page, say = await chat(world, call("act"))
    page = await say(page, "hi")
    assert page.status_code == 502 and "Re hi" in (await say(page, "hi")).text


async def test_a_slow_chat_reply_is_asked_for_again_with_no_second_run(world):
    _, page, say = await chat(world, delay("pause", "1 day"), timeout="10 ms")
    page = await say(await say(page, "hi"), "hi")
    assert page.status_code == 202 and hidden(page, "message") == "hi" and len(await world.statuses()) == 1


async def asking(world, kind, config, *branches):
    waiting = step("ask", kind, {"title": "Refund {{trigger.n}}?", **config}, **{arm: [call(arm)] for arm in branches})
    await world.apply(starts("webhook"), call("tell", {"url": "{{links.ask}}"}), delay("pause", "1 hour"), waiting)
    await visit(world, "POST", await url_of(world), json={"n": "<b>"})
    await world.engine.settle()
    return world.bodies[0]["url"]


async def test_an_approval_is_answered_once_and_only_by_a_post_while_it_is_open(world):
    url = await asking(world, "wait_for_approval", {}, "approved", "rejected")
    assert (await visit(world, "POST", url, data={"decision": "approve"})).status_code == 409
    await world.advance("1 hour")
    assert "Refund &lt;b&gt;?" in (await visit(world, "GET", url + "?decision=approve")).text
    assert (await visit(world, "HEAD", url + "?decision=approve")).status_code == 200
    assert (await visit(world, "POST", url, data={"comment": "hm"})).status_code == 422
    assert (await visit(world, "POST", url, data={"decision": "reject", "comment": "No"})).status_code == 200
    again = await visit(world, "POST", url, data={"decision": "approve"})
    await world.engine.settle()
    assert again.status_code == 409 and "already been answered" in again.text and world.calls == ["tell", "rejected"]


async def test_a_waiting_form_shows_its_errors_and_then_takes_the_answers(world):
    url = await asking(world, "wait_for_form", {"fields": FIELDS}, "received")
    await world.advance("1 hour")
    page = await visit(world, "POST", url, data={"budget": "5"})
    assert page.status_code == 422 and 'id="error-email"' in page.text and 'value="5"' in page.text
    assert (await visit(world, "POST", url, data={"email": "ada@example.com"})).status_code == 200
    await world.engine.settle()
    assert world.calls == ["tell", "received"]


async def test_a_wait_that_timed_out_takes_no_answer(world):
    url = await asking(world, "wait_for_approval", {"timeout": "1 hour"}, "approved", "timed_out")
    await world.advance("3 hours")
    page = await visit(world, "POST", url, data={"decision": "approve"})
    assert page.status_code == 409 and "no longer" in page.text and world.calls == ["tell", "timed_out"]
