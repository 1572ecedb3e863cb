"""The rows of `doors.py`. Each sets up a job of a given size, and only the job's work is timed."""

import json
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import on_ensue
import yaml
from doors_stage import DOMAIN, Json, Stage, by_many_senders

EVENTS = "/api/v1/events"
SENDER = f"billing@{DOMAIN}"
PARAGRAPH = '<p style="margin: 0 0 1em">Your invoice is ready, and <a href="https://example.com/pay">due</a>.</p>\n'


class Job(NamedTuple):
    work: Callable[[], Awaitable[object]]
    items: int
    runs: int  # that must end in success
    check: Callable[[], None] = lambda: None


class Row(NamedTuple):
    name: str
    prepare: Callable[[Stage, int], Awaitable[Job]]
    item: str
    small: int
    large: int
    sized_in: str


def step(key: str, kind: str, **config: Any) -> Json:
    return {"key": key, "type": kind, "config": config}


def dunning(stage: Stage, trigger: Json | None = None) -> str:
    return stage.automation(on_ensue.dunning(stage.receiver, 0)["steps"][1:], trigger)


def charge(stage: Stage, kilobytes: int = 0) -> Json:
    lines = [{"sku": f"sku-{n:05}", "title": "A seat for a month", "price": 19.99} for n in range(kilobytes * 16)]
    return {"id": stage.new_name(), "amount": 150, "currency": "USD"} | ({"lines": lines} if lines else {})


def events(stage: Stage, name: str, count: int, kilobytes: int = 0, *, of_contacts: bool = False) -> list[Json]:
    made: list[Json] = [{"name": name, "payload": charge(stage, kilobytes)} for _ in range(count)]
    return [each | {"email": f"{each['payload']['id']}@example.org"} for each in made] if of_contacts else made


def posting(stage: Stage, path: str, bodies: list[Any]) -> Callable[[], Awaitable[None]]:
    return partial(by_many_senders, partial(stage.post, path), bodies)


def in_batches(items: list[Json], size: int) -> list[list[Json]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def html(kilobytes: int) -> str:
    return PARAGRAPH * (kilobytes * 1000 // len(PARAGRAPH))


def chain(length: int, fields: int = 0) -> list[Json]:
    """Steps that each read the trigger and the step before."""
    steps = []
    for n in range(length):
        outputs = {f"field{each}": f"Line {each} of {{{{trigger.id}}}}" for each in range(fields)}
        total = f"{{{{s{n - 1}.outputs.total + trigger.amount}}}}" if n else 0
        steps.append(step(f"s{n}", "transform", outputs=outputs | {"total": total}))
    return steps


def large_document(stage: Stage, steps: int) -> Json:
    """About 1.8 KB of YAML a step."""
    name = stage.new_name()
    return {"name": name, "steps": [step("start", "trigger", event_name=name), *chain(steps - 1, fields=42)]}


async def http_single(stage: Stage, count: int) -> Job:
    return Job(posting(stage, EVENTS, events(stage, dunning(stage), count)), count, count)


async def http_batch(stage: Stage, size: int) -> Job:
    return Job(posting(stage, f"{EVENTS}/batch", in_batches(events(stage, dunning(stage), 1000), size)), 1000, 1000)


async def resend_events(stage: Stage, count: int) -> Job:
    """Each is about a new contact, and has an Idempotency-Key."""

    async def send(event: Json) -> None:
        body = {"event": event["name"], "email": event["email"], "payload": event["payload"]}
        await stage.post("/resend/events/send", body, {"idempotency-key": event["email"]})

    return Job(partial(by_many_senders, send, events(stage, dunning(stage), count, of_contacts=True)), count, count)


def resend_mail(stage: Stage, count: int, kilobytes: int) -> list[Json]:
    mail = {"from": SENDER, "subject": "Your invoice", "html": html(kilobytes)}
    return [mail | {"to": f"{stage.new_name()}@example.org"} for _ in range(count)]


async def resend_emails(stage: Stage, kilobytes: int) -> Job:
    work = posting(stage, "/resend/emails", resend_mail(stage, 50, kilobytes))
    return Job(work, 50, 50, partial(stage.check_mail, 50))


async def resend_batch(stage: Stage, size: int) -> Job:
    work = posting(stage, "/resend/emails/batch", in_batches(resend_mail(stage, 100, 1), size))
    return Job(work, 100, 100, partial(stage.check_mail, 100))


async def webhook(stage: Stage, count: int) -> Job:
    [trigger] = stage.client.request("GET", f"/automations/{dunning(stage, {'webhook': {}})}/triggers")["data"]
    return Job(posting(stage, urlsplit(trigger["url"]).path, [charge(stage) for _ in range(count)]), count, count)


async def cli_send(stage: Stage, kilobytes: int) -> Job:
    file = stage.folder / "payload.json"
    file.write_text(json.dumps(charge(stage, kilobytes)))
    return Job(partial(stage.command, "send", dunning(stage), "--payload", f"@{file}"), 1, 1)


async def cli_apply(stage: Stage, steps: int) -> Job:
    file = stage.folder / "document.yaml"
    file.write_text(yaml.dump(large_document(stage, steps), Dumper=yaml.CSafeDumper))
    return Job(partial(stage.command, "apply", str(file), "--on"), steps, 0)


async def mcp_tool(stage: Stage, others: int) -> Job:
    """Each call waits for its run. The other tools are never called."""
    tool = {"tool": {"description": "Chase a charge.", "inputs": {"id": "string", "amount": "integer"}}}
    for _ in range(others - 1):
        stage.automation(chain(10), tool)
    call = partial(stage.call_tool, f"run_{dunning(stage, tool)}")
    return Job(partial(by_many_senders, call, [{"id": stage.new_name(), "amount": 150} for _ in range(100)]), 100, 100)


async def mcp_authoring(stage: Stage, steps: int) -> Job:
    """Read a document, change one step, validate and save."""
    named = {"name": stage.client.apply(large_document(stage, steps))["automation"]["name"]}
    change = {"op": "change", "key": "s1", "fields": {"config": {"outputs": {"total": 1}}}}

    async def work() -> None:
        await stage.call_tool("read_automations", named)
        await stage.call_tool("edit_draft", named | {"operations": [change]})
        await stage.call_tool("validate", named)
        await stage.call_tool("save_draft", named | {"description": "Start the total again."})

    return Job(work, steps, 0)


async def email(stage: Stage, kilobytes: int) -> Job:
    mail = {"from": SENDER, "subject": "Invoice {{trigger.id}}", "html": "<h1>{{trigger.id}}</h1>" + html(kilobytes)}
    name = stage.automation([step("mail", "send_email", **mail)])
    work = posting(stage, EVENTS, events(stage, name, 50, of_contacts=True))
    return Job(work, 50, 50, partial(stage.check_mail, 50))


async def wait_for_event(stage: Stage, count: int) -> Job:
    """All the runs start and wait, and then each gets its event."""
    awaited = stage.new_name()
    name = stage.automation([step("paid", "wait_for_event", event_name=awaited, match="id")])
    starts = events(stage, name, count, of_contacts=True)

    async def work() -> None:
        await posting(stage, EVENTS, starts)()
        await posting(stage, EVENTS, [event | {"name": awaited} for event in starts])()

    return Job(work, count, count)


async def long_flow(stage: Stage, steps: int) -> Job:
    runs = 10_000 // steps
    return Job(posting(stage, EVENTS, events(stage, stage.automation(chain(steps - 1)), runs)), runs * steps, runs)


async def payload(stage: Stage, kilobytes: int) -> Job:
    """Dunning, whose two calls each send the whole payload on."""
    return Job(posting(stage, EVENTS, events(stage, dunning(stage), 100, kilobytes)), 100, 100)


async def payload_flow(stage: Stage, kilobytes: int) -> Job:
    """100 steps that read the trigger. Every other one is a call, so that the run is stored and loaded."""
    call = {"url": f"{stage.receiver}/first", "body": {"id": "{{trigger.id}}"}}
    steps = [part for each in chain(50) for part in (each, step(f"{each['key']}_call", "send_webhook", **call))]
    return Job(posting(stage, EVENTS, events(stage, stage.automation(steps), 20, kilobytes)), 2000, 20)


def one_run(stage: Stage, steps: list[Json], items: int, called: int = 0) -> Job:
    return Job(posting(stage, EVENTS, events(stage, stage.automation(steps), 1)), items, 1 + called)


def for_each_of(count: int, body: Json) -> Json:
    return step("each", "for_each", items=f"{{{{1..{count}}}}}") | {"steps": [body]}


async def for_each(stage: Stage, count: int) -> Job:
    call = step("call", "send_webhook", url=f"{stage.receiver}/first", body={"id": "{{item}}"})
    return one_run(stage, [for_each_of(count, call)], count)


async def fan_out(stage: Stage, count: int) -> Job:
    stage.client.apply({"name": "child", "steps": [step("pause", "delay", duration="0 seconds")]})
    launch = for_each_of(count, step("launch", "call", automation="child", latch="all"))
    return one_run(stage, [launch, step("join", "wait_for_latch", latch="all")], count, called=count)


async def do_until(stage: Stage, count: int) -> Job:
    body = [
        step("count", "set_variable", name="n", operation="add", value=1),
        step("shape", "transform", outputs={"n": "{{vars.n}}"}),
    ]
    return one_run(stage, [step("loop", "do_until", until=f"shape.outputs.n == {count}") | {"steps": body}], count)


PLAIN = Row("http-single", http_single, "run", 200, 2000, "events")
ROWS = (
    PLAIN,
    Row("http-batch", http_batch, "run", 10, 1000, "events a batch"),
    Row("resend-events", resend_events, "run", 100, 1000, "events"),
    Row("resend-emails", resend_emails, "email", 1, 100, "KB"),
    Row("resend-batch", resend_batch, "email", 10, 100, "emails a batch"),
    Row("webhook", webhook, "run", 200, 2000, "deliveries"),
    Row("cli-send", cli_send, "run", 1, 100, "KB"),
    Row("cli-apply", cli_apply, "step", 100, 1000, "steps"),
    Row("mcp-tool", mcp_tool, "run", 1, 50, "tools"),
    Row("mcp-authoring", mcp_authoring, "step", 100, 1000, "steps"),
    Row("email-dkim", email, "email", 1, 100, "KB"),
    Row("wait-for-event", wait_for_event, "run", 200, 2000, "runs"),
    Row("long-flow", long_flow, "step", 100, 1000, "steps"),
    Row("payload", payload, "run", 1, 100, "KB"),
    Row("payload-flow", payload_flow, "step", 1, 100, "KB"),
    Row("for-each", for_each, "item", 500, 5000, "items"),
    Row("fan-out", fan_out, "called run", 500, 5000, "runs"),
    Row("do-until", do_until, "round", 1000, 10_000, "rounds"),
)
