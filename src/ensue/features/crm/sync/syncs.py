"""Setting a sync up, testing, switching and resetting it, and correcting its pairs."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from msgspec import Struct

from ensue.catalog.outcomes import Fault
from ensue.connectors.crm import check_field_name
from ensue.core import connections
from ensue.core.access import Actor
from ensue.core.errors import Invalid, NotFound, WrongState
from ensue.core.identifiers import identifier
from ensue.engine import errands
from ensue.features.crm.clients import VENDORS
from ensue.features.crm.sync import pairs, purging
from ensue.features.crm.sync.merging import LEFT, RIGHT, SIDES
from ensue.features.crm.sync.sides import Progress
from ensue.features.crm.sync.tables import DryRun, Pair, Pending, Sync
from ensue.features.inbound import checks
from ensue.language.errors import suggest
from ensue.language.jsoncodec import dumps
from ensue.store.ids import new_id
from ensue.store.transaction import Transaction

_USUAL_FIELDS = {  # the email first
    "hubspot": ("email", "firstname", "lastname", "phone"),
    "salesforce": ("Email", "FirstName", "LastName", "Phone"),
}
_MAX_FIELDS = 100


class SyncRequest(Struct, forbid_unknown_fields=True):
    left: str
    right: str
    fields: dict[str, str] | None = None  # from the left side's names to the right side's
    every: str = "1 minute"


def find(tx: Transaction, actor: Actor, name: str) -> Sync:
    if (sync := tx.get(Sync, actor.workspace_id, identifier(name, "sync"))) is None:
        names = [each.name for each in tx.fetch(Sync, [(actor.workspace_id,)])]
        raise NotFound(f"There is no sync '{name}'.{suggest(name, names)}")
    return sync


def save(tx: Transaction, actor: Actor, name: str, wanted: SyncRequest) -> Sync:
    """A new sync is off, and so is one whose fields change."""
    names = wanted.left, wanted.right
    if wanted.left == wanted.right:
        raise Invalid("'left' and 'right' must be two different connections.")
    fields = dumps(_mapping([_kind(tx, actor, each) for each in names], wanted.fields))
    _check_interval(wanted.every)
    tx.lock([f"syncs {actor.workspace_id}"])
    for other in tx.fetch(Sync, [(actor.workspace_id,)]):
        if other.name != name and set(other.connections) == set(names):  # each would copy a new contact
            raise WrongState(f"The sync '{other.name}' already joins these two connections.")
    tx.insert_new([Sync(actor.workspace_id, identifier(name, "name"), new_id("syn"), *names, fields, wanted.every)])
    with _changing(tx, actor, name) as sync:
        if sync.connections != names:
            raise WrongState(f"'{name}' joins {' and '.join(sync.connections)}. Remove it to join others.")
        if sync.fields != fields:
            _start_over(tx, sync)
        sync.fields, sync.every = fields, wanted.every
    return sync


def test(tx: Transaction, actor: Actor, name: str) -> DryRun:
    key = f"sync-test {identifier(name, 'sync')}"
    errands.cancel(tx, actor.workspace_id, key)
    _drop_dry_run(tx, find(tx, actor, name))
    dry_run = DryRun(actor.workspace_id, name, new_id("dry"), dumps(Progress(tx.now)))
    errands.schedule(tx, actor.workspace_id, key, tx.now, "ensue.features.crm.sync.dry_runs:run", name)
    tx.upsert([dry_run])
    return dry_run


def start(tx: Transaction, actor: Actor, name: str) -> Sync:
    """Begin a round now, in which the records that have a problem are tried again."""
    with _changing(tx, actor, name) as sync:
        dry_run = tx.get(DryRun, actor.workspace_id, name)
        if not sync.has_started and (dry_run is None or dry_run.finished_at is None or dry_run.error):
            raise WrongState(f"'{name}' would change both CRMs. Test it first, to see what it would do.")
        sync.is_on = sync.has_started = True
        rows = Pending.table.c
        waiting = rows.workspace_id == sync.workspace_id, rows.sync_id == sync.id, rows.due_at > tx.now
        tx.execute(Pending.table.update().where(*waiting).values(due_at=tx.now))
        sync.progress = None  # a round that was stopped part-way may be long out of date
    return sync


def stop(tx: Transaction, actor: Actor, name: str) -> Sync:
    with _changing(tx, actor, name) as sync:
        sync.is_on = False
    return sync


def reset(tx: Transaction, actor: Actor, name: str) -> Sync:
    """Turn it off and forget all that it knows. Neither CRM is touched."""
    with _changing(tx, actor, name) as sync:
        purging.disown(tx, sync.workspace_id, sync.id)
        _start_over(tx, sync)
        sync.id, sync.synced_at = new_id("syn"), None
    return sync


def remove(tx: Transaction, actor: Actor, name: str) -> Sync:
    sync = reset(tx, actor, name)
    tx.delete(Sync, [(actor.workspace_id, name)])
    return sync


def set_pair(tx: Transaction, actor: Actor, name: str, left_id: str, right_id: str) -> Pair:
    """The two meet as for the first time, in the next round."""
    with _changing(tx, actor, name) as sync:
        left_id, right_id = _full_id(tx, actor, sync, LEFT, left_id), _full_id(tx, actor, sync, RIGHT, right_id)
        if old := pairs.by_id(tx, sync.workspace_id, sync.id, RIGHT, [right_id]).get(right_id):
            if old.left_id == left_id:
                return old
            raise WrongState(f"{right_id} is already paired with {old.left_id}. Delete that pair first.")
        pair = Pair(sync.workspace_id, sync.id, left_id, right_id)
        pairs.put(tx, pair)
        tx.upsert([Pending(sync.workspace_id, sync.id, side, pair.ids[side], 0) for side in SIDES])
        return pair


def delete_pair(tx: Transaction, actor: Actor, name: str, left_id: str) -> Pair:
    with _changing(tx, actor, name) as sync:
        pair = tx.get(Pair, sync.workspace_id, sync.id, _full_id(tx, actor, sync, LEFT, left_id))
        if pair is None:
            raise NotFound(f"'{name}' has no pair with the left id {left_id}.")
        tx.delete(Pair, [(sync.workspace_id, sync.id, pair.left_id)])
        return pair


@contextmanager
def _changing(tx: Transaction, actor: Actor, name: str) -> Iterator[Sync]:
    """Takes the errand away first, so that a round under way cannot write over the change."""
    key = f"sync {identifier(name, 'sync')}"
    errands.cancel(tx, actor.workspace_id, key)
    sync = tx.get(Sync, actor.workspace_id, name, lock="wait") or find(tx, actor, name)
    yield sync
    tx.upsert([sync])
    if sync.is_on:
        errands.schedule(tx, actor.workspace_id, key, tx.now, "ensue.features.crm.sync.rounds:run", name)
    else:
        errands.cancel(tx, actor.workspace_id, key)  # one that a change beside this one set


def _start_over(tx: Transaction, sync: Sync) -> None:
    sync.is_on = sync.has_started = False
    sync.since, sync.progress, sync.error, sync.failures = None, None, None, 0
    errands.cancel(tx, sync.workspace_id, f"sync-test {sync.name}")
    _drop_dry_run(tx, sync)


def _drop_dry_run(tx: Transaction, sync: Sync) -> None:
    if dry_run := tx.get(DryRun, sync.workspace_id, sync.name):
        purging.disown(tx, sync.workspace_id, dry_run.id)
        tx.delete(DryRun, [(sync.workspace_id, sync.name)])


def _kind(tx: Transaction, actor: Actor, name: str) -> str:
    kind = connections.find(tx, actor.workspace_id, name).kind
    if kind not in _USUAL_FIELDS:
        raise Invalid(f"The connection '{name}' is of the kind '{kind}'. A sync needs {' or '.join(_USUAL_FIELDS)}.")
    return kind


def _full_id(tx: Transaction, actor: Actor, sync: Sync, side: int, record_id: str) -> str:
    try:
        return VENDORS[_kind(tx, actor, sync.connections[side])].full_id(identifier(record_id, "id"))
    except Fault as fault:
        raise Invalid(fault.message) from None


def _mapping(kinds: list[str], given: Mapping[str, str] | None) -> list[tuple[str, str]]:
    email, *usual = zip(_USUAL_FIELDS[kinds[LEFT]], _USUAL_FIELDS[kinds[RIGHT]], strict=True)
    fields = [email, *sorted(each for each in (usual if given is None else given.items()) if each != email)]
    if len(fields) > _MAX_FIELDS:
        raise Invalid(f"'fields' has more than the limit of {_MAX_FIELDS} fields.")
    for side in SIDES:
        names = [each[side].lower() for each in fields]
        for each in fields:
            try:
                check_field_name(each[side])
            except ValueError as error:
                raise Invalid(f"'fields' is not valid: {error}.") from None
            if names.count(each[side].lower()) > 1:
                raise Invalid(f"'fields' maps {each[side]} twice. It always maps {email[LEFT]} to {email[RIGHT]}.")
    return fields


def _check_interval(every: str) -> None:
    try:
        checks.interval(every)
    except ValueError as error:
        raise Invalid(f"'every' is not valid: {error}") from None
