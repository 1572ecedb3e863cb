"""What needs a person."""

from tests.support.steps import call, each, step, trigger, when

ASK = step("ask", "wait_for_approval", {"title": "Go on?", "timeout": "1 day"})


async def failures(world):
    listed = [run["id"] for run in await world.listed("/runs", needs="failure")]
    assert (await world.api("GET", "/attention"))["failures"] == len(listed)
    return listed


async def test_a_failure_needs_a_person_until_it_is_dismissed_or_restarted(world):
    await world.apply(trigger(), call("out", config={"url": "{{trigger.url}}"}))
    await world.api("POST", "/automations/flow/test", {"payload": {"url": "nowhere"}})
    for _ in range(2):
        await world.send(payload={"url": "nowhere"})
    first, second = await failures(world)

    await world.api("POST", f"/runs/{first}/dismiss")
    await world.api("POST", f"/runs/{second}/restart", {"step": "out", "test": True})
    assert await failures(world) == [second]

    await world.api("POST", f"/runs/{first}/retry")
    restarted = await world.api("POST", f"/runs/{second}/restart", {"step": "out"})
    await world.engine.settle()
    assert await failures(world) == [first, restarted["id"]]
    assert (await world.api("POST", "/runs/bulk", {"action": "dismiss", "needs": "failure"}))["done"] == 2
    assert await failures(world) == []


async def test_questions_are_listed_while_they_wait_and_only_within_a_location(world):
    await world.apply(trigger(), ASK)
    for place in ("north", "south"):
        await world.api("PUT", f"/locations/{place}", {})
        await world.api("POST", "/contacts", {"email": f"{place}@example.com", "location_id": place})
        await world.send(email=f"{place}@example.com")
    south, north = await world.listed("/questions")
    assert (north["title"], north["kind"]) == ("Go on?", "approval")
    assert (
        "Only a run that failed" in (await world.api("POST", f"/runs/{north['run_id']}/dismiss", expect=409))["detail"]
    )

    made = await world.api("POST", "/keys", {"name": "South", "role": "manager", "locations": ["south"]})
    world.http.headers["authorization"] = f"Bearer {made['key']}"
    assert await world.listed("/questions") == [south | {"title": None}]
    names = await world.api("GET", "/customer-names", contact=[north["contact_id"], south["contact_id"]])
    assert names["contacts"] == {south["contact_id"]: "south@example.com"}
    await world.advance("1 day")
    assert await world.listed("/questions") == []


async def test_a_path_tallies_each_step_and_its_items_can_be_listed(world):
    loop = each("all", "{{trigger.urls}}", call("out", config={"url": "{{item}}"}, on_error="continue"))
    await world.apply(trigger(), when("any", "true", [loop]))
    await world.send(payload={"urls": [world.receiver.url, "nowhere", world.receiver.url]})
    run = f"/runs/{(await world.run())['id']}"
    path = {tally["key"]: tally for tally in (await world.api("GET", f"{run}/path"))["data"]}
    assert list(path) == ["start", "any", "all", "out"]
    assert (path["any"]["left_by"], path["out"]["counts"]) == ("met", {"success": 2, "error": 1})
    assert [item["iteration"] for item in await world.listed(f"{run}/steps", key="out", status="error")] == ["1"]
