from ensue.engine import deadlines
from tests.support.people import SITE, holder, status
from tests.support.steps import mail, trigger


async def second(world):
    return holder(world, (await world.api("POST", "/workspaces", {"name": "Second"}))["key"])


async def test_only_the_first_workspace_sees_the_whole_server(world):
    await world.api("POST", "/workspaces", {"name": "Nowhere", "timezone": "Mars/Base"}, expect=422)
    theirs = await second(world)
    assert [each["name"] for each in await world.listed("/workspaces")] == ["Default", "Second"]
    assert (await theirs.post("/workspaces", json={"name": "Third"})).status_code == 403
    assert [await status(theirs, path) for path in ("/workspaces", f"{SITE}/metrics", "/keys")] == [403, 403, 200]
    assert [each["actor"] for each in (await theirs.get("/audit")).json()["data"]] == ["operator"]


async def test_settings_are_checked_and_a_new_zone_resets_deadlines(world, monkeypatch):
    resets = []
    monkeypatch.setattr(deadlines, "reset_all", lambda tx, workspace_id: resets.append(workspace_id))
    await world.api("PATCH", "/workspace", {"phone_country": "UK"}, expect=422)
    await world.api("PATCH", "/workspace", {"phone_country": "gb", "timezone": "UTC"})
    assert (await world.api("PATCH", "/workspace", {"timezone": "Europe/London"}))["phone_country"] == "GB"
    assert (await world.api("PATCH", "/workspace", {"phone_country": None}))["phone_country"] is None
    assert resets == [1]


async def test_the_operators_mail_server_and_domains_are_not_shared(world, mailserver):
    await world.restart(smtp_url=mailserver.url, allow_hosts=())
    theirs, document = await second(world), {"name": "flow", "steps": [trigger(), mail("hello")]}
    assert (await theirs.post("/automations?on=true", json=document)).is_success
    await theirs.post("/events", json={"name": "go", "email": "cy@example.com"})
    await world.engine.settle()
    assert [run["status"] for run in (await theirs.get("/runs")).json()["data"]] == ["success"]
    await theirs.put("/connections/own", json={"kind": "smtp", "settings": {"url": mailserver.url}})
    assert "not a public address" in (await theirs.post("/connections/own/check")).json()["detail"]
    await theirs.post("/automations/flow/off")
    assert "example.com is not verified" in (await theirs.post("/automations/flow/on")).text
    await theirs.post("/domains", json={"name": "example.com", "trusted": True})
    assert (await theirs.post("/automations/flow/on")).is_success
    await theirs.post("/events", json={"name": "go", "email": "cy@example.com"})
    await world.engine.settle()
    assert "not a public address" in (await theirs.get("/runs")).json()["data"][0]["error"]["message"]
    assert mailserver.messages == []
