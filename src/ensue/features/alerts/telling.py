"""Telling of new alerts: an event for each, and one mail for all."""

from collections.abc import Mapping
from dataclasses import dataclass

from ensue.automations import alerts
from ensue.automations.alert_tables import Alert
from ensue.catalog.outcomes import Fault
from ensue.core import people
from ensue.core.events import NewEvent, emit
from ensue.core.workspaces import workspace
from ensue.engine.engine import Engine
from ensue.engine.services import Services
from ensue.features.alerts.declarations import RAISED
from ensue.features.alerts.tables import AlertSettings, Watch
from ensue.features.billing import settings as billing_settings
from ensue.features.messaging import own_mail
from ensue.language.jsoncodec import loads_stored
from ensue.store.tables import Automation
from ensue.store.transaction import Transaction

_BETWEEN_MAILS_MS = 300_000
_BETWEEN_REPEATS_MS = 3_600_000
_LISTED = 20
_AGAIN = "not sent yet: "
_IN_DOUBT = "may or may not have gone out"


@dataclass(frozen=True, slots=True)
class Letter:
    mail: own_mail.OwnMail
    alerts: list[Alert]


def tell(tx: Transaction, services: Services, watch: Watch, automations: Mapping[str, Automation]) -> Letter | None:
    """Commit that the owners are told, and give the mail that is then to be sent."""
    if tx.now < watch.told_at + _BETWEEN_MAILS_MS:
        return None
    standing = [alert for alert in alerts.all_standing(tx, watch.workspace_id) if alert.status == "open"]
    new = [alert for alert in standing if alert.told_at is None and not _is_repeat(tx, alert)]
    due = new + [alert for alert in standing if (alert.mail or "").startswith(_AGAIN)]
    if not due:
        return None
    routers = [row.id for row in automations.values() if RAISED.name in loads_stored(row.event_names)]
    for alert in new:
        alert.told_at = tx.now
        if not any(automation_id in alert.key for automation_id in routers):  # or its trouble would start it again
            payload = {"alertId": alert.id, "kind": alert.kind, "text": alert.text}
            emit(tx, NewEvent(alert.workspace_id, RAISED.name, alert.id, payload, if_heard=True))
    watch.told_at = tx.now
    mail, fate = _write(tx, services, watch.workspace_id, due)
    for alert in due:
        alert.mail = fate
    tx.upsert(due, only=("told_at", "mail"))
    return Letter(mail, due) if mail else None


async def post(engine: Engine, letter: Letter) -> None:
    """A mail that surely did not go out is tried again. One that may have is not."""
    try:
        await own_mail.send(engine, letter.mail)
        fate = "sent"
    except Fault as fault:
        fate = _IN_DOUBT if fault.kind == "unknown" else _AGAIN + fault.message.replace("\0", "").rstrip(".")
    for alert in letter.alerts:
        alert.mail = fate
    await engine.write(lambda tx: tx.upsert(letter.alerts, only=("mail",)))


def _is_repeat(tx: Transaction, alert: Alert) -> bool:
    same = Alert.table.select().filter_by(workspace_id=alert.workspace_id, kind=alert.kind, key=alert.key)
    return bool(tx.select(Alert, same.where(Alert.table.c.told_at > tx.now - _BETWEEN_REPEATS_MS).limit(1)))


def _write(
    tx: Transaction, services: Services, workspace_id: int, due: list[Alert]
) -> tuple[own_mail.OwnMail | None, str]:
    settings = tx.get(AlertSettings, workspace_id) or AlertSettings(workspace_id)
    to = loads_stored(settings.recipients) or [email for _, email in people.staff(tx, workspace_id, None, ("owner",))]
    if not settings.mail:
        return None, "turned off"
    if not to:
        return None, f"{_AGAIN}no owner has joined. Invite one, or run: ensue alerts settings --to ADDRESS"
    name = " ".join(workspace(tx, workspace_id).name.split())
    subject = f"Ensue: {'an alert' if len(due) == 1 else f'{len(due):,} alerts'} in {name}"
    text = "\n\n".join([*(alert.text for alert in due[:_LISTED]), "To see every alert: ensue alerts"])
    senders = [settings.sender] if settings.sender else [billing_settings.of(tx, workspace_id).sender, *to]
    try:
        mail = own_mail.prepare(tx, services, workspace_id, list(filter(None, senders)), to, subject, text)
    except Fault as fault:
        return None, _AGAIN + fault.message.rstrip(".")
    return mail, _IN_DOUBT if mail else "in the test inbox"
