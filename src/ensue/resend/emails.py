"""A single email, as the run of a one-step subroutine: so it is durable, passes every gate, and never goes twice."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from msgspec import Struct, field

from ensue.automations import lifecycle
from ensue.catalog.outcomes import Fault
from ensue.core import subjects
from ensue.core.access import Actor
from ensue.core.errors import Invalid, NotFound
from ensue.core.identifiers import email_address
from ensue.definition.compiler import compile_document
from ensue.definition.source import Source
from ensue.engine.cycle import Cycle
from ensue.engine.enrolment import new_run
from ensue.engine.history import decode_run
from ensue.engine.services import Services
from ensue.features.messaging import templates
from ensue.features.messaging.deliverability import domains
from ensue.features.messaging.email import is_connected
from ensue.features.messaging.tables import UNSENT, Message
from ensue.language.jsoncodec import dumps, loads_stored
from ensue.machine.state import LIVE, RUN_STATUSES, TRIGGER, Mark, Run
from ensue.outbound.mailboxes import parse_mailbox
from ensue.resend import contacts, idempotency, origins
from ensue.resend.automations import SENDER_NAME
from ensue.resend.errors import NamedRefusal
from ensue.resend.translation import fixed, one_address
from ensue.resend.wire import Json, Window, ref, time
from ensue.store.paging import each_of
from ensue.store.tables import Automation, RunRow, StepRow, Version
from ensue.store.transaction import Transaction

_SETTINGS = ("to", "from", "reply_to", "subject", "template_id", "variables", "topic_id", "transactional")
_DOCUMENT = {
    "name": SENDER_NAME,
    "description": "Sends what is posted to /resend/emails. Changes to it are undone.",
    "inputs": {"resend_email": "object"},
    "steps": [
        {
            "key": "send",
            "type": "send_email",
            "config": {name: f'{{{{inputs.resend_email["{name}"]}}}}' for name in _SETTINGS},
        }
    ],
}
_NOT_POSSIBLE = {
    "cc": "Send each recipient an email of their own.",
    "bcc": "Send each recipient an email of their own.",
    "attachments": "Link to the file instead.",
    "headers": "Ensue writes the headers itself, List-Unsubscribe among them.",
    "scheduled_at": "Use an automation with a delay.",
}
_LATEST_FIRST = ("complained", "clicked", "opened", "bounced", "delivered")


class TemplateUse(Struct, forbid_unknown_fields=True):
    id: str
    variables: Json | None = None


class Tag(Struct):
    name: str
    value: str


class NewEmail(Struct, forbid_unknown_fields=True):
    to: list[str] | str
    sender: str | None = field(name="from", default=None)
    subject: str | None = None
    html: str | None = None
    text: str | None = None
    template: TemplateUse | None = None
    reply_to: list[str] | str | None = None
    topic_id: str | None = None
    tags: list[Tag] | None = None
    cc: Any = None
    bcc: Any = None
    attachments: Any = None
    headers: Any = None
    scheduled_at: Any = None


def installed(tx: Transaction, actor: Actor) -> Automation | None:
    automation = _sender(tx, actor)
    if automation is None or automation.status != "active":
        return None
    version = tx.get(Version, actor.workspace_id, automation.id, automation.version)
    return automation if version and version.document == dumps(_DOCUMENT) else None


def install(tx: Transaction, actor: Actor, services: Services) -> Automation:
    source = Source.of(_DOCUMENT)
    return lifecycle.apply(tx, actor, services, source, compile_document(source, services.catalog)).automation


def send(cycle: Cycle, actor: Actor, sender: Automation, emails: list[NewEmail], key: str | None) -> list[str]:
    """Start a run for each, or for none. Gives their ids."""
    tx = cycle.tx
    rows = [new_run(sender, None, tx.now) for _ in emails]
    ids = " ".join(row.id for row in rows)
    first = idempotency.claim(tx, actor, cycle.services.keyring, ["email", key], emails, ids) if key else ids
    for number, (row, email) in enumerate(zip(rows, emails, strict=True) if first == ids else (), 1):
        try:
            _start(cycle, actor, row, email)
        except Invalid as error:
            raise Invalid(f"Email {number} of the batch: {error}" if len(emails) > 1 else str(error)) from error
    return first.split()


def listed(tx: Transaction, actor: Actor, window: Window) -> Json:
    sender, statuses = _sender(tx, actor), each_of(RunRow, "status", RUN_STATUSES)
    ours: dict[str, Any] = {"workspace_id": actor.workspace_id, "any_of": statuses}
    rows = window.rows(tx, RunRow, automation_id=sender.id, **ours) if sender else []
    return window.answer(rows, lambda row: {k: v for k, v in _view(tx, row).items() if k not in ("html", "text")})


def detail(tx: Transaction, actor: Actor, email_id: str) -> Json:
    sender, row = _sender(tx, actor), tx.get(RunRow, actor.workspace_id, email_id)
    if sender is None or row is None or row.automation_id != sender.id:
        raise NotFound(f"There is no email '{email_id}'.")
    return _view(tx, row)


def _sender(tx: Transaction, actor: Actor) -> Automation | None:
    return next(iter(tx.fetch(Automation, [(actor.workspace_id, SENDER_NAME)], by=("workspace_id", "name"))), None)


def _start(cycle: Cycle, actor: Actor, row: RunRow, email: NewEmail) -> None:
    tx, driver = cycle.tx, cycle.driver
    _check_form(email)
    to, reply_to = one_address(email.to, "to"), one_address(email.reply_to, "reply_to")
    contact = subjects.find_contact(tx, actor.workspace_id, email_address(_address(to or "", "to"), "to"))
    row.contact_id = contact.id if contact else None
    for name, mailbox in (("from", email.sender), ("reply_to", reply_to)):
        if mailbox is not None:
            _address(mailbox, name)
    topic_id = contacts.find_topic(tx, actor, email.topic_id).id if email.topic_id else None
    with _template(tx, actor, email) as template_id:
        _check_sender(cycle, actor, email.sender or templates.published(tx, actor, template_id).get("from"))
        given = {"to": to, "from": email.sender, "reply_to": reply_to, "subject": email.subject}
        given |= {"html": email.html, "text": email.text, "tags": loads_stored(dumps(email.tags))}
        given |= {"template_id": template_id, "variables": email.template.variables if email.template else None}
        given |= {"topic_id": topic_id, "transactional": topic_id is None}
        driver.start(row, Run(Mark(tx.now, tx.dialect.last_number(tx.connection))), {"resend_email": given})
        driver.drive()
    if error := driver.workset.run(row.workspace_id, row.id).state.run.error:
        raise Invalid(f"The email cannot be sent: {error['message']}")


@contextmanager
def _template(tx: Transaction, actor: Actor, email: NewEmail) -> Iterator[str]:
    """A step would escape HTML that it was given as a value, so the body is a template while the step reads it.

    The step fixes its message within this transaction, so nothing else ever sees that template.
    """
    if email.template:
        yield origins.ours(tx, actor, "template", email.template.id)
        return
    body = {"html": email.html and fixed(email.html), "text": email.text and fixed(email.text)}
    template_id = templates.create(tx, actor, {"name": SENDER_NAME, **body}).id
    templates.publish(tx, actor, template_id)
    yield template_id
    templates.remove(tx, actor, template_id)


def _check_form(email: NewEmail) -> None:
    for name, instead in _NOT_POSSIBLE.items():
        if getattr(email, name):
            raise Invalid(f"Ensue cannot send an email with '{name}', so nothing was sent. {instead}")
    if email.template and (email.html or email.text):
        raise Invalid("Give 'template', or 'html' and 'text', but not both.")
    required = {"'from'": email.sender, "'subject'": email.subject, "'html' or 'text'": email.html or email.text}
    for name, value in () if email.template else required.items():
        if not value:
            raise NamedRefusal(422, "missing_required_field", f"An email with no 'template' needs {name}.")


def _check_sender(cycle: Cycle, actor: Actor, sender: str | None) -> None:
    """The gate checks this too, but after the caller has had its answer."""
    is_real = is_connected(cycle.tx, cycle.services, actor.workspace_id)
    if is_real and sender and "{{{" not in sender:
        problem = domains.sender_problem(cycle.tx, cycle.services, actor.workspace_id, sender)
        if problem:
            raise NamedRefusal(403, "validation_error", f"The email cannot be sent: {problem}.")


def _address(mailbox: str, name: str) -> str:
    try:
        return parse_mailbox(mailbox).address
    except Fault as fault:
        raise Invalid(f"'{name}': {fault.message}.") from fault


def _view(tx: Transaction, row: RunRow) -> Json:
    start = None if decode_run(row.state).private else tx.get(StepRow, row.workspace_id, row.id, *TRIGGER)
    content = dict(loads_stored(start.inputs).get("resend_email", {})) if start and start.inputs else {}
    messages = tx.fetch(Message, [(row.workspace_id, row.id)], by=("workspace_id", "run_id"))
    messages = [message for message in messages if message.status != UNSENT]
    message = max(messages, key=lambda each: each.id, default=None)
    content |= loads_stored(message.content) if message and message.content else {}
    shown = {name: content.get(name) for name in ("message_id", "from", "subject", "html", "text", "tags")}
    shown |= {name: [content[name]] if content.get(name) else [] for name in ("to", "reply_to", "cc", "bcc")}
    return ref("email", row.id) | shown | {"created_at": time(row.started_at), "last_event": _last(tx, row, message)}


def _last(tx: Transaction, row: RunRow, message: Message | None) -> str:
    if message and message.status != "test_inbox":
        marks = loads_stored(message.marks)
        return next((name for name in _LATEST_FIRST if name in marks), message.status)
    if message:
        return message.status
    if row.status in LIVE:
        return "queued"
    if row.status != "success":
        return "failed" if row.status == "error" else "canceled"
    step = tx.get(StepRow, row.workspace_id, row.id, "send", "")
    return "suppressed" if step and step.status == "skipped" else "sent"
