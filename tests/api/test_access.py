import re

import pytest

from ensue.assembly.engine import build_engine
from ensue.settings import SettingsError

OPEN_ROUTES = {("GET", "/healthz"), ("GET", "/readyz"), ("POST", "/api/v1/login")}


def routes(world):
    paths = world.app.openapi()["paths"]
    return [(method.upper(), path, operation) for path in paths for method, operation in paths[path].items()]


async def ask(world, method, path, key):
    url = "http://ensue" + re.sub(r"\{.*?\}", "1", path)
    return await world.http.request(method, url, headers={"authorization": key and f"Bearer {key}"})


async def test_every_route_declares_a_permission_and_enforces_it(world):
    keys = {
        role: (await world.api("POST", "/keys", {"name": role, "role": role}))["key"]
        for role in ("viewer", "sender", "manager")
    }
    granted = {
        "viewer": {"self", "read"},
        "sender": {"self", "send_events"},
        "manager": {"self", "read", "send_events", "edit_records", "manage_automations"},
    }
    guarded = [route for route in routes(world) if route[:2] not in OPEN_ROUTES and "{token}" not in route[1]]
    assert len(guarded) > 30
    for method, path, operation in guarded:
        assert "x-permission" in operation, f"{method} {path} declares no permission"
        assert (method == "GET") or operation["x-permission"] != "read", f"{method} {path} lets a viewer write"
        for key in ("", "wrong"):
            assert (await ask(world, method, path, key)).status_code == 401, f"{method} {path}"
        for role, key in keys.items():
            status = (await ask(world, method, path, key)).status_code
            assert (status == 403) != (operation["x-permission"] in granted[role]) and status < 500, f"{method} {path}"


async def test_a_route_without_a_key_needs_a_signed_link(world):
    for method, path, _ in routes(world):
        if "{token}" in path:
            assert (await ask(world, method, path, "")).status_code == 404, f"{method} {path}"


async def test_no_route_is_hidden_from_that_check(world):
    def leaves(router):
        for route in router.routes:
            inner = getattr(route, "original_router", None)
            yield from leaves(inner) if inner else [route]

    assert len(list(leaves(world.app))) == len(routes(world))


async def test_a_revoked_key_stops_working_and_the_last_owner_cannot_be_revoked(world):
    [owner] = await world.listed("/keys")
    created = await world.api("POST", "/keys", {"name": "shop", "role": "viewer"})
    assert (await ask(world, "GET", "/api/v1/runs", created["key"])).status_code == 200
    await world.api("DELETE", f"/keys/{created['id']}")
    assert (await ask(world, "GET", "/api/v1/runs", created["key"])).status_code == 401
    assert created["key"] not in str(await world.listed("/keys"))
    await world.api("DELETE", f"/keys/{owner['id']}", expect=409)


async def test_another_secret_key_is_refused_at_start(world):
    with pytest.raises(SettingsError, match="another secret key"):
        await world.restart(secret_key="x" * 40)
    world.engine = build_engine(type(world.settings)(world.settings.home, world.settings.database_url))


async def test_a_trailing_slash_does_not_redirect_a_key_to_plain_http(world):
    assert (await world.http.get("/runs/", headers={"x-forwarded-proto": "https"})).status_code == 404
