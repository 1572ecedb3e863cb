"""Mail templates. Edits go to the draft, and only what was published is sent."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, Literal

from msgspec import Struct, field
from sqlalchemy import select

from ensue.catalog.fields import Field, FieldType, describe, problems
from ensue.core.access import Actor
from ensue.core.errors import Invalid, NotFound, TooLarge, WrongState
from ensue.core.identifiers import MAX_IDENTIFIER, identifier
from ensue.engine.services import Services
from ensue.features.messaging.declarations import check_mailbox
from ensue.features.messaging.tables import MailTemplate
from ensue.language.errors import ExpressionError, suggest
from ensue.language.instants import format_instant
from ensue.language.jsoncodec import dumps, loads_stored
from ensue.language.templates import Escape, MergeText, Template, compile_template
from ensue.store.ids import new_id
from ensue.store.paging import Page, Paging, page
from ensue.store.transaction import Transaction

UNSUBSCRIBE_TAGS = ("UNSUBSCRIBE_URL", "RESEND_UNSUBSCRIBE_URL")
VALUE_TYPES: dict[str, FieldType] = {
    "string": "any",
    "number": "decimal",
    "boolean": "boolean",
    "object": "object",
    "list": "array",
}

_MAX_VARIABLES = 50
_MAX_CHARACTERS = 1_000_000
_RESERVED = ("FIRST_NAME", "LAST_NAME", "EMAIL", *UNSUBSCRIBE_TAGS, "contact", "this")
_KEY = re.compile(r"[A-Za-z0-9_]{1,50}")
_PARTS: dict[str, Escape] = {
    "from": "header",
    "reply_to": "header",
    "subject": "header",
    "html": "html",
    "text": "text",
}
_VARIABLE = (Field("key", required=True), Field("type", choices=tuple(VALUE_TYPES)), Field("fallback_value", "any"))
_SAMPLE = {"FIRST_NAME": "Ana", "LAST_NAME": "Ruiz", "EMAIL": "ana@example.com", **dict.fromkeys(UNSUBSCRIBE_TAGS, "#")}

FIELDS = (
    Field("name"),
    Field("alias", description="A name by which steps can choose it."),
    Field("from", check=check_mailbox),
    Field("reply_to", check=check_mailbox),
    Field("subject"),
    Field("html"),
    Field("text"),
    Field("variables", "array", "Each is `{key, type, fallback_value}`."),
)


class TemplateView(Struct):
    """The content is the draft's."""

    id: str
    name: str
    alias: str | None
    status: Literal["draft", "published"]
    has_unpublished_versions: bool
    created_at: str
    updated_at: str
    published_at: str | None
    sender: str | None = field(name="from")
    reply_to: str | None
    subject: str | None
    html: str | None
    text: str | None
    variables: list[dict[str, Any]]


class TemplateSample(Struct):
    subject: str | None
    html: str | None
    text: str | None


def view(row: MailTemplate) -> TemplateView:
    draft = loads_stored(row.draft)
    return TemplateView(
        row.id,
        row.name,
        row.alias,
        "published" if row.published else "draft",
        row.draft != row.published,
        format_instant(row.created_at),
        format_instant(row.updated_at),
        None if row.published_at is None else format_instant(row.published_at),
        *(draft[name] for name in (*_PARTS, "variables")),
    )


def find(tx: Transaction, actor: Actor, name: str) -> MailTemplate:
    """By id or alias."""
    found = _lookup(tx, actor.workspace_id, name)
    if found is None:
        aliases = tx.execute(select(MailTemplate.table.c.alias).filter_by(workspace_id=actor.workspace_id)).scalars()
        raise NotFound(f"There is no template '{name}'.{suggest(name, list(filter(None, aliases)))}")
    return found


def listed(tx: Transaction, actor: Actor, paging: Paging) -> Page[MailTemplate]:
    return page(tx, MailTemplate, ("id",), paging, workspace_id=actor.workspace_id)


def create(tx: Transaction, actor: Actor, given: Mapping[str, Any]) -> MailTemplate:
    """A draft, from `FIELDS`. Its name is its alias unless it is given one."""
    return _revise(tx, MailTemplate(actor.workspace_id, new_id("tpl"), "", None, tx.now, tx.now, "{}"), given)


def update(tx: Transaction, actor: Actor, name: str, given: Mapping[str, Any]) -> MailTemplate:
    """Change the fields that are given; null clears one."""
    return _revise(tx, _locked(tx, actor, name), given)


def publish(tx: Transaction, actor: Actor, name: str) -> MailTemplate:
    row = _locked(tx, actor, name)
    if row.published != row.draft:
        row.published, row.published_at = row.draft, tx.now
        tx.upsert([row])
    return row


def duplicate(tx: Transaction, actor: Actor, name: str) -> MailTemplate:
    row, ending = find(tx, actor, name), " (copy)"
    return create(tx, actor, {**loads_stored(row.draft), "name": row.name[: MAX_IDENTIFIER - len(ending)] + ending})


def remove(tx: Transaction, actor: Actor, name: str) -> MailTemplate:
    row = find(tx, actor, name)
    tx.delete(MailTemplate, [(row.workspace_id, row.id)])
    return row


def published(tx: Transaction, actor: Actor, name: str) -> dict[str, Any]:
    """The variables, and the parts that it has, with their merge tags still to be filled."""
    row = find(tx, actor, name)
    if row.published is None:
        raise WrongState(f"The template '{name}' is a draft. Publish it: ensue templates publish {row.id}")
    content = loads_stored(row.published)
    parts = {part: _compiled(part, content[part]).render({}, tx.now) for part in _PARTS if content[part]}
    return {**parts, "variables": content["variables"]}


def sample(given: Any) -> TemplateSample:
    """Unsaved content as a made-up recipient would get it. A tag with no value and no fallback shows its key."""
    if not isinstance(given, Mapping):
        raise Invalid(f"A template must be an object, not {describe(given)}.")
    if found := problems(FIELDS, given, closed=True):
        raise Invalid(f"The template is not valid: {'; '.join(found)}")
    declared = _checked_variables(given.get("variables") or [])
    values = _SAMPLE | {each["key"]: each["fallback_value"] for each in declared if each["fallback_value"] is not None}

    def filled(part: str) -> str | None:
        text = _checked_part(part, given.get(part))
        merged = text and _compiled(part, text).render({}, 0)
        if not isinstance(merged, MergeText):
            return merged
        try:
            return merged.fill(({key: f"[{key}]" for key in merged.required_tags} | values).__getitem__)
        except ExpressionError as error:
            raise Invalid(f"The template's '{part}' is not valid: {error}") from error

    return TemplateSample(filled("subject"), filled("html"), filled("text"))


def scenario_item(tx: Transaction, actor: Actor, services: Services, given: Mapping[str, Any]) -> None:
    known = _lookup(tx, actor.workspace_id, given["alias"]) if given.get("alias") else None
    alias = {"alias": given.get("alias") or given.get("name")}  # a scenario cannot know the id
    row = update(tx, actor, known.id, given) if known else create(tx, actor, {**given, **alias})
    publish(tx, actor, row.id)


def _lookup(tx: Transaction, workspace_id: int, name: str) -> MailTemplate | None:
    key = workspace_id, identifier(name, "template")
    return tx.get(MailTemplate, *key) or next(iter(tx.fetch(MailTemplate, [key], by=("workspace_id", "alias"))), None)


def _locked(tx: Transaction, actor: Actor, name: str) -> MailTemplate:
    return tx.get(MailTemplate, actor.workspace_id, find(tx, actor, name).id, lock="wait") or find(tx, actor, name)


def _revise(tx: Transaction, row: MailTemplate, given: Mapping[str, Any]) -> MailTemplate:
    if not isinstance(given, Mapping):
        raise Invalid(f"A template must be an object, not {describe(given)}.")
    if found := problems(FIELDS, given, closed=True):
        raise Invalid(f"The template is not valid: {'; '.join(found)}")
    fields = {"name": row.name, "alias": row.alias, **loads_stored(row.draft), **given}
    if not (fields["name"] or fields["alias"]):
        raise Invalid("A template needs a 'name' or an 'alias'.")
    if not (fields.get("html") or fields.get("text")):
        raise Invalid("A template needs 'html' or 'text'.")
    row.alias = identifier(fields["alias"], "alias") if fields["alias"] else None
    row.name = identifier(fields["name"] or row.alias, "name")
    if row.alias and (other := _lookup(tx, row.workspace_id, row.alias)) and other.id != row.id:
        raise WrongState(f"The alias '{row.alias}' belongs to the template '{other.id}' already.")
    parts = {part: _checked_part(part, fields.get(part)) for part in _PARTS}
    row.draft, row.updated_at = dumps({**parts, "variables": _checked_variables(fields.get("variables") or [])}), tx.now
    if len(row.draft) > _MAX_CHARACTERS:
        raise TooLarge("The template is larger than the limit of 1 MB.")
    tx.upsert([row])
    return row


@lru_cache(maxsize=128)
def _compiled(part: str, text: str) -> Template:
    return compile_template(text, escape=_PARTS[part], merge_tags=True)


def _checked_part(part: str, text: str | None) -> str | None:
    if not text:
        return None
    try:
        compiled = _compiled(part, text)
        if compiled.references or compiled.is_lone:
            raise Invalid(
                f"The template's '{part}' has a reference in two braces, which only a step can read. "
                "Write {{{KEY}}}, and give the value in the step's 'variables'."
            )
        compiled.render({}, 0)
    except ExpressionError as error:
        raise Invalid(f"The template's '{part}' is not valid: {error}") from error
    return text


def _checked_variables(given: list[Any]) -> list[dict[str, Any]]:
    if len(given) > _MAX_VARIABLES:
        raise Invalid(f"The template has {len(given)} variables; the limit is {_MAX_VARIABLES}.")
    variables: dict[str, dict[str, Any]] = {}
    for entry in given:
        found = problems(_VARIABLE, entry, closed=True) if isinstance(entry, dict) else ["it must be an object"]
        if found:
            raise Invalid(f"A variable of the template is not valid: {'; '.join(found)}")
        key, kind, fallback = entry["key"], entry.get("type") or "string", entry.get("fallback_value")
        if not _KEY.fullmatch(key):
            raise Invalid(f"A variable's key is up to 50 letters, digits and underscores, not {describe(key)}.")
        if key in _RESERVED or key in variables:
            raise Invalid(f"The variable '{key}' is {'declared twice' if key in variables else 'a reserved name'}.")
        if problem := Field(key, VALUE_TYPES[kind]).problem(fallback):
            raise Invalid(f"The fallback of the variable '{key}' {problem}.")
        variables[key] = {"key": key, "type": kind, "fallback_value": fallback}
    return list(variables.values())
