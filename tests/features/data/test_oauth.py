import asyncio
from urllib.parse import parse_qs

from ensue.core import connections
from ensue.engine.upkeep import apply_retention
from ensue.features.data.credentials import authorized_request
from ensue.features.data.tables import Grant
from ensue.outbound.transports import HttpRequest
from tests.support.receiver import DROP, Answer
from tests.support.steps import RECEIVER, call, step, trigger

POST = step("act", "http_request", {"url": "/act", "method": "POST", "connection": "crm"})


def issued(number):
    return Answer(200, {"access_token": f"hunter-a{number}", "refresh_token": f"hunter-r{number}", "expires_in": 3600})


async def connect(world, **more):
    world.receiver.answer("/token", *map(issued, range(1, 9)))
    settings = {"base_url": RECEIVER, "token_url": RECEIVER + "/token", "client_id": "id", "client_secret": "hunter-s"}
    await world.api("PUT", "/connections/crm", {"kind": "http", "settings": settings | more})


def grants(world):
    return [parse_qs(sent.body.decode()) for sent in world.receiver.requests if sent.path == "/token"]


def bearers(world):
    return [sent.headers["authorization"][-2:] for sent in world.receiver.requests if sent.path == "/act"]


async def test_client_credentials_give_a_token_that_serves_until_it_expires(world):
    await connect(world, scope="read")
    await world.apply(trigger(), call("act", config={"connection": "crm"}))
    for pause in ("30 minutes", "30 minutes", "0 seconds"):
        await world.send()
        await world.advance(pause)
    assert bearers(world) == ["a1", "a1", "a2"]
    assert grants(world) == [{"grant_type": ["client_credentials"], "scope": ["read"]}] * 2
    assert world.receiver.requests[0].headers["authorization"] == "Basic aWQ6aHVudGVyLXM="


async def test_a_rotating_token_is_spent_once_and_outlives_a_restart_and_a_save(world):
    await connect(world, refresh_token="hunter-r0", client_auth="body")
    await world.apply(trigger(), POST)
    await world.send_together(*[{"name": "go"}] * 15)
    await connect(world, refresh_token="hunter-r0", client_auth="body")
    await world.restart(downtime="2 hours")
    await world.send_together(*[{"name": "go"}] * 15)
    assert [grant["refresh_token"] for grant in grants(world)] == [["hunter-r0"], ["hunter-r1"]]
    assert grants(world)[0]["client_secret"] == ["hunter-s"] and await world.statuses() == ["success"] * 30


async def test_two_processes_refresh_once_between_them(worlds):
    await connect(worlds[0], refresh_token="hunter-r0")
    connection = await worlds[0].engine.read(lambda tx: connections.find(tx, 1, "crm"))
    request = HttpRequest("GET", "/act", {})
    await asyncio.gather(
        *(authorized_request(w.engine.services, w.engine.write, connection, request) for w in worlds * 5)
    )
    assert (len(grants(worlds[0])), bearers(worlds[0])) == (1, ["a1"] * 10)


async def test_a_401_refreshes_and_no_token_reaches_a_record(world):
    await connect(world, refresh_token="hunter-r0")
    world.receiver.answer("/act", 401, Answer(200, {"echo": "hunter-a2"}))
    await world.apply(trigger(), POST)
    await world.send()
    assert (bearers(world), await world.statuses()) == (["a1", "a2"], ["success"])
    assert "hunter" not in str([await world.run(), await world.listed("/connections")])
    assert "hunter" not in str(await world.engine.read(lambda tx: tx.fetch(Grant, [(1,)])))


async def test_a_second_401_breaks_the_connection(world):
    await connect(world)
    world.receiver.answer("/act", 401)
    await world.apply(trigger(), POST)
    await world.send()
    await world.advance("1 day")
    assert bearers(world) == ["a1", "a2"] and "401" in (await world.listed("/connections"))[0]["broken"]


async def test_a_refused_grant_breaks_the_connection_until_it_is_mended(world):
    await connect(world, refresh_token="hunter-r0")
    world.receiver.answer("/token", Answer(400, {"error": "invalid_grant", "error_description": "hunter-r0 is spent"}))
    await world.apply(trigger(), POST)
    await world.send()
    assert (await world.listed("/connections"))[0]["broken"] == "The token URL answered 400 (invalid_grant)"
    await connect(world, refresh_token="another")
    await world.engine.settle()
    assert await world.statuses() == ["success"]


async def test_a_token_url_that_is_down_only_delays_a_post(world):
    await connect(world)
    world.receiver.answer("/token", DROP, 503, issued(1))
    await world.apply(trigger(), POST)
    await world.send()
    await world.advance("2 minutes")
    assert (bearers(world), (await world.step("act"))["status"]) == (["a1"], "success")


async def test_the_token_url_is_guarded(world):
    await world.restart(allow_hosts=())
    await connect(world)
    await world.apply(trigger(), POST)
    await world.send()
    assert "ENSUE_ALLOW_HOSTS" in (await world.run())["error"]["message"] and not world.calls


async def test_retention_forgets_only_the_tokens_of_credentials_that_are_gone(world):
    for refresh_token in ("old", "new"):
        await connect(world, refresh_token=refresh_token)
        await world.apply(trigger(), POST)
        await world.send()
    await world.advance("100 days")
    await apply_retention(world.engine)
    assert len(await world.engine.read(lambda tx: tx.fetch(Grant, [(1,)]))) == 1
    await world.send()
    assert grants(world)[-1]["refresh_token"] == ["hunter-r1"]
