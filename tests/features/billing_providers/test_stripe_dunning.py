from importlib.resources import files

import pytest
import yaml

from tests.features.billing_providers.support import connect, later, on_sqlite

WAITS = (3, 4, 7)  # the recipe's delays, in days


@pytest.fixture
async def chase(world, stripe, mailserver):
    """The recipe is on, and Stripe's charge has failed, which the next poll will tell."""
    await world.api("PUT", "/connections/mail", {"kind": "smtp", "settings": {"url": mailserver.url}})
    await world.api("PATCH", "/billing/settings", {"sender": "billing@example.com"})
    await connect(world, stripe)
    recipe = yaml.safe_load(files("ensue").joinpath("recipes/dunning.yaml").read_text())
    await world.api("POST", "/automations", recipe, on=True)
    stripe.outcomes["pm_1"] = "insufficient_funds"
    stripe.attempt()


def pay(stripe):
    stripe.add_card("pm_good")
    return stripe.attempt(method="pm_good")


async def run_out(world):
    for _ in range(4):
        await later(world, "7 days")


def status(stripe):
    return stripe.objects["subscriptions"]["sub_1"]["status"]


async def test_one_who_never_pays_is_chased_once_and_cancelled(world, stripe, mailserver, chase):
    await run_out(world)

    assert await world.statuses() == ["success"]
    assert (len(mailserver.messages), len(stripe.charges("failed")), status(stripe)) == (3, 3, "canceled")


@on_sqlite
async def test_one_who_pays_before_the_first_poll_is_never_chased(world, stripe, mailserver, chase):
    pay(stripe)

    await run_out(world)

    assert (mailserver.messages, stripe.asked("POST"), status(stripe)) == ([], [], "active")


@pytest.mark.parametrize(("stage", "before_the_step"), [(0, "1 hour"), *((stage, "1 second") for stage in range(3))])
@on_sqlite
async def test_one_who_pays_during_a_delay_is_left_alone(world, stripe, mailserver, chase, stage, before_the_step):
    await later(world)
    for days in WAITS[:stage]:
        await later(world, f"{days} days")
    await later(world, f"{WAITS[stage] * 86_400 - (3600 if before_the_step == '1 hour' else 1)} seconds")
    polls = len(stripe.asked("/events"))
    pay(stripe)

    await later(world, "1 second" if before_the_step == "1 second" else "1 minute")
    assert (len(stripe.asked("/events")) == polls) == (before_the_step == "1 second")
    await run_out(world)

    assert (len(mailserver.messages), len(stripe.asked("POST")), status(stripe)) == (stage + 1, stage, "active")
    assert await world.statuses() == ["success"]


@pytest.mark.parametrize("stage", range(2))
@on_sqlite
async def test_one_who_pays_between_a_retry_and_its_notice_is_left_alone(world, stripe, mailserver, chase, stage):
    def then_pay(carry_out):
        declined = carry_out()
        pay(stripe)
        return declined

    stripe.instead("POST", *[lambda carry_out: carry_out()] * stage, then_pay)

    await run_out(world)

    assert (len(mailserver.messages), len(stripe.charges("succeeded")), status(stripe)) == (stage + 1, 1, "active")


@pytest.mark.parametrize(("decline", "ending"), [(None, "active"), ("insufficient_funds", "canceled")])
@on_sqlite
async def test_a_bank_debit_that_is_under_way_is_waited_for(world, stripe, chase, decline, ending):
    for wait in ("1 minute", "3 days", "4 days", f"{7 * 86_400 - 1} seconds"):
        await later(world, wait)
    stripe.outcomes["pm_good"] = "pending"
    debit = pay(stripe)

    await later(world, "1 second")
    await later(world, "4 days")
    assert status(stripe) == "active"
    stripe.conclude(debit, decline)
    await run_out(world)

    assert status(stripe) == ending


@on_sqlite
async def test_nobody_is_chased_while_stripe_cannot_say_whether_they_paid(world, stripe, mailserver, chase):
    for wait in ("1 minute", "3 days", "4 days"):
        await later(world, wait)
    pay(stripe)
    keys, stripe.accounts = stripe.accounts, {}

    await run_out(world)
    assert await world.statuses() == ["snoozed"]
    stripe.accounts = keys
    await connect(world, stripe)

    assert (await world.statuses(), status(stripe)) == (["success"], "active")
