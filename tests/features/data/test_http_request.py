import pytest

from tests.support.receiver import DROP, Answer
from tests.support.steps import RECEIVER, call, step, trigger


def request(url=RECEIVER + "/act", **config):
    return step("act", "http_request", {"url": url, **config})


async def test_a_request_is_unsigned_and_its_answer_is_readable(world):
    world.receiver.answer("/act", Answer(201, {"id": 7}, {"X-Next": "b", "Set-Cookie": "s=hunter"}))
    query = {"q": "{{trigger.q}}", "tag": ["a", 2], "none": None, "api_key": "hunter"}
    read = ["{{act.outputs.status}}", "{{act.outputs.headers['x-next']}}", "{{act.outputs.body.id}}"]
    await world.apply(trigger(), request(RECEIVER + "/act?page=1", query=query), call("after", read))
    await world.send("go", {"q": "a&b c"})
    sent = world.receiver.requests[0]
    assert (sent.method, sent.query) == ("GET", "page=1&q=a%26b%20c&tag=a&tag=2&api_key=hunter")
    assert "webhook-signature" not in sent.headers and world.receiver.requests[1].json == [201, "b", 7]
    assert "hunter" not in str(await world.run())


@pytest.mark.parametrize(
    ("config", "content_type", "body"),
    [
        ({"body": {"a": [1]}}, "application/json", b'{"a":[1]}'),
        ({"form": {"a": "x&y", "b": True}}, "application/x-www-form-urlencoded", b"a=x%26y&b=true"),
        ({"text": "<a/>", "headers": {"Content-Type": "text/xml"}}, "text/xml", b"<a/>"),
    ],
)
async def test_each_kind_of_body(world, config, content_type, body):
    await world.apply(trigger(), request(method="POST", **config))
    await world.send()
    [sent] = world.receiver.requests
    assert (sent.headers["content-type"], sent.body) == (content_type, body)


@pytest.mark.parametrize(
    ("config", "cause"), [({"url": "/act"}, "names a connection"), ({"body": {}, "text": "a"}, "only one of")]
)
async def test_a_request_that_makes_no_sense_fails_unsent(world, config, cause):
    await world.apply(trigger(), request(**config))
    await world.send()
    assert cause in (await world.run())["error"]["message"] and not world.calls


async def test_a_path_lies_below_the_connections_base_url(world):
    settings = {"base_url": RECEIVER + "/v2/", "username": "ann", "password": "pw"}
    await world.api("PUT", "/connections/crm", {"kind": "http", "settings": settings})
    await world.apply(trigger(), request("{{trigger.path}}", connection="crm"))
    await world.send("go", {"path": "/users/1"})
    await world.send("go", {"path": "../admin"})
    assert (world.calls, await world.statuses()) == (["v2/users/1"], ["success", "error"])
    assert world.receiver.requests[0].headers["authorization"] == "Basic YW5uOnB3"


async def test_an_unanswered_post_is_never_sent_again(world):
    world.receiver.answer("/act", DROP, 200)
    await world.apply(trigger(), request(method="POST"))
    await world.send()
    await world.advance("1 day")
    assert (world.calls, (await world.step("act"))["status"]) == (["act"], "outcome_unknown")


async def test_an_unanswered_post_with_a_key_is_sent_again_with_that_key(world):
    world.receiver.answer("/act", DROP, 200)
    await world.apply(trigger(), request(method="POST", idempotency_header="Idempotency-Key"))
    await world.send()
    await world.advance("5 seconds")
    first, second = (sent.headers["idempotency-key"] for sent in world.receiver.requests)
    assert first == second and await world.statuses() == ["success"]


@pytest.mark.parametrize(("method", "calls", "status"), [("PUT", 2, "success"), ("PATCH", 1, "outcome_unknown")])
async def test_after_a_crash_only_a_repeatable_method_is_sent_again(world, method, calls, status):
    await world.apply(trigger(), request(method=method))
    await world.send(settle=False)
    await world.cut_short(world.receiver, 1)
    await world.advance("1 hour")
    assert (len(world.calls), (await world.step("act"))["status"]) == (calls, status)
