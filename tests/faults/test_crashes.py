"""Random automations and events, with crashes around commits and sends, against the same story without any."""

import asyncio
import itertools
import random
from collections import Counter
from contextlib import contextmanager, nullcontext

import pytest

from ensue.core.events import parse_event
from ensue.outbound.transports import Transports
from ensue.store.dialect import StoreUnavailable
from tests.support.mailserver import MailServer
from tests.support.postgres import add_peer
from tests.support.receiver import Receiver
from tests.support.steps import RECEIVER, call, delay, each, mail, step, trigger, wait, when
from tests.support.world import World

pytestmark = pytest.mark.slow


class CrashingWorld(World):
    """Passes a point before and after every commit and send. After a crash at one, nothing more gets out."""

    def __init__(self, *arguments, crashes_at):
        self.crashes_at, self.points, self.crashes, self.is_dead, self.first_seen = crashes_at, 0, 0, False, {}
        self.is_armed = False
        super().__init__(*arguments)

    def _open(self):
        super()._open()
        services, self.is_dead = self.engine.services, False
        self._write, self._real = services.database.write, services.transports
        services.database.write, services.transports = self.write, Transports(self, self)

    def point(self, error):
        if self.is_armed and not self.is_dead:
            self.points += 1
            self.is_dead = self.crashes_at(self.points)
            self.crashes += self.is_dead
        if self.is_dead:
            raise error

    @contextmanager
    def write(self):
        with self._write() as tx:
            yield tx
            self.point(StoreUnavailable("crashed before the commit"))
        self.point(StoreUnavailable("crashed after the commit"))

    async def _around(self, sending):
        self.point(asyncio.CancelledError())
        answer = await sending()
        self.point(asyncio.CancelledError())
        return answer

    async def request(self, request):
        response = await self._around(lambda: self._real.http.request(request))
        # By the clock and not by the count of calls, so that a repeat gets the same answer.
        is_first = self.first_seen.setdefault(request.headers["webhook-id"], self.clock.instant) == self.clock.instant
        response.status = 503 if "flaky" in request.url and is_first else 400 if "refused" in request.url else 200
        return response

    async def send(self, url, message, **how):
        return await self._around(lambda: self._real.smtp.send(url, message, **how))

    async def close(self):
        await self._real.close()

    async def surviving(self, action):
        while True:
            try:
                return await action()
            except StoreUnavailable:
                assert self.is_dead
                await self.restart()


def random_steps(rng, keys, depth):
    def one(key):
        kinds = ["call", "flaky", "refused", "mail", "mail", "delay", "emit", "sub"]
        kind, body = (
            rng.choice(kinds + ["when", "wait", "wait", "each", "both", "until"] * (depth > 0)),
            {"n": "{{trigger.n}}"},
        )

        def inner():
            return random_steps(rng, keys, depth - 1)

        return {
            "call": lambda: call(key, body),
            "flaky": lambda: call(key, body, {"url": f"{RECEIVER}/flaky/{key}"}),
            "refused": lambda: call(key, body, {"url": f"{RECEIVER}/refused/{key}"}, on_error="continue"),
            "mail": lambda: mail(key, subject=key + " {{trigger.n}}"),
            "delay": lambda: delay(key, f"{rng.randint(1, 5)} hours"),
            "emit": lambda: step(key, "send_event", {"name": "emitted", "payload": body}),
            "sub": lambda: step(key, "call", {"automation": "sub", "inputs": body, "wait": rng.random() < 0.7}),
            "when": lambda: when(key, "trigger.n % 2 == 0", inner(), inner()),
            "wait": lambda: wait(key, "reply", inner(), inner(), timeout=f"{rng.randint(1, 9)} hours"),
            "each": lambda: each(key, [1, 2], *inner(), max_parallel=rng.randint(1, 2)),
            "both": lambda: step(key, "parallel", branches=[inner(), inner()]),
            "until": lambda: step(key, "do_until", {"max_iterations": 2, "interval": "1 hour"}, steps=inner()),
        }[kind]()

    return [one(f"s{next(keys)}") for _ in range(rng.randint(1, 3))]


async def play(seed, home, database_url, crashes_at):
    rng = random.Random(seed)
    home.mkdir()
    with Receiver() as receiver, MailServer() as smtp:
        world = CrashingWorld(home, database_url or f"sqlite:///{home}/ensue.db", receiver, crashes_at=crashes_at)
        await world.restart(smtp_url=smtp.url)
        await world.apply(delay("pause", "1 hour"), mail("from_sub"), name="sub")
        await world.apply(trigger("emitted"), call("follow", "{{trigger.n}}"), name="follower")
        for name, once_per in (("always", None), ("once", "email")):
            steps = trigger(once_per=once_per), mail("hello"), *random_steps(rng, itertools.count(), 2)
            await world.apply(*steps, name=name, exit_on=[{"event_name": "quit"}])
        world.is_armed = True
        for n, hours in enumerate([*(rng.randint(0, 3) for _ in range(6)), 500]):
            name = rng.choice(["go", "go", "reply", "reply", "quit"]) if n else "go"
            given = {"name": name, "id": f"e{n}", "email": f"{rng.choice('ab')}@example.com", "payload": {"n": n}}
            end = world.clock.instant + hours * 3_600_000
            await world.surviving(lambda given=given: world.engine.receive([parse_event(given, 1, world.catalog)]))
            await world.surviving(lambda end=end: world.advance(f"{(end - world.clock.instant) // 1000} seconds"))
        world.is_armed = False
        runs = [await world.api("GET", f"/runs/{run['id']}") for run in await world.listed("/runs")]
        outcomes = Counter(await world.outcomes())
        await world.engine.close(grace=0)

    calls = {(r.headers["webhook-id"], r.headers["webhook-timestamp"], r.path, r.body) for r in receiver.requests}
    steps = [(run["automation"], run["status"], step) for run in runs for step in run["steps"]]
    assert len({message.parsed["message-id"] for message in smtp.messages}) == len(smtp.messages)
    return {
        "world": world,
        "mail": Counter((message.recipients[0], message.subject) for message in smtp.messages),
        "unknown": sum(step["status"] == "outcome_unknown" for *_, step in steps),
        "same": {
            "decisions": outcomes,
            "calls": Counter(made[1:] for made in calls),
            "steps": Counter(
                (*run, s["key"], s["iteration"], s["status"].replace("outcome_unknown", "success"), s["finished_at"])
                for *run, s in steps
            ),
        },
    }


def check(clean, crashed):
    assert crashed["same"] == clean["same"]
    assert crashed["mail"] <= clean["mail"]
    assert (clean["mail"] - crashed["mail"]).total() <= crashed["unknown"]


@pytest.fixture(params=["sqlite", "postgresql"])
def playing(request, tmp_path):
    postgres = request.getfixturevalue("shared_postgres") if request.param == "postgresql" else None
    numbers = itertools.count()

    async def playing(seed, crashes_at):
        with postgres.database(migrated=True) if postgres else nullcontext() as url:
            if url and seed % 2 == 0:
                add_peer(url)
            return await play(seed, tmp_path / str(next(numbers)), url, crashes_at)

    return playing


async def test_crashes_at_random_points_change_nothing(playing, full):
    crashes = unknown = 0
    for seed in range(40 if full else 3):
        rng = random.Random(seed)
        crashed = await playing(seed, lambda _, rng=rng: rng.random() < 0.05)
        check(await playing(seed, lambda _: False), crashed)
        crashes, unknown = crashes + crashed["world"].crashes, unknown + crashed["unknown"]
    print(f"\n{seed + 1} stories, {crashes} crashes, {unknown} emails of unknown outcome")
    assert crashes > 10 and unknown


async def test_a_crash_at_each_point_in_turn_changes_nothing(playing, full):
    clean = await playing(1, lambda _: False)
    points = range(1, clean["world"].points + 1 if full else 9)
    for point in points:
        check(clean, await playing(1, point.__eq__))
    print(f"\n{len(points)} points")
