"""Each stated limit: at its edge the input is taken, and one past it the refusal names the limit."""

import json

import pytest

from tests.features.inbound.support import visit
from tests.support.steps import delay, each, schedule, step, trigger

KB, MB = 1024, 1024 * 1024
PREVIEW = "POST /contacts/import/preview"
END = step("end", "stop")


@pytest.fixture
def database_url(tmp_path):
    return f"sqlite:///{tmp_path}/ensue.db"


def padded(value, size):
    return json.dumps(value).ljust(size)


def nested(depth):
    return json.loads("[" * depth + "]" * depth)


def flow(*steps, start=None, **more):
    return "POST /automations", {"name": "flow", "steps": [start or trigger(), *(steps or [END])], **more}


def event(**fields):
    return "POST /events", {"name": "go", **fields}


def number(text):
    return "POST /events", f'{{"name": "go", "payload": {{"n": {text}}}}}'


def invoices(count):
    return [{"id": f"i{n}", "accountId": "a", "status": "issued", "amount": 1, "currency": "USD"} for n in range(count)]


def template(variables):
    declared = [{"key": f"V{n}", "type": "string"} for n in range(variables)]
    return "POST /templates", {"name": "t", "text": "Hello", "variables": declared}


def resend_mail(size):
    mail = {"from": "a@example.com", "to": "b@example.com", "subject": "Hello", "text": "Hello"}
    return "POST http://ensue/resend/emails", padded(mail, size)


REQUESTS = {
    "event size": (MB, "1 MB", lambda n: ("POST /events", padded({"name": "go"}, n))),
    "event nesting": (64, "64", lambda n: event(payload={"a": nested(n - 2)})),
    "event name": (255, "255", lambda n: event(name="a" * n)),
    "event id": (255, "255", lambda n: event(id="a" * n)),
    "digits": (4000, "4,000", lambda n: number("9" * n)),
    "exponent": (1000, "1,000", lambda n: number(f"1e{n}")),
    "batch length": (1000, "1,000", lambda n: ("POST /events/batch", [{"name": "go"}] * n)),
    "batch size": (10 * MB, "10 MB", lambda n: ("POST /events/batch", padded([{"name": "go"}], n))),
    "nesting in a batch": (64, "64", lambda n: ("POST /events/batch", [event(payload={"a": nested(n - 2)})[1]])),
    "page": (1000, "1000", lambda n: (f"GET /runs?limit={n}", None)),
    "upcoming days": (366, "366", lambda n: (f"GET /upcoming?days={n}", None)),
    "document size": (2 * MB, "2 MB", lambda n: ("POST /automations", padded(flow()[1], n))),
    "document nesting": (64, "64", lambda n: flow(step("a", "transform", {"outputs": {"a": nested(n - 5)}}))),
    "steps": (1000, "1,000", lambda n: flow(*(delay(f"s{k}", "1s") for k in range(n - 1)))),
    "automation name": (100, "100", lambda n: flow(name="a" * n)),
    "step key": (100, "100", lambda n: flow(step("a" * n, "stop"))),
    "concurrent runs": (1000, "1,000", lambda n: flow(max_concurrent_runs=n)),
    "expression length": (10_000, "10,000", lambda n: flow(start=trigger(condition=f"a == '{'a' * (n - 7)}'"))),
    "expression nesting": (100, "100", lambda n: flow(start=trigger(condition="(" * (n - 1) + "a" + ")" * (n - 1)))),
    "delay in months": (120, "10 years", lambda n: flow(delay("rest", f"{n} months"))),
    "delay in days": (3653, "10 years", lambda n: flow(delay("rest", f"{n} days"))),
    "year": (9900, "9900", lambda n: flow(start=schedule({"calendar": {"year": n}}))),
    "answer time": (
        300,
        "5 minutes",
        lambda n: flow(start=step("s", "trigger", {"web_service": {"timeout": f"{n}s"}})),
    ),
    "script time": (10, "10", lambda n: flow(step("a", "script", {"code": "pass", "max_seconds": n}))),
    "contacts": (1000, "1,000", lambda n: ("POST /contacts/bulk", [{"email": "a@example.com"}] * n)),
    "contacts size": (10 * MB, "10 MB", lambda n: ("POST /contacts/bulk", padded([{"email": "a@example.com"}], n))),
    "records": (1000, "1,000", lambda n: ("POST /records/invoice", invoices(n))),
    "records size": (10 * MB, "10 MB", lambda n: ("POST /records/invoice", padded(invoices(1), n))),
    "lookup key": (255, "255", lambda n: (f"PUT /lookups/t/{'a' * n}", {"value": 1})),
    "lookup value": (256 * KB, "256 KB", lambda n: ("PUT /lookups/t/k", {"value": "a" * (n - 2)})),
    "mapping": (5000, "5,000", lambda n: ("PUT /mappings/m", "from,to\n" + "".join(f"{k},{k}\n" for k in range(n)))),
    "mapping size": (MB, "1 MB", lambda n: ("PUT /mappings/m", "from,to\na,b".ljust(n, "\n"))),
    "CSV cell": (131_072, "131072", lambda n: (PREVIEW, f"email,a\na@example.com,{'a' * n}\n")),
    "CSV row": (MB, "1 MB", lambda n: (PREVIEW, "email,a\n" + "a@example.com".ljust(n - 1, ",") + "\n")),
    "template variables": (50, "50", template),
    "brake": (100_000, "100,000", lambda n: ("PUT /brakes/emails", {"limit": n})),
    "brake period": (31, "31 days", lambda n: ("PUT /brakes/emails", {"limit": 1, "per": f"{n} days"})),
    "resend mail": (MB, "1 MB", resend_mail),
}


@pytest.mark.parametrize("name", REQUESTS)
async def test_a_request_at_the_edge_and_past_it(world, name):
    edge, named, make = REQUESTS[name]
    answers = []
    for size in (edge, edge + 1):
        route, body = make(size)
        content = body if isinstance(body, str | None) else json.dumps(body)
        answers.append(await world.http.request(*route.split(), content=content))
    at, past = answers
    assert at.is_success, at.text
    assert past.is_client_error and named in past.text, past.text[:300]


@pytest.mark.parametrize(
    ("path", "edge"),
    [("/contacts/import", 500 * MB), ("/records/job/import/file", 500 * MB), ("/backtests", 504 * MB + 1)],
)
async def test_a_file_said_to_be_too_large_is_refused_unread(world, path, edge):
    async def is_refused(size):
        headers = {"content-length": str(size), "content-type": "application/x-ndjson"}
        answer = await world.http.post(path, content=b"x", headers=headers)
        return answer.status_code == 413 and "500 MB" in answer.text

    assert [await is_refused(edge), await is_refused(edge + 1)] == [False, True]


async def test_a_password_at_each_edge_and_past_it(world):
    for length, is_taken in ((11, False), (12, True), (256, True), (257, False)):
        invited = await world.api("POST", "/people", {"email": f"p{length}@example.com", "role": "viewer"})
        answer = await visit(world, "POST", invited["link"], data={"name": "Olga", "password": ("abcd" * 99)[:length]})
        assert (answer.is_redirect, "12 to 256" in answer.text) == (is_taken, not is_taken)


def text_step(operation, text, **more):
    return step("a", "transform_text", {"operation": operation, "text": text, **more})


def output(expression):
    return step("a", "transform", {"outputs": {"a": "{{" + expression + "}}"}})


TEXT, VALUE = "{{repeat('a', trigger.n)}}", "{{repeat('a', trigger.n - 2)}}"  # with its quotes, the value is n bytes
STEPS = {
    "repeat": (1_000_000, "1,000,000", output("len(repeat('a', trigger.n))")),
    "computed digits": (4000, "4,000", output("int(repeat('9', trigger.n)) > 0")),
    "text": (262_144, "262,144", text_step("upper", TEXT)),
    "text result": (1_048_576, "1,048,576", text_step("pad_end", "a", length="{{trigger.n}}")),
    "matches": (10_000, "10,000", text_step("regex_extract", TEXT, pattern="a")),
    "text message": (1600, "1,600", step("a", "send_sms", {"to": "+14155550123", "body": TEXT})),
    "variable": (256 * KB, "256 KB", step("a", "set_variable", {"name": "v", "value": VALUE})),
    "collected item": (256 * KB, "256 KB", step("a", "collector_add", {"bucket": "b", "item": VALUE})),
    "computed delay": (3653, "10 years", delay("a", "{{trigger.n}} days")),
    "date": (2036, "10 years", step("a", "snooze", {"until": "{{trigger.n}}-03-02"})),
    "items": (100_000, "100,000", each("a", "{{1..trigger.n}}", END, wait="first_to_complete", max_parallel=1)),
}


@pytest.mark.parametrize("name", STEPS)
async def test_a_step_at_the_edge_and_past_it(world, name):
    edge, named, tried = STEPS[name]
    await world.apply(trigger(), tried)
    await world.send(payload={"n": edge})
    await world.send(payload={"n": edge + 1})
    at, past = await world.listed("/runs")
    assert at["status"] in ("success", "snoozed"), at
    assert past["status"] == "error" and named in str(past), past
