"""A backtest of an unchanged automation, given the recorded results, does what the automation did."""

import itertools
import random
import re
from collections import Counter
from contextlib import closing

import pytest
from sqlalchemy import select

from ensue import recipes
from ensue.simulate.scenario import read_file
from ensue.store.database import Database
from ensue.store.tables import Attempt, Decision, RunRow, StepRow
from tests.engine.test_random_flows import body
from tests.support.receiver import Answer
from tests.support.steps import call, delay, mail, schedule, step, trigger, wait, when


def conduct(database):
    """Every decision, run, step with its inputs and path, and attempt, less the ids that Ensue made up."""
    with database.read() as tx:
        runs = {r.id: (r.automation_id, r.event_id, r.contact_id) for r in tx.select(RunRow, select(RunRow.table))}
        decided, steps, tries, ran = (tx.select(t, select(t.table)) for t in (Decision, StepRow, Attempt, RunRow))
    facts = [("decision", d.event_id, d.at, d.outcome, d.detail) for d in decided]
    facts += [("run", runs[r.id], r.status, r.started_at, r.finished_at) for r in ran]
    facts += [
        (runs[s.run_id], s.key, s.path, s.status, s.started_at, s.inputs, (s.departure or "").partition(",")[0])
        for s in steps
    ]
    facts += [(runs[a.run_id], a.key, a.path, a.number, a.finished_at, a.outcome) for a in tries]
    return Counter(re.sub(r"(run|evt|mail)_[0-9a-f]{22}", "", str(fact)) for fact in facts)


def check_same(world, replay, report):
    with closing(Database(f"sqlite:///{replay.folder}/draft.db", lambda: 0)) as scratch:
        real, replayed = conduct(world.engine.services.database), conduct(scratch)
    assert (list(real - replayed), list(replayed - real)) == ([], [])
    assert (report["assumptions"], report["customers"]) == ([], [])
    assert report["recorded_results"]["draft"] > 3


@pytest.mark.parametrize(
    ("database_url", "seed"), [*(("sqlite", n) for n in range(6)), ("postgresql", 6)], indirect=["database_url"]
)
async def test_random_flows_with_changing_records_and_failing_calls(world, replay, seed):
    rng = random.Random(seed)
    first, second = (body(rng, itertools.count(start), 1)[0] for start in (0, 100))
    for path in ("ask", "inner", *(f"s{n}" for n in (*range(8), *range(100, 108)))):
        answers = [Answer(200, b'{"n": %d}' % n, {"content-type": "application/json"}) for n in range(3)] * 2
        world.receiver.answer(f"/{path}", *(rng.choice([*answers, 503, 503, 400]) for _ in range(30)), answers[0])
    await world.apply(call("inner", {"plan": "{{contact.plan ?? 0}}"}), name="sub", on=False)
    await world.apply(
        trigger(condition="amount > 20", once_per="order"),
        call("ask", {"plan": "{{contact.plan ?? 0}}", "amount": "{{trigger.amount}}"}, on_error="continue"),
        step("mark", "contact_update", {"properties": {"seen": "{{(contact.seen ?? 0) + 1}}"}}),
        when("answer", "ask.outputs.error == nil && ask.outputs.body.n > 0", first, [delay("rest", "90 minutes")]),
        when(
            "again",
            "trigger.amount > 70",
            [step("emit", "send_event", {"name": "go", "payload": {"amount": 30, "order": "{{trigger.order + 100}}"}})],
        ),
        wait("reply", "reply", [mail("thanks", text="Plan {{contact.plan ?? 0}}")], second, timeout="3 hours"),
        when("paying", "(contact.plan ?? 0) > 1", [step("sub", "call", {"automation": "sub"})]),
        exit_on=[{"event_name": "left"}],
        max_concurrent_runs=3 if seed % 3 == 2 else None,
    )
    for number in range(40):
        email, move = (
            f"{rng.choice('abcd')}@example.com",
            rng.choice(["go"] * 4 + ["plan"] * 3 + ["reply", "reply", "left"]),
        )
        if move == "plan":
            changes = {"properties": {"plan": rng.randint(1, 3)}, "unsubscribed": rng.random() < 0.2}
            await world.api("POST", "/contacts", {"email": email, **changes})
        else:
            await world.send(
                move, {"amount": rng.randint(1, 99), "order": rng.randint(1, 25)}, email=email, id=f"e{number}"
            )
        await world.advance(f"{rng.randint(1, 5000)} seconds")
    sent = len(world.receiver.requests)

    check_same(world, replay, await replay())
    assert len(world.receiver.requests) == sent


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
async def test_dunning_with_a_charge_that_pays_the_invoice(world, replay):
    await world.api("PUT", "/connections/test", {"kind": "test_billing", "settings": {}})
    await world.api("POST", "/automations", read_file(recipes.files_of("dunning")[0]).value, on=True)
    for name in "abc":
        owed = {"accountId": name, "amount": 240, "currency": "USD"}
        await world.api("PUT", f"/accounts/{name}", {"billing_email": f"{name}@example.com"})
        await world.api(
            "PUT", f"/records/payment_method/{name}", {"accountId": name, "testDecline": "insufficient_funds"}
        )
        await world.api("PUT", f"/records/subscription/{name}", {"accountId": name, "status": "active"})
        await world.api("PUT", f"/records/invoice/{name}", {**owed, "subscriptionId": name, "status": "issued"})
        await world.api("PUT", f"/records/payment/{name}", {**owed, "invoiceId": name, "status": "failed"})
        await world.advance("1 hour")
    await world.api("PUT", "/records/invoice/b", {"status": "paid"})
    await world.advance("5 days")
    await world.api("PUT", "/records/payment_method/a", {"testDecline": None})
    await world.advance("10 days")

    report = await replay(name="dunning")
    check_same(world, replay, report)
    assert [report["totals"][kind]["draft"] for kind in ("runs", "emails", "charges", "cancellations")] == [3, 6, 4, 1]


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
async def test_a_schedule_fires_once_for_each_occurrence(world, replay):
    await world.apply(schedule({"interval": {"every": "1 day"}}), call("a"))
    await world.advance("5 days")
    check_same(world, replay, await replay(since="5d"))
