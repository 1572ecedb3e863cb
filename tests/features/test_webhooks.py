import time

import pytest
from standardwebhooks import Webhook

from tests.support.receiver import Answer
from tests.support.signing import new_secret
from tests.support.steps import RECEIVER, call, trigger


async def test_a_receiver_can_verify_the_signature_with_the_workspaces_secret(world):
    world.clock.instant = int(time.time() * 1000)  # the verifier reads the real clock
    await world.apply(trigger(), call("act", {"name": "Søren"}, {"method": "PUT", "headers": {"X-Team": 7}}))
    await world.send()
    [request] = world.receiver.requests
    secret = (await world.api("GET", "/webhook-secret"))["secret"]
    assert Webhook(secret).verify(request.body, request.headers) == {"name": "Søren"}
    assert (request.method, request.headers["x-team"], request.headers["content-type"]) == (
        "PUT",
        "7",
        "application/json",
    )


async def test_values_stay_data_in_the_url_and_the_headers(world):
    config = {"url": RECEIVER + "/users/{{trigger.v}}/x?q={{trigger.v}}", "headers": {"X-Note": "{{trigger.note}}"}}
    await world.apply(trigger(), call("act", {"v": "{{trigger.tag}}"}, config))
    await world.send("go", {"v": "../a?b=c&d", "note": "a\r\nX-Evil: 1", "tag": "{{trigger.v}}"})
    [request] = world.receiver.requests
    assert (request.path.count("/"), request.query.count("=")) == (3, 1)
    assert "x-evil" not in request.headers and request.json == {"v": "{{trigger.v}}"}


async def test_loopback_is_refused_unless_it_is_allowed(world):
    await world.restart(allow_hosts=())
    await world.apply(trigger(), call("act"))
    await world.send()
    assert "ENSUE_ALLOW_HOSTS" in (await world.run())["error"]["message"] and not world.calls


async def test_a_large_response_is_cut_and_marked(world):
    world.receiver.answer("/act", Answer(200, "x" * 300_000))
    await world.apply(trigger(), call("act"))
    await world.send()
    response = (await world.step("act"))["attempts"][0]["response"]
    assert (len(response["body"]), response["cut"]) == (256 * 1024, True)


async def test_credentials_are_sent_but_are_in_no_record(world):
    secret = new_secret()
    settings = {"base_url": RECEIVER, "token": "hunter-1", "headers": {"X-Plain": "hunter-2"}, "signing_secret": secret}
    await world.api("PUT", "/connections/crm", {"kind": "http", "settings": settings})
    config = {"url": RECEIVER + "/act?api_key=hunter-3", "connection": "crm", "headers": {"X-Api-Key": "hunter-4"}}
    world.clock.instant = int(time.time() * 1000)
    await world.apply(trigger(), call("act", config=config))
    await world.send()
    [request] = world.receiver.requests
    assert [request.headers[name] for name in ("authorization", "x-plain", "x-api-key")] == [
        "Bearer hunter-1",
        "hunter-2",
        "hunter-4",
    ]
    assert Webhook(secret).verify(request.body, request.headers) == {}
    assert "hunter" not in str([await world.run(), await world.listed("/connections")])
    assert not any(b"hunter-1" in path.read_bytes() for path in world.settings.home.iterdir() if path.is_file())


@pytest.mark.parametrize("path", ["/other", "/api-2", "/api/../other"])
async def test_credentials_go_only_to_their_own_service(world, path):
    await world.api(
        "PUT", "/connections/crm", {"kind": "http", "settings": {"base_url": RECEIVER + "/api", "token": "t"}}
    )
    await world.apply(trigger(), call("act", config={"url": "{{trigger.url}}", "connection": "crm"}))
    await world.send("go", {"url": RECEIVER + path})
    assert "base_url" in (await world.run())["error"]["message"] and not world.calls


async def test_a_401_breaks_the_connection_and_holds_its_runs_until_it_is_mended(world):
    def connection(token):
        return {"kind": "http", "settings": {"base_url": RECEIVER, "token": token}}

    world.receiver.answer("/act", 401, 200)
    await world.api("PUT", "/connections/crm", connection("old"))
    await world.apply(trigger(), call("act", config={"connection": "crm"}))
    await world.send()
    await world.send()
    await world.advance("2 days")
    assert (world.calls, await world.statuses()) == (["act"], ["snoozed", "snoozed"])
    assert "401" in (await world.listed("/connections"))[0]["broken"]
    await world.api("PUT", "/connections/crm", connection("new"))
    await world.engine.settle()
    assert [request.headers["authorization"] for request in world.receiver.requests[1:]] == ["Bearer new"] * 2
    assert await world.statuses() == ["success", "success"]


async def test_a_credential_that_the_answer_repeats_is_not_stored(world):
    world.receiver.answer("/act", Answer(200, {"you_sent": "Bearer a-long-token"}, {"X-Echo": "a-long-token"}))
    await world.api(
        "PUT", "/connections/crm", {"kind": "http", "settings": {"base_url": RECEIVER, "token": "a-long-token"}}
    )
    await world.apply(trigger(), call("act", config={"connection": "crm"}))
    await world.send()
    assert (await world.step("act"))["outputs"]["body"] == {"you_sent": "Bearer [hidden]"}
    assert "a-long-token" not in str(await world.run())


async def test_later_steps_read_inputs_as_they_were_sent(world):
    url = RECEIVER + "/act?keyword=a&author=b&key=c"
    await world.apply(trigger(), call("act", config={"url": url}), call("after", "{{act.inputs.url}}"))
    await world.send()
    assert world.bodies[1].endswith("?keyword=a&author=b&key=c")
    assert (await world.step("act"))["inputs"]["url"].endswith("?keyword=a&author=b&key=[hidden]")
