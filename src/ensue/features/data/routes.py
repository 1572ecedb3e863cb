"""The data area's routes."""

import asyncio
from typing import Annotated

from fastapi import Depends
from msgspec import Struct

from ensue.core.access import Permission
from ensue.features.data import collectors, lookup_entries, mappings
from ensue.features.data.collectors import BucketView
from ensue.features.data.lookup_entries import EntryChange, EntryView, Owner
from ensue.features.data.mapping_csv import read_pairs
from ensue.features.data.mappings import MappingView
from ensue.features.data.webhooks import workspace_secret
from ensue.routing.caller import MEGABYTE, Door, Paged, read_body
from ensue.routing.router import Router
from ensue.store.paging import Page

router = Router("data")

_ENTRY = "/lookups/{table}/{key:path}"


async def _owner(automation: str | None = None, contact: str | None = None, account: str | None = None) -> Owner:
    return Owner(automation, contact, account)


Owned = Annotated[Owner, Depends(_owner)]


class ImportedMapping(MappingView):
    skipped_lines: list[int]


class SigningSecret(Struct):
    secret: str


@router.get("/webhook-secret", Permission.ADMINISTER)
async def get_webhook_secret(caller: Door) -> SigningSecret:
    """The secret with which receivers verify this workspace's webhooks."""
    return SigningSecret(workspace_secret(caller.services.keyring, caller.actor.workspace_id))


@router.get("/lookups", Permission.READ)
async def list_lookup_entries(caller: Door, paging: Paged, owner: Owned, table: str | None = None) -> Page[EntryView]:
    """Entries by table, scope, owner and key. With no owner given, those of every scope."""
    return await caller.read(lookup_entries.listed, caller.services.keyring, paging, table, owner)


@router.get(_ENTRY, Permission.READ)
async def get_lookup_entry(caller: Door, table: str, key: str, owner: Owned, reveal: bool = False) -> EntryView:
    """With no owner given, the workspace's entry. `reveal` shows an encrypted value, and needs `administer`."""
    return await caller.read(lookup_entries.get, caller.services.keyring, table, key, owner, reveal)


@router.put(_ENTRY, Permission.EDIT_RECORDS, body=EntryChange)
async def set_lookup_entry(caller: Door, table: str, key: str, owner: Owned) -> EntryView:
    change = await caller.body(EntryChange)
    return await caller.write(lookup_entries.put, caller.services.keyring, table, key, owner, change)


@router.delete(_ENTRY, Permission.EDIT_RECORDS)
async def delete_lookup_entry(caller: Door, table: str, key: str, owner: Owned) -> EntryView:
    return await caller.write(lookup_entries.remove, caller.services.keyring, table, key, owner)


@router.get("/collectors", Permission.READ)
async def list_collectors(caller: Door, paging: Paged) -> Page[BucketView]:
    """The buckets that hold items."""
    return await caller.read(collectors.listed, paging)


@router.put("/mappings/{name:path}", Permission.MANAGE_AUTOMATIONS, body={"type": "string"})
async def import_mapping(caller: Door, name: str, encoding: str = "utf-8") -> ImportedMapping:
    """Create or replace a mapping. The body is a CSV file with the columns `source` and `target`."""
    pairs, skipped = await asyncio.to_thread(read_pairs, await read_body(caller.request, "file", MEGABYTE), encoding)
    saved = await caller.write(mappings.save, name, pairs)
    return ImportedMapping(saved.name, saved.pairs, saved.updated_at, skipped)


@router.get("/mappings", Permission.READ)
async def list_mappings(caller: Door, paging: Paged) -> Page[MappingView]:
    return await caller.read(mappings.listed, paging)


@router.get("/mappings/{name:path}", Permission.READ)
async def get_mapping(caller: Door, name: str) -> MappingView:
    return await caller.read(mappings.get, name)


@router.delete("/mappings/{name:path}", Permission.MANAGE_AUTOMATIONS)
async def delete_mapping(caller: Door, name: str) -> MappingView:
    return await caller.write(mappings.remove, name)
