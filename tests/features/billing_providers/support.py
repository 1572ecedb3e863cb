import asyncio

import pytest

from ensue.language.durations import parse_duration
from tests.support.steps import step, trigger

# For what differs only in Stripe's answers, and not in how it is stored.
on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)

RETRY = step("act", "retry_invoice_payment", {"invoiceId": "{{trigger.id}}", "previousPaymentId": "ch_0"})


def cancel(when="now"):
    return step("act", "cancel_subscription", {"subscriptionId": "{{trigger.id}}", "when": when, "reason": "unpaid"})


async def connect(world, stripe, *, settle=True, **settings):
    await world.api("PUT", "/connections/books", {"kind": "stripe", "settings": stripe.settings | settings})
    if settle:
        await world.engine.settle()


async def later(world, duration="1 minute"):
    """Move on in one jump, with one poll at its end, where `world.advance` would make every poll on the way."""
    world.clock.instant = parse_duration(duration).after(world.clock.instant, "UTC")
    await world.engine.settle()


async def kill_at(world, stripe, pattern, *, downtime="0 seconds", is_carried_out=True):
    """Work until such a request reaches Stripe, and be killed before its answer."""
    arrived = stripe.stall(pattern, is_carried_out=is_carried_out)
    working = asyncio.create_task(world.engine.settle())
    assert await asyncio.to_thread(arrived.wait, 10)
    working.cancel()
    await world.restart(downtime=downtime)
    stripe.release()


async def sync(world):
    return await world.api("GET", "/connections/books/stripe")


async def record(world, kind, record_id):
    return await world.api("GET", f"/records/{kind}/{record_id}")


async def events(world, name=None):
    found = await world.listed("/events", **({"name": name} if name else {}))
    return [event["payload"] if name else event["name"] for event in found]


async def start(world, action, record_id, *, settle=True):
    await world.apply(trigger(), action, name="acting")
    await world.send("go", {"id": record_id}, settle=settle)


async def acted(world):
    """The action's step in the latest run."""
    run = (await world.listed("/runs", automation="acting"))[-1]
    return (await world.api("GET", f"/runs/{run['id']}"))["steps"][-1]


async def act(world, action, record_id):
    await start(world, action, record_id)
    return await acted(world)


def has(found, **wanted):
    assert {name: found[name] for name in wanted} == wanted
