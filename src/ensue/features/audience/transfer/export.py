"""Contacts as CSV that the reader takes back, or as JSON lines, a page at a time."""

from collections.abc import Callable, Iterable
from typing import Any

from ensue.core.access import Actor
from ensue.core.tables import Record
from ensue.features.audience import segments
from ensue.features.audience.tables import Membership, Segment
from ensue.features.audience.transfer.cells import csv_text, write_list
from ensue.features.audience.transfer.headings import ALL_PROPERTIES, AS_JSON, property_heading
from ensue.language.jsoncodec import dumps, loads_stored
from ensue.store.paging import Page, Paging, page
from ensue.store.transaction import Transaction

PAGE_ROWS = 500
MAX_PROPERTY_COLUMNS = 500
_FIELDS = (
    *("email", "phone", "first_name", "last_name", "unsubscribed", "timezone"),
    *("tags", "segments", "account_id", "location_id", "id"),
)

Contact = dict[str, Any]


def stored(tx: Transaction, actor: Actor, segment_id: str | None, cursor: str | None) -> Page[Record]:
    """Oldest first."""
    paging, workspace_id = Paging(PAGE_ROWS, cursor), actor.workspace_id
    if segment_id is None:
        return page(tx, Record, ("id",), paging, ascending=True, workspace_id=workspace_id, kind="contact")
    members = page(
        tx, Membership, ("contact_id",), paging, ascending=True, workspace_id=workspace_id, segment_id=segment_id
    )
    rows = tx.fetch(Record, [(workspace_id, "contact", member.contact_id) for member in members.data])
    return Page(sorted(rows, key=lambda record: record.id), members.next)


def contacts(
    tx: Transaction, actor: Actor, segment_id: str | None, cursor: str | None, view: Callable[[Record], Contact]
) -> Page[Contact]:
    """Each with the names of its segments."""
    found, workspace_id = stored(tx, actor, segment_id, cursor), actor.workspace_id
    views = {record.id: view(record) for record in found.data}
    joined = segments.memberships(tx, workspace_id, list(views))
    names = {row.id: row.name for row in tx.fetch(Segment, {(workspace_id, each.segment_id) for each in joined})}
    for name, contact_id in sorted((names[m.segment_id], m.contact_id) for m in joined if m.segment_id in names):
        views[contact_id].setdefault("segments", []).append(name)
    return Page(list(views.values()), found.next)


def json_lines(found: Iterable[Contact]) -> str:
    return "".join(dumps(contact) + "\n" for contact in found)


class CsvLayout:
    """The columns. It must `learn` from all the contacts before it can write the header."""

    def __init__(self) -> None:
        self._properties: set[str] = set()
        self._has_rest = False

    def learn(self, found: Iterable[Record]) -> None:
        for record in found:
            for name, value in loads_stored(record.data).get("properties", {}).items():
                column = _column(name, value)
                if column and (column in self._properties or len(self._properties) < MAX_PROPERTY_COLUMNS):
                    self._properties.add(column)
                else:
                    self._has_rest = True

    def header(self) -> str:
        fields = ["ensue_id" if name == "id" else name for name in _FIELDS]
        rest = [ALL_PROPERTIES] if self._has_rest else []
        return csv_text([[*fields, *map(property_heading, sorted(self._properties)), *rest]])

    def rows(self, found: Iterable[Contact]) -> str:
        columns = sorted(self._properties)
        return csv_text(self._cells(contact, columns) for contact in found)

    def _cells(self, contact: Contact, columns: list[str]) -> list[str]:
        placed, rest = {}, {}
        for name, value in contact.get("properties", {}).items():
            if (column := _column(name, value)) in self._properties:
                placed[column] = value if column == name else dumps(value)
            else:
                rest[name] = value
        cells = [_text(contact.get(name, "")) for name in _FIELDS] + [placed.get(column, "") for column in columns]
        return [*cells, dumps(rest) if rest else ""] if self._has_rest else cells


def _column(name: str, value: Any) -> str | None:
    """A cell is trimmed text, so any other value is written as JSON, under a heading that says so."""
    if not name or name != name.strip() or not name.isprintable() or name.endswith(AS_JSON):
        return None
    is_plain = isinstance(value, str) and value and value == value.strip() and "\0" not in value
    return name if is_plain else name + AS_JSON


def _text(value: Any) -> str:
    if isinstance(value, list):
        return write_list(value)
    return value.replace("\0", "") if isinstance(value, str) else dumps(value)
