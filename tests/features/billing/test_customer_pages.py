import re

from tests.features.billing.support import customer, emitted, get, inbox, invoice, link_in, put, visit
from tests.support.steps import step, trigger


async def mailed(world, action):
    await customer(world)
    await world.apply(trigger(), step("send", action, {"accountId": "acct"}))
    await world.send()
    return link_in((await inbox(world))[0])


async def test_the_portal_shows_one_account_until_its_link_expires(world):
    path = await mailed(world, "share_customer_portal_link")
    await put(world, "invoice", "theirs", **invoice(accountId="other"))
    await put(world, "invoice", "unsent", **invoice(status="draft"))
    await world.api("PATCH", "/billing/settings", {"payment_instructions": "IBAN <DE00>"})
    await world.advance("29 days")
    page = (await visit(world, path)).text
    assert "$50.00" in page and "Renews on 1 January 2028" in page and "theirs" not in page and "unsent" not in page
    pay = re.search(r'example(/pay/[^"]+)', page)[1]
    assert "IBAN &lt;DE00&gt;" in (await visit(world, pay)).text
    assert (await visit(world, pay.replace("/pay/", "/portal/"))).status_code == 404
    await world.advance("1 day")
    assert ["has expired" in (await visit(world, each)).text for each in (path, pay)] == [True, True]


async def test_an_invoice_that_is_paid_in_full_is_not_shown_as_overdue(world):
    path = await mailed(world, "share_customer_portal_link")
    await put(world, "invoice", "inv", dueDate="2020-01-01")
    assert "Overdue" in (await visit(world, path)).text
    await put(world, "invoice", "inv", amountPaid=50)
    page = (await visit(world, path)).text
    assert "Nothing to pay" in page and "Overdue" not in page


async def test_the_details_form_updates_the_account_and_completes_one_session(world):
    path = await mailed(world, "send_billing_info_request")
    assert 'value="ap@example.com"' in (await visit(world, path)).text
    details = {"name": "Alder Ltd", "address": "1 Road", "country": "UK"}
    assert (await visit(world, path, **details, email="a@b")).status_code == 422
    for _ in range(2):
        assert "are saved" in (await visit(world, path, **details, email="new@example.com")).text
    await world.send()
    assert [each["accountId"] for each in await emitted(world, "flow_session_completed")] == ["acct"]
    assert details.items() <= (await get(world, "account", "acct"))["billing_details"].items()
    assert (await inbox(world))[1]["to"] == "new@example.com"
