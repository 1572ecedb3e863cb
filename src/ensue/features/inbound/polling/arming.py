"""Starting, stopping and resetting polls.

These run after `announce_change`, so one at a time. Each takes the errand's row before the poll's, as a round does.
"""

from collections.abc import Collection, Sequence
from functools import partial
from hashlib import sha256

from sqlalchemy import select

from ensue.definition.plan import Trigger
from ensue.engine import errands
from ensue.engine.engine import Engine
from ensue.engine.errands import Errand
from ensue.features.inbound.tables import Poll, PolledRecord
from ensue.language.jsoncodec import dumps
from ensue.language.values import identity
from ensue.store.ids import new_id
from ensue.store.tables import Automation
from ensue.store.transaction import Transaction

_DISCARD_CHUNK = 1000


def polls_of(tx: Transaction, automation: Automation) -> dict[str, Poll]:
    return {poll.trigger_key: poll for poll in tx.fetch(Poll, [(automation.workspace_id, automation.id)])}


def arm_polls(
    tx: Transaction,
    automation: Automation,
    triggers: Sequence[Trigger],
    *,
    kind: str,
    handler: str,
    subject: Collection[str],
) -> None:
    """Keep an errand for each live trigger of one kind. A change in a `subject` setting calls for a new baseline."""
    known, live = polls_of(tx, automation), {trigger.key for trigger in triggers}
    for key in sorted(key for key, poll in known.items() if poll.kind == kind and key not in live):
        poll = _stop(tx, known[key])
        if automation.is_on:  # so the trigger itself is gone
            _forget(tx, poll)
    for trigger in triggers:
        settings, before = dumps(trigger.settings), known.get(trigger.key)
        if before and (before.kind, before.settings) == (kind, settings):
            continue
        digest = sha256(identity([kind, *(trigger.settings[name] for name in subject)]).encode()).hexdigest()
        poll = Poll(automation.workspace_id, automation.id, trigger.key, kind, new_id("poll"), digest)
        if before and before.subject == digest:
            poll = _stop(tx, before)
        elif before:
            _forget(tx, _stop(tx, before))
        poll.settings, poll.next_at, poll.failures = settings, tx.now, 0
        errands.schedule(tx, poll.workspace_id, _errand_key(poll), tx.now, handler, [automation.id, trigger.key])
        tx.upsert([poll])


def reset(tx: Transaction, poll: Poll) -> None:
    """Forget all about a poll. Arming it again starts with a baseline."""
    _forget(tx, _stop(tx, poll))


async def discard(engine: Engine, errand: Errand) -> None:
    """Remove the records of a forgotten poll, which may be too many for one transaction."""
    await engine.write(partial(_discard_some, errand))


def _discard_some(errand: Errand, tx: Transaction) -> None:
    if errand.hold(tx):
        theirs = select(PolledRecord.table).filter_by(workspace_id=errand.workspace_id, poll_id=errand.data)
        rows = tx.select(PolledRecord, theirs.limit(_DISCARD_CHUNK))
        tx.delete(PolledRecord, [(row.workspace_id, row.poll_id, row.record) for row in rows])
        errand.finish(tx, tx.now if len(rows) == _DISCARD_CHUNK else None)


def _errand_key(poll: Poll) -> str:
    return f"poll {poll.automation_id} {poll.trigger_key}"


def _stop(tx: Transaction, poll: Poll) -> Poll:
    errands.cancel(tx, poll.workspace_id, _errand_key(poll))
    # Read again: a round may have committed a page while the errand's row was waited for.
    poll = tx.get(Poll, poll.workspace_id, poll.automation_id, poll.trigger_key) or poll
    poll.settings = poll.progress = poll.next_at = None
    tx.upsert([poll])
    return poll


def _forget(tx: Transaction, poll: Poll) -> None:
    tx.delete(Poll, [(poll.workspace_id, poll.automation_id, poll.trigger_key)])
    errands.schedule(tx, poll.workspace_id, f"discard {poll.id}", tx.now, f"{__name__}:discard", poll.id)
