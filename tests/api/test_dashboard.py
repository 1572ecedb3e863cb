import pytest

from ensue import recipes
from ensue.automations import step_counts
from tests.support.steps import delay, each, mail, schedule, trigger, when

on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


async def test_a_row_has_the_latest_outcomes_the_tasks_and_the_next_time(world):
    failing = delay("bad", "{{trigger.bad}}")
    await world.apply(trigger(), when("is_bad", "trigger.bad", [failing]), mail("hello", to="a@example.com"))
    await world.apply(schedule({"calendar": {"hour": 12}}), delay("nap", "1 day"), name="Noon_100")
    await world.apply(trigger("other"), delay("nap", "1 day"), name="old")
    await world.api("POST", "/automations/old/archive")
    for is_bad in (False, False, True):
        await world.send(payload={"bad": is_bad})
    await world.api("POST", "/automations/flow/test", {"payload": {"bad": True}})

    rows = {row["automation"]["name"]: row for row in await world.listed("/dashboard")}
    assert rows.keys() == {"flow", "Noon_100"}
    assert (rows["flow"]["outcomes"], rows["flow"]["tasks"]) == (["success", "success", "error"], 2)
    assert (rows["flow"]["next_at"], rows["Noon_100"]["next_at"]) == (None, "2027-03-01T12:00:00Z")
    for query, name in (({"search": "_ NOON"}, "Noon_100"), ({"archived": True}, "old")):
        found = await world.listed("/dashboard", **query)
        assert [row["automation"]["name"] for row in found] == [name]


async def test_steps_count_runs_and_not_items(world):
    await world.apply(trigger(), delay("first", "1 day"), each("loop", [1, 2, 3], delay("inner", "1 day")))
    await world.send()
    await world.advance("1 day")
    await world.send()
    await world.api("POST", "/automations/flow/test", {})

    counts = await world.api("GET", "/automations/flow/step-counts")
    assert (counts["live"], counts["capped"], counts["recent"]) == (2, False, 2)
    found = {key: (count["waiting"], count["passed"]) for key, count in counts["steps"].items()}
    assert found == {"start": (0, 2), "first": (1, 1), "loop": (1, 0), "inner": (1, 0)}


async def test_an_old_waiting_run_is_found_and_many_are_capped(world, monkeypatch):
    monkeypatch.setattr(step_counts, "RUNS_READ", 3)
    await world.apply(trigger(), when("is_slow", "trigger.slow", [delay("nap", "1 day")]))

    async def after(*slow):
        await world.send_together(*({"name": "go", "payload": {"slow": each}} for each in slow))
        counts = await world.api("GET", "/automations/flow/step-counts")
        return counts["steps"]["nap"]["waiting"], counts["capped"]

    assert await after(True, False, False, False) == (1, False)
    assert await after(True, True, True) == (3, True)


@on_sqlite
async def test_every_recipe_is_told_and_nothing_is_kept(world):
    await world.api("PATCH", "/workspace", {"timezone": "Asia/Seoul"})
    listed = {each["name"]: each["document"] for each in (await world.api("GET", "/recipes"))["data"]}
    assert listed["overdue-sweep"]["steps"][0]["config"]["timezone"] == "Asia/Seoul"
    told = {name: (await world.api("GET", f"/recipes/{name}/tryout"))["stories"] for name in recipes.names()}
    assert all(told.values())
    assert told["dunning"][0]["about"] == "Alder Dental"
    assert {"day": 8, "text": "Retry the card: succeeded."} in told["dunning"][0]["moments"]
    assert await world.listed("/runs") == await world.listed("/automations") == []
    await world.api("GET", "/recipes/duning/tryout", expect=404)
