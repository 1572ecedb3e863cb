"""A sender's own `payment.failed` may give its ids as numbers."""

from tests.features.billing.support import customer, inbox, invoice, put
from tests.support.steps import delay, mail, step, trigger


async def test_a_numbered_invoice_is_chased_once_and_only_while_it_is_owed(world):
    await customer(world)
    await put(world, "invoice", "12", **invoice())
    await put(world, "payment_method", "card", accountId="acct", testDecline="insufficient_funds")
    ids = {"invoiceId": "{{trigger.invoiceId}}", "previousPaymentId": "{{trigger.paymentId}}"}
    retry = step("retry", "retry_invoice_payment", ids)
    await world.apply(trigger("payment.failed"), retry, delay("pause", "1 day"), mail("chase", accountId="acct"))
    failure = {"invoiceId": 12, "accountId": "acct"}
    await world.send("payment.failed", failure | {"paymentId": 1})
    await world.send("payment.failed", failure | {"paymentId": (await world.step("retry"))["outputs"]["paymentId"]})
    await put(world, "invoice", "12", status="paid")
    await world.advance("2 days")
    assert (await world.statuses(), await inbox(world)) == (["success"], [])
