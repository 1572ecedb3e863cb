"""The engine's tables."""

from sqlalchemy import Index

from ensue.store.schema import Row, index, stored_as

NOT_STARTED = "outcome <> 'started'"
ASKING = "status = 'running' AND type IN ('wait_for_approval', 'wait_for_form')"
SKIPPED_AS_REPEAT = "finished_at IS NOT NULL AND replace(state, 'skip_repeats', '') <> state"
_AND_LIVE = "IS NOT NULL AND finished_at IS NULL"


def _by_subject(table: str, order: str) -> list[Index]:
    return [
        index(f"{table}_by_{subject}", f"workspace_id {subject}_id {order}", f"{subject}_id IS NOT NULL")
        for subject in ("contact", "account", "location")
    ]


@stored_as("counters", "name")
class Counter(Row):
    name: str
    value: int


@stored_as("automations", "workspace_id id", index("automations_by_name", "workspace_id name", unique=True))
class Automation(Row):
    workspace_id: int
    id: str
    name: str
    status: str
    is_on: bool
    version: int | None  # the active one
    event_names: str  # of the active version's triggers, so that intake compiles only the plans that it needs
    max_runs: int | None  # the active version's cap on runs under way
    link_generation: int  # part of its triggers' secret URLs, so raising it replaces them
    created_at: int
    updated_at: int
    location_id: str | None = None  # its documents' `location`, which never changes


@stored_as("versions", "workspace_id automation_id number", wide=True)
class Version(Row):
    workspace_id: int
    automation_id: str
    number: int
    status: str
    document: str
    description: str | None
    created_at: int
    created_by: str


@stored_as("shapes", "workspace_id event_name fields")
class EventShape(Row):
    """A way in which some version listens for an event. Intake works out a signal for each."""

    workspace_id: int
    event_name: str
    fields: str


@stored_as("seen", "workspace_id key")
class Seen(Row):
    """Event ids and `once_per` keys. They are never removed."""

    workspace_id: int
    key: str
    at: int


@stored_as(
    "events",
    "workspace_id seq",
    index("events_by_id", "workspace_id id"),
    index("events_by_name", "workspace_id name seq"),
    *_by_subject("events", "seq"),
    wide=True,
)
class StoredEvent(Row):
    workspace_id: int
    seq: int
    id: str
    name: str
    received_at: int
    contact_id: str | None
    account_id: str | None
    location_id: str | None
    cause: str | None  # the run that emitted it
    depth: int
    route: str | None  # the event's `only` and `keys`, where it has either
    payload: str


@stored_as(
    "decisions",
    "workspace_id event_seq automation_id",
    index("decisions_by_automation", "workspace_id automation_id outcome event_seq"),
    index("decisions_by_outcome", "workspace_id outcome event_seq automation_id", NOT_STARTED),
    *_by_subject("decisions", "event_seq"),
)
class Decision(Row):
    workspace_id: int
    event_seq: int
    automation_id: str
    version: int
    event_id: str
    event_name: str
    at: int
    outcome: str
    run_id: str | None
    contact_id: str | None
    account_id: str | None
    location_id: str | None
    cause: str | None
    depth: int
    detail: str


@stored_as(
    "runs",
    "workspace_id id",
    index("runs_by_status", "workspace_id status id"),
    index("runs_by_automation", "workspace_id automation_id status id"),
    index("runs_by_end", "workspace_id finished_at id", "finished_at IS NOT NULL"),
    index("runs_by_need", "workspace_id needs id", "needs IS NOT NULL"),
    *_by_subject("runs", "id"),
    index("runs_skipped", "workspace_id automation_id status id", SKIPPED_AS_REPEAT),
    index("runs_live_by_contact", "workspace_id contact_id finished_at id", f"contact_id {_AND_LIVE}"),
    index("runs_live_by_account", "workspace_id account_id finished_at id", f"account_id {_AND_LIVE}"),
)
class RunRow(Row):
    workspace_id: int
    id: str
    automation_id: str
    version: int
    root_id: str  # whose row lock guards this run: its own, or that of the first caller that waits for it
    caller: str | None  # the strand that waits for it
    call_depth: int
    event_seq: int | None
    event_id: str | None
    contact_id: str | None
    account_id: str | None
    location_id: str | None
    cause: str | None
    depth: int
    started_at: int
    finished_at: int | None = None
    status: str = "running"
    state: str = ""
    needs: str | None = None  # what a person is yet to look at; it follows from the state


@stored_as("strands", "workspace_id id", wide=True)
class StrandRow(Row):
    workspace_id: int
    id: str
    state: str


@stored_as("items", "workspace_id body_id number", wide=True)
class Item(Row):
    """An item of a `for_each` that had to wait its turn."""

    workspace_id: int
    body_id: str
    number: int
    value: str


@stored_as(
    "steps", "workspace_id run_id key path", index("steps_asking", "workspace_id run_id key path", ASKING), wide=True
)
class StepRow(Row):
    workspace_id: int
    run_id: str
    key: str
    path: str
    number: int
    type: str
    status: str
    started_at: int
    finished_at: int | None
    departure: str | None
    outputs: str | None
    inputs: str | None


@stored_as("attempts", "workspace_id run_id key path number", wide=True)
class Attempt(Row):
    workspace_id: int
    run_id: str
    key: str
    path: str
    number: int
    started_at: int
    finished_at: int
    outcome: str
    detail: str  # the request, the response and any fault


@stored_as(
    "due",
    "workspace_id id",
    index("due_asleep", "due_at rank", "state = 'asleep'"),
    index("due_ready", "lane due_at rank", "state = 'ready'"),
    index("due_active", "target", "state = 'active'"),
    index("due_held", "workspace_id hold", "hold IS NOT NULL"),
    wide=True,
)
class Due(Row):
    """Work for a strand: `asleep` until its time, `ready` in its lane until there is room, `active` until its result.

    The id is the strand's. A wake-up for an event adds "!" and the event's number, so that intake only ever inserts.
    A run's place under its automation's cap is a row too, which is `active` for as long as the run is live.
    """

    workspace_id: int
    id: str
    root_id: str
    lane: str  # "workspace automation target"
    state: str
    due_at: int
    rank: int  # the order among those due at one instant
    step: str | None = None
    path: str = ""
    action: str | None = None
    target: str = ""
    job: str | None = None  # the queue's job that hands it out, where there is a queue
    ticket: str | None = None  # names the attempt under way; a result with any other ticket is stale
    attempts: int = 0
    failures: int = 0
    claims: int = 0  # attempts in a row that gave no result
    hold: str | None = None
    effect: str | None = None


@stored_as("unknown_outcomes", "workspace_id rank run_id")
class UnknownOutcome(Row):
    """A note for the owners' alerts, kept until a person has looked at the run."""

    workspace_id: int
    rank: int
    run_id: str


@stored_as("signals", "workspace_id key seq")
class SignalRow(Row):
    """An event under one of its correlation keys."""

    workspace_id: int
    key: str
    seq: int
    at: int


@stored_as("listeners", "workspace_id key listener")
class Listener(Row):
    workspace_id: int
    key: str
    listener: str  # a strand's id, or for `exit_on` the run's id and "/"
    root_id: str
    lane: str


@stored_as("timers", "workspace_id key", index("timers_by_time", "due_at rank"), wide=True)
class Timer(Row):
    """An event that is yet to happen: a schedule's next occurrence, or one that a committed step emitted."""

    workspace_id: int
    key: str
    due_at: int
    rank: int
    kind: str
    data: str


@stored_as("kept", "workspace_id automation_id event_seq")
class Kept(Row):
    """A delivery that came while its automation was off."""

    workspace_id: int
    automation_id: str
    event_seq: int


@stored_as(
    "latched",
    "workspace_id key run_id",
    index("latched_live", "workspace_id key run_id", "status = 'running'"),
    wide=True,
)
class Latched(Row):
    """A run that a latch waits for."""

    workspace_id: int
    key: str
    run_id: str
    status: str
    output: str


@stored_as("usage", "workspace_id month automation_id shard")
class Usage(Row):
    """Tasks counted. Processes write to different shards, so that they do not queue for one row."""

    workspace_id: int
    month: str
    automation_id: str
    shard: int
    tasks: int


@stored_as(
    "variants",
    "workspace_id subject automation_id step",
    index("variants_by_step", "workspace_id automation_id step variant converted_at"),
)
class Variant(Row):
    """Which branch of a `split` a subject takes, and whether the goal followed."""

    workspace_id: int
    subject: str
    automation_id: str
    step: str
    variant: str
    goal: str | None
    until: int
    converted_at: int | None = None


@stored_as(
    "digest_items",
    "workspace_id subject key strand_id",
    index("digest_items_by_time", "workspace_id closes_at"),
    wide=True,
)
class DigestItem(Row):
    workspace_id: int
    subject: str
    key: str
    strand_id: str
    rank: int
    at: int
    closes_at: int
    size: int
    item: str
