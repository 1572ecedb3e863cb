import hmac
from base64 import b64encode
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from standardwebhooks import Webhook

from tests.features.inbound.support import payloads, starts, url_of, visit
from tests.support.signing import new_secret
from tests.support.steps import call, delay, trigger


async def hook(world, settings=None, *, on=True, **config):
    await world.apply(starts("webhook", settings, **config), call("act", {"n": "{{trigger.n ?? 0}}"}), on=on)
    return await url_of(world)


async def keep_secret(world, secret):
    await world.api("PUT", "/connections/sender", {"kind": "webhook_secret", "settings": {"secret": secret}})


async def test_any_kind_of_body_becomes_a_payload(world):
    url = await hook(world)
    for options in (
        {"content": b'{"n": 0.10000000000000000001}', "headers": {"content-type": "application/json"}},
        {"json": [1, 2], "params": {"source": "shop"}},
        {"data": {"n": "ø", "tag": ["a", "b"]}, "params": {"n": "ignored"}},
        {"data": {"n": "1"}, "files": {"scan": ("a.txt", b"abc")}},
        {"content": b'{"n": 2}', "headers": {"content-type": "application/x-www-form-urlencoded"}},
        {"content": b"hello"},
        {},
    ):
        assert (await visit(world, "POST", url, **options)).status_code == 202
    assert await payloads(world) == [
        {"n": Decimal("0.10000000000000000001")},
        {"source": "shop", "body": [1, 2]},
        {"n": "ø", "tag": ["a", "b"]},
        {"n": "1", "scan": {"filename": "a.txt", "size": 3}},
        {"n": 2},
        {"body": "hello"},
        {},
    ]
    assert await world.statuses() == ["success"] * 7


async def test_bad_requests_and_gets_store_nothing(world):
    url = await hook(world, {"email": "who.email"})
    for status, cause, kind, body in (
        (400, "invalid JSON", "application/json", b"{"),
        (413, "1 MB", "application/json", b" " * (2**20 + 1)),
        (413, "1 MB", "text/plain", b"\x01" * 2**19),
        (422, "UTF-8", "text/plain", b"\xff"),
        (422, "UTF-8", "application/x-www-form-urlencoded", b"a=%ff"),
        (422, "form", "multipart/form-data", b"x"),
        (422, "form", "multipart/form-data; boundary=b", b"nonsense"),
        (422, "who.email", "application/json", b'{"who": {"email": "nobody"}}'),
    ):
        response = await visit(world, "POST", url, content=body, headers={"content-type": kind})
        assert (response.status_code, cause in response.text) == (status, True), response.text
    assert [(await visit(world, method, url)).status_code for method in ("GET", "HEAD")] == [200, 200]
    assert await payloads(world) == []


async def test_a_delivery_names_its_subject_and_meets_the_condition_and_once_per(world):
    url = await hook(world, {"email": "who.email"}, condition="n > 0", once_per="n")
    for n in (1, 1, 0):
        await visit(world, "POST", url, json={"n": n, "who": {"email": " Ada@Example.com"}, "customerId": 7})
    assert await world.outcomes() == ["started", "already_handled", "condition_not_met"]
    assert await world.run(contact="ada@example.com", account="7")


@pytest.mark.parametrize(
    ("settings", "options"),
    [
        ({}, {"headers": {"webhook-id": "a"}}),
        ({}, {"headers": {"Idempotency-Key": "a" * 500}}),
        ({"id_header": "X-Delivery"}, {"headers": {"x-delivery": "a"}}),
        ({"id_path": "event.id"}, {"json": {"event": {"id": 0}}}),
    ],
)
async def test_a_repeat_counts_once_for_each_trigger(world, settings, options):
    await world.apply(starts("webhook", settings), starts("webhook", settings, key="other"), call("act"))
    urls = [await url_of(world, number=number) for number in (0, 0, 1)]
    assert [(await visit(world, "POST", url, **options)).json()["duplicate"] for url in urls] == [False, True, False]


async def test_deliveries_are_kept_while_off_and_run_in_order_once_on(world):
    url = await hook(world, on=False)
    for n in range(3):
        assert (await visit(world, "POST", url, json={"n": n})).status_code == 202
    await world.restart()
    await world.engine.settle()
    assert not world.calls
    await world.api("POST", "/automations/flow/on")
    await world.engine.settle()
    runs = [await world.api("GET", f"/runs/{run['id']}") for run in await world.listed("/runs")]
    assert [run["steps"][-1]["inputs"]["body"]["n"] for run in runs] == [0, 1, 2]


async def test_a_standard_signature_is_checked_by_the_engines_clock(world):
    await keep_secret(world, secret := new_secret())
    url = await hook(world, {"connection": "sender"})

    async def send(key=secret, age=0, body='{"n":1}', **changes):
        stamp = world.clock.now() // 1000 - age
        signature = Webhook(key).sign("msg", datetime.fromtimestamp(stamp, UTC), '{"n":1}')
        headers = {"webhook-id": "msg", "webhook-timestamp": str(stamp), "webhook-signature": f"v1,old {signature}"}
        return (await visit(world, "POST", url + "?unsigned=1", content=body, headers=headers | changes)).status_code

    refused = await send(new_secret()), await send(age=301), await send(age=-301), await send(body='{"n":2}')
    assert {*refused, await send(**{"webhook-timestamp": "soon"}), await send(**{"webhook-signature": ""})} == {401}
    assert await payloads(world) == []
    assert await send(age=300) == 202
    assert await payloads(world) == [{"n": 1}]
    await keep_secret(world, replaced := new_secret())
    assert await send(replaced) == 202
    await world.api("DELETE", "/connections/sender")
    await world.advance("1 second")
    assert await send(replaced) == 503


@pytest.mark.parametrize("encoding", ["hex", "base64"])
async def test_a_plain_hmac_is_checked(world, encoding):
    await keep_secret(world, "hush")
    settings = {"signature_header": "X-Signature", "signature_encoding": encoding, "signature_prefix": "sha256="}
    url = await hook(world, {"connection": "sender", **settings})
    digest = hmac.digest(b"hush", b"{}", "sha256")
    good = (digest.hex() if encoding == "hex" else b64encode(digest).decode()).encode()
    for signature, status in ((b"sha256=" + good, 202), (good, 401), (b"\xe9", 401)):
        response = await visit(world, "POST", url, content=b"{}", headers={"x-signature": signature})
        assert response.status_code == status


async def test_a_url_outlives_versions_but_not_replacing_removing_or_archiving(world):
    async def status(url):
        return (await visit(world, "POST", url)).status_code

    first = await hook(world)
    assert await hook(world, condition="true") == first
    assert [await status(url) for url in (first, first[:-1], first.replace("/hooks/", "/services/"))] == [202, 404, 404]
    second = (await world.api("POST", "/automations/flow/triggers/replace-urls"))["data"][0]["url"]
    assert (await status(first), await status(second)) == (404, 202)
    await world.apply(trigger(), call("act"))
    assert await status(second) == 404
    assert await status(await hook(world)) == 202
    await world.api("POST", "/automations/flow/archive")
    assert await status(second) == 404


@pytest.mark.parametrize(
    ("kind", "settings", "cause"),
    [
        ("webhook", {"signature_header": "X-Signature"}, "needs 'connection'"),
        ("web_service", {"timeout": "1 hour"}, "5 minutes"),
        ("chat", {"title": "Help"}, "reply"),
        ("poll", {"url": "https://example.com", "every": "1 second"}, "10 seconds"),
        ("poll", {"url": "https://example.com", "paging": {"type": "cursor", "path": "next"}}, "needs 'parameter'"),
    ],
)
async def test_settings_that_cannot_work_are_refused(world, kind, settings, cause):
    document = {"name": "flow", "steps": [starts(kind, settings), call("act")]}
    assert cause in (await world.api("POST", "/automations", document, expect=422))["detail"]


async def test_a_web_service_answers_with_the_outputs_and_a_repeat_gets_the_same(world):
    await world.apply(starts("web_service"), call("act"), outputs={"twice": "{{trigger.n * 2}}"}, on=False)
    url = await url_of(world)
    world.engine.start()

    async def ask(n):
        response = await visit(world, "POST", url, json={"n": n}, headers={"idempotency-key": "k"})
        return response.status_code, response.json().get("twice")

    assert await ask(1) == (503, None)
    await world.api("POST", "/automations/flow/on")
    assert (await ask(2), await ask(3)) == ((200, 4), (200, 4))
    await world.api("POST", "/automations/flow/off")
    assert await ask(4) == (200, 4) and world.calls == ["act"]


async def test_a_web_service_that_has_no_answer_gives_away_nothing(world):
    world.receiver.answer("/private", 400)
    await world.apply(starts("web_service", condition="private > 0", once_per="private"), call("private"))
    url = await url_of(world)
    world.engine.start()
    responses = [await visit(world, "POST", url, json={"private": n}) for n in (0, 1, 1)]
    assert [response.status_code for response in responses] == [422, 502, 409]
    assert not any("private" in response.text for response in responses)


async def test_a_web_service_that_times_out_names_the_run(world):
    await world.apply(starts("web_service", {"timeout": "10 ms"}), delay("pause", "1 day"))
    world.engine.start()
    response = await visit(world, "POST", await url_of(world))
    assert (response.status_code, response.json()) == (202, {"run_id": (await world.run())["id"], "status": "running"})
