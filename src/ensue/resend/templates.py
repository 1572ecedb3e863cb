"""Templates in Resend's form, where two braces are only text."""

from typing import Any

from msgspec import UNSET, Struct, UnsetType, field
from msgspec.structs import fields

from ensue.core.access import Actor
from ensue.features.messaging import templates
from ensue.features.messaging.tables import MailTemplate
from ensue.language.jsoncodec import loads_stored
from ensue.resend import origins
from ensue.resend.translation import as_typed, one_address, with_merge_tags
from ensue.resend.wire import Json, ref, time
from ensue.store.transaction import Transaction

_WORDED = ("from", "reply_to", "subject", "html", "text")


class _Parts(Struct, forbid_unknown_fields=True, kw_only=True):
    alias: str | UnsetType | None = UNSET
    sender: str | UnsetType | None = field(name="from", default=UNSET)
    reply_to: list[str] | str | UnsetType | None = UNSET
    subject: str | UnsetType | None = UNSET
    html: str | UnsetType | None = UNSET
    text: str | UnsetType | None = UNSET
    variables: list[Json] | UnsetType | None = UNSET


class NewResendTemplate(_Parts, forbid_unknown_fields=True, kw_only=True):
    name: str


class ResendTemplateChanges(_Parts, forbid_unknown_fields=True, kw_only=True):
    id: str | None = None  # clients repeat it
    name: str | UnsetType = UNSET


def find(tx: Transaction, actor: Actor, name: str) -> MailTemplate:
    return templates.find(tx, actor, origins.ours(tx, actor, "template", name))


def create(tx: Transaction, actor: Actor, wanted: NewResendTemplate) -> str:
    return templates.create(tx, actor, _native(wanted)).id


def update(tx: Transaction, actor: Actor, name: str, changes: ResendTemplateChanges) -> str:
    return templates.update(tx, actor, find(tx, actor, name).id, _native(changes)).id


def publish(tx: Transaction, actor: Actor, name: str) -> str:
    return templates.publish(tx, actor, find(tx, actor, name).id).id


def duplicate(tx: Transaction, actor: Actor, name: str) -> str:
    return templates.duplicate(tx, actor, find(tx, actor, name).id).id


def remove(tx: Transaction, actor: Actor, name: str) -> str:
    return templates.remove(tx, actor, find(tx, actor, name).id).id


def summary(row: MailTemplate) -> Json:
    times = {name: time(getattr(row, name)) for name in ("created_at", "updated_at", "published_at")}
    status = "published" if row.published else "draft"
    return ref("template", row.id) | {"name": row.name, "alias": row.alias, "status": status, **times}


def detail(row: MailTemplate) -> Json:
    draft = loads_stored(row.draft)
    parts: Json = {name: draft[name] and as_typed(draft[name]) for name in _WORDED}
    parts["reply_to"] = parts["reply_to"] and [parts["reply_to"]]
    more = {"variables": draft["variables"], "has_unpublished_versions": row.draft != row.published}
    return summary(row) | parts | more


def _native(given: _Parts) -> Json:
    sent = {each.encode_name: getattr(given, each.name) for each in fields(given) if each.name != "id"}
    return {name: _native_value(name, value) for name, value in sent.items() if value is not UNSET}


def _native_value(name: str, value: Any) -> Any:
    if name == "variables" and value:  # one that was read back has an id and times too
        return [{key: each[key] for key in each.keys() - {"id", "created_at", "updated_at"}} for each in value]
    value = one_address(value, name) if name == "reply_to" else value
    return with_merge_tags(value) if name in _WORDED and value else value
