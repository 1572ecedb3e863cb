"""How far each Stripe connection has got, and the events that it has collected."""

from ensue.store.schema import Row, index, stored_as


@stored_as("stripe_syncs", "workspace_id connection")
class StripeSync(Row):
    workspace_id: int
    connection: str
    account: str | None = None  # that the key led to
    is_key_new: bool = True  # the connection was saved since `account` was asked for
    stage: str | None = None  # the list that the baseline is reading; None once it is done
    position: str | None = None  # the last id that it stored of that list
    baseline_at: int = 0  # when it began
    baseline_records: int = 0
    left_out: int = 0  # records of the baseline that could not be stored
    left_out_reason: str | None = None  # for the last of them
    collected_to: int = 0  # every event before this is collected; in seconds, by Stripe's clock
    polled_at: int | None = None  # when the last whole round ended
    next_at: int | None = None  # None during a round, and while the connection is broken
    is_hurried: bool = False  # a webhook came during the round
    failures: int = 0  # in a row
    error: str | None = None


@stored_as(
    "stripe_events",
    "workspace_id connection id",
    index("stripe_events_in_order", "workspace_id connection is_done created place"),
    index("stripe_events_by_object", "workspace_id connection object_id"),
)
class StripeEvent(Row):
    """What to read again because of an event. A done one is kept while a poll could list it again."""

    workspace_id: int
    connection: str
    id: str
    created: int  # in seconds
    place: int  # orders the events of one second
    topic: str
    object_id: str
    facts: str  # the little that reading the object again would not tell
    is_news: bool  # it changed a status, so the baseline must not take that change for the past
    is_done: bool = False
    failures: int = 0
    retry_at: int = 0
    error: str | None = None
