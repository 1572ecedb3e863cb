from tests.support.steps import step

ADA, BOB = "+14155550134", "+14155550135"


def text(key="text", **config):
    return step(key, "send_sms", {"body": key, **config})


async def contact(world, **fields):
    return await world.api("POST", "/contacts", fields)


async def put(world, kind, record_id, **fields):
    stored = await world.api("PUT", f"/records/{kind}/{record_id}", {"from": ADA, "verified": True, **fields})
    await world.engine.settle()
    return stored


async def says(world, record_id, body, **fields):
    return await put(world, "message", record_id, **{"channel": "sms", "body": body, **fields})


async def sent(world):
    return [(message["text"], message["at"][5:16]) for message in await world.listed("/messages")]


async def results(world, key="text"):
    runs = [await world.api("GET", f"/runs/{run['id']}") for run in await world.listed("/runs")]
    steps = [step for run in runs for step in run["steps"] if step["key"] == key]
    return [step["outputs"]["reason"] if step["status"] == "skipped" else step["status"] for step in steps]
