"""Random nested flows against a small model of what they mean."""

import itertools
import random
from collections import Counter

import pytest
from sqlalchemy import func, select

from ensue.store.tables import Due, Item, Listener, StrandRow
from tests.support.steps import call, delay, each, step, trigger, wait, when


def body(rng, keys, depth):
    """Steps, and their model: from the starting hour to their calls, as (key, hour), and the ending hour."""
    parts = [part(rng, keys, depth) for _ in range(rng.randint(1, 3))]

    def model(hour):
        calls = []
        for _, part_model in parts:
            made, hour = part_model(hour)
            calls += made
        return calls, hour

    return [steps for steps, _ in parts], model


def part(rng, keys, depth):
    key, n = f"s{next(keys)}", rng.randint(1, 3)
    kind = rng.choice(["call", "delay"] + ["when", "wait", "serial", "wide", "parallel", "until"] * (depth > 0))
    if kind == "call":
        return call(key), lambda hour: ([(key, hour)], hour)
    if kind == "delay":
        return delay(key, f"{n} hours"), lambda hour: ([], hour + n)
    (first, one), (second, other) = body(rng, keys, depth - 1), body(rng, keys, depth - 1)

    def in_turn(hour, gap):
        calls = []
        for number in range(n):
            made, hour = one(hour + gap * (number > 0))
            calls += made
        return calls, hour

    return {
        "when": (when(key, f"{n} == 1", first, second), one if n == 1 else other),
        "wait": (wait(key, "never", second, first, timeout=f"{n} hours"), lambda hour: one(hour + n)),
        "serial": (each(key, list(range(n)), *first, max_parallel=1), lambda hour: in_turn(hour, 0)),
        "wide": (each(key, list(range(n)), *first), lambda hour: (one(hour)[0] * n, one(hour)[1])),
        "parallel": (
            step(key, "parallel", branches=[first, second]),
            lambda hour: (one(hour)[0] + other(hour)[0], max(one(hour)[1], other(hour)[1])),
        ),
        "until": (
            step(key, "do_until", {"max_iterations": n, "interval": "1 hour"}, steps=first),
            lambda hour: in_turn(hour, 1),
        ),
    }[kind]


@pytest.mark.parametrize("seed", range(15))
async def test_calls_come_when_the_model_says_across_a_restart_and_nothing_is_left_behind(world, seed):
    rng, start = random.Random(seed), world.clock.instant // 1000
    steps, model = body(rng, itertools.count(), 3)
    expected, hours = model(0)
    await world.apply(trigger(), *steps, exit_on=[{"event_name": "never"}])
    await world.send(email="ana@example.com")
    await world.advance(f"{hours // 2} hours")
    await world.restart()
    await world.advance(f"{hours - hours // 2} hours")

    made = [(r.path[1:], (int(r.headers["webhook-timestamp"]) - start) / 3600) for r in world.receiver.requests]
    assert (Counter(made), await world.statuses()) == (Counter(expected), ["success"])
    for row_type in (Due, Item, Listener, StrandRow):
        count = select(func.count()).select_from(row_type.table)
        assert await world.engine.read(lambda tx, count=count: tx.execute(count).scalar()) == 0
