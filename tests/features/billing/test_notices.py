import pytest

from tests.features.billing.support import customer, get, inbox, invoice, put
from tests.support.steps import each, step, trigger

FIND = step("find", "get_invoices", {"status": ["overdue", "issued"]})
REMIND = step("remind", "send_invoice_reminders_bulk", {"invoices": "{{find.outputs.invoices}}"})


async def test_lookups_give_the_shapes_and_filter(world):
    await customer(world)
    await put(world, "invoice", "late", **invoice(dueDate="2027-02-20", amountPaid=20, tagIds=["vip"]))
    await put(world, "invoice", "soon", **invoice(dueDate="2027-03-04", accountId="other", autoPay=True))
    cases = [
        ({}, ["inv", "late", "soon"]),
        ({"status": "overdue", "minOverdueDays": 9, "minAmountDue": 30}, ["late"]),
        ({"overdueDays": [3, 10]}, []),
        ({"dueWithinDays": 3}, ["soon"]),
        ({"accountId": "acct", "withoutTagIds": ["vip"]}, ["inv"]),
        ({"autoPay": False, "currency": "usd", "limit": 1}, ["inv"]),
    ]
    lists = [step(f"l{n}", "get_invoices", config | {"idsOnly": True}) for n, (config, _) in enumerate(cases)]
    one = step("one", "get_invoice", {"invoiceId": "late"}), step("sub", "get_subscription", {"subscriptionId": "sub"})
    tags = step(
        "tags", "set_tags_on_entity", {"entityType": "invoice", "entityId": "late", "tagIds": ["a"], "mode": "add"}
    )
    renewing = step("subs", "get_subscriptions", {"renewsWithinDays": 306})
    await world.apply(trigger(), *lists, *one, tags, renewing, step("none", "get_invoice", {"invoiceId": "x"}))
    await world.send()
    *found, late, sub, tagged, subs, none = (each["outputs"] for each in (await world.run())["steps"][1:])
    assert [outputs["invoices"] for outputs in found] == [ids for _, ids in cases]
    assert (late["amountDue"], late["overdueDays"], late["paidDate"], late["tagIds"]) == (30, 9, None, ["vip"])
    assert late["payUrl"].startswith("https://ensue.example/pay/")
    assert (sub["daysUntilRenewal"], sub["customerName"], subs["count"]) == (306, "Alder", 1)
    assert tagged["tagIds"] == (await get(world, "invoice", "late"))["tagIds"] == ["vip", "a"]
    assert none["error"]["message"] == "there is no invoice 'x'"


async def test_one_refusal_neither_stops_nor_repeats_the_rest_across_a_kill(world, mailserver):
    await world.restart(smtp_url=mailserver.url, calls_per_connection=1)
    await world.api("PATCH", "/billing/settings", {"sender": "billing@example.com"})
    accounts = [{"id": n, "billing_email": f"c{n}@example.com"} for n in range(6) if n != 1]
    await world.api("POST", "/records/account", accounts)
    await world.api("POST", "/records/invoice", [invoice(id=f"i{n}", accountId=n) for n in range(6)])
    await world.apply(trigger(), FIND, REMIND)
    await world.send(settle=False)
    await world.cut_short(mailserver, 1)
    await put(world, "invoice", "i5", status="paid")
    assert (await world.step("remind"))["outputs"] == {
        "sentInvoices": ["i2", "i3", "i4"],
        "failedInvoices": ["i1"],
        "skippedInvoices": ["i5"],
        "unknownInvoices": ["i0"],
        "error": None,
    }
    assert [message.recipients[0][:2] for message in mailserver.messages] == ["c0", "c2", "c3", "c4"]


@pytest.mark.parametrize("count", [0, 260])
async def test_a_bulk_action_in_a_loop_counts_its_own_items_once(world, count):
    await customer(world)
    await world.api("POST", "/records/invoice", [invoice(id=n) for n in range(count)])
    remind = step("remind", "send_invoice_reminders_bulk", {"invoices": "{{item}}"})
    await world.apply(trigger(), each("loop", [[*range(count), *range(count)], ["inv", "none"]], remind))
    await world.send()
    run = await world.run()
    tallies = [step["outputs"] for step in run["steps"] if step["key"] == "remind"]
    assert [(len(t["sentInvoices"]), t["failedInvoices"]) for t in tallies] == [(count, []), (1, ["none"])]
    assert run["tasks"] == count + 1


async def test_a_retried_run_repeats_no_item(world):
    await customer(world)
    await world.apply(trigger(), FIND, REMIND, step("then", "get_invoice", {"invoiceId": "later"}))
    await world.send()
    await put(world, "invoice", "later", **invoice())
    await world.api("POST", f"/runs/{(await world.run())['id']}/retry")
    await world.engine.settle()
    assert (await world.statuses(), len(await inbox(world))) == (["success"], 1)


async def test_the_wording_keeps_customers_text_as_text(world):
    await customer(world)
    await put(
        world, "invoice", "inv", number="<b>7</b>\n{{{EMAIL}}}", currency="JPY", amount=9800, dueDate="2027-02-01"
    )
    await put(world, "subscription", "ending", accountId="acct", status="active", contractEndDate="2028-01-01")
    renewals = step("r", "send_subscriptions_autorenewal_notification_bulk", {"subscriptions": ["sub", "ending"]})
    await world.apply(trigger(), step("one", "send_invoice_reminder", {"invoiceId": "inv"}), renewals)
    await world.send()
    reminder, renewal = await inbox(world)
    assert reminder["subject"] == "Invoice <b>7</b> {{{EMAIL}}} is overdue"
    assert "¥9,800 is still to be paid" in reminder["text"] and "was due on 1 February 2027" in reminder["text"]
    assert "<b>" not in reminder["html"]
    assert renewal["subject"] == "Your subscription renews on 1 January 2028"
    assert (await world.step("r"))["outputs"]["skippedSubscriptions"] == ["ending"]


async def test_a_template_replaces_the_wording_and_a_test_run_sends_nothing(world):
    await customer(world)
    template = {
        "name": "r",
        "alias": "r",
        "from": "a@example.com",
        "subject": "{{{AMOUNT}}} offen",
        "html": "{{{LINK}}}",
    }
    await world.api("POST", "/templates", template)
    await world.api("POST", "/templates/r/publish")
    await world.apply(trigger(), FIND, {**REMIND, "config": REMIND["config"] | {"template_id": "r"}})
    tried = await world.api("POST", "/automations/flow/test", {})
    assert tried["steps"][-1]["attempts"][0]["request"]["subject"] == "$50.00 offen"
    await world.send()
    [message] = await inbox(world)
    assert message["html"].startswith("https://ensue.example/pay/")
