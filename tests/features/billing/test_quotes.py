import re

from tests.features.billing.support import customer, emitted, get, inbox, link_in, put, visit
from tests.support.steps import step, trigger


async def act(world, action, **config):
    await world.apply(trigger(), step("act", action, config))
    await world.send()
    run = (await world.listed("/runs", automation="flow"))[-1]
    return (await world.api("GET", f"/runs/{run['id']}"))["steps"][1]["outputs"]


async def quote(world, kind="renewal", **config):
    return await act(world, "create_quote", kind=kind, **{"accountId": "acct", **config})


async def answer(world, path, decision="accept", name="Ana Lima"):
    seen = re.search(r'name="seen" value="(\w+)"', (await visit(world, path)).text)[1]
    response = await visit(world, path, decision=decision, name=name, seen=seen)
    await world.engine.settle()
    return response


async def test_a_renewal_is_signed_by_each_signer_and_activated(world):
    await customer(world)
    signers = ["AP@example.com", {"email": "boss@example.com", "type": "internal"}]
    made = await quote(world, send=True, upliftPercent=5, signers=signers)
    assert (made["created"], made["sentSigners"]) == (True, ["ap@example.com", "boss@example.com"])
    assert (await quote(world))["reason"] == "already_automated"
    first, second = map(link_in, await inbox(world))
    page = (await visit(world, first)).text
    assert "$1,260.00" in page and "1 January 2028 to 1 January 2029" in page
    assert "Type your full name" in (await answer(world, first, name=" ")).text
    assert "Others are yet to sign" in (await answer(world, first)).text
    assert (await act(world, "activate_quote", quoteId=made["quoteId"]))["reason"] == "awaiting_signature"
    reminded = await act(world, "send_subscription_signature_reminder", subscriptionId=made["subscriptionId"])
    assert (reminded["sentSigners"], await emitted(world, "quote_signed")) == (["boss@example.com"], [])
    sent = await emitted(world, "subscription_sent_for_signature")
    assert [(e["recipientType"], e["isReminder"]) for e in sent] == [
        ("customer", False),
        ("internal", False),
        ("internal", True),
    ]
    await answer(world, second)
    await visit(world, second, decision="decline")
    ids = {"quoteID": made["quoteId"], "subscriptionID": made["subscriptionId"], "accountID": "acct"}
    assert await emitted(world, "quote_signed") == [ids]
    assert [(await act(world, "activate_quote", quoteId=made["quoteId"]))["reason"] for _ in "12"] == [
        None,
        "already_active",
    ]
    assert (await quote(world, subscriptionId="sub"))["reason"] == "already_renewed"
    changes = await emitted(world, "subscription_status_updated")
    assert [each["status"] for each in changes[1:]] == ["draft", "sent", "accepted", "active"]


async def test_a_signature_does_not_carry_over_to_another_price(world):
    await customer(world)
    quote_id = (await quote(world, send=True, signers=["ap@example.com", "boss@example.com"]))["quoteId"]
    first, second = map(link_in, await inbox(world))
    await answer(world, first)
    await put(world, "quote", quote_id, amount=1200, tagIds=["big"])
    assert "You have signed" in (await visit(world, first)).text
    await put(world, "quote", quote_id, **await get(world, "quote", quote_id) | {"amount": 9000})
    assert "Others are yet to sign" in (await answer(world, second)).text
    assert "Everyone has signed" in (await answer(world, first)).text


async def test_why_a_quote_is_not_made(world):
    await customer(world)
    assert (await quote(world, accountId="stranger"))["reason"] == "no_active_subscription"
    assert [(await quote(world, "expansion"))["reason"] for _ in "12"] == [None, "expansion_already_open"]
    assert "needs an 'amount'" in (await quote(world, "new", send=True))["error"]["message"]
    await put(world, "subscription", "second", accountId="acct", status="active")
    assert (await quote(world))["reason"] == "ambiguous_subscription"
    assert len(await world.listed("/records/quote")) == 1


async def test_a_quote_that_changed_expired_or_was_declined_is_not_signed(world):
    await customer(world)
    made = await quote(world, send=True, validFor="2 days")
    path = link_in((await inbox(world))[0])
    seen = re.search(r'name="seen" value="(\w+)"', (await visit(world, path)).text)[1]
    await put(world, "quote", made["quoteId"], amount=9999, terms="<script>")
    changed = (await visit(world, path, decision="accept", name="Ana", seen=seen)).text
    assert "has changed" in changed and "<script>" not in changed
    await world.restart(downtime="2 days")
    assert "has expired" in (await visit(world, path, decision="accept", name="Ana", seen=seen)).text
    assert (await get(world, "subscription", made["subscriptionId"]))["status"] == "expired"
    again = await quote(world, send=True)
    await answer(world, link_in((await inbox(world))[1]), "decline")
    reasons = [(await act(world, "activate_quote", quoteId=each["quoteId"]))["reason"] for each in (made, again)]
    assert (reasons, await emitted(world, "quote_signed")) == (["already_expired", "already_rejected"], [])
