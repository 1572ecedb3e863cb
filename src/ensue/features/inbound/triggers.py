"""An automation's triggers as its owner sees them, replacing their URLs, and resetting their polls."""

from typing import Any

from msgspec import Struct

from ensue.automations.lifecycle import find
from ensue.catalog.declarations import resolve
from ensue.core.access import Actor
from ensue.core.errors import NotFound
from ensue.definition.plan import Trigger
from ensue.engine.registry import announce_change
from ensue.features.inbound.addresses import Directory, url_of
from ensue.features.inbound.polling import arming
from ensue.features.inbound.tables import Poll
from ensue.language.errors import suggest
from ensue.language.instants import format_instant
from ensue.language.jsoncodec import loads_stored
from ensue.store.transaction import Transaction


class Skipped(Struct):
    at: str
    reason: str


class PollView(Struct):
    has_baseline: bool
    cursor: Any
    polled_at: str | None
    next_at: str | None
    records: int
    events: int
    failures: int
    error: str | None
    skipped: list[Skipped]


class TriggerView(Struct):
    key: str
    kind: str
    event_name: str | None
    url: str | None
    poll: PollView | None


class Triggers(Struct):
    data: list[TriggerView]


def listed(tx: Transaction, actor: Actor, directory: Directory, name: str) -> Triggers:
    automation = find(tx, actor, name)
    polls, views = arming.polls_of(tx, automation), []
    for trigger in directory.triggers(tx, automation):
        kind, poll = _kind(trigger), polls.get(trigger.key)
        url = url_of(directory.engine.services, automation, trigger.key, kind)
        state = _poll_view(poll) if poll and poll.kind == kind else None
        views.append(TriggerView(trigger.key, kind, trigger.event_name, url, state))
    return Triggers(views)


def replace_urls(tx: Transaction, actor: Actor, directory: Directory, name: str) -> Triggers:
    announce_change(tx)
    automation = find(tx, actor, name)
    automation.link_generation += 1
    automation.updated_at = tx.now
    tx.upsert([automation], only=("link_generation", "updated_at"))
    return listed(tx, actor, directory, name)


def reset_poll(tx: Transaction, actor: Actor, directory: Directory, name: str, key: str) -> Triggers:
    announce_change(tx)
    automation = find(tx, actor, name)
    triggers, polls = directory.triggers(tx, automation), arming.polls_of(tx, automation)
    kinds = {trigger.key: trigger.kind for trigger in triggers if trigger.key in polls or _kind(trigger) == "poll"}
    if key not in kinds:
        raise NotFound(f"'{automation.name}' has no polling trigger '{key}'.{suggest(key, kinds)}")
    if key in polls:
        arming.reset(tx, polls[key])
    if automation.is_on and (kind := kinds[key]) and kind.arm:
        resolve(kind.arm)(tx, automation, [trigger for trigger in triggers if trigger.kind is kind])
    return listed(tx, actor, directory, name)


def _kind(trigger: Trigger) -> str:
    if trigger.kind:
        return trigger.kind.name
    return "schedule" if trigger.schedule else "event"


def _poll_view(poll: Poll) -> PollView:
    polled_at, next_at = (None if at is None else format_instant(at) for at in (poll.polled_at, poll.next_at))
    skipped = [Skipped(**entry) for entry in loads_stored(poll.skipped)]
    outcome = poll.records, poll.events, poll.failures, poll.error, skipped
    return PollView(poll.has_baseline, loads_stored(poll.cursor), polled_at, next_at, *outcome)
