import asyncio
import random

import pytest

from tests.features.sync.support import (
    FORCE_FIELDS,
    HUB_FIELDS,
    SYNC,
    agreed,
    contents,
    dry_run,
    listed,
    start,
    with_ann,
    writes,
)
from tests.support.receiver import DROP

one_database = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)  # where the test adds no SQL


async def test_a_first_start_does_what_its_dry_run_said(world, crms):
    hub, force = crms
    hub.page_cap = force.page_cap = 2
    hub.add("contact", email="ann@example.com", firstname="Annie", lastname="Lee", phone="1")
    hub.add("contact", email="bob@example.com", lastname="Roe")
    hub.add("contact", lastname="Nameless")
    world.clock.instant += 5000
    force.add("contact", Email="Ann@Example.com", FirstName="Ann", LastName="Lee")
    force.add("contact", Email="o'cy@example.com", LastName="Cy")
    twins = [force.add("contact", Email="twin@example.com", LastName=name) for name in "AB"]
    assert "Test it first" in (await world.api("POST", f"{SYNC}/start", expect=409))["detail"]
    report = await dry_run(world)
    await world.advance("5 minutes")
    assert (report["contacts"], writes(*crms), await listed(world, "pairs")) == ({"hub": 3, "force": 4}, 0, [])
    assert {(each["action"], each["connection"]): each["count"] for each in report["would"]} == {
        **dict.fromkeys([("pair", "hub"), ("conflict", "hub"), ("skip", "hub")], 1),
        **{(action, crm): 1 for action in ("create", "update") for crm in ("hub", "force")},
        ("skip", "force"): 2,
    }
    await start(world)
    await world.advance("3 minutes")
    left, right = contents(*crms)
    both = [
        ("ann@example.com", "Ann", "Lee", "1"),
        ("bob@example.com", "", "Roe", ""),
        ("o'cy@example.com", "", "Cy", ""),
    ]
    assert (left[1:], [(row[0].lower(), *row[1:]) for row in right[:3]], writes(*crms)) == (both, both, 4)
    assert [each["id"] for each in await listed(world, "problems")] == twins


async def test_simultaneous_edits_and_a_kill_converge(world, crms):
    hub, force = crms
    ann, copy = await with_ann(world, *crms)
    hub.search_lag = 90_000
    hub.edit("contact", ann, firstname="Anna", phone="2")
    world.clock.instant += 60_000
    force.edit("contact", copy, LastName="Li", Phone="3")
    await hub.kill_at_write(world)
    await world.advance("6 minutes")
    assert (agreed(*crms), writes(*crms)) == ([("ann@example.com", "Anna", "Li", "3")], 3)
    [conflict] = await listed(world, "conflicts")
    assert conflict.items() >= {"overwritten_in": "hub", "field": "phone", "kept": "3", "lost": "2"}.items()


@one_database
async def test_a_write_that_was_not_heard_of_does_not_pass_for_an_edit(world, crms):
    hub, force = crms
    ann, _ = await with_ann(world, *crms)
    hub.edit("contact", ann, phone="2")
    world.clock.instant += 60_000
    await force.kill_at_write(world, 2)
    hub.edit("contact", ann, phone="1")
    await world.advance("3 minutes")
    assert (agreed(*crms)[0][3], await listed(world, "conflicts")) == ("1", [])


@pytest.mark.parametrize("loss", ["kill", "drop"])
@one_database
async def test_a_copy_is_created_once_although_its_original_changes_address(world, crms, loss):
    hub, force = crms
    ann = force.add("contact", Email="ann@example.com", LastName="Lee")
    await start(world, settle=False)
    if loss == "kill":
        await hub.kill_at_write(world)
    else:
        hub.lose_answers()
        await world.engine.settle()
    force.edit("contact", ann, Email="lee@example.com")
    await world.advance("3 minutes")
    assert agreed(*crms) == [("lee@example.com", "", "Lee", "")]


@one_database
async def test_an_unanswered_creation_is_repeated_only_once_it_cannot_land(world, crms):
    hub, force = crms
    hub.add("contact", email="ann@example.com", lastname="Lee")
    force.fail(DROP, writes_only=True)
    await start(world)
    await world.advance("1 minute")
    assert not force.writes and "no answer" in (await listed(world, "problems"))[0]["problem"]
    await world.advance("1 minute")
    assert len(agreed(*crms)) == 1


@one_database
async def test_crms_that_each_respell_a_value_do_not_echo_for_ever(world, crms):
    hub, force = crms
    ann, _ = await with_ann(world, *crms)
    hub.edit("contact", ann, lastname="moe")
    for crm, name, spell in ((hub, "lastname", str.lower), (force, "LastName", str.upper)):
        crm._valid = lambda kind, given, _, name=name, spell=spell: given | {name: spell(given[name])}
    await world.advance("5 minutes")
    assert ([side[0][2] for side in contents(*crms)], writes(*crms)) == (["moe", "MOE"], 3)


async def test_a_deletion_is_neither_passed_on_nor_undone(world, crms):
    hub, force = crms
    ann, copy = await with_ann(world, *crms)
    force.remove("contact", copy)
    hub.edit("contact", ann, phone="2")
    await world.advance("2 minutes")
    assert (len(hub.every("contact")), force.every("contact")) == (1, [])
    assert (await listed(world, "pairs"))[0]["deleted_in"] == "force"
    again = force.add("contact", Email="ann@example.com", LastName="Lee")
    await world.advance("1 minute")
    assert [pair["right_id"] for pair in await listed(world, "pairs")] == [again] and agreed(*crms)[0][3] == "2"


async def test_bad_records_do_not_stop_the_rest(world, crms):
    hub, force = crms
    hub.add("contact", email="a@example.com", lastname="A")
    refused = hub.add("contact", email="b@example.com")
    hub.add("contact", email="c@example.com", lastname="C")
    force.fail(500, writes_only=True)
    await start(world)
    assert len(await listed(world, "problems")) == 2
    await world.advance("3 minutes")
    [problem] = await listed(world, "problems")
    assert (problem["id"], len(force.every("contact"))) == (refused, 2) and "LastName" in problem["problem"]
    hub.edit("contact", refused, lastname="B")
    await world.advance("1 minute")
    assert (len(agreed(*crms)), await listed(world, "problems")) == (3, [])


@one_database
async def test_a_401_or_a_spent_quota_pauses_the_sync_and_loses_nothing(world, crms):
    hub, force = crms
    _, copy = await with_ann(world, *crms)
    force.edit("contact", copy, Phone=None)
    hub.fail(401, writes_only=True)
    await world.advance("1 minute")
    assert [bool(each["broken"]) for each in await world.listed("/connections")] == [True, False]
    assert "hub" in (await dry_run(world))["error"]
    asked, force.is_over_quota = len(force.requests), True
    await world.advance("2 minutes")
    assert (await world.api("POST", "/connections/hub/check"))["ok"]
    await world.advance("59 minutes")
    assert len(force.requests) == asked + 1 and "REQUEST_LIMIT" in (await world.api("GET", SYNC))["error"]
    force.is_over_quota = False
    await world.advance("2 minutes")
    assert (agreed(*crms)[0][3], (await world.api("GET", SYNC))["error"]) == ("", None)


async def test_a_stop_ends_a_round_that_is_under_way(world, crms):
    hub, force = crms
    for name in "abc":
        hub.add("contact", email=f"{name}@example.com", lastname=name)
    await start(world, settle=False)
    force.hold(writes_only=True)
    working = asyncio.create_task(world.engine.settle())
    await force.until_written(1)
    await world.api("POST", f"{SYNC}/stop")
    force.release()
    await working
    await world.advance("5 minutes")
    assert len(force.writes) == 1
    await start(world)
    assert (len(agreed(*crms)), len(force.writes)) == (3, 3)


async def killed_at_request(world, crm, number):
    """Do a round, and be killed at this request if it comes to that."""
    answer, arrived, loop = crm._answer, asyncio.Event(), asyncio.get_running_loop()
    fatal = len(crm.requests) + number

    def answering(request):
        if len(crm.requests) == fatal:
            crm._released.clear()
            loop.call_soon_threadsafe(arrived.set)
        return answer(request)

    crm._answer = answering
    tasks = [asyncio.create_task(world.engine.settle()), asyncio.create_task(arrived.wait())]
    await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    for task in tasks:
        task.cancel()
    if arrived.is_set():
        await world.restart()
    crm._answer = answer
    crm.release()


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.full_only) for seed in range(1, 10))])
async def test_random_edits_and_kills_converge_and_then_writes_stop(world, crms, database_url, seed):
    chance, (hub, force) = random.Random(f"{database_url[:6]} {seed}"), crms
    hub.search_lag, names, people, typed = 90_000, {hub: HUB_FIELDS, force: FORCE_FIELDS}, [], {}
    await start(world)
    for turn in range(10):
        crm = chance.choice(crms)
        people.append(crm.add("contact", **{names[crm][0]: f"p{turn}@example.com", names[crm][2]: "New"}))
        for edit in range(4):
            if (crm := chance.choice(crms)).records["contact"]:
                record, field = chance.choice(list(crm.records["contact"].values())[:3]), chance.randrange(1, 4)
                crm.edit("contact", record.id, **{names[crm][field]: f"v{turn}.{edit}"})
                typed[record.fields[names[crm][0]], field] = f"v{turn}.{edit}"
                world.clock.instant += 1000
        world.clock.instant += 120_000
        await killed_at_request(world, chance.choice(crms), chance.randrange(12))
    await world.advance("15 minutes")
    final, written = {row[0]: row for row in agreed(*crms)}, writes(*crms)
    assert len(agreed(*crms)) == len(people)
    lost = {conflict["lost"] for conflict in await listed(world, "conflicts")}
    assert all(final[email][field] == value or value in lost for (email, field), value in typed.items())
    await world.advance("3 minutes")
    assert (writes(*crms), await listed(world, "problems")) == (written, [])
