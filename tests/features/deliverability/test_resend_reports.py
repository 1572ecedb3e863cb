import json
from datetime import UTC, datetime

import pytest
from standardwebhooks import Webhook

from tests.features.deliverability.support import ANA, reported, send_mail, suppressed
from tests.support.signing import new_secret

SECRET = new_secret()
HARD = {"type": "Permanent", "subType": "General", "message": "No such mailbox"}


async def connect(world, **settings):
    await world.api("PUT", "/connections/resend", {"kind": "resend_reports", "settings": settings})
    return (await world.api("GET", "/report-urls"))["data"][0]["url"]


@pytest.fixture
async def url(world, smtp):
    return await connect(world, secret=SECRET)


async def post(world, url, kind, *, delivery="msg_1", secret=SECRET, age_s=0, expect=200, **data):
    body = json.dumps({"type": kind, "data": {"email_id": "4ef9-a417", "to": [ANA], **data}})
    seconds = world.clock.now() // 1000 - age_s
    signature = Webhook(secret).sign(delivery, datetime.fromtimestamp(seconds, UTC), body)
    headers = {"authorization": "", "svix-id": delivery, "svix-timestamp": str(seconds), "svix-signature": signature}
    response = await world.http.post(url, content=body, headers=headers)
    assert response.status_code == expect, response.text
    return response.json()


async def test_a_hard_bounce_suppresses_and_a_repeat_changes_nothing(world, smtp, url):
    await post(world, url, "email.bounced", message_id=await send_mail(world, smtp), bounce=HARD)
    assert await suppressed(world) == {ANA: "bounce"}
    await world.api("DELETE", f"/suppressions/{ANA}")
    await world.send(email=ANA)
    assert (await post(world, url, "email.bounced", bounce=HARD))["duplicate"]
    assert (await suppressed(world), await reported(world)) == ({}, ["email.bounced"])


async def test_deliveries_and_complaints_mark_the_message(world, smtp, url):
    await post(world, url, "email.delivered", message_id=await send_mail(world, smtp))
    await post(world, url, "email.complained", delivery="msg_2", message_id="<1@eu-west-1.amazonses.com>")
    assert await suppressed(world) == {ANA: "complaint"}
    assert await reported(world) == ["email.delivered", "email.complained"]


async def test_what_does_not_blame_one_address_suppresses_nobody(world, url):
    await post(world, url, "email.bounced", bounce={"type": "Temporary"})
    await post(world, url, "email.bounced", bounce=HARD, to=[ANA, "bo@example.com"])
    await post(world, url, "email.bounced", bounce=HARD | {"message": "550 5.7.26 Unauthenticated"})
    await post(world, url, "email.delivery_delayed")
    await post(world, url, "domain.updated", to=None)
    await post(world, url, "email.bounced", to=None, expect=422)
    assert await suppressed(world) == {}


async def test_a_wrong_stale_or_missing_signature_is_refused(world, url):
    await post(world, url, "email.complained", secret=new_secret(), expect=401)
    await post(world, url, "email.complained", age_s=301, expect=401)
    assert "svix-id is missing" in (await world.http.post(url, json={})).text
    assert await suppressed(world) == {}


async def test_a_url_is_known_before_the_secret_and_ends_with_its_connection(world):
    url = await connect(world)
    await post(world, url, "email.complained", expect=503)
    await world.advance("1 minute")
    assert await connect(world, secret=SECRET) == url
    await post(world, url, "email.sent")
    await post(world, url.replace("/resend/", "/ses/"), "email.sent", expect=404)
    await world.api("PUT", "/connections/resend", {"kind": "webhook_secret", "settings": {"secret": SECRET}})
    await post(world, url, "email.complained", expect=404)
    await world.api("DELETE", "/connections/resend")
    assert await connect(world, secret=SECRET) != url
    await post(world, url, "email.complained", expect=404)
