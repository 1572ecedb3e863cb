"""The frequency cap: at most so many mails that are not transactional to one address, across automations."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from ensue.catalog.fields import Field, describe, problems
from ensue.catalog.outcomes import Effect, Ruling
from ensue.core.access import Actor
from ensue.core.errors import Invalid
from ensue.engine.context import Context
from ensue.engine.retention import Sweep
from ensue.engine.services import Services
from ensue.features.audience.suppressions import hashed
from ensue.features.messaging.tables import CountedMail, FrequencyCap
from ensue.language.durations import Duration, parse_duration
from ensue.store.paging import Paging, page
from ensue.store.transaction import Transaction

_BUSY_PAUSE_MS = 1000
_SWEEP_CHUNK = 500


def _check_period(text: str) -> None:
    if parse_duration(text) == Duration():
        raise ValueError("it must be longer than zero")


FIELDS = (
    Field("limit", "integer", "How many mails one address may get.", required=True, minimum=1, maximum=1000),
    Field("per", description="In any stretch of this length, such as `7 days`.", required=True, check=_check_period),
    Field("on_excess", choices=("defer", "skip"), default="defer"),
)


class CapView(Struct):
    """All null where there is no cap."""

    limit: int | None = None
    per: str | None = None
    on_excess: str | None = None


def current(tx: Transaction, actor: Actor) -> CapView:
    cap = tx.get(FrequencyCap, actor.workspace_id)
    return CapView(cap.mails, cap.per, cap.on_excess) if cap else CapView()


def save(tx: Transaction, actor: Actor, given: Mapping[str, Any]) -> CapView:
    if not isinstance(given, Mapping):
        raise Invalid(f"The frequency cap must be an object, not {describe(given)}.")
    if found := problems(FIELDS, given, closed=True):
        raise Invalid(f"The frequency cap is not valid: {'; '.join(found)}")
    tx.upsert([FrequencyCap(actor.workspace_id, given["limit"], given["per"], given.get("on_excess") or "defer")])
    return current(tx, actor)


def remove(tx: Transaction, actor: Actor) -> CapView:
    tx.delete(FrequencyCap, [(actor.workspace_id,)])
    return CapView()


def scenario_item(tx: Transaction, actor: Actor, services: Services, given: Mapping[str, Any]) -> None:
    save(tx, actor, given)


def gate(context: Context, effect: Effect) -> Ruling | None:
    """A mail takes its place in the commit that claims it, under its own id, so a retry takes no second one."""
    tx = context.tx
    cap = None if effect.about["transactional"] else tx.get(FrequencyCap, context.workspace_id)
    if cap is None:
        return None
    workspace_id, address, message_id = _key(context, effect)
    # This late in a transaction, waiting for a lock could deadlock.
    if not tx.try_lock([f"frequency {workspace_id} {address}"]):
        return Ruling("defer", "another process is counting mail for the frequency cap", tx.now + _BUSY_PAUSE_MS)
    others = [row for row in tx.fetch(CountedMail, [(workspace_id, address)]) if row.message_id != message_id]
    ends = sorted(end for row in others if (end := _counts_until(cap, row)) > tx.now)
    if len(ends) < cap.mails:
        tx.upsert([CountedMail(workspace_id, address, message_id, tx.now)])
        return None
    release(context, effect)
    if cap.on_excess == "skip":
        return Ruling("skip", "frequency_cap")
    return Ruling("defer", f"the frequency cap of {cap.mails} per {cap.per} is reached", ends[-cap.mails])


def release(context: Context, effect: Effect) -> None:
    """Give up the place of a mail that did not go."""
    context.tx.delete(CountedMail, [_key(context, effect)])


def sweep(sweep: Sweep) -> str | None:
    tx, paging = sweep.tx, Paging(_SWEEP_CHUNK, sweep.cursor)
    cap = tx.get(FrequencyCap, sweep.workspace_id)
    found = page(tx, CountedMail, ("address", "message_id"), paging, workspace_id=sweep.workspace_id)
    spent = [row for row in found.data if cap is None or _counts_until(cap, row) <= tx.now]
    tx.delete(CountedMail, [(row.workspace_id, row.address, row.message_id) for row in spent])
    return found.next


def _counts_until(cap: FrequencyCap, mail: CountedMail) -> int:
    return parse_duration(cap.per).after(mail.at, "UTC")


def _key(context: Context, effect: Effect) -> tuple[int, str, str]:
    return context.workspace_id, hashed(context.services.keyring, effect.about["email"]), effect.about["id"]
