"""A workspace's texting settings."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from ensue.catalog.fields import Field, problems
from ensue.core.access import Actor
from ensue.core.errors import Invalid
from ensue.engine.services import Services
from ensue.features.fieldwork.texting.tables import TextingSettings
from ensue.store.transaction import Transaction

_FIELDS = (Field("leads_from_unknown_numbers", "boolean", required=True),)


class Texting(Struct):
    leads_from_unknown_numbers: bool


def of(tx: Transaction, workspace_id: int) -> TextingSettings:
    return tx.get(TextingSettings, workspace_id) or TextingSettings(workspace_id)


def shown(tx: Transaction, actor: Actor) -> Texting:
    return Texting(of(tx, actor.workspace_id).leads_from_unknown_numbers)


def change(tx: Transaction, actor: Actor, given: Mapping[str, Any]) -> Texting:
    if found := problems(_FIELDS, given, closed=True):
        raise Invalid(f"The texting settings are not valid: {'; '.join(found)}")
    tx.upsert([TextingSettings(actor.workspace_id, **given)])
    return shown(tx, actor)


def scenario_item(tx: Transaction, actor: Actor, services: Services, given: Mapping[str, Any]) -> None:
    change(tx, actor, given)
