from decimal import Decimal

import pytest

from tests.features.billing.support import FAILED, customer, emitted, get, invoice, put
from tests.support.steps import call, trigger

STATUS = "invoice_status_updated"
WINDOW = "subscription_renewal_window_entered"


async def statuses(world):
    return [payload["status"] for payload in await emitted(world, STATUS)]


async def test_an_upsert_is_idempotent_exact_and_never_goes_back_in_time(world):
    exact = invoice(amount="12345678901234567890.123", currency="kwd", updatedAt="2027-03-01T08:00:00Z")
    for _ in range(2):
        stored = await put(world, "invoice", "inv", **exact)
    assert (stored["version"], stored["currency"]) == (1, "KWD")
    stored = await put(world, "invoice", "inv", amountPaid="0.001", updatedAt="2027-03-01T08:30:00Z")
    assert stored["amountDue"] == Decimal("12345678901234567890.122")
    assert (await put(world, "invoice", "inv", **stored))["amountDue"] == stored["amountDue"]
    await put(world, "invoice", "inv", status="paid", updatedAt="2027-03-01T08:45:00Z")
    late = await put(world, "invoice", "inv", **exact)
    assert (late["stale"], late["status"], late["amountDue"]) == (True, "paid", 0)
    assert await statuses(world) == ["issued", "paid"]
    await put(world, "account", "acct", name="New", updatedAt="2027-03-01T08:45:00Z")
    assert (await put(world, "account", "acct", name="Old", updatedAt="2027-03-01T08:00:00Z"))["name"] == "New"


async def test_bad_records_are_refused_whole_with_the_cause(world):
    for fields, cause in [
        ({"amount": "12,50"}, "'amount' must be a number"),
        ({"amount": Decimal("1e40")}, "limit of 30 digits"),
        ({"currency": "DOLLAR"}, "unknown currency"),
        ({"dueDate": "03/04/2027"}, "'dueDate' is not valid"),
        ({"dueDate": "9999-12-31"}, "its year"),
        ({"status": "open"}, "must be one of"),
        ({"due_date": "2027-01-01"}, "Did you mean 'dueDate'"),
        ({"accountId": None}, "'accountId' is required"),
        ({"payUrl": "javascript:x"}, "https://"),
        ({"updatedAt": "2030-01-01T00:00:00Z"}, "in the future"),
    ]:
        batch = [invoice(id="good"), invoice(id="bad", **fields)]
        detail = (await world.api("POST", "/records/invoice", batch, expect=422))["detail"]
        assert "'bad'" in detail and cause in detail
    assert "it needs 'currency', 'status'" in (await put(world, "invoice", "i", 422, accountId="a", amount=1))["detail"]
    assert "Did you mean 'invoice'" in (await world.api("GET", "/records/invoices", expect=404))["detail"]
    await world.api("POST", "/records/invoice", [{}] * 1001, expect=413)
    assert await world.listed("/records/invoice") == []


async def test_an_invoice_falls_overdue_once_at_the_customers_midnight(world):
    await world.api("PUT", "/locations/pune", {"timezone": "Asia/Kolkata"})
    await put(world, "account", "acct", location_id="pune")
    await put(world, "invoice", "inv", **invoice(dueDate="2027-03-03"))
    await world.advance("5 days")
    [_, overdue] = await world.listed("/events", name=STATUS)
    assert (overdue["received_at"], overdue["account_id"]) == ("2027-03-03T18:30:00Z", "acct")
    again = await put(world, "invoice", "inv", **invoice(dueDate="2027-03-03"))
    assert (again["status"], again["overdueDays"], again["dueInDays"]) == ("overdue", 3, -3)
    await put(world, "invoice", "inv", dueDate="2027-03-10")
    await world.restart(downtime="30 days")
    await world.advance("1 day")
    assert await statuses(world) == ["issued", "overdue", "issued", "overdue"]


async def test_history_emits_nothing_and_is_offered_when_turning_on(world):
    await world.apply(trigger(STATUS, condition='status == "overdue" && invoice.amount > 10'), call("chase"))
    old = [invoice(id=f"i{n}", dueDate="2026-01-01", amount=n) for n in range(9, 14)]
    assert (await world.api("POST", "/records/invoice", old))["passed_over"] == 10  # sent, and overdue
    await world.api("POST", "/records/invoice", [invoice(id="quiet", dueDate="2027-02-27")], baseline=True)
    await put(world, "invoice", "i12", number="touched later")
    await put(world, "invoice", "i13", status="paid")
    await put(world, "invoice", "news", **invoice(dueDate="2027-02-28"))
    assert (await statuses(world), world.calls) == (["paid", "overdue"], ["chase"])
    for method, count in (("GET", 3), ("POST", 3), ("POST", 0), ("GET", 0)):
        assert await world.api(method, "/automations/flow/backlog") == {"count": count}
    await world.engine.settle()
    assert len(world.calls) == 4


async def test_the_renewal_window_is_entered_once_a_term_and_follows_its_setting(world):
    await customer(world)
    await world.advance("200 days")
    assert await emitted(world, WINDOW) == []
    await world.api("PATCH", "/billing/settings", {"renewal_window_days": 120})
    await world.advance("60 days")
    await put(world, "subscription", "sub", name="Renamed")
    end = "2028-01-01T00:00:00Z"
    assert await emitted(world, WINDOW) == [
        {"subscriptionID": "sub", "accountID": "acct", "termEnd": end, "daysUntilRenewal": 106}
        | {"renewalKey": f"sub:{end}", "currency": "USD", "currentACV": "1200"}
    ]
    await put(world, "subscription", "sub", contractEndDate="2029-01-01")
    await world.advance("1 year")
    assert [payload["daysUntilRenewal"] for payload in await emitted(world, WINDOW)] == [106, 120]
    assert await emitted(world, "subscription_status_updated") == [{"subscriptionId": "sub", "status": "active"}]


async def test_payments_cards_and_credits_emit_their_payloads_once(world):
    payment = {name: value for name, value in FAILED.items() if name != "paymentId"}
    for status in ("pending", "failed", "failed", "pending", "failed"):
        await put(world, "payment", "p1", **payment, status=status)
    assert await emitted(world, "payment_failed") == [FAILED]
    card = {"accountId": "acct", "cardBrand": "visa", "cardExpiryMonth": 12, "cardExpiryYear": 2027}
    await put(world, "payment_method", "card", **card)
    await put(world, "payment_method", "gone", **card, status="removed")
    for balance in (0, 5, 1, 0, -1):
        await put(world, "credit", "c", accountId="acct", balance=balance)
    assert await emitted(world, "credits_depleted") == [{"customerId": "acct", "creditType": "monetary"}]
    await world.advance("1 year")
    [event] = await world.listed("/events", name="card_expiring")
    assert (event["received_at"], event["payload"]) == ("2027-12-01T00:00:00Z", card | {"paymentMethodId": "card"})
    assert (await get(world, "payment_method", "card"))["version"] == 1


@pytest.mark.parametrize("other", [{"priceId": "b"}, {"periodStart": "2027-04-01"}])
async def test_once_per_on_usage_counts_within_a_period_and_price(world, other):
    await world.apply(trigger("prepaid_usage_update", once_per="accountId"), call("alert"))
    usage = {"priceId": "a", "productId": "p", "subscriptionVersionId": "v", "accountId": "acct"}
    usage |= {"maxUsageBeforeOverages": 10, "currentUsage": 9, "usagePercentage": Decimal("0.9")}
    for payload in (usage, usage, usage | other):
        await world.send("prepaid_usage_update", payload)
    assert await world.outcomes() == ["started", "already_handled", "started"]
    refused = await world.api("POST", "/events", {"name": "prepaid_usage_update", "payload": {}}, expect=422)
    assert "'priceId' is required" in refused["detail"]
