"""Listing and dismissing alerts, and choosing who is mailed."""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

from ensue.automations.alert_tables import Alert
from ensue.catalog.fields import describe
from ensue.core.access import Actor
from ensue.core.errors import Invalid, NotFound
from ensue.core.identifiers import email_address
from ensue.engine.retention import Sweep
from ensue.features.alerts.tables import AlertSettings
from ensue.features.alerts.troubles import CONNECTION_BROKEN, OUTCOME_UNKNOWN, TRIGGER_SILENT
from ensue.features.messaging.declarations import check_mailbox
from ensue.language.instants import format_instant
from ensue.language.jsoncodec import dumps, loads_stored
from ensue.store.paging import Page, Paging, page
from ensue.store.transaction import Transaction

AlertStatus = Literal["open", "dismissed", "resolved"]

# These are states, which would be found again at once. Any other alert is raised anew by its next occurrence.
_LASTING = (CONNECTION_BROKEN, OUTCOME_UNKNOWN, TRIGGER_SILENT)


class AlertView(Struct):
    id: str
    kind: str
    status: str
    text: str
    count: int
    raised_at: str
    last_at: str
    mail: str | None


class Mailing(Struct):
    mail: bool
    to: list[str]  # none means the owners
    sender: str | None


class MailingChange(Struct, forbid_unknown_fields=True):
    mail: bool | UnsetType = UNSET
    to: Annotated[list[str], Meta(max_length=20)] | UnsetType = UNSET
    sender: str | UnsetType | None = UNSET


def listed(tx: Transaction, actor: Actor, paging: Paging, status: AlertStatus | None) -> Page[AlertView]:
    return page(tx, Alert, ("id",), paging, workspace_id=actor.workspace_id, status=status).map(view)


def dismiss(tx: Transaction, actor: Actor, alert_id: str) -> AlertView:
    alert = tx.get(Alert, actor.workspace_id, alert_id, lock="wait")
    if alert is None:
        raise NotFound(f"There is no alert {describe(alert_id)}.")
    if alert.status == "open":
        alert.status, alert.ended_at = "dismissed", None if alert.kind in _LASTING else tx.now
        tx.upsert([alert], only=("status", "ended_at"))
    return view(alert)


def mailing(tx: Transaction, actor: Actor) -> Mailing:
    row = tx.get(AlertSettings, actor.workspace_id) or AlertSettings(actor.workspace_id)
    return Mailing(row.mail, loads_stored(row.recipients), row.sender)


def change_mailing(tx: Transaction, actor: Actor, change: MailingChange) -> Mailing:
    row = tx.get(AlertSettings, actor.workspace_id, lock="wait") or AlertSettings(actor.workspace_id)
    if change.mail is not UNSET:
        row.mail = change.mail
    if change.to is not UNSET:
        row.recipients = dumps(list(dict.fromkeys(email_address(each, "to") for each in change.to)))
    if change.sender is not UNSET:
        row.sender = change.sender or None
    try:
        if row.sender:
            check_mailbox(row.sender)
    except ValueError as error:
        raise Invalid(f"'sender' is not valid: {error}") from error
    tx.upsert([row])
    return mailing(tx, actor)


def sweep(sweep: Sweep) -> str | None:
    old, cursor = sweep.oldest(Alert, ("id",), lambda alert: alert.raised_at)
    sweep.tx.delete(Alert, [(a.workspace_id, a.id) for a in old if a.ended_at and a.ended_at < sweep.cutoff])
    return cursor


def view(row: Alert) -> AlertView:
    times = format_instant(row.raised_at), format_instant(row.last_at)
    return AlertView(row.id, row.kind, row.status, row.text, row.count, *times, row.mail)
