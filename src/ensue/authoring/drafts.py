"""Working drafts. Each person or key has its own, and any server process can carry one on."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from ensue import recipes
from ensue.authoring.operations import Operation, apply_all
from ensue.automations import lifecycle
from ensue.automations.editing_tables import WorkingDraft
from ensue.core.access import Actor
from ensue.core.errors import Invalid, NotFound, TooLarge
from ensue.core.workspaces import workspace
from ensue.definition.grammar import check_name
from ensue.definition.source import MAX_DOCUMENT_BYTES, Source, read_source
from ensue.language.errors import suggest
from ensue.language.jsoncodec import dumps, loads_stored
from ensue.store.scope import only_location
from ensue.store.transaction import Transaction

_KEPT_FOR_MS = 30 * 86_400_000


class Draft(Struct):
    name: str
    document: dict[str, Any]
    based_on: int
    latest: int  # past `based_on` if someone has saved since
    is_unsaved: bool


def current(tx: Transaction, actor: Actor, name: str) -> Draft:
    """The actor's unsaved work, or else the latest version."""
    if (draft := _existing(tx, actor, name)) is None:
        raise NotFound(f"There is no automation or draft '{name}'.{suggest(name, _known_names(tx, actor))}")
    return draft


def unsaved_names(tx: Transaction, actor: Actor) -> list[str]:
    return sorted(row.name for row in tx.fetch(WorkingDraft, [(actor.workspace_id, _owner(actor))]))


def edit(tx: Transaction, actor: Actor, name: str, start_from: str | None, operations: Sequence[Operation]) -> Draft:
    _take_turn(tx, actor)
    draft = _existing(tx, actor, name) if start_from is None else None
    draft = draft or _begin(tx, actor, name, start_from or "empty")
    apply_all(draft.document, operations)
    text = dumps(Source.of(draft.document).value)
    if len(text.encode()) > MAX_DOCUMENT_BYTES:
        raise TooLarge("The draft would be larger than the limit of 2 MB.")
    ours = WorkingDraft.table.delete().filter_by(workspace_id=actor.workspace_id)
    tx.execute(ours.where(WorkingDraft.table.c.updated_at < tx.now - _KEPT_FOR_MS))
    draft.is_unsaved = start_from != "saved" or bool(operations)
    if draft.is_unsaved:
        tx.upsert([WorkingDraft(actor.workspace_id, _owner(actor), draft.name, text, draft.based_on, tx.now)])
    else:
        tx.delete(WorkingDraft, [(actor.workspace_id, _owner(actor), draft.name)])
    return draft


def put(tx: Transaction, actor: Actor, name: str, document: dict[str, Any]) -> str:
    """Take a whole document as the draft. Gives its name."""
    draft = _begin(tx, actor, name, "empty")
    tx.upsert([WorkingDraft(actor.workspace_id, _owner(actor), draft.name, dumps(document), draft.based_on, tx.now)])
    return draft.name


def clear_desk(tx: Transaction, actor: Actor) -> None:
    tx.execute(WorkingDraft.table.delete().filter_by(workspace_id=actor.workspace_id, owner=actor.desk))


def note_saved(tx: Transaction, actor: Actor, draft: Draft, version: int) -> None:
    """Edits that were made while it was being saved are kept, on top of the new version."""
    _take_turn(tx, actor)
    key = actor.workspace_id, _owner(actor), draft.name
    if (row := tx.get(WorkingDraft, *key)) and row.document != dumps(draft.document):
        row.based_on = version
        tx.upsert([row])
    else:
        tx.delete(WorkingDraft, [key])


def recipe(name: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """Its document and its scenario."""
    if name not in recipes.names():
        raise NotFound(f"There is no recipe '{name}'.{suggest(name, recipes.names())}")
    document, scenario = (read_source(path.read_bytes()).value for path in recipes.files_of(name))
    return document, scenario


def _owner(actor: Actor) -> str:
    return actor.desk or actor.name


def _take_turn(tx: Transaction, actor: Actor) -> None:
    tx.lock([f"drafts {actor.workspace_id} {_owner(actor)}"])


def _saved(tx: Transaction, actor: Actor, name: str) -> Draft | None:
    try:
        automation = lifecycle.find(tx, actor, name)
    except NotFound:
        return None
    version = lifecycle.find_version(tx, automation, None)
    return Draft(automation.name, loads_stored(version.document), version.number, version.number, False)


def _existing(tx: Transaction, actor: Actor, name: str) -> Draft | None:
    saved = _saved(tx, actor, name)
    row = tx.get(WorkingDraft, actor.workspace_id, _owner(actor), saved.name if saved else name)
    if row is None or (row.based_on and saved is None):  # the latter is a copy of what is no longer in their scope
        return saved
    return Draft(row.name, loads_stored(row.document), row.based_on, saved.latest if saved else 0, True)


def _begin(tx: Transaction, actor: Actor, name: str, start_from: str) -> Draft:
    try:
        check_name(name)
    except ValueError as error:
        raise Invalid(f"'name' is not valid: {error}.") from error
    saved = _saved(tx, actor, name)
    if start_from == "saved":
        if saved is None:
            raise NotFound(f"'{name}' has never been saved. Start from 'empty' or a recipe.")
        return saved
    document: dict[str, Any] = {"name": name, "steps": []} if start_from == "empty" else recipe(start_from)[0]
    for step in document["steps"]:
        if "schedule" in step.get("config", ()):
            step["config"]["timezone"] = workspace(tx, actor.workspace_id).timezone
    document["name"], latest = (saved.name, saved.latest) if saved else (name, 0)
    if location := saved.document.get("location") if saved else only_location(actor.locations):
        document["location"] = location
    return Draft(document["name"], document, latest, latest, True)


def _known_names(tx: Transaction, actor: Actor) -> list[str]:
    return [*unsaved_names(tx, actor), *lifecycle.names(tx, actor)]
