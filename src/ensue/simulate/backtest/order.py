"""What a backtest is asked to do, and the checks that are made before it starts."""

import re
from typing import Any

from msgspec import Struct

from ensue.automations import lifecycle
from ensue.core.access import Actor
from ensue.core.errors import Invalid
from ensue.core.workspaces import workspace
from ensue.definition.compiler import compile_document
from ensue.definition.source import Source, read_source
from ensue.language.durations import parse_duration
from ensue.language.instants import format_instant, parse_local_time
from ensue.language.jsoncodec import dumps, loads_stored
from ensue.store.ids import new_id
from ensue.store.tables import Automation
from ensue.store.transaction import Transaction

_USUAL_SINCE = "90d"
_DATE = re.compile(r"\d{4}-?\d\d-?\d\d")


class BacktestRequest(Struct, forbid_unknown_fields=True):
    document: dict[str, Any] | str | None = None  # or its JSON or YAML text
    file: str | None = None  # the document's name in messages
    automation: str | None = None  # in place of a document
    version: int | None = None  # of that automation; the latest by default
    since: str | None = None  # a time, or how long ago. By default 90 days, or with a file of events, all of it
    until: str | None = None


class Order(Struct):
    workspace_id: int
    locations: list[str] | None
    automation_id: str
    name: str
    location_id: str | None
    draft: str
    live: str | None
    live_version: int | None
    is_on: bool
    since: int | None
    until: int | None
    now: int
    events_file: str | None = None


def prepare(tx: Transaction, actor: Actor, wanted: BacktestRequest, *, has_events: bool = False) -> Order:
    source = _source(tx, actor, wanted)
    plan = compile_document(source, tx.catalog)
    if not plan.triggers:
        raise Invalid(f"'{plan.name}' is a subroutine, so no event starts it. Backtest an automation that calls it.")
    known = next(iter(tx.fetch(Automation, [(actor.workspace_id, plan.name)], by=("workspace_id", "name"))), None)
    lifecycle.check_location(tx, actor, plan.name, known, plan.location)
    live = lifecycle.find_version(tx, known, known.version) if known and known.status == "active" else None
    zone = workspace(tx, actor.workspace_id).timezone
    since = _instant("since", wanted.since or (None if has_events else _USUAL_SINCE), tx.now, zone)
    until = _instant("until", wanted.until, tx.now, zone)
    end = tx.now if until is None else until
    if since is not None and since > end:
        raise Invalid(f"'since' ({format_instant(since)}) must come before 'until' ({format_instant(end)}).")
    return Order(
        actor.workspace_id,
        None if actor.locations is None else sorted(actor.locations),
        known.id if known else new_id("aut"),  # `once_per` keys and schedules' events are made from it
        plan.name,
        plan.location,
        dumps(source.value),
        live.document if live else None,
        live.number if live else None,
        bool(known and known.is_on),
        since,
        until,
        tx.now,
    )


def _source(tx: Transaction, actor: Actor, wanted: BacktestRequest) -> Source:
    if (wanted.document is None) == (wanted.automation is None) or (wanted.version and not wanted.automation):
        raise Invalid("Give either a 'document', or an 'automation' and perhaps its 'version'.")
    if wanted.automation is not None:
        if not wanted.automation.isprintable():
            raise Invalid("'automation' must be a name.")
        version = lifecycle.find_version(tx, lifecycle.find(tx, actor, wanted.automation), wanted.version)
        return Source.of(loads_stored(version.document))
    text = wanted.document if isinstance(wanted.document, str) else dumps(wanted.document)
    return read_source(text.encode(), wanted.file)


def _instant(name: str, text: str | None, now: int, zone: str) -> int | None:
    if text is None:
        return None
    try:
        at = parse_local_time(text, zone) if _DATE.match(text) else 2 * now - parse_duration(text).after(now, "UTC")
    except (ValueError, OverflowError) as error:
        raise Invalid(f"'{name}' must be a date, or how long ago, such as 90d: {error}") from None
    if at < 0:
        raise Invalid(f"'{name}' must not lie before 1970.")
    return at
