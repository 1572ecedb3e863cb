"""The records of a service business, and their events. Each payload names its record first."""

from ensue.catalog.declarations import DAYS_AFTER, DAYS_BEFORE, Event, Feature, Offset, RecordKind, Watcher
from ensue.catalog.fields import Field
from ensue.catalog.record_fields import CUSTOMER, PROPERTIES, currency, moment

_HERE = "ensue.features.fieldwork"
_TAGS = Field("tags", "array")
_TOTAL = Field("total", "decimal"), currency()
_ESTIMATE_STATUSES = ("draft", "sent", "approved", "declined", "expired")
_JOB_STATUSES = ("unscheduled", "scheduled", "on_my_way", "started", "completed", "canceled")
_COMPLETE = f"{_HERE}.progress:complete"

KINDS = (
    RecordKind(
        "lead",
        "Someone has asked for work.",
        (
            *CUSTOMER,
            Field("status", choices=("new", "contacted", "won", "lost"), default="new"),
            Field("source"),
            Field("type"),
            Field("description"),
            moment("createdAt"),
            _TAGS,
            PROPERTIES,
        ),
        complete=_COMPLETE,
    ),
    RecordKind(
        "estimate",
        "One that is `sent` becomes `expired` by itself at `expiresAt`.",
        (
            *CUSTOMER,
            Field("status", required=True, choices=_ESTIMATE_STATUSES),
            Field("number"),
            Field("title"),
            *_TOTAL,
            Field("url", description="Where the customer can see it."),
            moment("sentAt"),
            moment("expiresAt", "With no offset, in the location's zone. A date alone is the start of that day."),
            moment("decidedAt"),
            _TAGS,
            PROPERTIES,
        ),
        complete=f"{_HERE}.estimates:complete",
    ),
    RecordKind(
        "job",
        "Work for a customer.",
        (
            *CUSTOMER,
            Field("status", choices=_JOB_STATUSES, default="unscheduled"),
            Field("number"),
            Field("title"),
            Field("type"),
            *_TOTAL,
            Field("estimateId"),
            Field("assignee"),
            *map(moment, ("createdAt", "scheduledAt", "completedAt")),
            _TAGS,
            PROPERTIES,
        ),
        complete=_COMPLETE,
    ),
    RecordKind(
        "review",
        "What a customer said of the work.",
        (
            *CUSTOMER,
            Field("rating", "integer", required=True, minimum=1, maximum=5),
            Field("text"),
            Field("source"),
            Field("jobId"),
            moment("createdAt"),
            PROPERTIES,
        ),
        computed=(Field("left", "boolean", "In a run: whether its customer has left a review since it began."),),
        complete=_COMPLETE,
        in_run=f"{_HERE}.reviews:in_run",
    ),
)


def _event(name: str, description: str, *more: Field, offset: Offset | None = None, chases: bool = False) -> Event:
    kind = name.partition(".")[0]
    payload = (Field(f"{kind}Id"), Field("contactId"), Field("accountId"), Field("locationId"), *more)
    return Event(
        name,
        description,
        (*payload, *([Field(offset.in_payload, "integer")] if offset else ())),
        chases=(lambda payload: payload.get("invoiceId")) if chases else None,
        screen="ensue.features.billing.charge_log:screen" if kind == "payment" else None,
        record=kind,
        standing=f"{_HERE}.progress:standing",
        offset=offset,
        is_open=True,
    )


_ESTIMATE = (*_TOTAL, Field("expiresAt"))
_JOB = (*_TOTAL, Field("type"), Field("scheduledAt"))
_INVOICE = (Field("amount", "decimal"), Field("amountDue", "decimal"), Field("currency"), Field("dueDate"))
EVENTS = (
    Event("customer.created", "The same as `contact.created`.", (Field("contactId"),), is_open=True),
    Event("customer.tag_added", "The same as `contact.tag_added`.", (Field("contactId"), Field("tag")), is_open=True),
    _event("lead.created", "A lead was created.", Field("source"), Field("type")),
    *(_event(f"estimate.{status}", f"An estimate became `{status}`.", *_ESTIMATE) for status in _ESTIMATE_STATUSES[1:]),
    _event(
        "estimate.expiring",
        "A sent estimate expires in `days_before` days.",
        *_ESTIMATE,
        offset=Offset(DAYS_BEFORE, 1, 1),
    ),
    _event("job.created", "A job was created.", *_JOB),
    _event("job.scheduled", "A job became `scheduled`, or its time moved while it was.", *_JOB),
    *(_event(f"job.{status}", f"A job became `{status}`.", *_JOB) for status in _JOB_STATUSES[2:]),
    _event("invoice.sent", "An invoice was issued.", *_INVOICE),
    _event("invoice.paid", "An invoice became `paid`.", *_INVOICE),
    _event(
        "invoice.due",
        "An invoice is due in `days_before` days.",
        *_INVOICE,
        offset=Offset(DAYS_BEFORE, 0, 0),
        chases=True,
    ),
    _event(
        "invoice.overdue",
        "An invoice was due `days_after` days ago.",
        *_INVOICE,
        offset=Offset(DAYS_AFTER, 1, 1),
        chases=True,
    ),
    _event(
        "payment.failed",
        "A payment failed.",
        Field("invoiceId"),
        Field("amount", "decimal"),
        Field("currency"),
        Field("failureReason"),
        chases=True,
    ),
    _event("review.submitted", "A customer left a review.", Field("rating", "integer"), Field("jobId")),
)

FEATURE = Feature(
    events=EVENTS,
    records=KINDS,
    watchers=(
        Watcher("lead", changes=f"{_HERE}.progress:lead_changes"),
        Watcher("job", changes=f"{_HERE}.progress:job_changes"),
        Watcher("review", changes=f"{_HERE}.reviews:changes"),
        Watcher(
            "estimate", ("estimate.expiring",), f"{_HERE}.estimates:changes", f"{_HERE}.estimates:deadlines", ("sent",)
        ),
        Watcher("payment", changes=f"{_HERE}.invoices:payment_changes"),
        Watcher(
            "invoice",
            ("invoice.due", "invoice.overdue"),
            f"{_HERE}.invoices:changes",
            f"{_HERE}.invoices:deadlines",
            ("issued", "overdue"),
        ),
    ),
    record_hooks=("ensue.engine.deadlines:follow_party",),
    erasers=(f"{_HERE}.erasure:erase",),
)
