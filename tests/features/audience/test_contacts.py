import csv
import io

import pytest
from sqlalchemy import select

from ensue.assembly.tables import metadata
from tests.support.steps import call, delay, mail, step, trigger, wait

ANA = {"email": "ana@example.com"}
HER = "/contacts/ana@example.com"


async def mailed(world):
    return [message["subject"] for message in await world.listed("/messages", status="test_inbox")]


async def test_steps_change_the_runs_contact(world):
    await world.api("POST", "/topics", {"name": "news"})
    await world.api(
        "POST", "/contacts", {**ANA, "last_name": "Old", "unsubscribed": True, "properties": {"a": 1, "b": 2}}
    )
    changes = {
        "first_name": "{{trigger.name}}",
        "last_name": None,
        "unsubscribed": None,
        "properties": {"a": None, "c": "02134"},
    }
    steps = step("set", "contact_update", changes), step("add", "add_to_segment", {"segment_id": "vip"})
    await world.apply(trigger(), *steps, step("leave", "topic_update", {"topic_id": "news", "subscription": "opt_out"}))
    await world.send("go", {"name": "Ana"}, **ANA)
    [contact] = await world.listed("/segments/vip/contacts")
    assert (contact["first_name"], contact.get("last_name"), contact["unsubscribed"]) == ("Ana", None, True)
    assert contact["properties"] == {"b": 2, "c": "02134"}
    assert [topic["subscription"] for topic in (await world.api("GET", f"{HER}/topics"))["data"]] == ["opt_out"]
    await world.send("go", {"name": "Nobody"})
    assert "no contact" in (await world.run(status="error"))["error"]["message"]


async def test_a_missing_topic_is_named_when_turning_on(world):
    await world.api("POST", "/topics", {"name": "news"})
    await world.apply(
        trigger(), step("leave", "topic_update", {"topic_id": "nws", "subscription": "opt_out"}), on=False
    )
    assert "Did you mean 'news'" in (await world.api("POST", "/automations/flow/on", expect=409))["detail"]


async def test_changes_to_a_contact_are_events_that_start_runs_and_end_waits(world):
    names = "created updated unsubscribed tag_added tag_removed segment_added segment_removed topic_changed"
    for name in names.split():
        await world.apply(trigger(f"contact.{name}"), call(name, "{{trigger.inputs}}"), name=name)
    upgraded = wait("upgraded", "contact.updated", [call("thanks")], condition='changedFields.plan.after == "pro"')
    await world.apply(trigger("contact.created"), upgraded)
    await world.api("POST", "/segments", {"name": "vip"})
    await world.api("POST", "/topics", {"name": "news"})
    for method, path, body, calls in (
        ("POST", "/contacts", {**ANA, "tags": ["lead"]}, {"created", "tag_added"}),
        ("POST", "/contacts", {**ANA, "tags": ["lead"]}, set()),
        ("POST", "/contacts", {**ANA, "tags": [], "unsubscribed": True}, {"updated", "tag_removed", "unsubscribed"}),
        ("POST", "/contacts", {**ANA, "properties": {"plan": "pro"}}, {"updated", "thanks"}),
        ("PUT", f"/segments/vip{HER}", None, {"segment_added"}),
        ("PUT", f"/segments/vip{HER}", None, set()),
        ("DELETE", f"/segments/vip{HER}", None, {"segment_removed"}),
        ("PUT", f"{HER}/topics/news", {"subscription": "opt_out"}, {"topic_changed"}),
    ):
        world.receiver.requests.clear()
        await world.api(method, path, body)
        await world.engine.settle()
        assert sorted(world.calls) == sorted(calls)


async def test_an_automation_that_changes_what_starts_it_is_stopped_by_the_loop_guard(world):
    bump = step("bump", "contact_update", {"properties": {"n": "{{contact.n + 1}}"}})
    await world.apply(trigger("contact.updated"), bump)
    for n in (0, 1):
        await world.api("POST", "/contacts", {**ANA, "properties": {"n": n}})
    await world.engine.settle()
    assert (await world.outcomes())[-2:] == ["started", "loop_guard"]


@pytest.mark.parametrize("by", ["step", "route"])
async def test_deleting_a_contact_ends_its_runs_and_erases_it_from_history_but_not_its_opt_out(world, by):
    note = {"to": "{{contact.email}}", "name": "{{contact.first_name}}", "said": "{{trigger.said}}"}
    await world.api("POST", "/contacts", {**ANA, "first_name": "Anastasia"})
    await world.api("PUT", "/accounts/a1", {"billing_email": ANA["email"]})
    await world.apply(call("tell", note), delay("pause", "1 day"), call("never"), name="sub")
    remember = step(
        "keep", "lookup_set", {"table": "t", "key": "k", "scope": "contact", "value": "{{contact.first_name}}"}
    )
    called = step("sub", "call", {"automation": "sub", "inputs": {"said": "{{trigger.said}}"}}, on_error="continue")
    await world.apply(
        trigger(),
        mail("hello"),
        remember,
        step("add", "add_to_segment", {"segment_id": "vip"}),
        called,
        call("nor_this"),
    )
    await world.apply(trigger("bill"), mail("invoice", accountId="a1"), delay("pause", "1 day"), name="billing")
    await world.apply(trigger("forget"), step("erase", "contact_delete"), call("nor_that"), name="forget")
    await world.send_together(*[{"name": "go", "payload": {"said": "a private remark"}, **ANA}] * 60)
    await world.send("bill", {"accountId": "a1"})
    await world.api("POST", "/contacts", {**ANA, "unsubscribed": True})
    await (world.send("forget", **ANA) if by == "step" else world.api("DELETE", HER))
    await world.advance("2 days")

    assert set(world.calls) == {"tell"}
    assert (set(await world.statuses(automation="flow")), await world.statuses(automation="billing")) == (
        {"halted"},
        ["success"],
    )
    stored = str(
        await world.engine.read(lambda tx: [tx.execute(select(table)).all() for table in metadata.tables.values()])
    )
    assert [trace for trace in ("ana@", "Anastasia", "private remark") if trace in stored] == []
    await world.send("go", {"said": ""}, **ANA)
    assert await mailed(world) == []


@pytest.mark.parametrize(("config", "sent_on"), [({}, ["0"]), ({"skip": "for", "duration": "3 days"}, ["0", "4"])])
async def test_skip_repeats_holds_for_a_contact_across_versions(world, config, sent_on):
    for day in (0, 2, 4):
        await world.apply(trigger(), step("once", "skip_repeats", config), mail("hello", subject=str(day)))
        await world.send_together({"name": "go", **ANA}, {"name": "go", **ANA})
        await world.advance("2 days")
    assert (await mailed(world), set(await world.statuses())) == (sent_on, {"success"})
    await world.send(email="ben@example.com")
    assert len(await mailed(world)) == len(sent_on) + 1


async def test_a_run_that_failed_before_any_mail_does_not_block_the_next(world):
    world.receiver.answer("/lookup", 400, 200)
    await world.apply(trigger(), step("once", "skip_repeats"), call("lookup"), mail("hello"))
    for _ in range(3):
        await world.send(**ANA)
    assert (await mailed(world), len(world.calls)) == (["hello"], 2)


async def test_a_test_run_of_these_steps_changes_nothing(world):
    steps = (
        step("once", "skip_repeats"),
        step("add", "add_to_segment", {"segment_id": "vip"}),
        step("erase", "contact_delete"),
    )
    await world.apply(trigger(), *steps)
    await world.api("POST", "/contacts", ANA)
    for email in (ANA["email"], "stranger@example.com"):
        assert (await world.api("POST", "/automations/flow/test", {"email": email}))["status"] == "success"
    await world.engine.settle()
    assert (len(await world.listed("/contacts")), await world.listed("/segments")) == (1, [])


async def test_names_are_unique_and_a_stronger_suppression_stays(world):
    await world.api("POST", "/segments", {"name": "vip"})
    await world.api("POST", "/segments", {"name": "vip"}, expect=409)
    for origin in ("complaint", "bounce", "unsubscribe"):
        await world.api("POST", "/suppressions", {"email": "ANA@example.com", "origin": origin})
    assert [(row["email"], row["origin"]) for row in await world.listed("/suppressions")] == [(ANA["email"], "bounce")]
    await world.api("DELETE", "/suppressions/ana@example.com")
    assert await world.listed("/suppressions") == []


@pytest.mark.parametrize("no", ["unsubscribed", "topic", "complaint"])
async def test_a_no_stays_with_an_old_address_and_follows_to_the_new(world, no):
    await world.api("POST", "/topics", {"name": "tips"})
    await world.api("POST", "/contacts", {"id": "c", **ANA, "unsubscribed": no == "unsubscribed"})
    if no == "topic":
        await world.api("PUT", f"{HER}/topics/tips", {"subscription": "opt_out"})
        await world.api("DELETE", "/topics/tips")
        await world.api("POST", "/topics", {"name": "tips"})
    elif no == "complaint":
        await world.api("POST", "/suppressions", {**ANA, "origin": "complaint"})
    await world.api("POST", "/contacts", {"id": "c", "email": "new@example.com", "unsubscribed": None})
    await world.apply(trigger(), mail("tip", topic_id="tips"))
    for name in ("ana", "new", "someone"):
        await world.send(email=f"{name}@example.com")
    assert [message["to"] for message in await world.listed("/messages")] == ["someone@example.com"]
    await world.api("DELETE", "/contacts/c")
    assert {row["email"] for row in await world.listed("/suppressions")} <= {None}


@pytest.mark.parametrize("reason", ["opted_out", "address_changed"])
async def test_held_mail_heeds_what_happened_after_an_address_change(world, reason):
    await world.api("POST", "/topics", {"name": "tips"})
    await world.api("POST", "/contacts", {"id": "c", **ANA})
    await world.apply(trigger(), mail("tip", topic_id="tips", window={"from": "15:00"}))
    await world.send(**ANA)
    await world.api("POST", "/contacts", {"id": "c", "email": "new@example.com"})
    if reason == "opted_out":
        await world.api("PUT", "/contacts/c/topics/tips", {"subscription": "opt_out"})
    else:
        await world.api("POST", "/contacts", ANA)
    await world.advance("1 day")
    assert (await world.step("tip"))["outputs"]["reason"] == reason


async def test_erasure_finds_a_run_whose_mail_was_skipped(world):
    await world.api("POST", "/contacts", {**ANA, "unsubscribed": True})
    await world.apply(trigger(), mail("hello", to="{{trigger.who}}"))
    await world.send("go", {"who": ANA["email"]})
    await world.api("DELETE", HER)
    await world.engine.settle()
    assert "ana@" not in str(await world.run())


async def test_an_import_keeps_its_true_usable_and_passes_no_doubtful_column(world):
    doubtful = await world.http.post(
        "/contacts/import", content="email,status,Unsubscribed (2026)\na@example.com,active,yes"
    )
    await world.http.post("/contacts/import", content='email,vip,note\nana@example.com,TRUE,"a\n=1;""=2\t=3"')
    rules = [{"field": "contact.properties.vip", "operator": "eq", "value": True}]
    await world.apply(trigger(), step("vip", "condition", {"rules": rules}, then=[call("yes")]))
    await world.send(**ANA)
    assert (doubtful.status_code, world.calls) == (422, ["yes"])
    exported = (await world.http.get("/contacts/export")).text
    for separator in ",;\t":
        assert not any(
            cell.startswith("=") for row in csv.reader(io.StringIO(exported), delimiter=separator) for cell in row
        )
