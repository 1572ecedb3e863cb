import pytest

from tests.definition.support import document, link, note, only_problem, plan_of, step, trigger, when

LOOKUP = step("lookup", "get_invoice", {"invoiceId": "x"})
SOURCE = {"type": "get_invoice", "config": {"invoiceId": "{{index}}"}}


def check(written, expected):
    if expected is None:
        plan_of(written)
    else:
        assert expected in only_problem(written)


def reads(key):
    return note("reader", f"{{{{{key}.outputs.error}}}}")


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        *((f"{root}.amount", None) for root in ("trigger", "trigger.inputs", "event", "start.outputs", "start.inputs")),
        *((f"lookup.outputs.{name}", None) for name in ("id", "error.message", "skipped", "outcome_unknown")),
        ("[lookup.inputs.invoiceId, steps.lookup.input.invoiceId, steps.lookup.output, trigger]", None),
        ('steps["my-step"].output.value', None),
        ("[contact.anything, invoice.total, invoice.outputs.value, wait.outputs.anything]", None),
        ("map(lookup.outputs.id, .name + #.other)", None),
        ("let n = 1; n", None),
        ("trigger.inputs.amont", "Did you mean 'amount'?"),
        ("start.outputs.zzz", "Known: invoiceId, accountId, amount"),
        ("amount", "Did you mean 'trigger.amount'?"),
        ("lokup.outputs.id", "Did you mean 'lookup'?"),
        ("steps.lokup.output.id", "Did you mean 'lookup'?"),
        ("contcat.email", "Did you mean 'contact'?"),
        ("lookup.outputs.amountdue", "Did you mean 'amountDue'?"),
        ("lookup.inputs.id", "not an input of 'lookup'"),
        ("lookup.id", "Did you mean 'lookup.outputs.id'?"),
        ("job.outputs.id", "no step has the key 'job'"),
        ("steps[trigger.amount]", "followed by a step's key"),
        ("secrets.KEY", "secrets cannot be read"),
        ("item", "only inside a for_each"),
        ("index", "only inside a for_each or do_until"),
        ("source.outputs.id", "only inside a do_until"),
        ("inputs.amount", "for subroutines"),
        ("my-step.outputs.value", 'steps["my-step"].output.value'),
        ("step-2.outputs.value", 'steps["step-2"].output.value'),
        ("reader.outputs.value", "cannot read itself"),
    ],
)
def test_in_an_input(expression, expected):
    earlier = [
        LOOKUP,
        *map(note, ("invoice", "my-step", "step-2")),
        step("wait", "wait_for_event", {"event_name": "b"}),
    ]
    check(document(trigger("payment_failed"), *earlier, note("reader", f"{{{{ {expression} }}}}")), expected)


@pytest.mark.parametrize(
    ("event_name", "condition", "expected"),
    [
        ("payment_failed", "amount > lookup.outputs.amountDue", None),
        ("payment_failed", "amont > 1", "Did you mean 'amount'?"),
        ("payment_failed", "{{amount}} > 1", "Did you mean 'trigger.amount'?"),
        ("undeclared", "source == item.name && index > inputs", None),
        ("undeclared", "lokup.outputs.id > 1", "Did you mean 'lookup'?"),
        ("undeclared", "lookup.amountDue > 1", "Did you mean 'lookup.outputs.amountDue'?"),
        ("undeclared", "lookup == true", "write event.lookup"),
        ("undeclared", "secrets.KEY == 1", "secrets cannot be read"),
    ],
)
def test_in_a_condition(event_name, condition, expected):
    check(document(trigger(event_name), LOOKUP, when("check", condition)), expected)


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([reads("a"), note("a")], "cannot have run yet"),
        ([when("c", then=[note("a")]), reads("a")], None),
        ([when("c", then=[reads("c")])], None),
        ([when("c", then=[note("a")], else_=[reads("a")])], "cannot have run yet"),
        ([when("c", then=[note("a"), step("end", "stop")]), reads("a")], "cannot have run yet"),
        ([note("a"), step("end", "stop"), reads("a")], None),
        ([step("p", "parallel", branches=[[note("a")], [reads("a")]])], "another branch of 'p'"),
        ([step("p", "parallel", branches=[[reads("a"), note("a")], [note("b")]])], "cannot have run yet"),
        ([step("p", "parallel", branches=[[note("b")], [note("a")]]), reads("a")], None),
        ([step("g", "group", steps=[reads("g")])], "has not finished"),
        ([note("a"), step("e", "for_each", {"items": []}, steps=[reads("a"), note("b", "{{[item, index]}}")])], None),
        ([step("e", "for_each", {"items": []}, steps=[note("a")]), reads("a")], "once for each item of 'e'"),
        ([step("e", "for_each", {"items": "{{item}}"}, steps=[])], "only inside a for_each"),
        ([step("d", "do_until", {"until": "a.outputs.value > index"}, steps=[note("a")]), reads("a")], None),
        ([step("d", "do_until", {"until": "d.outputs.satisfied"})], "cannot read itself"),
        ([step("d", "do_until", {"until": "amountDue < amount", "source": SOURCE}, steps=[reads("source")])], None),
        ([step("d", "do_until", {"until": "amountDu == 0", "source": SOURCE})], "Did you mean 'amountDue'?"),
        ([step("d", "do_until", {"until": "source.outputs.x", "source": SOURCE})], "not an output of 'd_source'"),
        ([step("d", "do_until", {"until": "true", "source": SOURCE}), reads("d_source")], None),
        ([step("d", "delay", {"duration": "1 day"}), note("a", "{{d.outputs.skipped}}")], "Known: until, error"),
        ([step("w", "wait_for_event", {"event_name": "invoice_paid", "condition": "paidAt > trigger.amount"})], None),
        ([step("w", "wait_for_event", {"event_name": "invoice_paid", "condition": "event.amount"})], "'invoice_paid'"),
        ([step("w", "wait_for_event", {"event_name": "b", "match": "paidAt"})], "payload of 'payment_failed'"),
    ],
)
def test_a_step_is_read_only_where_it_can_have_run(steps, expected):
    check(document(trigger("payment_failed"), *steps), expected)


def test_a_path_may_read_the_step_that_it_leaves():
    steps = [trigger(), note("a"), note("b"), note("c")]
    for key, expected in (("a", None), ("b", "cannot have run yet"), ("c", "cannot have run yet")):
        connections = [link("start", "a"), link("a", "b", condition=f"{key}.outputs.value"), link("a", "c")]
        check(document(*steps, connections=connections), expected)


def test_a_trigger_and_exit_on_read_no_step():
    check(document(trigger(condition="a && event.b && trigger.c && contact.d"), note("a")), None)
    check(document(trigger(condition="a.outputs.value"), note("a")), "a trigger's condition can read only")
    exit_on = [{"event_name": "b", "match": {"id": "a.outputs.value"}}]
    check(document(trigger(), note("a"), exit_on=exit_on), "'exit_on' can read only")


def test_the_payload_is_that_of_any_trigger():
    timed = step("timed", "trigger", {"schedule": {"interval": {"every": "1 day"}}})
    declared = [trigger("payment_failed"), trigger("invoice_paid", "paid"), timed]
    check(document(*declared, note("a", "{{[trigger.amount, trigger.paidAt, trigger.scheduledAt]}}")), None)
    check(document(*declared, note("a", "{{trigger.zzz}}")), "or a schedule")
    check(document(*declared, trigger("undeclared", "other"), note("a", "{{trigger.zzz}}")), None)
    check(document(declared[0], trigger("invoice_paid", "paid", condition="amount > 1")), "of 'invoice_paid'")


def test_a_subroutine_reads_its_inputs_and_gives_outputs():
    each = step("each", "for_each", {"items": "{{inputs.names}}"}, steps=[note("inner")])
    steps = [each, when("c", then=[note("a"), step("end", "stop")])]
    check(document(*steps, inputs=["names"], outputs={"x": "{{[a.outputs.value, trigger.inputs.names]}}"}), None)
    check(document(*steps, inputs=["name"]), "not an input of this subroutine. Did you mean 'name'?")
    check(document(*steps, outputs={"x": "{{inner.outputs.value}}"}), "outside that loop")
