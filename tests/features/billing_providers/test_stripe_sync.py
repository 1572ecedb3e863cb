import asyncio
import time
from decimal import Decimal

import pytest

from tests.features.billing_providers.support import connect, events, has, kill_at, later, on_sqlite, record, sync
from tests.support.fake_stripe import API_KEY, DAY, error
from tests.support.receiver import DROP, Answer
from tests.support.steps import call, trigger


async def statuses(world):
    return [(each["invoiceId"], each["status"]) for each in await events(world, "invoice_status_updated")]


async def test_a_first_sync_of_old_overdue_invoices_sends_nothing(world, stripe, full):
    count = 10_000 if full else 250
    for number in range(count // 10):
        stripe.add_customer(f"cus_{number}", card=None, email=f"ap{number}@example.com")
    for number in range(count):
        stripe.add_invoice(f"in_{number}", customer=f"cus_{number // 10}", due_date=stripe.now - 40 * DAY)
    stripe.add_card("pm_expiring", month=3, year=2027)
    stripe.add_subscription("sub_renewing", interval="year")
    stripe.outcomes["pm_1"] = "insufficient_funds"
    stripe.attempt(method="pm_1")
    names = "invoice_status_updated", "payment_failed", "card_expiring", "subscription_renewal_window_entered"
    await world.apply(*(trigger(name, key=name) for name in names), call("chase"))

    began = time.perf_counter()
    await connect(world, stripe)
    print(f"{count} invoices in {time.perf_counter() - began:.1f} s")
    stripe.change("invoices", "in_7", "invoice.updated", number="renumbered")
    stripe.change("customers", "cus_1", "customer.updated", name="Renamed")
    await later(world)
    await later(world, "2 days")

    has(await sync(world), status="polling", baseline_records=count + count // 10 + 4, waiting_events=0, error=None)
    has(await record(world, "invoice", "in_7"), status="overdue", number="renumbered", overdueDays=42)
    assert await events(world) == world.calls == []


async def test_a_baseline_goes_on_after_a_kill_and_loses_nothing_that_happened_meanwhile(world, stripe):
    stripe.page_size = 2
    stripe.add_invoice("in_old", due_date=stripe.now - 9 * DAY)
    stripe.add_invoice("in_falling_due", due_date=stripe.now)
    for number in range(2, 6):
        stripe.add_invoice(f"in_{number}")
    await connect(world, stripe, settle=False)
    await kill_at(world, stripe, "invoices.*starting_after=in_4", downtime="1 day")
    stripe.attempt("in_5")  # already stored
    stripe.attempt("in_2")  # not yet
    stripe.add_invoice("in_new")
    stripe.emit("invoice.finalized", stripe.objects["invoices"]["in_new"])
    stripe.change("invoices", "in_old", "invoice.updated", number="renumbered")
    stripe.change("subscriptions", "sub_1", "customer.subscription.updated", status="past_due")

    await world.engine.settle()

    assert sorted(await statuses(world)) == [
        ("in_2", "paid"),
        ("in_5", "paid"),
        ("in_falling_due", "overdue"),
        ("in_new", "issued"),
    ]
    assert await events(world, "subscription_status_updated") == []
    assert len(stripe.asked(r"GET /v1/customers\?")) == 1
    assert len(await world.listed("/records/invoice")) == 8


async def test_events_are_caught_up_oldest_first_and_one_failure_is_one_payment(world, stripe):
    await connect(world, stripe)
    await world.restart()
    stripe.page_size, stripe.outcomes["pm_1"] = 4, "insufficient_funds"
    failed = []
    for number in range(12):
        world.clock.instant += 1000 * DAY * (number % 2)
        stripe.add_invoice(f"in_x{number}")
        failed.append(stripe.attempt(f"in_x{number}")["id"])
    failed.append(stripe.attempt("in_x0")["id"])

    await later(world)
    await later(world)

    seen = await events(world, "payment_failed")
    assert [each["paymentId"] for each in seen] == failed
    has(seen[0], invoiceId="in_x0", accountId="cus_1", paymentMethodId="pm_1", amount=100, currency="USD")
    has(seen[0], failureReason="insufficient_funds")
    assert len(await world.listed("/records/payment")) == 13


@on_sqlite
async def test_an_event_that_shows_late_is_still_taken(world, stripe):
    await connect(world, stripe)
    await later(world, "1 hour")
    stripe.change("invoices", "in_1", "invoice.voided", status="void")
    next(reversed(stripe.objects["events"].values()))["created"] -= 120

    await world.advance("1 minute")

    assert await statuses(world) == [("in_1", "void")]


@on_sqlite
async def test_past_thirty_days_it_syncs_again_and_announces_only_what_stripe_still_lists(world, stripe):
    stripe.add_invoice("in_2")
    await connect(world, stripe)
    stripe.attempt("in_1")
    stripe.change("payment_methods", "pm_1", "payment_method.detached", customer=None)
    await world.restart(downtime="35 days")
    stripe.attempt("in_2")

    await world.engine.settle()

    has(await record(world, "invoice", "in_1"), status="paid")
    has(await record(world, "payment_method", "pm_1"), status="removed")
    assert await statuses(world) == [("in_2", "paid")]


async def test_a_refused_key_breaks_it_and_only_another_account_takes_a_new_baseline(world, stripe):
    await connect(world, stripe)
    stripe.accounts = {"sk_test_rolled": "acct_1", "sk_test_other": "acct_2", "sk_live_other": "acct_2"}
    stripe.attempt()
    await later(world)
    broken = await sync(world)
    has(broken, status="broken", next_poll_at=None)
    assert "401" in broken["error"] and API_KEY[-4:] not in broken["error"]
    asked = len(stripe.requests)
    await later(world, "1 day")
    assert len(stripe.requests) == asked

    await connect(world, stripe, api_key="sk_test_rolled")
    assert await statuses(world) == [("in_1", "paid")]
    assert len(stripe.asked(r"/invoices\?limit")) == 1

    for baselines, key in enumerate(("sk_test_other", "sk_live_other"), 2):
        stripe.emit("invoice.finalized", stripe.add_invoice(f"in_{key}", due_date=stripe.now - 9 * DAY))
        await connect(world, stripe, api_key=key)
        assert len(stripe.asked(r"/invoices\?limit")) == baselines
    has(await sync(world), account="acct_2 (live mode)", status="polling", error=None)
    assert len(await statuses(world)) == 1

    await world.api("DELETE", "/connections/books")
    asked = len(stripe.requests)
    await later(world)
    assert len(stripe.requests) == asked


@on_sqlite
async def test_the_check_names_the_account_or_the_cause_and_mends(world, stripe):
    await connect(world, stripe)
    stripe.instead("/invoices", error(403, "The key lacks rak_invoice_read."))
    has(await world.api("POST", "/connections/books/check"), ok=False)
    stripe.instead("/events", error(401))
    stripe.attempt()
    await later(world)

    has(await world.api("POST", "/connections/books/check"), ok=True, detail="Stripe account acct_1 (test mode)")
    await later(world)

    assert await statuses(world) == [("in_1", "paid")]
    wrong = {"kind": "stripe", "settings": stripe.settings | {"api_key": "pk_test_public"}}
    assert "sk_ or rk_" in (await world.api("PUT", "/connections/other", wrong, expect=422))["detail"]


@on_sqlite
async def test_faults_and_odd_bodies_are_shown_and_lose_no_event(world, stripe):
    await connect(world, stripe)
    stripe.change("invoices", "in_1", "invoice.voided", status="void")
    faults = [
        (error(500), "500"),
        (DROP, "dropped"),
        (Answer(200, "<html>"), "invalid JSON"),
        (Answer(200, {"data": []}), "has_more"),
        (Answer(200, {"data": [], "has_more": True}), "does not move on"),
        (error(429, headers={"Retry-After": "600"}), "429"),
    ]
    for answer, cause in faults:
        unused = stripe.instead("/events", answer, answer)  # a GET on a line that drops is made twice
        await later(world)
        assert cause in (await sync(world))["error"]
        unused.clear()
    await later(world, "9 minutes")
    assert await statuses(world) == []

    await later(world)

    assert await statuses(world) == [("in_1", "void")]
    has(await sync(world), error=None, polled_at="2027-03-01T09:16:00Z", next_poll_at="2027-03-01T09:17:00Z")


@pytest.mark.parametrize("answer", [error(403), error(503), Answer(200, {"id": "in_1", "status": "paid"})])
@on_sqlite
async def test_an_object_that_cannot_be_read_waits_and_holds_up_no_other(world, stripe, answer):
    stripe.add_invoice("in_2")
    await connect(world, stripe)
    stripe.instead("/invoices/in_1", answer, answer)
    for invoice in ("in_1", "in_2"):
        stripe.change("invoices", invoice, "invoice.voided", status="void")

    await later(world)
    assert await statuses(world) == [("in_2", "void")]
    state = await sync(world)
    assert state["waiting_events"] == 1 and "/v1/invoices/in_1" in state["error"]

    await world.advance("3 minutes")
    assert await statuses(world) == [("in_2", "void"), ("in_1", "void")]


async def test_a_record_that_cannot_be_held_is_counted_and_stops_no_baseline(world, stripe):
    stripe.add_invoice("in_odd", currency="zzz")
    stripe.add_customer("cus_2", card=None, email="not an address")
    stripe.instead("/payment_methods", error(429))

    await connect(world, stripe)
    has(await sync(world), status="baseline")
    await later(world, "2 seconds")

    state = await sync(world)
    has(state, status="polling", left_out=1)
    assert "in_odd" in state["left_out_reason"]
    has(await record(world, "invoice", "in_1"), amount=Decimal(100))


@on_sqlite
async def test_a_verified_webhook_only_brings_the_poll_forward(world, stripe):
    await connect(world, stripe)
    url = (await sync(world))["webhook_url"]
    body = b'{"type": "invoice.voided", "data": {"object": {"id": "in_1", "status": "void"}}}'
    stripe.attempt()

    async def post(headers, to=url):
        status = (await world.http.post(to, content=body, headers=headers)).status_code
        await world.engine.settle()
        return status

    for headers in ({}, stripe.signed(b"other"), stripe.signed(body, "whsec_other"), stripe.signed(body, age=301)):
        assert await post(headers) == 401
    assert await post(stripe.signed(body), url + "x") == 404
    assert await statuses(world) == []

    assert [await post(stripe.signed(body)) for _ in range(2)] == [200, 200]
    assert await statuses(world) == [("in_1", "paid")]


async def test_a_webhook_during_a_round_is_followed_by_another_round(world, stripe):
    await connect(world, stripe)
    url, asked = (await sync(world))["webhook_url"], len(stripe.requests)
    stripe.hold()
    polling = asyncio.create_task(later(world))
    await stripe.until(asked + 1)
    stripe.change("invoices", "in_1", "invoice.voided", status="void")
    await world.http.post(url, content=b"{}", headers=stripe.signed(b"{}"))
    stripe.release()
    await polling
    assert await statuses(world) == []

    await later(world, "1 second")

    assert await statuses(world) == [("in_1", "void")]
