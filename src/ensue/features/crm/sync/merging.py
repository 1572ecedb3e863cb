"""What two paired records need in order to agree. No I/O."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from ensue.connectors.crm import CrmRecord
from ensue.core.keyring import Keyring
from ensue.features.crm.sync.tables import Sync
from ensue.language.jsoncodec import loads_stored
from ensue.language.values import to_text

LEFT, RIGHT = SIDES = (0, 1)
_EMPTY = ""
_LONGEST_ADDRESS = 320

Marks = dict[str, str]  # by mapped field, a keyed hash of its value


class Memory(msgspec.Struct, omit_defaults=True):
    """For each side: the values last agreed, and those of a write whose answer is not yet known."""

    agreed: tuple[Marks, Marks] = msgspec.field(default_factory=lambda: ({}, {}))
    writing: tuple[Marks, Marks] = msgspec.field(default_factory=lambda: ({}, {}))

    def agree(self, key: str, mark: str) -> None:
        self.agreed[LEFT][key] = self.agreed[RIGHT][key] = mark


read_memory = msgspec.json.Decoder(Memory).decode


class Clash(msgspec.Struct):
    field: str  # by the name that it has where it is overwritten
    kept: Any
    lost: Any


@dataclass(frozen=True, slots=True)
class Merge:
    writes: tuple[dict[str, Any], dict[str, Any]]  # for each side, by its own field names
    clashes: list[Clash]
    later: int  # the side that wins them


class FieldMap:
    def __init__(self, keyring: Keyring, sync: Sync) -> None:
        self._keyring = keyring
        self._fields: dict[str, list[str]] = {"=".join(names): names for names in loads_stored(sync.fields)}
        self._email = next(iter(self._fields))

    def names(self, side: int) -> list[str]:
        return [names[side] for names in self._fields.values()]

    def address(self, side: int, record: CrmRecord) -> str | None:
        text = self._text(self._email, side, record)
        return text if text and text.isprintable() and len(text) <= _LONGEST_ADDRESS else None

    def marks(self, side: int, record: CrmRecord) -> Marks:
        texts = {key: self._text(key, side, record) for key in self._fields}
        return {key: self._keyring.digest("sync", text)[:16] if text else _EMPTY for key, text in texts.items()}

    def copy_of(self, side: int, record: CrmRecord) -> dict[str, Any]:
        """The record's values under the other side's names."""
        filled = (names for key, names in self._fields.items() if self._text(key, side, record))
        return {names[1 - side]: record.fields[names[side]] for names in filled}

    def merge(self, records: Sequence[CrmRecord], memory: Memory) -> Merge:
        """Also notes in `memory` what is agreed already, and what is to be written.

        A field that was never agreed counts as having been empty, so a first meeting fills gaps and clears nothing.
        """
        marks = [self.marks(side, records[side]) for side in SIDES]
        for side in SIDES:
            for key, mark in memory.writing[side].items():
                if marks[side].get(key) == mark:  # our write landed unheard, and must not pass for a person's edit
                    memory.agree(key, mark)
        memory.writing = {}, {}
        # Salesforce keeps whole seconds.
        later = RIGHT if records[RIGHT].modified_at // 1000 > records[LEFT].modified_at // 1000 else LEFT
        merge = Merge(({}, {}), [], later)
        for key, names in self._fields.items():
            changed = [side for side in SIDES if marks[side][key] != memory.agreed[side].get(key, _EMPTY)]
            if marks[LEFT][key] == marks[RIGHT][key]:
                memory.agree(key, marks[LEFT][key])
            elif changed:
                source = changed[0] if len(changed) == 1 else later
                target, value = 1 - source, records[source].fields[names[source]]
                merge.writes[target][names[target]], memory.writing[target][key] = value, marks[source][key]
                if len(changed) > 1:
                    merge.clashes.append(Clash(names[target], value, records[target].fields[names[target]]))
        return merge

    def note_written(self, side: int, before: CrmRecord, after: CrmRecord, memory: Memory) -> None:
        old, new = self.marks(side, before), self.marks(side, after)
        for key, mark in memory.writing[side].items():
            memory.agree(key, mark)
            if new[key] == old[key]:  # the CRM spells it its own way; to copy that back could go on for ever
                memory.agreed[side][key] = new[key]
        memory.writing[side].clear()

    def _text(self, key: str, side: int, record: CrmRecord) -> str:
        value = record.fields[self._fields[key][side]]
        text = "" if value is None else to_text(value).strip()
        return text.lower() if key == self._email else text


def ambiguity(connections: Sequence[str], counts: Mapping[int, int]) -> str | None:
    """Why an address cannot be matched, given how many records on each side have it."""
    crowded = [connections[side] for side in SIDES if counts[side] > 1]
    return f"Several contacts in '{crowded[0]}' have this email; merge them, or set the pair" if crowded else None


def taken(connection: str, record_id: str, partner_id: str) -> str:
    return f"The contact with this email in '{connection}', {record_id}, is already paired with {partner_id}"
