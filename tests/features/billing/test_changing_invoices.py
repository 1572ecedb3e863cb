"""An invoice that changes under a run, is read and put back, or was never stored."""

import pytest

from tests.features.billing.support import FAILED, RETRY, customer, get, inbox, put
from tests.features.billing_providers.support import on_sqlite
from tests.support.steps import delay, mail, step, trigger

PAID = {"invoiceId": "inv", "accountId": "acct", "status": "paid"}
SWEEP = step("remind", "send_invoice_reminders_bulk", {"invoices": ["inv"]})


@on_sqlite
@pytest.mark.parametrize(
    ("before", "edit", "after"),
    [
        ({}, {"amountPaid": 50}, {"amountDue": 0}),
        ({"amountDue": 50}, {"amountPaid": 20}, {"amountDue": 30}),
        ({}, {"amount": 80, "amountDue": 60}, {"amountDue": 60}),
        ({}, {"status": "paid"}, {"amountPaid": 50}),
        ({"status": "void"}, {"status": "issued"}, {"amountDue": 50}),
        ({"status": "paid"}, {"status": "issued"}, {"amountDue": 50}),
        ({"dueDate": "2027-02-01"}, {"dueDate": "2027-04-01"}, {"status": "issued"}),
    ],
)
async def test_what_follows_from_a_field_follows_when_a_read_is_put_back(world, before, edit, after):
    await customer(world)
    read = await put(world, "invoice", "inv", **before)
    first, again = [await put(world, "invoice", "inv", **read | edit) for _ in range(2)]
    assert (first, again) == (first | after, first)
    undone = await put(world, "invoice", "inv", **read)
    assert undone == read | {"version": undone["version"]}


@on_sqlite
async def test_a_reopened_invoice_owes_what_it_owed_before(world):
    await customer(world)
    await put(world, "invoice", "inv", amountPaid=20)
    assert (await put(world, "invoice", "inv", status="paid"))["amountPaid"] == 50
    assert (await put(world, "invoice", "inv", status="issued"))["amountDue"] == 30
    assert (await put(world, "invoice", "inv", status="paid", amountPaid=45))["amountPaid"] == 45


async def test_a_posted_payment_outlasts_a_tag_and_the_due_date_and_stops_a_sweep(world):
    await customer(world)
    await put(world, "invoice", "inv", dueDate="2027-03-02")
    await world.apply(trigger("payment_failed"), delay("pause", "3 days"), mail("chase"))
    await world.apply(trigger(), SWEEP, name="sweep")
    await world.send("payment_failed", FAILED)
    await world.send("invoice_status_updated", PAID)
    await world.advance("1 hour")
    await put(world, "invoice", "inv", tagIds=["late"])
    await world.advance("3 days")
    await world.send()
    assert await inbox(world) == []
    for status in ("paid", "issued"):  # the record catches up, and then the payment bounces
        await put(world, "invoice", "inv", status=status)
        await world.advance("1 hour")
    await world.send()
    assert len(await inbox(world)) == 1


@on_sqlite
@pytest.mark.parametrize(("change", "amounts"), [({"amountPaid": 20}, ["$30.00"]), ({"status": "processing"}, [])])
async def test_a_reminder_that_waited_tells_of_the_invoice_as_it_is_now(world, change, amounts):
    await customer(world)
    await world.apply(
        trigger(),
        step("remind", "send_invoice_reminder", {"invoiceId": "inv", "window": {"from": "14:00", "to": "16:00"}}),
    )
    await world.send()
    await put(world, "invoice", "inv", **change)
    await world.advance("1 day")
    assert [word for message in await inbox(world) for word in message["text"].split() if "$" in word] == amounts


@on_sqlite
async def test_a_test_charge_needs_only_the_failure_that_started_its_run(world):
    await world.api("PUT", "/connections/test", {"kind": "test_billing", "settings": {}})
    await world.apply(trigger(), RETRY, name="blind")
    await world.send()
    assert "there is no invoice 'inv'" in (await world.run())["error"]["message"]
    await world.apply(trigger("payment_failed"), RETRY, mail("chase"))
    await world.send("payment_failed", FAILED)
    assert (await world.step("retry", automation="flow"))["outputs"]["status"] == "succeeded"
    assert ((await get(world, "invoice", "inv"))["amountPaid"], await inbox(world)) == (50, [])


@on_sqlite
async def test_a_null_subscription_does_not_list_everyones_invoices(world):
    await customer(world)
    await world.apply(trigger(), step("find", "get_invoices", {"subscriptionId": "{{trigger.id}}"}))
    await world.send("go", {"id": None})
    assert "'subscriptionId' is null" in (await world.run())["error"]["message"]
