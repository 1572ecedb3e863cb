import re

from ensue.core.access import Actor
from ensue.core.workspaces import update_workspace
from ensue.engine import auditing
from ensue.routing import router
from tests.support.people import joined
from tests.support.steps import call, trigger

# Events are their own log, and a sign-in writes its own entry.
NOT_WRAPPED = {"send_event", "send_events", "resend_send_event", "login"}


async def test_no_changing_route_is_left_out(world, monkeypatch):
    wrapped = []

    def audited(keyring, actor, name, targets):
        wrapped.append(name)
        return auditing.audited(keyring, actor, name, targets)

    monkeypatch.setattr(router, "audited", audited)
    changing = set()
    for path, operations in world.app.openapi()["paths"].items():
        for method, operation in operations.items():
            if method != "get" and "{token}" not in path:
                values = {each["name"]: each["schema"].get("enum", "1")[0] for each in operation.get("parameters", ())}
                url = re.sub(r"\{(.*?)\}", lambda name, values=values: values[name[1]], path)
                asked = [each["name"] for each in operation.get("parameters", ()) if each.get("required")]
                query = {name: values[name] for name in asked if f"{{{name}}}" not in path}
                await world.http.request(method, f"http://ensue{url}", json={}, params=query)
                changing.add(operation["operationId"])
    assert len(changing) > 100 and changing - set(wrapped) == NOT_WRAPPED


async def test_an_entry_says_who_did_what_and_can_be_found(world):
    ana = await joined(world)
    await world.advance("1 hour")
    await world.apply(trigger(), call("a"))
    await ana.post("/automations/flow/run")
    await world.send()
    await ana.post("/automations/missing/off")
    segment = (await world.http.post("http://ensue/resend/segments", json={"name": "VIP"})).json()
    log = await world.listed("/audit", since="2027-03-01T10:00:00Z")
    assert [(each["actor"], each["operation"], each["targets"]) for each in log] == [
        ("Owner", "apply_automation", {"name": "flow", "on": "True"}),
        ("Ana Ruiz", "run_now", {"name": "flow"}),
        ("Owner", "resend_create_segment", {"id": segment["id"]}),
    ]
    assert await world.listed("/audit", target="flow", actor="Ana Ruiz") == [log[1]]
    assert await world.listed("/audit", operation="run_now", until="2027-03-01T10:00:00Z") == []
    first = await world.api("GET", "/audit", limit=1)
    assert (await world.api("GET", "/audit", limit=1, cursor=first["next"]))["data"] == [log[1]]


async def test_a_change_does_not_commit_without_its_entry(world, monkeypatch):
    monkeypatch.setattr(auditing.Operation, "record", lambda *_: 1 / 0)
    await world.api("PATCH", "/workspace", {"name": "Changed"}, expect=500)
    assert (await world.api("GET", "/workspace"))["name"] == "Default"


async def test_no_address_or_number_is_kept(world):
    contact = await world.api("POST", "/contacts", {"email": "cy@example.com", "phone": "+14155550134"})
    await world.api("POST", "/suppressions", {"email": "cy@example.com"})
    await world.api("DELETE", "/suppressions/cy@example.com")
    await world.api("PUT", "/accounts/+14155550134", {"name": "Cy"})
    await world.api("DELETE", "/contacts/cy@example.com")
    log = await world.listed("/audit")
    assert len(log) == 5 and "cy@" not in str(log) and "5550134" not in str(log)
    assert await world.listed("/audit", target=contact["id"]) == [log[0], log[4]]
    assert log[2] in await world.listed("/audit", target="Cy@example.com")


async def test_a_tool_writes_one_entry_as_its_actor(world):
    actor = Actor(1, "key_1", label="Assistant")
    with auditing.audited(world.engine.services.keyring, actor, "rename", {}, via="mcp"):
        for name in ("A", "B"):
            await world.engine.write(lambda tx, name=name: update_workspace(tx, actor, name, None))
    assert [(each["actor"], each["via"]) for each in await world.listed("/audit")] == [("Assistant", "mcp")]
