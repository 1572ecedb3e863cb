"""Backtests in their own process, through the API and the command."""

import asyncio
import json

import psutil
import pytest

from ensue.simulate.backtest import jobs
from tests.support.server import Server, document, eventually
from tests.support.steps import call, mail, schedule, trigger

ENDLESS = {"name": "endless", "steps": [schedule({"interval": {"every": "1 minute"}}), mail("m", to="a@example.com")]}


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
async def test_a_manager_of_one_location_backtests_a_stored_version_on_its_events_alone(world, tmp_path):
    for place in ("north", "south"):
        await world.api("PUT", f"/locations/{place}", {})
        await world.api("POST", "/contacts", {"email": f"{place}@example.com", "location_id": place})
        await world.send(email=f"{place}@example.com")
    await world.apply(trigger(), mail("m"), location="south", on=False)
    await world.api(
        "POST", "/automations", {"name": "flow", "location": "south", "steps": [trigger(), mail("n")]}, draft=True
    )
    theirs = await world.api("POST", "/backtests", {"document": ENDLESS, "since": "9 years"})
    made = await world.api("POST", "/keys", {"name": "South", "role": "manager", "locations": ["south"]})
    owner, world.http.headers["authorization"] = world.http.headers["authorization"], f"Bearer {made['key']}"
    await world.api("POST", "/backtests", {"document": ENDLESS}, expect=403)
    await world.api("GET", f"/backtests/{theirs['id']}", expect=404)

    job = await world.api("POST", "/backtests", {"automation": "flow", "version": 2}, expect=202)
    await world.api("POST", "/backtests", {"automation": "flow"}, expect=429)
    world.http.headers["authorization"] = owner
    assert (await world.api("DELETE", f"/backtests/{theirs['id']}"))["status"] == "cancelled"
    await asyncio.wait(jobs._watching.values())
    report = (await world.api("GET", f"/backtests/{job['id']}"))["report"]
    assert (report["events"], [each["customer"] for each in report["customers"]]) == (1, ["south@example.com"])
    assert list((tmp_path / "backtests").iterdir()) == []


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.slow
def test_the_command_and_a_process_that_ends_with_its_server(tmp_path, receiver):
    (draft := tmp_path / "draft.json").write_text(document(receiver, trigger(), call("a")))
    (events := tmp_path / "e.jsonl").write_text(
        json.dumps({"name": "go", "email": "a@example.com", "at": "2026-01-01"})
    )
    with Server(tmp_path / "home") as server, server.client() as client:
        told = server.invoke("backtest", draft, "--events", events).output
        assert "a@example.com: 1 more run; 1 more other call (a)" in told and "0 recorded, 1 assumed" in told
        assert "'since' must be a date" in server.invoke("backtest", draft, "--since", "lately").output
        assert (list(client.each("/runs")), receiver.requests) == ([], [])

        client.apply(ENDLESS)
        client.request("POST", "/backtests", {"automation": "endless", "since": "9 years"})
        family = psutil.Process(server.process.pid)
        eventually(lambda: len(family.children(recursive=True)) == 2)
        processes = family.children(recursive=True)
        assert [process.nice() for process in processes] == [19, 19]
        server.process.kill()
        eventually(lambda: all(map(has_ended, processes)))
        assert list((tmp_path / "home/backtests").iterdir()) == []
