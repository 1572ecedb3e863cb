"""Creating and updating many contacts in one transaction, without ever undoing an opt-out."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ensue.core import phones, records, subjects
from ensue.core.access import Actor
from ensue.core.errors import NotFound, Refused
from ensue.core.identifiers import tag_list
from ensue.core.tables import Record
from ensue.engine.services import Services
from ensue.features.audience import segments
from ensue.features.audience.suppressions import hashed
from ensue.features.audience.tables import Segment, Suppression
from ensue.features.audience.transfer.checking import Batch, CheckedRow, check, opt_out_of
from ensue.features.audience.transfer.results import BulkResult, Rejection
from ensue.store.dialect import Conflict
from ensue.store.ids import new_id
from ensue.store.transaction import Transaction

__all__ = ["BulkResult", "store", "upsert_many"]


def upsert_many(
    tx: Transaction, actor: Actor, services: Services, rows: list[dict[str, Any]], *, segment: str | None = None
) -> BulkResult:
    """Each row has a contact's fields, and may have `segments`, a list of ids or names.

    A contact is found by email, or else by phone; `id` only names a new one. Null leaves a field alone, and tags are
    added. To keep the checks off the writer thread, call `check` and `store` apart.
    """
    return store(tx, actor, services, check(rows), segment=segment)


def store(tx: Transaction, actor: Actor, services: Services, batch: Batch, *, segment: str | None = None) -> BulkResult:
    for_all = [segments.ensure(tx, actor, segment).id] if segment is not None else []
    upsert = _Upsert(tx, actor, services, batch.rows)
    result = BulkResult(rejected=list(batch.rejected))
    joining: dict[str, dict[str, None]] = defaultdict(dict)
    for row in batch.rows:
        try:
            segment_ids = [upsert.segment(name).id for name in row.segments]
            contact_id = upsert.apply(row, BulkResult() if row.is_rejected else result)
        except Refused as error:
            result.rejected.append(Rejection(row.index, "segments" if type(error) is NotFound else None, str(error)))
            if opt_out := opt_out_of(row.changes):
                with suppress(Refused):
                    upsert.apply(CheckedRow(row.index, opt_out, []), BulkResult())
            continue
        for segment_id in () if row.is_rejected else (*for_all, *segment_ids):
            joining[segment_id][contact_id] = None
    upsert.save()
    for segment_id, contact_ids in sorted(joining.items()):
        segments.add(tx, actor, upsert.segment(segment_id), list(contact_ids))
    result.rejected.sort(key=lambda rejection: rejection.index)
    return result


@dataclass(slots=True)
class _Contact:
    stored: Record | None
    latest: Record


class _Upsert:
    """Applies rows in memory, so that a contact who comes twice is written once."""

    def __init__(self, tx: Transaction, actor: Actor, services: Services, rows: list[CheckedRow]) -> None:
        self._tx, self._actor, workspace_id = tx, actor, actor.workspace_id
        self._country = phones.country_of(tx, workspace_id)
        for row in rows:
            if "phone" in row.changes:
                row.changes["phone"] = phones.normal(row.changes["phone"], self._country)
        handles = {
            (workspace_id, row.changes[name]) for row in rows for name in ("email", "phone") if name in row.changes
        }
        found = subjects.by_handles(tx, handles)
        locked = tx.fetch(Record, {(workspace_id, "contact", record.id) for record in found.values()}, lock="wait")
        self._contacts = {record.id: _Contact(record, record) for record in locked}
        if any(r.id not in self._contacts or self._contacts[r.id].latest.handle != r.handle for r in found.values()):
            raise Conflict("a contact was changed by another request")
        self._by_handle = {handle: self._contacts[record.id] for (_, handle), record in found.items()}
        self._taken_ids = {
            r.id for r in tx.fetch(Record, {(workspace_id, "contact", row.id) for row in rows if row.id})
        }
        emails = {hashed(services.keyring, handle): handle for _, handle in handles if "@" in handle}
        suppressed = tx.fetch(Suppression, [(workspace_id, address) for address in emails])
        self._opted_out = {emails[row.address] for row in suppressed if row.origin == "unsubscribe"}
        self._segments: dict[str, Segment] = {}

    def segment(self, name: str) -> Segment:
        if name not in self._segments:
            self._segments[name] = segments.ensure(self._tx, self._actor, name)
        return self._segments[name]

    def apply(self, row: CheckedRow, result: BulkResult) -> str:
        contact, changes = self._known(row), dict(row.changes)
        before = records.fields_of(contact.latest) if contact else {}
        has_opted_out = bool(before.get("unsubscribed")) or changes.get("email") in self._opted_out
        is_overruled = has_opted_out and changes.get("unsubscribed") is False
        if has_opted_out:
            changes["unsubscribed"] = True
        if "tags" in changes and "tags" in before:
            changes["tags"] = tag_list(list(dict.fromkeys(before["tags"] + changes["tags"])))
        if contact is None:
            is_free = row.id not in self._taken_ids and row.id not in self._contacts
            contact_id = row.id if row.id and is_free else new_id("con")
            record = records.draft(
                self._tx, self._actor.workspace_id, "contact", contact_id, records.merged({}, changes)
            )
            contact = self._contacts[contact_id] = _Contact(None, record)
            result.created += 1
        elif (record := records.revised(self._tx, contact.latest, changes)) is contact.latest:
            result.unchanged += 1
        else:
            contact.latest = record
            result.updated += 1
        result.opt_outs_kept += is_overruled
        self._by_handle[record.handle or ""] = contact
        if record.phone:
            self._by_handle.setdefault(record.phone, contact)
        return record.id

    def save(self) -> None:
        drafts, pairs = [], []
        for contact in self._contacts.values():
            if contact.stored is None:
                contact.latest.version = 1
                drafts.append(contact.latest)
            elif contact.latest.data != contact.stored.data:
                contact.latest.version = contact.stored.version + 1
                pairs.append((contact.stored, contact.latest))
        records.save_revised(self._tx, self._actor, pairs)
        drafts.sort(key=lambda draft: draft.handle or "")  # in one order, so that two transactions cannot deadlock
        if len(records.create_missing(self._tx, self._actor, drafts)) < len(drafts):
            raise Conflict("a contact was created by another request")

    def _known(self, row: CheckedRow) -> _Contact | None:
        """As in a single upsert, a phone identifies someone who has an email only where no email is given."""
        email, phone = row.changes.get("email"), row.changes.get("phone")
        if email in self._by_handle:
            return self._by_handle[email]
        contact = self._by_handle.get(phone or "")
        if contact is None or phones.normal(contact.latest.phone or "", self._country) != phone:
            return None
        has_only_phone = contact.latest.handle == contact.latest.phone
        if has_only_phone and not email:
            return contact
        is_someone_else = row.id not in (None, contact.latest.id)
        return None if is_someone_else or (email and not has_only_phone) else contact
