"""Stored field mappings, and `apply_mapping`."""

from typing import Any

import msgspec
from sqlalchemy import select

from ensue.core.access import Actor
from ensue.core.errors import NotFound, Refused
from ensue.core.identifiers import identifier
from ensue.engine.context import Context, Readiness
from ensue.features.data.mapping_csv import Pair
from ensue.features.data.tables import FieldMapping
from ensue.language.errors import suggest
from ensue.language.instants import format_instant
from ensue.language.jsoncodec import dumps
from ensue.store.paging import Page, Paging, page
from ensue.store.transaction import Transaction

_decode_pairs = msgspec.json.Decoder(list[Pair]).decode


class MappingView(msgspec.Struct):
    name: str
    pairs: list[Pair]
    updated_at: str


def save(tx: Transaction, actor: Actor, name: str, pairs: list[Pair]) -> MappingView:
    row = FieldMapping(actor.workspace_id, identifier(name, "name"), dumps(pairs), tx.now)
    tx.upsert([row])
    return _view(row)


def get(tx: Transaction, actor: Actor, name: str) -> MappingView:
    return _view(_find(tx, actor.workspace_id, name))


def listed(tx: Transaction, actor: Actor, paging: Paging) -> Page[MappingView]:
    return page(tx, FieldMapping, ("name",), paging, ascending=True, workspace_id=actor.workspace_id).map(_view)


def remove(tx: Transaction, actor: Actor, name: str) -> MappingView:
    removed = get(tx, actor, name)
    tx.delete(FieldMapping, [(actor.workspace_id, name)])
    return removed


def apply(context: Context, inputs: dict[str, Any]) -> dict[str, Any]:
    pairs, record = _decode_pairs(_find(context.tx, context.workspace_id, inputs["mapping"]).pairs), inputs["record"]
    sources = dict.fromkeys(pair.source for pair in pairs)
    kept = {name: value for name, value in record.items() if name not in sources} if inputs.get("keep_unmapped") else {}
    mapped = {pair.target: record[pair.source] for pair in pairs if pair.source in record}
    return {"record": kept | mapped, "missing": [source for source in sources if source not in record]}


def ready(step: Readiness) -> list[str]:
    try:
        if "mapping" in step.constants:
            _find(step.tx, step.workspace_id, step.constants["mapping"])
    except Refused as refusal:
        return [str(refusal)]
    return []


def _find(tx: Transaction, workspace_id: int, name: str) -> FieldMapping:
    found = tx.get(FieldMapping, workspace_id, identifier(name, "mapping"))
    if found is None:
        names = tx.execute(select(FieldMapping.table.c.name).filter_by(workspace_id=workspace_id)).scalars().all()
        raise NotFound(f"There is no mapping '{name}'.{suggest(name, names)}")
    return found


def _view(row: FieldMapping) -> MappingView:
    return MappingView(row.name, _decode_pairs(row.pairs), format_instant(row.updated_at))
