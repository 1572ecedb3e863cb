import pytest

from ensue.features.billing.providers import stripe as provider
from tests.features.billing.support import inbox, invoice, link_in, put, visit
from tests.features.billing_providers.support import (
    RETRY,
    act,
    acted,
    cancel,
    connect,
    events,
    has,
    kill_at,
    later,
    on_sqlite,
    record,
    start,
)
from tests.support.fake_stripe import API_KEY, DAY, FakeStripe, error
from tests.support.receiver import DROP, Answer
from tests.support.steps import call, step, trigger

PAY = "POST /v1/invoices/in_1/pay"


async def retry(world):
    return (await act(world, RETRY, "in_1"))["outputs"]


@on_sqlite
async def test_a_charge_pays_the_invoice_and_leaves_no_key_on_record(world, stripe):
    await connect(world, stripe)

    outputs = await retry(world)

    [charge] = stripe.charges()
    has(outputs, status="succeeded", paymentId=charge["id"], paymentMethodId="pm_1", failureReason=None)
    has(await record(world, "invoice", "in_1"), status="paid", amountDue=0)
    shown = str(await world.run())
    assert "/v1/invoices/in_1/pay" in shown and API_KEY not in shown
    has(await retry(world), status="skipped", reason="invoice_settled")


@pytest.mark.parametrize(
    ("database_url", "downtime", "outcome"),
    [
        *(
            ("sqlite", downtime, outcome)
            for downtime in ("0 seconds", "25 hours")
            for outcome in (None, "expired_card")
        ),
        ("postgresql", "0 seconds", None),
    ],
    indirect=["database_url"],
)
async def test_a_kill_after_stripe_accepts_a_charge_ends_with_one_charge(world, stripe, downtime, outcome):
    await connect(world, stripe)
    await world.apply(trigger("payment_failed"), call("chase"))
    stripe.outcomes["pm_1"] = outcome
    await start(world, RETRY, "in_1", settle=False)

    await kill_at(world, stripe, PAY, downtime=downtime)
    await later(world)

    [charge] = stripe.charges()
    has((await acted(world))["outputs"], status=charge["status"], paymentId=charge["id"], failureReason=outcome)
    sent = [(request.headers["idempotency-key"], request.body) for request in stripe.asked(PAY)]
    assert sent == sent[:1] * (1 if downtime == "25 hours" else 2)
    assert world.calls == []


@pytest.mark.parametrize(
    ("downtime", "meanwhile", "status", "reason"),
    [
        ("25 hours", "nothing", "succeeded", None),
        ("25 hours", None, "skipped", "invoice_settled"),
        ("1 minute", "lost_card", "skipped", "do_not_retry"),
    ],
)
@on_sqlite
async def test_an_attempt_that_never_arrived_is_checked_again(world, stripe, downtime, meanwhile, status, reason):
    await connect(world, stripe)
    await start(world, RETRY, "in_1", settle=False)
    await kill_at(world, stripe, PAY, is_carried_out=False)
    if meanwhile != "nothing":
        stripe.outcomes["pm_1"] = meanwhile
        stripe.attempt()

    await later(world, downtime)

    has((await acted(world))["outputs"], status=status, reason=reason)
    assert len(stripe.charges()) == 1


@pytest.mark.parametrize(
    "answer",
    [error(500), error(409), DROP, Answer(200, {"id": "in_1", "status": "paid"})],
)
@on_sqlite
async def test_an_answer_that_says_nothing_is_followed_up_and_never_guessed(world, stripe, answer):
    await connect(world, stripe)
    stripe.outcomes["pm_1"] = "expired_card"
    stripe.instead(PAY, answer, lambda carry_out: carry_out() and answer, error(500))

    await start(world, RETRY, "in_1")
    assert await world.statuses() == ["snoozed"]
    await world.advance("2 minutes")

    [charge] = stripe.charges()
    has((await acted(world))["outputs"], status="failed", paymentId=charge["id"], failureReason="expired_card")


@on_sqlite
async def test_it_skips_while_stripe_plans_a_retry_or_a_payment_is_processing(world, stripe):
    stripe.objects["invoices"]["in_1"]["next_payment_attempt"] = stripe.now + DAY
    await connect(world, stripe)
    has(await retry(world), status="skipped", reason="provider_retry_planned")

    stripe.objects["invoices"]["in_1"]["next_payment_attempt"] = None
    stripe.outcomes["pm_1"] = "pending"
    has(await retry(world), status="pending")
    has(await retry(world), status="skipped", reason="payment_pending")
    assert len(stripe.asked(PAY)) == 1


@pytest.mark.parametrize("decline", ["stolen_card", "do_not_honor"])
@on_sqlite
async def test_after_a_final_decline_only_a_new_card_is_tried(world, stripe, decline):
    stripe.outcomes["pm_1"] = decline
    stripe.attempt()
    await connect(world, stripe)
    has(await retry(world), status="skipped", reason="do_not_retry")

    stripe.add_customer(card="pm_2")

    has(await retry(world), status="succeeded", paymentMethodId="pm_2")


@on_sqlite
async def test_a_customer_who_pays_between_our_read_and_our_charge_is_charged_once(world, stripe):
    await connect(world, stripe)
    stripe.instead(PAY, lambda carry_out: stripe.attempt() and carry_out())

    has(await retry(world), status="skipped", reason="invoice_settled")
    assert len(stripe.charges()) == 1


@on_sqlite
async def test_no_card_is_a_result_and_a_draft_or_unknown_invoice_is_an_error(world, stripe):
    stripe.add_customer(card=None)
    stripe.add_invoice("in_draft", status="draft")
    await connect(world, stripe)

    has(await retry(world), status="failed", paymentId=None)
    assert "is a draft" in str(await act(world, RETRY, "in_draft"))
    assert "Stripe has no invoice '../account'" in str(await act(world, RETRY, "../account"))
    await later(world)

    assert await world.statuses() == ["success", "error", "error"]
    assert await events(world, "payment_failed") == []


@on_sqlite
async def test_a_refused_key_holds_the_charge_until_it_is_mended(world, stripe):
    await connect(world, stripe)
    stripe.accounts = {"sk_test_new": "acct_1"}
    await start(world, RETRY, "in_1")
    assert await world.statuses() == ["snoozed"]

    await connect(world, stripe, api_key="sk_test_new")

    has((await acted(world))["outputs"], status="succeeded")


@pytest.mark.parametrize("outcome", ["insufficient_funds", "pending"])
@on_sqlite
async def test_a_retrys_own_failure_starts_no_second_chase(world, stripe, outcome):
    await connect(world, stripe)
    await world.apply(trigger("payment_failed"), call("chase", {"payment": "{{trigger.paymentId}}"}))
    stripe.outcomes["pm_1"] = outcome
    await retry(world)
    await later(world, "3 days")
    if outcome == "pending":
        stripe.conclude(stripe.charges()[0], "insufficient_funds")
    stripe.outcomes["pm_1"] = "insufficient_funds"
    stripes_own = stripe.attempt()

    await later(world)

    assert len(await events(world, "payment_failed")) == 2
    assert world.bodies == [{"payment": stripes_own["id"]}]


@on_sqlite
async def test_a_cancellation_that_is_cut_short_is_made_once(world, stripe):
    await connect(world, stripe)
    await start(world, cancel(), "sub_1", settle=False)

    await kill_at(world, stripe, "DELETE")
    await later(world, "1 second")

    assert await world.statuses() == ["success"]
    assert len(stripe.asked("DELETE")) == 1
    has(await record(world, "subscription", "sub_1"), status="canceled", cancelationReason="unpaid")


@on_sqlite
async def test_a_later_cancellation_never_puts_off_an_earlier_one(world, stripe):
    stripe.add_subscription("sub_2", interval="year", ends_in=100 * DAY)
    stripe.add_subscription("sub_3")
    await connect(world, stripe)
    stripe.objects["subscriptions"]["sub_3"]["cancel_at"] = stripe.now + DAY  # not yet polled

    ends = [
        (await act(world, cancel(when), name))["outputs"]["effectiveDate"][:10]
        for when, name in (("period_end", "sub_1"), ("term_end", "sub_2"), ("period_end", "sub_3"))
    ]

    assert ends == ["2027-03-31", "2027-06-09", "2027-03-02"]
    assert len(stripe.asked("POST")) == 2


@on_sqlite
async def test_an_answer_that_shows_no_cancellation_is_not_one(world, stripe):
    await connect(world, stripe)
    stripe.instead("DELETE", Answer(200, stripe.objects["subscriptions"]["sub_1"]))

    assert "does not show the cancellation" in str(await act(world, cancel(), "sub_1"))
    await later(world, "5 seconds")

    has(await record(world, "subscription", "sub_1"), status="canceled")


@on_sqlite
async def test_the_payment_page_is_a_portal_session(world, stripe):
    async def page(account):
        return await provider.payment_page(world.engine.services, stripe.settings, account, "https://ensue.example/p")

    assert await page("cus_1") == "https://portal.example.com/cus_1"
    assert await page("cus_unknown") is None


@on_sqlite
async def test_the_payment_page_is_asked_of_the_system_that_has_the_customers_invoices(world, stripe):
    await connect(world, stripe)
    await world.advance("1 second")
    with FakeStripe(world.clock) as second:
        second.add_customer("cus_9", card=None)
        await world.api("PUT", "/connections/second", {"kind": "stripe", "settings": second.settings})
        await put(world, "invoice", "in_9", **invoice(accountId="cus_9", connection="second"))
        await world.apply(trigger(), step("send", "share_customer_portal_link", {"accountId": "cus_9"}))
        await world.send()
        answer = await visit(world, link_in((await inbox(world))[0]) + "/payment-method")
    assert answer.headers.get("location") == "https://portal.example.com/cus_9"
