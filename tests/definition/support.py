"""A small catalog, and short ways to write and compile documents."""

import pytest

from ensue.catalog.declarations import Action, Catalog, Event, Feature
from ensue.catalog.fields import Field
from ensue.definition.compiler import compile_document
from ensue.definition.problems import InvalidDocument
from ensue.definition.source import Source, read_source


def _action(name, *parameters, **rest):
    return Action(name, f"Does {name}.", "pure", "unused:handler", parameters=parameters, **rest)


def _fields(*names):
    return tuple(Field(name, "any") for name in names)


CATALOG = Catalog.of(
    [
        Feature(
            actions=(
                _action("note", Field("value", "any"), outputs=_fields("value")),
                _action(
                    "send_webhook",
                    Field("url", required=True, escape="url"),
                    Field("body", "any", required=True),
                    Field("method", default="POST", choices=("POST", "PUT")),
                    Field("headers", "object"),
                    outputs=_fields("status"),
                ),
                _action(
                    "send_email",
                    Field("from"),
                    Field("subject", escape="header", merge_tags=True),
                    Field("html", escape="html", merge_tags=True),
                    Field("text", merge_tags=True),
                    Field("transactional", "boolean"),
                    one_of=(("html", "text"),),
                ),
                _action("get_invoice", Field("invoiceId", required=True), outputs=_fields("id", "status", "amountDue")),
            ),
            events=(
                Event("payment_failed", "A payment failed.", _fields("invoiceId", "accountId", "amount")),
                Event("invoice_paid", "An invoice was paid.", _fields("invoiceId", "paidAt")),
            ),
        )
    ]
)


def step(key, type="note", config=None, **rest):
    return {"key": key, "type": type, **({} if config is None else {"config": config}), **rest}


def note(key, value=None):
    return step(key, "note", {"value": value})


def trigger(event_name="anything", key="start", **config):
    return step(key, "trigger", {"event_name": event_name, **config})


def when(key, condition="true", **arms):
    return step(key, "condition", {"condition": condition}, **{name.rstrip("_"): arm for name, arm in arms.items()})


def link(origin, target, type=None, **rest):
    return {"from": origin, "to": target, **({"type": type} if type else {}), **rest}


def document(*steps, **rest):
    return {"name": "example", "steps": list(steps), **rest}


def plan_of(written):
    """Compile a document given as text or as a value."""
    return compile_document(read_source(written, "a.yaml") if isinstance(written, str) else Source.of(written), CATALOG)


def problems_of(written):
    with pytest.raises(InvalidDocument) as caught:
        plan_of(written)
    return caught.value.problems


def only_problem(written):
    problems = [str(problem) for problem in problems_of(written)]
    assert len(problems) == 1, problems
    return problems[0]
