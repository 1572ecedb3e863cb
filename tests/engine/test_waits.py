import pytest

from ensue.store.tables import Due
from tests.support.steps import call, delay, each, step, trigger, wait

ANA = {"email": "ana@example.com"}


def paid(**config):
    return wait("paid", "paid", [call("thanks", {"n": "{{paid.outputs.payload.n ?? nil}}"})], [call("chase")], **config)


async def test_an_event_right_behind_the_trigger_counts_even_while_an_action_retries(world):
    world.receiver.answer("/flaky", 503, 200)
    await world.apply(trigger(), call("flaky"), paid())
    await world.send_together(
        {"name": "paid", "payload": {"n": 0}, **ANA},
        {"name": "go", **ANA},
        {"name": "paid", "payload": {"n": 1}, **ANA},
    )
    await world.advance("1 minute")
    assert (world.calls[-1], world.bodies[-1]) == ("thanks", {"n": 1})


async def test_the_default_timeout_is_seven_days_and_other_subjects_do_not_count(world):
    await world.apply(trigger(), paid())
    await world.send(**ANA)
    await world.send("paid", email="ben@example.com")
    await world.send("paid")
    await world.advance("8 days")
    await world.send("paid", **ANA)
    assert (world.calls, world.times) == (["chase"], ["03-08T09:00:00"])


@pytest.mark.parametrize(("since", "expected"), [("step", "chase"), ("trigger", "thanks")])
async def test_an_event_during_a_delay_counts_only_since_the_trigger(world, since, expected):
    await world.apply(trigger(), delay("pause", "2 days"), paid(since=since, timeout="1 day"))
    await world.send(**ANA)
    await world.advance("1 day")
    await world.send("paid", **ANA)
    await world.advance("9 days")
    assert world.calls == [expected]


@pytest.mark.parametrize(("downtime", "expected"), [("36 hours", "thanks"), ("48 hours", "chase")])
async def test_the_branch_depends_on_when_the_event_came_and_not_on_when_work_resumed(world, downtime, expected):
    await world.apply(trigger(), delay("pause", "1 day"), paid(timeout="1 day"))
    await world.send(**ANA)
    await world.restart(downtime=downtime)
    await world.send("paid", settle=False, **ANA)
    await world.restart(downtime="9 days")
    await world.engine.settle()
    assert world.calls == [expected]


async def test_each_wait_in_a_row_takes_its_own_event(world):
    waits = [wait(f"w{n}", "paid", [call(f"got{n}", f"{{{{w{n}.outputs.n}}}}")]) for n in range(3)]
    await world.apply(trigger(), *waits)
    await world.send_together({"name": "go", **ANA}, *({"name": "paid", "payload": {"n": n}, **ANA} for n in (10, 20)))
    assert (world.bodies, await world.statuses()) == ([10, 20], ["snoozed"])


async def test_match_ties_each_item_to_its_event_with_no_subject(world):
    settled = wait(
        "settled", "paid", [call("thanks", "{{item}}")], [call("chase", "{{item}}")], match={"invoice.id": "item"}
    )
    await world.apply(trigger(), each("all", [1, 2], settled))
    await world.send()
    await world.send("paid", {"invoice": {"id": "2"}})
    await world.advance("7 days")
    assert list(zip(world.calls, world.bodies, strict=True)) == [("thanks", 2), ("chase", 1)]


async def test_a_condition_passes_over_any_number_of_events(world):
    await world.apply(trigger(), paid(condition="n >= trigger.least"))
    await world.send("go", {"least": 120}, **ANA)
    await world.send_together(*({"name": "paid", "payload": {"n": n}, **ANA} for n in range(130)))
    assert world.bodies == [{"n": 120}]


@pytest.mark.parametrize(("config", "calls"), [({}, []), ({"match": "invoiceId"}, ["thanks"])])
async def test_a_colleagues_event_counts_only_where_match_ties_it_to_the_run(world, config, calls):
    await world.apply(trigger(), paid(**config))
    await world.send("go", {"accountId": "a1", "invoiceId": "i1"}, **ANA)
    await world.send("paid", {"accountId": "a1", "invoiceId": "i1"}, email="ben@example.com")
    assert world.calls == calls


@pytest.mark.parametrize(
    ("config", "fields", "cause"), [({}, {}, "no contact or account"), ({"match": "invoiceId"}, ANA, "invoiceId")]
)
async def test_a_wait_that_could_never_be_met_fails_and_takes_neither_branch(world, config, fields, cause):
    await world.apply(trigger(), paid(**config))
    await world.send(**fields)
    await world.advance("30 days")
    assert cause in (await world.run())["error"]["message"] and not world.calls


EXIT = [{"event_name": "paid", "match": "invoiceId", "condition": "amount > 0"}]


def invoice_event(name, invoice="i1", amount=5):
    return {"name": name, "payload": {"accountId": "a1", "invoiceId": invoice, "amount": amount}}


async def test_exit_on_ends_the_run_at_once_for_its_own_event_only(world):
    await world.apply(trigger(), delay("pause", "3 days"), call("chase"), exit_on=EXIT)
    await world.send_together(invoice_event("paid"), invoice_event("go"))
    await world.send_together(invoice_event("paid", "i2"), invoice_event("paid", amount=0))
    assert await world.statuses() == ["snoozed"]
    await world.send_together(invoice_event("paid"))
    run = await world.run()
    await world.advance("9 days")
    assert (run["status"], world.calls) == ("success", []) and "paid" in run["reason"]


async def test_exit_on_stops_a_first_effect_and_a_retry(world):
    world.receiver.answer("/chase", 503)
    await world.apply(trigger(), call("chase"), exit_on=EXIT)
    await world.send_together(invoice_event("go"), invoice_event("paid"), invoice_event("go", "i2"))
    await world.send_together(invoice_event("paid", "i2"))
    await world.advance("1 day")
    assert (world.calls, await world.statuses()) == (["chase"], ["success", "success"])


async def test_exit_on_reaches_into_a_called_subroutine_whose_timer_is_already_due(world):
    await world.apply(delay("pause", "1 day"), call("chase"), name="sub")
    await world.apply(trigger(), step("sub", "call", {"automation": "sub"}), exit_on=EXIT)
    await world.send_together(invoice_event("go"))
    await world.restart(downtime="2 days")
    await world.send_together(invoice_event("paid"))
    assert (world.calls, await world.statuses()) == ([], ["success", "halted"])


async def test_an_event_about_either_subject_alone_counts_and_a_colleagues_wakes_nothing(world):
    await world.apply(trigger(), paid())
    for name in ("ana", "ben"):
        await world.send("go", {"accountId": "a1"}, email=f"{name}@example.com")
    await world.send("paid", {"accountId": "a1"}, email="cy@example.com", settle=False)
    assert await world.engine.read(lambda tx: len(tx.fetch(Due, [(1,)]))) == 2  # the two deadlines
    await world.send("paid", {"n": 1}, **ANA)
    await world.send("paid", {"n": 2, "accountId": "a1"})
    assert world.bodies == [{"n": 1}, {"n": 2}]


async def test_an_exit_that_cannot_fire_says_so(world):
    await world.apply(trigger(), delay("pause", "1 day"), exit_on=EXIT)
    await world.send(**ANA)
    assert "invoiceId is absent" in (await world.step("start"))["outputs"]["exit_on paid"]
