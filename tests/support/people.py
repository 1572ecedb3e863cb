"""People and keys, each with a client of its own."""

import httpx

from ensue.api.app import with_event_shortcut

PASSWORD = "correct horse battery"
SITE = "https://ensue.example"


def browser(world, address="203.0.113.1", **headers):
    """It keeps cookies, and says that it is on Ensue's own pages. `address` is only what the application is told."""
    transport = httpx.ASGITransport(with_event_shortcut(world.app), client=(address, 1))
    return httpx.AsyncClient(transport=transport, base_url=f"{SITE}/api/v1", headers={"origin": SITE, **headers})


def holder(world, key):
    return browser(world, authorization=f"Bearer {key}")


async def accept(world, link, password=PASSWORD, name="Ana Ruiz", **more):
    theirs = browser(world)
    answer = await theirs.post(link, data={"name": name, "password": password, **more})
    assert (answer.status_code, answer.headers.get("location")) == (303, "/"), answer.text
    return theirs


async def joined(world, email="ana@example.com", role="owner", **more):
    return await accept(world, (await world.api("POST", "/people", {"email": email, "role": role, **more}))["link"])


async def login(client, email="ana@example.com", password=PASSWORD, **more):
    return await client.post("/login", json={"email": email, "password": password, **more})


async def status(client, path="/me"):
    return (await client.get(path)).status_code
