"""Races between two `ensue serve` processes on one PostgreSQL, on the real clock."""

import asyncio
import random
from collections import Counter

import aiohttp
import pytest

from ensue.language.instants import parse_instant
from tests.support.server import cluster, document, eventually
from tests.support.steps import call, delay, schedule, step, trigger, wait

pytestmark = pytest.mark.slow


class Pair:
    def __init__(self, servers, http):
        self.servers, self.http, self.client = servers, http, servers[0].client()

    async def send(self, which, **event):
        async with self.http.post(self.servers[which % 2].url + "/api/v1/events", json=event) as response:
            assert response.status == 202
            return await response.json()

    async def repeat(self, times, race, at_once=8):
        room = asyncio.Semaphore(at_once)

        async def one(n):
            async with room:
                return await race(n)

        return await asyncio.gather(*map(one, range(times)))

    def finished_runs(self):
        eventually(lambda: {run["status"] for run in self.client.runs()} <= {"success", "missed"})
        return list(self.client.runs())

    def both_worked(self):
        return all("ensue_runs_finished_total{" in server.get("/metrics").text for server in self.servers)


@pytest.fixture
async def pair(tmp_path, postgres_url):
    with cluster(tmp_path, ["serve", "serve"], database_url=postgres_url) as servers:
        async with aiohttp.ClientSession(headers={"authorization": f"Bearer {servers[0].key}"}) as http:
            yield Pair(servers, http)
        assert [line for server in servers for line in server.log if line["level"] != "INFO"] == []


@pytest.fixture
def times(full):
    return 1000 if full else 100


async def test_one_id_or_one_once_per_value_sent_twice_gives_one_run(pair, receiver, times):
    pair.client.apply(document(receiver, trigger("same_id"), call("by_id", "{{trigger.n}}"), name="by id"), on=True)
    pair.client.apply(
        document(receiver, trigger("same_value", once_per="n"), call("by_value", "{{trigger.n}}")), on=True
    )

    async def race(n):
        fields = {"payload": {"n": n}, "email": f"c{n}@example.com"}
        receipts = await asyncio.gather(*(pair.send(which, name="same_id", id=n, **fields) for which in (0, 1)))
        await asyncio.gather(
            *(pair.send(which, name="same_value", **fields | {"email": f"d{n}@example.com"}) for which in (0, 1))
        )
        return sorted(receipt["duplicate"] for receipt in receipts)

    assert await pair.repeat(times, race) == [[False, True]] * times
    assert len(pair.finished_runs()) == len(list(pair.client.each("/contacts", limit=1000))) == 2 * times
    assert Counter((r.path, r.json) for r in receiver.requests) == {
        (p, n): 1 for p in ("/by_id", "/by_value") for n in range(times)
    }
    assert pair.both_worked()


async def test_a_tick_gives_one_run(pair, receiver, times):
    names = [f"tick{n}" for n in range(times // 20)]
    for name in names:
        every_second = schedule({"interval": {"every": "1 second"}})
        pair.client.apply(document(receiver, every_second, call(name, "{{trigger.scheduledAt}}"), name=name), on=True)
    receiver.wait_for(times if times > 100 else 20, timeout=60)
    eventually(lambda: len({request.path for request in receiver.requests}) == len(names))
    for name in names:
        pair.client.turn_off(name)
    runs = pair.finished_runs()
    ticks = Counter((request.path, request.json) for request in receiver.requests)
    assert set(ticks.values()) == {1} and len(ticks) == sum(run["status"] == "success" for run in runs)
    for name in names:
        seconds = sorted(parse_instant(at) // 1000 for path, at in ticks if path == f"/{name}")
        assert seconds[-1] - seconds[0] < sum(run["automation"] == name for run in runs)  # and none is left out


@pytest.mark.parametrize("edge", ["start behind an action", "start behind a delay", "timeout"])
async def test_an_event_racing_a_wait_gives_the_one_right_branch(pair, receiver, times, edge):
    before, timeout, pause = {
        "start behind an action": ([call("work")], "1 hour", (0, 0.03)),
        "start behind a delay": ([delay("pause", "1 second")], "3 seconds", (0.93, 1.02)),
        "timeout": ([], "1 second", (0.93, 1.02)),
    }[edge]
    branches = [step("got", "stop")], [step("missed", "stop")]
    pair.client.apply(document(receiver, trigger(), *before, wait("paid", "paid", *branches, timeout=timeout)), on=True)
    rng = random.Random(edge)

    async def race(n):
        await pair.send(n, name="go", id=f"go {n}", payload={"accountId": n})
        await asyncio.sleep(rng.uniform(*pause))
        await pair.send(n + 1, name="paid", id=f"paid {n}", payload={"accountId": n})

    await pair.repeat(times, race, at_once=50 if pause[0] else 4)
    taken = Counter()
    for run in pair.finished_runs():
        steps = {step["key"]: step for step in pair.client.run(run["id"])["steps"]}
        sent, paid = (
            parse_instant(pair.client.event(f"{name} {run['account_id']}")["received_at"]) for name in ("go", "paid")
        )
        if "pause" in steps:
            begins = parse_instant(steps["pause"]["outputs"]["until"])
            counts = begins <= paid < begins + 3000
        else:
            counts = edge != "timeout" or paid < sent + 1000
        assert steps.keys() & {"got", "missed"} == {"got" if counts else "missed"}
        taken[counts] += 1
    print(f"\n{edge}: {taken[True]} received, {taken[False]} timed out")
    assert taken.total() == times
