import asyncio

import pytest

ADA = "ada@example.org"
EMAIL = {"from": "shop@example.com", "to": [ADA], "subject": "Receipt", "text": "Paid"}


@pytest.mark.parametrize("path", ["/contacts", "/segments/all/contacts"])
async def test_a_list_pages_both_ways(call, path):
    await call("POST", "/segments", {"name": "all"})
    people = [{"email": f"p{n}@example.org", "segments": ["all"]} for n in range(5)]
    ids = [(await call("POST", "/contacts", person))["id"] for person in people][::-1]

    async def page(**query):
        found = await call("GET", path, **query)
        return [each["id"] for each in found["data"]], found["has_more"]

    assert await page() == (ids, False)
    assert await page(limit=2) == (ids[:2], True)
    assert await page(limit=2, after=ids[2]) == (ids[3:], False)
    assert await page(limit=2, before=ids[3]) == (ids[1:3], True)
    assert await page(limit=2, before=ids[2]) == (ids[:2], False)
    for query in ({"limit": 101}, {"after": "a", "before": "b"}):
        await call("GET", path, expect=422, **query)


async def test_refusals_have_resends_shape(world, call):
    assert (await call("GET", "/broadcasts", expect=404)).keys() == {"statusCode", "name", "message"}
    assert (await call("PUT", "/segments", expect=405))["name"] == "method_not_allowed"
    assert "filter" in (await call("POST", "/segments", {"name": "a", "filter": {}}, expect=422))["message"]
    await call("POST", "/contact-properties", {"key": "seats", "type": "number"})
    await call("POST", "/contacts", {"email": ADA, "properties": {"seats": "3"}}, expect=422)
    await call("POST", "/contacts", {"email": ADA, "segments": ["none"]}, expect=404)
    assert (await call("GET", "/contacts"))["data"] == []
    assert "detail" in await world.api("GET", "/broadcasts", expect=404)


async def test_creating_a_contact_again_undoes_no_opt_out(call):
    await call("POST", "/contacts", {"email": ADA, "unsubscribed": True})
    await call("POST", "/contacts", {"email": ADA, "unsubscribed": False, "first_name": "Ada"})
    expected = {"unsubscribed": True, "first_name": "Ada", "created_at": "2027-03-01 09:00:00.000000+00"}
    assert expected.items() <= (await call("GET", f"/contacts/{ADA}")).items()
    await call("PATCH", f"/contacts/{ADA}", {"unsubscribed": False, "first_name": None})
    assert {"unsubscribed": False, "first_name": None}.items() <= (await call("GET", f"/contacts/{ADA}")).items()


async def last_event(call, email):
    return (await call("GET", "/emails/" + (await call("POST", "/emails", email))["id"]))["last_event"]


async def test_consent_applies_to_an_email(world, call, mailserver):
    await world.restart(smtp_url=mailserver.url)
    await call("POST", "/topics", {"name": "News", "default_subscription": "opt_in"})
    await call("POST", "/contacts", {"email": ADA, "unsubscribed": True})
    assert await last_event(call, EMAIL | {"topic_id": "News"}) == "suppressed"
    assert await last_event(call, EMAIL) == "sent"
    await call("POST", "/suppressions", {"email": ADA})
    assert await last_event(call, EMAIL) == "suppressed"
    assert len(mailserver.messages) == 1
    assert (await call("GET", "/automations"))["data"] == []


async def test_an_email_outlives_a_restart_and_is_never_sent_twice(world, call, mailserver):
    await world.restart(smtp_url=mailserver.url)
    mailserver.answer_rcpt(451, 250)
    sent = await call("POST", "/emails", EMAIL, key="k")
    assert (await call("GET", f"/emails/{sent['id']}"))["last_event"] == "queued"
    await world.restart()
    await world.advance("1 minute")
    assert await call("POST", "/emails", EMAIL, key="k") == sent
    refusal = await call("POST", "/emails", EMAIL | {"text": "Other"}, key="k", expect=409)
    assert refusal["name"] == "invalid_idempotent_request" and len(mailserver.messages) == 1


async def test_an_email_takes_a_published_template(call):
    variables = [{"key": "N", "type": "number"}]
    content = {"from": "a@example.com", "subject": "Order {{{N}}}", "html": "<p>{{{N}}}</p>", "variables": variables}
    await call("POST", "/templates", {"name": "Order", "alias": "order", **content})
    email = {"to": ADA, "template": {"id": "order", "variables": {"N": 7}}, "tags": [{"name": "a", "value": "b"}]}
    assert "publish" in (await call("POST", "/emails", email, expect=422))["message"]
    await call("POST", "/templates/order/publish")
    assert "N" in (await call("POST", "/emails", email | {"template": {"id": "order"}}, expect=422))["message"]
    shown = await call("GET", "/emails/" + (await call("POST", "/emails", email))["id"])
    assert (shown["subject"], shown["last_event"], shown["tags"]) == ("Order 7", "test_inbox", email["tags"])


async def test_a_batch_is_sent_or_refused_whole(world, call):
    await call("POST", "/emails/batch", [EMAIL, EMAIL | {"to": "nobody"}], expect=422)
    assert await world.listed("/messages") == []
    first, again = [await call("POST", "/emails/batch", [EMAIL, EMAIL], key="k") for _ in range(2)]
    assert first == again and len(first["data"]) == len(await world.listed("/messages")) == 2


async def test_an_erased_contacts_email_is_gone(call):
    await call("POST", "/contacts", {"email": ADA})
    sent = await call("POST", "/emails", EMAIL)
    await call("DELETE", f"/contacts/{ADA}")
    assert ADA not in str([await call("GET", f"/emails/{sent['id']}"), await call("GET", "/emails")])


async def test_what_cannot_be_sent_is_refused_not_dropped(world, call):
    cases = {"cc": ADA, "bcc": [ADA], "headers": {"X-A": "b"}, "scheduled_at": "in 1 min", "to": [ADA, "b@example.org"]}
    for name, value in (*cases.items(), ("from", "nobody"), ("subject", None), ("text", None), ("reply_to", "x")):
        assert name in (await call("POST", "/emails", EMAIL | {name: value}, expect=422))["message"]
    assert await world.listed("/runs") == []
    await call("POST", "/emails", EMAIL | {"cc": [], "attachments": None})


async def test_emails_that_come_together_each_get_their_own_answer_and_go_once(world, mailserver):
    await world.restart(smtp_url=mailserver.url)
    world.engine.start()

    async def post(n):
        email = EMAIL | {"to": f"p{n}@example.org"} | ({"topic_id": "none"} if n == 3 else {})
        return await world.http.post("http://ensue/resend/emails", json=email, headers={"idempotency-key": str(n)})

    answers = await asyncio.gather(*(post(n // 2) for n in range(16)))
    assert [answer.status_code for answer in answers] == [200] * 6 + [404] * 2 + [200] * 8
    assert [answer.json() for answer in answers[::2]] == [answer.json() for answer in answers[1::2]]
    assert len(await world.listed("/runs")) == 7
    await mailserver.until(7)
    assert sorted(each.recipients for each in mailserver.messages) == [
        [f"p{n}@example.org"] for n in range(8) if n != 3
    ]
