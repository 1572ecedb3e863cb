import re

from tests.support.steps import step

FAILED = {"paymentId": "p1", "accountId": "acct", "invoiceId": "inv", "amount": 50, "currency": "USD"}
FAILED |= {"failureReason": "insufficient_funds"}
RETRY = step("retry", "retry_invoice_payment", {"invoiceId": "inv", "previousPaymentId": "p1"})
CANCEL = step("cancel", "cancel_subscription", {"subscriptionId": "sub"})


async def put(world, kind, record_id, /, expect=None, **fields):
    answer = await world.api("PUT", f"/records/{kind}/{record_id}", fields, expect=expect)
    await world.engine.settle()
    return answer


async def get(world, kind, record_id):
    return await world.api("GET", f"/records/{kind}/{record_id}")


def invoice(**fields):
    return {"accountId": "acct", "status": "issued", "amount": 50, "currency": "USD", **fields}


async def customer(world):
    """An account that owes an invoice and has a subscription, on a test connection."""
    await world.api("PUT", "/connections/test", {"kind": "test_billing", "settings": {}})
    await put(world, "account", "acct", name="Alder", billing_email="ap@example.com")
    await put(world, "invoice", "inv", **invoice())
    term = {"contractEndDate": "2028-01-01", "acv": 1200, "currency": "USD", "autoRenew": True}
    await put(world, "subscription", "sub", accountId="acct", status="active", name="Pro", **term)


async def emitted(world, name):
    return [event["payload"] for event in await world.listed("/events", name=name)]


async def inbox(world):
    return await world.listed("/messages")


def link_in(message):
    return re.search(r"https://ensue.example(\S+)", message["text"])[1]


async def visit(world, path, **form):
    return await world.http.request("POST" if form else "GET", f"http://ensue{path}", data=form or None)
