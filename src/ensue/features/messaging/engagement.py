"""What became of a mail: its marks, the `email.*` events, and what `email.*` rules read."""

from collections.abc import Mapping
from typing import Any, Literal, get_args

from sqlalchemy import select

from ensue.catalog.fields import Field, problems
from ensue.core import subjects
from ensue.core.access import Actor
from ensue.core.errors import Invalid, NotFound
from ensue.core.events import announce
from ensue.core.identifiers import email_address, identifier
from ensue.engine.services import Services
from ensue.features.audience import suppressions
from ensue.features.messaging.tables import UNSENT, Message
from ensue.language.jsoncodec import dumps, loads_stored
from ensue.store.scope import of_location
from ensue.store.tables import RunRow
from ensue.store.transaction import Transaction

Happening = Literal["delivered", "opened", "clicked", "bounced", "complained"]

_IMPLIED = {"opened": ("delivered",), "clicked": ("delivered", "opened")}
# No person stands between a mail and these, so they carry its chain on, and the loop guard can end it.
_AUTOMATIC = ("sent", "delivered", "bounced", "failed", "suppressed")
_SCENARIO_ITEM = (Field("to", required=True), Field("event", required=True, choices=get_args(Happening)), Field("step"))


def note(
    tx: Transaction,
    actor: Actor,
    services: Services,
    message_id: str,
    what: Happening,
    detail: dict[str, Any] | None = None,
) -> bool:
    """Mark a message, named by our id or its Message-ID, and emit the event the first time. False if it is unknown.

    `detail` joins the payload: `reason` for a bounce, `link` for a click. Each link has its own first click.
    """
    own_id = message_id.strip().lstrip("<").partition("@")[0]
    message = tx.get(Message, actor.workspace_id, own_id, lock="wait") if own_id.isprintable() else None
    if message is None:
        return False
    marks, link = loads_stored(message.marks), (detail or {}).get("link")
    own_mark = f"{what} {services.keyring.digest('link', link)}" if link else what
    if own_mark in marks:
        return True
    implied = [name for name in _IMPLIED.get(what, ()) if name not in marks]
    message.marks = dumps(dict.fromkeys((*implied, what, own_mark), tx.now) | marks)
    tx.upsert([message], only=("marks",))
    for name in implied:
        tell(tx, actor, message, name)
    tell(tx, actor, message, what, detail if message.content else None)
    return True


def tell(tx: Transaction, actor: Actor, message: Message, what: str, detail: Mapping[str, Any] | None = None) -> None:
    if what in _AUTOMATIC:
        actor = Actor(message.workspace_id, message.run_id, depth=message.depth)
    subject = loads_stored(message.content)["subject"] if message.content else None
    payload = {"emailId": message.id, "runId": message.run_id, "step": message.step, "to": message.address}
    # With its account, so that a run about the account alone can wait for it.
    run = tx.get(RunRow, message.workspace_id, message.run_id)
    event = f"email.{what}", message.contact_id, {**(detail or {}), **payload, "subject": subject}
    with tx.within(of_location(message.location_id)):  # its recipient may be no contact, and so have no location
        announce(tx, actor, [event], run.account_id if run else None)


def latest_to(tx: Transaction, workspace_id: int, address: str, step: str | None = None) -> str | None:
    """The id of the last message to an address."""
    address = address.strip().lower()
    if not address.isprintable():
        return None
    found = [_latest(tx, workspace_id, step, address=address)]
    if contact := subjects.find_contact(tx, workspace_id, address):  # a private run's message has no address
        found.append(_latest(tx, workspace_id, step, contact_id=contact.id))
    return max((message.id for message in found if message and message.address in (address, None)), default=None)


def read(tx: Transaction, run: RunRow, step: str | None) -> dict[str, bool]:
    return facts(_latest(tx, run.workspace_id, step, run_id=run.id))


def facts(message: Message | None) -> dict[str, bool]:
    marks = loads_stored(message.marks) if message else {}
    is_sent = message is not None and (message.status in ("sent", "test_inbox") or "delivered" in marks)
    # Plain SMTP reports nothing after it has taken a mail, so only a bounce can say that it did not arrive.
    is_delivered = is_sent and ("bounced" not in marks or "opened" in marks)
    return {"sent": is_sent, **{name: name in marks for name in get_args(Happening)}, "delivered": is_delivered}


def scenario_item(tx: Transaction, actor: Actor, services: Services, given: Mapping[str, Any]) -> None:
    if found := problems(_SCENARIO_ITEM, given, closed=True):
        raise Invalid(f"The engagement is not valid: {'; '.join(found)}")
    address, what = email_address(given["to"], "to"), given["event"]
    step = identifier(given["step"], "step") if given.get("step") else None
    message_id = latest_to(tx, actor.workspace_id, address, step)
    if message_id is None:
        raise NotFound(f"No mail has been sent to '{address}'{f' by the step {step!r}' if step else ''} yet.")
    if what in ("bounced", "complained"):
        origin: suppressions.Origin = "bounce" if what == "bounced" else "complaint"
        suppressions.add(tx, actor, services.keyring, address, origin, message_id)
    note(tx, actor, services, message_id, what)


def _latest(tx: Transaction, workspace_id: int, step: str | None, **equal: str) -> Message | None:
    query = select(Message.table).filter_by(workspace_id=workspace_id, **equal, **({"step": step} if step else {}))
    query = query.where(Message.table.c.status != UNSENT, Message.table.c.channel == "email")
    return next(iter(tx.select(Message, query.order_by(Message.table.c.id.desc()).limit(1))), None)
