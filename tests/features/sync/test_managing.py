import json

import pytest
from sqlalchemy import func, select

from ensue.engine import upkeep
from ensue.engine.clock import VirtualClock
from ensue.features.crm.sync.tables import Conflict, Pair, Sighting
from tests.features.sync.support import SYNC, agreed, dry_run, listed, start, with_ann, writes
from tests.support.fake_hubspot import FakeHubSpot
from tests.support.fake_salesforce import FakeSalesforce
from tests.support.server import Server, eventually

SIDES = {"left": "hub", "right": "force"}
one_database = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)  # where the test adds no SQL


async def stored(world, row_type):
    return await world.engine.read(lambda tx: tx.execute(select(func.count()).select_from(row_type.table)).scalar())


async def test_pairs_are_set_searched_exported_and_deleted(world, crms):
    hub, force = crms
    ann, copy = await with_ann(world, *crms)
    left, right = hub.add("contact", email="=1+1@example.com"), force.add("contact", LastName="Odd")
    await world.api("PUT", f"{SYNC}/pairs/{left}", {"right_id": copy}, expect=409)
    await world.api("PUT", f"{SYNC}/pairs/{left}", {"right_id": "12"}, expect=422)
    await world.api("PUT", f"{SYNC}/pairs/{left}", {"right_id": right[:15]})
    await world.engine.settle()
    assert agreed(*crms)[0] == ("=1+1@example.com", "", "Odd", "")
    for search, found in (("ANN@", [ann]), (right[:15], [left]), ("%", [])):
        assert [pair["left_id"] for pair in await listed(world, "pairs", search=search)] == found
    assert (await world.http.get(f"{SYNC}/pairs/export")).text.splitlines()[::2] == [
        "left_id,right_id,email,deleted_in,synced_at",
        f"{left},{right},'=1+1@example.com,,2027-03-01T09:00:00Z",
    ]
    await world.api("DELETE", f"{SYNC}/pairs/{ann}")
    await world.api("DELETE", f"{SYNC}/pairs/{ann}", expect=404)


async def test_a_reset_forgets_all_and_a_new_start_makes_no_duplicates(world, crms):
    await with_ann(world, *crms)
    assert (await world.api("POST", f"{SYNC}/reset"))["status"] == "new"
    await world.api("POST", f"{SYNC}/start", expect=409)
    assert [each["action"] for each in (await dry_run(world))["would"]] == ["pair"]
    assert (await stored(world, Pair), await stored(world, Sighting)) == (0, 0)
    await start(world)
    assert (len(await listed(world, "pairs")), writes(*crms)) == (1, 1)


@one_database
async def test_a_new_field_needs_a_new_start_and_reaches_old_records(world, crms):
    hub, force = crms
    hub.add("contact", email="ann@example.com", lastname="Lee", jobtitle="Chef")
    await start(world)
    await world.advance("12 minutes")
    changed = await world.api("PUT", SYNC, {**SIDES, "fields": {"jobtitle": "Title"}})
    assert (changed["status"], changed["fields"]) == ("new", {"email": "Email", "jobtitle": "Title"})
    await start(world)
    assert force.every("contact")[0]["Title"] == "Chef"


@one_database
async def test_settings_that_will_not_do_are_refused_with_the_reason(world, crms):
    for change, status, reason in (
        ({"right": "hub"}, 422, "different"),
        ({"right": "froce"}, 404, "Did you mean 'force'"),
        ({"fields": {"phone": "Phone FROM User"}}, 422, "API name"),
        ({"fields": {"phone": "Phone", "mobilephone": "phone"}}, 422, "twice"),
        ({"fields": {"email": "Title"}}, 422, "always maps"),
        ({"every": "1 second"}, 422, "10 seconds"),
        ({"left": "force", "right": "hub"}, 409, "Remove it"),
    ):
        assert reason in (await world.api("PUT", SYNC, SIDES | change, expect=status))["detail"]
    await world.api("PUT", "/syncs/second", SIDES, expect=409)


async def test_conflicts_go_with_erasure_and_with_age(world, crms):
    hub, force = crms
    for name in ("ann", "bob"):
        hub.add("contact", email=f"{name}@example.com", lastname="Left")
        force.add("contact", Email=f"{name}@example.com", LastName="Right")
    await start(world)
    await world.api("POST", "/contacts", {"email": "ann@example.com"})
    await world.api("DELETE", "/contacts/ann@example.com")
    assert [(each["email"], each["kept"]) for each in await listed(world, "conflicts")] == [("bob@example.com", "Left")]
    assert [pair["email"] for pair in await listed(world, "pairs")] == [None, "bob@example.com"]
    world.clock.instant += 91 * 86_400_000
    await upkeep.apply_retention(world.engine)
    assert await stored(world, Conflict) == 0


def test_the_first_start_from_the_command_line_says_what_it_would_do(tmp_path):
    clock = VirtualClock(0)
    with Server(tmp_path) as server, FakeHubSpot(clock) as hub, FakeSalesforce(clock) as force:
        hub.add("contact", email="ann@example.com", lastname="Lee")
        with server.client() as client:
            client.request("PUT", "/connections/hub", hub.connection())
            client.request("PUT", "/connections/force", force.connection())
        server.invoke("sync", "add", "people", "hub", "force", "--field", "lastname=LastName")
        asked = server.invoke("sync", "start", "people")
        assert (asked.exit_code, force.writes) == (1, []) and "Create in force: 1" in asked.stdout
        assert json.loads(server.invoke("sync", "start", "people", "--yes", "--json").stdout)["status"] == "on"
        eventually(lambda: server.get(f"/api/v1{SYNC}").json()["pairs"])
        assert "ann@example.com" in server.invoke("sync", "pairs", "people").stdout
        assert "ann@example.com" in server.invoke("sync", "export", "people").stdout
