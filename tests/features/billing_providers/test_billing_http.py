import json
import runpy
import threading
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator

from ensue.assembly.features import CATALOG
from ensue.features.billing.providers import billing_http
from tests.features.billing_providers.support import RETRY, act, acted, cancel, has, later, on_sqlite, record, start
from tests.support.background import InBackground
from tests.support.receiver import Answer
from tests.support.signing import new_secret
from tests.support.steps import call, step, trigger

ROOT = Path(__file__).parents[3]
EXAMPLE = runpy.run_path(str(ROOT / "examples/billing_server.py"))
CONTRACT = yaml.safe_load((ROOT / "docs/billing-contract.openapi.yaml").read_text())
SECRET = new_secret()
INVOICE = {"id": "inv_1", "accountId": "acc_1", "currency": "USD", "status": "issued", "amount": "120.00"}
PAYMENT = {"id": "pay_1", "amount": "120.00"}


def conform(part, value):
    schema = {**part["content"]["application/json"]["schema"], "components": CONTRACT["components"]}
    Draft202012Validator(schema).validate(value)


class Watched(EXAMPLE["Handler"]):
    def reply(self, status, body):
        self.server.exchanges.append((self.path, status, json.loads(body)))
        if self.path == "/pay-invoice" and self.server.swallows and not self.server.swallowed.is_set():
            self.server.swallowed.set()
        else:
            super().reply(status, body)

    def log_message(self, *_):
        pass


class Example(InBackground, EXAMPLE["BillingServer"]):
    def __init__(self, clock):
        super().__init__(0, SECRET, EXAMPLE["Billing"](lambda: clock.now() / 1000))
        self.RequestHandlerClass, self.requests, self.exchanges = Watched, [], []
        self.swallows, self.swallowed = False, threading.Event()
        self.settings = {"base_url": f"http://127.0.0.1:{self.server_port}", "secret": SECRET}

    def answer(self, operation, message_id, body):
        self.requests.append(json.loads(body))
        return super().answer(operation, message_id, body)


async def connect(world, settings):
    await world.api("PUT", "/connections/books", {"kind": "billing_http", "settings": settings})


@pytest.fixture
async def example(world):
    """The example server. All that a test makes it receive and answer is checked against the OpenAPI document."""
    with Example(world.clock) as server:
        await connect(world, server.settings)
        yield server
    for request in server.requests:
        conform(CONTRACT["paths"]["/" + request["operation"]]["post"]["requestBody"], request)
    for path, status, answer in server.exchanges:
        answers = CONTRACT["paths"][path]["post"]["responses"]
        conform(answers["200"] if status == 200 else CONTRACT["components"]["responses"]["Error"], answer)


def test_the_contracts_records_are_ensues():
    for kind in ("invoice", "subscription", "payment"):
        fields = {field.name: field for field in CATALOG.records[kind].fields}
        schema = CONTRACT["components"]["schemas"][kind.title()]
        assert schema["properties"].keys() - fields.keys() == {"id"}
        if kind != "payment":
            assert set(schema["required"]) == {"id", *(name for name in fields if fields[name].required)}
            assert tuple(schema["properties"]["status"]["enum"]) == fields["status"].choices


@on_sqlite
async def test_every_operation_of_the_contract(world, example):
    async def outputs(action, record_id):
        return (await act(world, action, record_id))["outputs"]

    await world.apply(trigger("payment_failed"), call("chase"))
    has(await world.api("POST", "/connections/books/check"), ok=True, detail="The billing system 'Example billing'")
    has(await outputs(step("act", "get_invoice", {"invoiceId": "inv_1"}), ""), amountDue=120, subscriptionId="sub_1")
    has(await outputs(step("act", "get_subscription", {"subscriptionId": "sub_1"}), ""), status="active")
    example.billing.declines["acc_1"] = "insufficient_funds"
    has(await outputs(RETRY, "inv_1"), status="failed", paymentId="pay_1", failureReason="insufficient_funds")
    example.billing.declines.clear()
    has(await outputs(RETRY, "inv_1"), status="succeeded", paymentId="pay_2", paymentMethodId="card_1")
    has(await outputs(RETRY, "inv_1"), status="skipped", reason="invoice_settled")
    has(await outputs(cancel("period_end"), "sub_1"), effectiveDate="2027-03-31T09:00:00Z")
    has(await outputs(cancel(), "sub_1"), effectiveDate="2027-03-01T09:00:00Z")
    assert "There is no such invoice." in str(await act(world, RETRY, "inv_unknown"))
    assert (
        await billing_http.payment_page(world.engine.services, example.settings, "acc_1", "https://x.example") is None
    )

    has(await record(world, "invoice", "inv_1"), status="paid", connection="books")
    assert {"/" + request["operation"] for request in example.requests} == CONTRACT["paths"].keys()
    assert world.calls == []


@on_sqlite
async def test_a_lost_answer_ends_with_one_charge_and_the_invoice_as_it_is_now(world, example):
    example.swallows, example.billing.declines["acc_1"] = True, "insufficient_funds"
    await start(world, RETRY, "inv_1")
    assert example.swallowed.is_set()
    await world.restart(downtime="25 hours")
    example.billing.invoices["inv_1"]["status"] = "void"

    await world.engine.settle()

    has((await acted(world))["outputs"], status="failed", paymentId="pay_1")
    has(await record(world, "invoice", "inv_1"), status="void")
    assert len(example.billing.payments) == 1


@on_sqlite
async def test_a_wrong_secret_breaks_the_connection_and_holds_the_charge(world, example):
    await connect(world, example.settings | {"secret": new_secret()})
    await start(world, RETRY, "inv_1")
    assert (await world.statuses(), example.billing.payments) == (["snoozed"], [])
    assert "signature does not match" in (await world.listed("/connections"))[0]["broken"]

    await connect(world, example.settings)
    await world.engine.settle()

    has((await acted(world))["outputs"], status="succeeded")
    assert SECRET not in str(await world.run())


@on_sqlite
async def test_an_odd_answer_is_a_fault_and_the_same_charge_is_asked_for_again(world, receiver):
    paid = {"status": "succeeded", "invoice": INVOICE | {"status": "paid", "theirs": 1}, "payment": PAYMENT}
    odd = [
        (Answer(200, "OK"), "invalid JSON"),
        (Answer(202, paid), "202, not 200"),
        (Answer(200, paid | {"status": "done"}), "'done'"),
        (Answer(200, paid | {"payment": None}), "needs a `payment`"),
        (Answer(200, paid | {"invoice": INVOICE | {"id": "inv_2"}}), "not 'inv_1'"),
        (Answer(200, paid | {"payment": PAYMENT | {"amount": "lots"}}), "must be a number"),
        (Answer(200, paid | {"payment": PAYMENT | {"status": "failed"}}), "another status"),
        (Answer(429, {"error": "Slow down."}), "Slow down."),
        (Answer(503), "503"),
    ]
    receiver.answer("/get-invoice", Answer(200, {"invoice": INVOICE}))
    receiver.answer("/pay-invoice", *(answer for answer, _ in odd), Answer(200, paid))
    await connect(world, {"base_url": receiver.url, "secret": SECRET})

    await start(world, RETRY, "inv_1")
    for _, cause in odd:
        assert await world.statuses() == ["snoozed"]
        assert cause in (await acted(world))["attempts"][-1]["error"]
        await later(world, "4 hours")

    has((await acted(world))["outputs"], status="succeeded")
    assert len({(r.headers["webhook-id"], r.body) for r in receiver.requests if r.path == "/pay-invoice"}) == 1


@on_sqlite
async def test_an_answer_that_shows_no_cancellation_is_not_one(world, receiver):
    subscription = {"id": "sub_1", "accountId": "acc_1", "status": "active"}
    receiver.answer("/cancel-subscription", Answer(200, {"subscription": subscription}))
    await connect(world, {"base_url": receiver.url, "secret": SECRET})

    assert "not cancelled as was asked" in str(await act(world, cancel(), "sub_1"))
    assert await world.statuses() == ["snoozed"]
