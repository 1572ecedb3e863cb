import asyncio
from decimal import Decimal

import pytest
from sqlalchemy import select

from ensue.assembly.tables import metadata
from ensue.engine.upkeep import apply_retention
from ensue.features.data.tables import LookupEntry
from tests.support.steps import call, step, trigger


def lookup(verb, name=None, **config):
    return step(name or verb, f"lookup_{verb}", {"table": "t", "key": "k", **config})


async def test_set_get_and_delete(world):
    steps = [
        lookup("get", "before", default="none"),
        lookup("set", value={"n": Decimal("1.10")}),
        lookup("set", "again", value=2, if_absent=True),
        lookup("get"),
        lookup("delete"),
        lookup("get", "after"),
    ]
    read = ["before.outputs.value", "set.outputs.created", "again.outputs.created", "get.outputs.value"]
    read += ["delete.outputs.deleted", "after.outputs.found"]
    await world.apply(trigger(), *steps, call("tell", ["{{" + each + "}}" for each in read]))
    await world.send()
    assert world.bodies == [["none", True, False, {"n": Decimal("1.10")}, True, False]]


@pytest.mark.parametrize(
    ("scope", "counts"),
    [("automation", [1, 2, 1]), ("contact", [1, 1, 2]), ("account", [1, 2, 1]), ("workspace", [1, 2, 3])],
)
async def test_a_scope_says_who_shares_an_entry(world, scope, counts):
    for name in ("one", "two"):
        await world.apply(
            trigger(name), lookup("increment", scope=scope), call("tell", "{{increment.outputs.value}}"), name=name
        )
    for name, email, account in (("one", "a", "x"), ("one", "b", "x"), ("two", "a", "y")):
        await world.send(name, {"accountId": account}, email=f"{email}@example.com")
    assert world.bodies == counts


async def test_a_scope_that_the_run_lacks_fails_the_step(world):
    await world.apply(trigger(), lookup("get", scope="contact"))
    await world.send()
    assert "has no contact" in (await world.run())["error"]["message"]


async def test_an_entry_expires_by_the_engines_clock_and_is_swept(world):
    await world.apply(
        trigger(), lookup("increment", by="0.10", expires_in="1 hour"), call("tell", "{{increment.outputs.value}}")
    )
    await world.api("PUT", "/lookups/t/kept", {"value": 1})
    for _ in range(4):
        await world.send()
        await world.advance("30 minutes")
    assert world.bodies == [Decimal("0.10"), Decimal("0.20")] * 2
    assert [entry["key"] for entry in await world.listed("/lookups")] == ["kept"]
    await apply_retention(world.engine)
    assert [entry.key for entry in await world.engine.read(lambda tx: tx.fetch(LookupEntry, [(1,)]))] == ["kept"]


async def test_an_encrypted_value_is_readable_by_later_steps_and_stored_nowhere_in_clear(world):
    secret = lookup("set", value="{{upper('hunter')}}", encrypted=True)
    pause = step("pause", "delay", {"duration": "1 hour"})
    await world.apply(trigger(), secret, lookup("get"), pause, call("tell", "{{len(get.outputs.value)}}"))
    await world.send()
    await world.restart()
    await world.advance("1 hour")
    assert world.bodies == [6]
    stored = await world.engine.read(lambda tx: [tx.execute(select(table)).all() for table in metadata.sorted_tables])
    assert [tuple(row) for rows in stored for row in rows if "HUNTER" in str(tuple(row))] == []
    assert "HUNTER" not in str([await world.run(), await world.listed("/lookups")])


async def test_a_set_that_fails_on_another_input_does_not_record_the_value(world):
    await world.apply(trigger(), lookup("set", value="hunter", encrypted=True, expires_in="{{trigger.absent}}"))
    await world.send()
    assert await world.statuses() == ["error"] and "hunter" not in str(await world.run())


async def test_the_api_reaches_the_entries_that_steps_use(world):
    await world.apply(trigger(), lookup("get", key="a/b"), call("tell", "{{get.outputs.value}}"))
    await world.api("PUT", "/lookups/t/a/b", {"value": [1], "expires_in": "1 day"}, automation="flow")
    await world.send()
    [entry] = await world.listed("/lookups", table="t", automation="flow")
    assert (world.bodies, entry["owner"], entry["expires_at"]) == ([[1]], "flow", "2027-03-02T09:00:00Z")
    await world.api("GET", "/lookups/t/a/b", expect=404)
    await world.api("DELETE", "/lookups/t/a/b", automation="flow")
    await world.api("GET", "/lookups/t/a/b", automation="flow", expect=404)
    await world.api("PUT", "/lookups/t/k", {"value": 1, "expires_in": "soon"}, expect=422)
    await world.api("PUT", "/lookups/t/k", {"value": "x" * 300_000}, expect=413)


async def test_only_an_owner_can_reveal_an_encrypted_value(world):
    assert (await world.api("PUT", "/lookups/t/k", {"value": "pin", "encrypted": True}))["value"] == "[hidden]"
    assert (await world.api("GET", "/lookups/t/k", reveal=True))["value"] == "pin"
    key = (await world.api("POST", "/keys", {"name": "m", "role": "manager"}))["key"]
    world.http.headers["authorization"] = f"Bearer {key}"
    await world.api("GET", "/lookups/t/k", reveal=True, expect=403)


async def test_two_processes_lose_no_increment(worlds):
    await worlds[0].apply(trigger(), lookup("increment", scope="workspace"))

    async def count(world):
        for _ in range(15):
            await world.send()

    await asyncio.gather(*map(count, worlds))
    assert (await worlds[0].api("GET", "/lookups/t/k"))["value"] == 30
