from decimal import Decimal

import pytest

from ensue.connectors.stripe.money import major
from tests.features.billing_providers.support import connect, events, has, later, on_sqlite, record
from tests.support.fake_stripe import DAY, FakeStripe


def test_minor_units_are_stripes_own():
    amounts = [str(major(12340, currency)) for currency in ("usd", "jpy", "kwd", "isk", "mga", "huf")]
    assert amounts == ["123.40", "12340", "12.340", "123.40", "12340", "123.40"]


@pytest.mark.parametrize("basil", [True, False])
@on_sqlite
async def test_both_shapes_give_the_same_records(world, basil):
    with FakeStripe(world.clock, basil=basil) as stripe:
        stripe.add_customer()
        stripe.add_subscription(amount=60_001, interval="year", ends_in=200 * DAY)
        stripe.add_invoice(amount=5000, currency="jpy", subscription="sub_1", next_payment_attempt=stripe.now + DAY)
        stripe.objects["invoices"]["in_1"] |= {"amount_paid": 1000, "amount_remaining": 4000}
        await connect(world, stripe)
        stripe.outcomes["pm_1"] = "stolen_card"
        charge = stripe.attempt()
        await later(world)

    invoice = await record(world, "invoice", "in_1")
    has(invoice, subscriptionId="sub_1", status="issued", currency="JPY", amount=5000, amountPaid=1000, amountDue=4000)
    has(invoice, nextRetryAt="2027-03-02T09:00:00Z", payUrl="https://pay.example.com/in_1", connection="books")
    subscription = await record(world, "subscription", "sub_1")
    has(subscription, contractEndDate="2027-09-17T09:00:00Z", daysUntilRenewal=200, autoRenew=True, customerName="Acme")
    has(subscription, acv=Decimal("1200.02"), arr=Decimal("1200.02"), mrr=100)
    has(await record(world, "payment", charge["id"]), invoiceId="in_1", amount=4000, doNotRetry=True, isRetry=None)
    has(await record(world, "payment_method", "pm_1"), cardLastFour="4242", cardExpiryYear=2030, isDefault=True)


@on_sqlite
async def test_invoices_that_close_owe_nothing(world, stripe):
    stripe.add_invoice("in_2", 12_340, currency="kwd")
    stripe.add_invoice("in_3", status="draft")
    await connect(world, stripe)
    stripe.change("invoices", "in_1", "invoice.voided", status="void")
    stripe.change("invoices", "in_2", "invoice.marked_uncollectible", status="uncollectible")
    stripe.emit("invoice.deleted", stripe.objects["invoices"].pop("in_3"))
    stripe.emit("invoice.deleted", {"id": "in_never_seen"})

    await later(world)

    found = await world.listed("/records/invoice")
    assert sorted((each["status"], each["providerStatus"], each["amount"], each["amountDue"]) for each in found) == [
        ("canceled", "deleted", 100, 0),
        ("canceled", "uncollectible", Decimal("12.34"), 0),
        ("void", "void", 100, 0),
    ]


@on_sqlite
async def test_a_monthly_plan_has_a_term_only_once_it_is_set_to_end(world, stripe):
    tiered = stripe.add_subscription("sub_tiered")
    tiered["items"]["data"][0]["price"]["unit_amount_decimal"] = None
    long = stripe.add_subscription("sub_long", status="canceled")
    long["items"]["has_more"] = True
    for number in range(3):
        stripe.add(
            "subscription_items", f"si_{number}", subscription="sub_long", price=long["items"]["data"][0]["price"]
        )
    await connect(world, stripe)
    has(await record(world, "subscription", "sub_1"), contractEndDate=None, mrr=100, arr=1200)
    has(await record(world, "subscription", "sub_tiered"), mrr=None)
    has(await record(world, "subscription", "sub_long"), status="canceled", mrr=150)

    stripe.change("subscriptions", "sub_1", "customer.subscription.updated", cancel_at=stripe.now + 10 * DAY)
    await later(world)

    has(await record(world, "subscription", "sub_1"), contractEndDate="2027-03-11T09:00:00Z", autoRenew=False)


@on_sqlite
async def test_customers_and_their_cards(world, stripe):
    stripe.add_customer("cus_2", card=None, email="someone@comcast.net")
    stripe.add_customer("cus_3", card=None, email="ap@mail.birch.example.com")
    await connect(world, stripe)
    has(await world.api("GET", "/accounts/cus_1"), domain="acme.example.com")
    assert not (await world.api("GET", "/accounts/cus_2")).get("domain")
    assert (await world.api("GET", "/accounts/cus_3")).get("domain") == "mail.birch.example.com"
    await world.api("PUT", "/accounts/cus_1", {"domain": "acme.example"})
    stripe.emit("payment_method.attached", stripe.add_card("pm_2", month=3, year=2027))
    stripe.change("customers", "cus_1", "customer.updated", invoice_settings={"default_payment_method": "pm_2"})
    stripe.change("payment_methods", "pm_1", "payment_method.detached", customer=None)

    await later(world)

    [expiring] = await events(world, "card_expiring")
    has(expiring, paymentMethodId="pm_2", isDefault=True)
    has(await record(world, "payment_method", "pm_1"), status="removed", isDefault=False)
    has(await world.api("GET", "/accounts/cus_1"), domain="acme.example")


@on_sqlite
async def test_a_failure_with_no_charge_is_a_failed_payment_too(world, stripe):
    stripe.add_customer(card=None)
    await connect(world, stripe)
    stripe.attempt()

    await later(world)

    [failed] = await events(world, "payment_failed")
    has(failed, paymentId="in_1:attempt:1", invoiceId="in_1", amount=100, failureReason="no_charge_made")


@on_sqlite
async def test_quotes_credits_and_usage_alerts(world, stripe):
    await connect(world, stripe)
    quote = {"status": "accepted", "customer": "cus_1", "subscription": "sub_1", "amount_total": 1, "currency": "usd"}
    stripe.emit("quote.accepted", stripe.add("quotes", "qt_1", **quote))
    alert = {"id": "alrt_1", "title": "API calls", "usage_threshold": {"gte": 1000, "meter": "mtr_1"}}
    stripe.emit("billing.alert.triggered", {"alert": alert, "customer": "cus_1", "value": 1200})
    stripe.add("credit_grants", "credgr_1", customer="cus_1")
    stripe.balances["cus_1"] = {"usd": 0, "eur": 0}
    debit = {"amount": {"type": "monetary", "monetary": {"currency": "usd", "value": 500}}, "type": "credits_applied"}

    for _ in range(2):
        stripe.emit("billing.credit_balance_transaction.created", {"credit_grant": "credgr_1", "debit": debit})
        await later(world)

    assert await events(world, "quote_signed") == [{"quoteID": "qt_1", "subscriptionID": "sub_1", "accountID": "cus_1"}]
    assert await events(world, "credits_depleted") == [{"customerId": "cus_1", "creditType": "monetary"}]
    [usage] = await events(world, "prepaid_usage_update")
    has(usage, accountId="cus_1", productName="API calls", maxUsageBeforeOverages=1000, usagePercentage=Decimal("1.2"))
