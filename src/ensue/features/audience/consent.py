"""Whether an address may be mailed, and a person's own changes to that."""

from ensue.core import records, subjects
from ensue.core.access import Actor
from ensue.core.keyring import Keyring
from ensue.core.tables import Record
from ensue.features.audience import suppressions, topics
from ensue.features.audience.tables import Topic
from ensue.store.transaction import Transaction


def objection(
    tx: Transaction,
    keyring: Keyring,
    workspace_id: int,
    email: str,
    *,
    contact_id: str | None = None,
    topic_id: str | None = None,
    transactional: bool = False,
) -> str | None:
    """The reason not to send: contact_deleted, address_changed, suppressed, unsubscribed or opted_out."""
    # By id as well, since the address may have changed after the mail was written.
    named = tx.get(Record, workspace_id, "contact", contact_id) if contact_id else None
    if contact_id and named is None:
        return "contact_deleted"
    holder = named if named and named.handle == email else subjects.find_contact(tx, workspace_id, email)
    if named and holder and holder.id != named.id:
        return "address_changed"
    suppression = suppressions.lookup(tx, keyring, workspace_id, email)
    if suppression and suppression.origin in ("manual", "bounce"):
        return "suppressed"
    if transactional:
        return None
    if suppression:
        return "unsubscribed" if suppression.origin == "unsubscribe" else "suppressed"
    if any(contact and records.fields_of(contact).get("unsubscribed") for contact in (named, holder)):
        return "unsubscribed"
    if topic_id is None:
        return None
    topic = tx.get(Topic, workspace_id, topic_id)
    addresses = {email, (named and records.fields_of(named).get("email")) or email}
    return None if topic and all(topics.is_subscribed(tx, keyring, topic, each) for each in addresses) else "opted_out"


def set_unsubscribed(tx: Transaction, actor: Actor, keyring: Keyring, email: str, unsubscribed: bool) -> None:
    """For a person's own choice. An address that is no contact's is remembered as a suppression."""
    contact = subjects.find_contact(tx, actor.workspace_id, email)
    if contact is not None:
        records.upsert(tx, actor, "contact", contact.id, {"unsubscribed": unsubscribed})
    if unsubscribed and contact is None:
        suppressions.add(tx, actor, keyring, email, "unsubscribe", is_nameless=True)
    elif not unsubscribed:
        _lift_unsubscribe(tx, actor, keyring, email)


def follow_change(keyring: Keyring, tx: Transaction, actor: Actor, before: Record | None, after: Record) -> None:
    """When a contact's address changes, each no stays with the old address and goes along to the new one."""
    if before is None or after.kind != "contact":
        return
    was, now = records.fields_of(before), records.fields_of(after)
    old, new = was.get("email"), now.get("email")
    if old and old != new:
        suppression = suppressions.lookup(tx, keyring, actor.workspace_id, old)
        if was.get("unsubscribed"):
            suppressions.add(tx, actor, keyring, old, "unsubscribe", is_nameless=True)
        if new and suppression and suppression.origin in ("unsubscribe", "complaint"):
            suppressions.add(
                tx, actor, keyring, new, "complaint" if suppression.origin == "complaint" else "unsubscribe"
            )
        if new:
            topics.carry_over(tx, keyring, actor.workspace_id, old, new)
    if new and was.get("unsubscribed") and now.get("unsubscribed") is False:
        _lift_unsubscribe(tx, actor, keyring, new)


def _lift_unsubscribe(tx: Transaction, actor: Actor, keyring: Keyring, email: str) -> None:
    suppression = suppressions.lookup(tx, keyring, actor.workspace_id, email)
    if suppression and suppression.origin == "unsubscribe":
        suppressions.remove(tx, actor, keyring, email)
