import pytest

from tests.features.billing.support import CANCEL, FAILED, RETRY, customer, get, inbox, put
from tests.support.steps import delay, mail, step, trigger

CHASE = trigger("payment_failed")
PAUSE = delay("pause", "1 day")


async def results(world, **query):
    steps = (await world.run(**query))["steps"][1:]
    return {each["key"]: each["outputs"].get("reason") or each["status"] for each in steps if each["key"] != "pause"}


@pytest.mark.parametrize("told_by", ["paid", "void", "event"])
async def test_a_settled_invoice_stops_every_message_charge_and_cancellation(world, told_by):
    await customer(world)
    await world.apply(mail("inner"), name="sub", on=False)
    inner, thanks = step("call", "call", {"automation": "sub"}), mail("thanks", even_if_settled=True)
    reminder = step("remind", "send_invoice_reminder", {"invoiceId": "inv"})
    await world.apply(CHASE, mail("first"), PAUSE, mail("second"), reminder, RETRY, CANCEL, inner, thanks)
    await world.send("payment_failed", FAILED)
    if told_by == "event":
        await world.send("invoice_status_updated", {"invoiceId": "inv", "accountId": "acct", "status": "paid"})
    else:
        await put(world, "invoice", "inv", status=told_by)
    await world.advance("1 day")
    assert [message["subject"] for message in await inbox(world)] == ["first", "thanks"]
    found = await results(world, automation="flow")
    assert {found[key] for key in ("second", "remind", "retry", "cancel")} == {"invoice_settled"}
    assert (await world.step("retry", automation="flow"))["outputs"]["status"] == "skipped"
    assert (await get(world, "subscription", "sub"))["status"] == "active"


async def test_a_decline_is_a_result_and_starts_no_second_chase(world):
    await customer(world)
    await put(world, "payment_method", "card", accountId="acct", testDecline="insufficient_funds")
    await world.apply(CHASE, RETRY, CANCEL)
    await world.send("payment_failed", FAILED)
    outputs = (await world.step("retry"))["outputs"]
    assert (outputs["status"], outputs["failureReason"]) == ("failed", "insufficient_funds")
    await world.send("payment_failed", FAILED | {"paymentId": outputs["paymentId"]})
    assert await world.outcomes() == ["started", "ineligible", "ineligible"]
    assert (await get(world, "subscription", "sub"))["status"] == "canceled"
    await world.send("payment_failed", FAILED | {"paymentId": "the customer's own"})
    assert (await world.outcomes())[3] == "started"


async def test_when_a_charge_is_not_made(world):
    await customer(world)
    await world.apply(CHASE, RETRY)

    async def outcome(**payload):
        await world.send("payment_failed", FAILED | payload)
        run = (await world.listed("/runs"))[-1]
        outputs = (await world.api("GET", f"/runs/{run['id']}"))["steps"][-1]["outputs"]
        return outputs["reason"] or outputs["status"]

    await put(world, "invoice", "inv", nextRetryAt="2027-03-02T00:00:00Z")
    assert await outcome() == "provider_retry_planned"
    await put(world, "invoice", "inv", nextRetryAt=None, status="processing")
    assert await outcome() == "payment_pending"
    await put(world, "invoice", "inv", status="issued")
    await put(world, "payment_method", "old", accountId="acct")
    assert await outcome(failureReason="stolen_card", paymentMethodId="old") == "do_not_retry"
    await put(world, "payment_method", "new", accountId="acct", isDefault=True)
    assert await outcome(failureReason="stolen_card", paymentMethodId="old") == "succeeded"
    assert await outcome() == "invoice_settled"


async def test_two_automations_collect_an_invoice_once(world):
    await customer(world)
    for name in "ab":
        await world.apply(CHASE, RETRY, name=name)
    await world.send("payment_failed", FAILED)
    await world.advance("1 minute")
    statuses = [(await world.step("retry", automation=name))["outputs"]["status"] for name in "ab"]
    assert (sorted(statuses), len(await world.listed("/records/payment"))) == (["skipped", "succeeded"], 1)


async def test_turning_on_needs_a_connection_and_notices_that_go_somewhere(world):
    async def refusal(*steps):
        return (await world.api("POST", "/automations", {"name": "x", "steps": steps}, on=True, expect=409))["detail"]

    assert "there is no billing connection" in await refusal(CHASE, RETRY)
    settings = {"base_url": world.receiver.url, "secret": "whsec_" + "a" * 32}
    await world.api("PUT", "/connections/erp", {"kind": "billing_http", "settings": settings})
    assert "only the test inbox" in await refusal(CHASE, mail("notice"), CANCEL)
    await world.restart(smtp_url="smtp://127.0.0.1:9")
    assert "have no sender" in await refusal(CHASE, step("r", "send_invoice_reminder", {"invoiceId": "inv"}))
    await world.api("PATCH", "/billing/settings", {"sender": "billing@example.com"})
    await world.apply(CHASE, step("r", "send_invoice_reminder", {"invoiceId": "inv"}), CANCEL)


async def test_after_a_notice_of_unknown_outcome_money_waits_for_a_person(world, mailserver):
    await world.restart(smtp_url=mailserver.url)
    await customer(world)
    await world.apply(mail("notice"), name="tell", on=False)
    await world.apply(CHASE, step("call", "call", {"automation": "tell"}), CANCEL)
    await world.send("payment_failed", FAILED, settle=False)
    await world.cut_short(mailserver, 1)
    await world.advance("2 days")
    run = await world.run(automation="flow")
    assert "outcome is unknown" in run["waiting"][0]["reason"]
    await world.api("POST", f"/runs/{run['id']}/acknowledge")
    await world.engine.settle()
    assert ((await get(world, "subscription", "sub"))["status"], len(mailserver.messages)) == ("canceled", 1)
    await world.api("POST", f"/runs/{run['id']}/acknowledge", expect=409)


async def test_a_cancellation_at_the_terms_end_is_scheduled_once(world):
    await customer(world)
    later = {"subscriptionId": "sub", "when": "term_end"}
    steps = (step(key, "cancel_subscription", later) for key in ("first", "again", "after"))
    await world.apply(trigger(), next(steps), next(steps), delay("pause", "1 year"), next(steps))
    await world.send()
    assert (await get(world, "subscription", "sub"))["status"] == "active"
    await world.advance("1 year")
    expected = {"first": "success", "again": "cancellation_already_scheduled", "after": "already_cancelled"}
    assert await results(world) == expected
    assert (await get(world, "subscription", "sub"))["endedAt"] == "2028-01-01T00:00:00Z"
