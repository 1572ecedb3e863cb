"""A run's stored state, as the machine reads it."""

from collections.abc import Mapping
from decimal import Decimal
from functools import partial
from typing import Any

import msgspec
from sqlalchemy import bindparam, select

from ensue.catalog.declarations import resolve
from ensue.core import links, subjects
from ensue.core.keyring import Keyring
from ensue.core.references import read_record
from ensue.engine import latches
from ensue.engine.services import Services
from ensue.language.jsoncodec import loads_stored
from ensue.machine.state import Departure, Place, Run, Strand
from ensue.store.tables import Item, RunRow, StepRow, StrandRow
from ensue.store.transaction import Transaction

ANSWER_LINK = "answer"
SEALED = "sealed:"
_LARGE = 8192
decode_run = msgspec.json.Decoder(Run, float_hook=Decimal).decode
decode_strand = msgspec.json.Decoder(Strand, float_hook=Decimal).decode

_strands = StrandRow.table.c
_UNDER = select(StrandRow.table).where(
    _strands.workspace_id == bindparam("workspace"), _strands.id > bindparam("low"), _strands.id < bindparam("high")
)


def strands_under(tx: Transaction, workspace_id: int, strand_id: str, limit: int | None = None) -> list[Strand]:
    rows = tx.select(StrandRow, _UNDER.limit(limit), workspace=workspace_id, low=strand_id + "/", high=strand_id + "0")
    return [decode_strand(row.state) for row in rows]


class StoredHistory:
    __slots__ = ("_is_new", "_row", "_run", "_services", "_tx", "_values", "steps")

    def __init__(self, tx: Transaction, services: Services, row: RunRow, run: Run, *, is_new: bool) -> None:
        self._run = run
        self._tx = tx
        self._services = services
        self._row = row
        self._is_new = is_new
        self._values: dict[tuple[Any, ...], Any] = {}
        self.steps: dict[Place, StepRow | None] = {}

    def strand(self, strand_id: str) -> Strand | None:
        row = None if self._is_new else self._tx.get(StrandRow, self._row.workspace_id, strand_id)
        return decode_strand(row.state) if row else None

    def strands_under(self, strand_id: str) -> list[Strand]:
        return [] if self._is_new else strands_under(self._tx, self._row.workspace_id, strand_id)

    def inputs(self, place: Place) -> Any:
        return self._read(place, "inputs")

    def outputs(self, place: Place) -> dict[str, Any] | None:
        outputs: dict[str, Any] | None = self._read(place, "outputs")
        return outputs

    def items(self, body_id: str, start: int, count: int) -> list[Any]:
        keys = [(self._row.workspace_id, body_id, number) for number in range(start, start + count)]
        return [loads_stored(item.value) for item in sorted(self._tx.fetch(Item, keys), key=lambda item: item.number)]

    def record(self, kind: str, payload: Mapping[str, Any]) -> Any:
        if kind == "contact" and self._run.test and self._run.test.contact:
            return self._run.test.contact
        read, declared = (
            partial(read_record, self._tx, self._row, kind, payload),
            self._services.catalog.records.get(kind),
        )
        if declared and declared.in_run and kind not in payload:
            return resolve(declared.in_run)(self._tx, self._services, self._row, read)
        return read()

    def zone(self) -> str:
        return subjects.zone(self._tx, self._row.workspace_id, self._row.contact_id, self._row.location_id)

    def status(self, place: Place) -> str | None:
        step = self._step(place)
        return step.status if step else None

    def statuses(self, key: str, under: str) -> dict[str, str]:
        steps = StepRow.table.c
        query = select(steps.path, steps.status).filter_by(
            workspace_id=self._row.workspace_id, run_id=self._row.id, key=key
        )
        query = query.where(steps.path > under + ".", steps.path < under + "/") if under else query
        return {} if self._is_new else dict(map(tuple, self._tx.execute(query)))

    def departure(self, place: Place) -> Departure | None:
        step = self._step(place)
        return msgspec.json.decode(step.departure, type=Departure) if step and step.departure else None

    def engagement(self, step: str | None) -> Mapping[str, bool]:
        fared: Mapping[str, bool] = resolve(self._services.catalog.engagement or "")(self._tx, self._row, step)
        return fared

    def link(self, place: Place) -> str:
        token = links.sign(self._services.keyring, ANSWER_LINK, self._row.workspace_id, self._row.id, *place)
        return links.url(self._services.settings, f"/answer/{token}")

    def is_latched(self, key: str) -> bool:
        return latches.is_held(self._tx, self._row, key)

    def latched_runs(self, key: str) -> list[dict[str, Any]]:
        return latches.results(self._tx, self._row, key)

    def cache_key(self, place: Place, part: str) -> tuple[Any, ...]:
        return self._row.id, self._run.replays, place, part

    def _step(self, place: Place) -> StepRow | None:
        if place not in self.steps and not self._is_new:
            self.steps[place] = self._tx.get(StepRow, self._row.workspace_id, self._row.id, *place)
        return self.steps.get(place)

    def _read(self, place: Place, part: str) -> Any:
        key = self.cache_key(place, part)
        if key in self._values:
            return self._values[key]
        if cached := self._services.large_values.get(key):
            return cached[1]
        step = self._step(place)
        text = unseal(self._services.keyring, self._row, getattr(step, part, None))
        value = self._values[key] = None if text is None else loads_stored(text)
        # A variable changes, and a step that is not done may be entered again.
        if step and text and len(text) > _LARGE and step.status == "success":
            self._services.large_values[key] = len(text), value
        return value


def seal(keyring: Keyring, run: RunRow, text: str | None) -> str | None:
    return text and SEALED + keyring.seal(text, _sealed_for(run))


def unseal(keyring: Keyring, run: RunRow, text: str | None) -> str | None:
    return keyring.open(text.removeprefix(SEALED), _sealed_for(run)) if text and text.startswith(SEALED) else text


def _sealed_for(run: RunRow) -> str:
    return f"step {run.workspace_id}"  # not the run, since a restart copies records to another
