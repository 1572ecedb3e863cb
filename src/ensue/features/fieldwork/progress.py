"""What the records of a service business share, and the events of leads and jobs."""

from collections.abc import Iterator

from ensue.core.errors import Invalid
from ensue.core.happenings import Fields, Happening, Surroundings, present

_WORKED = ("completedAt", "scheduledAt")
# By event: the statuses in which a record can be enrolled by hand, where that is not any.
_STANDING = {
    "estimate.expiring": ("sent",),
    "invoice.sent": ("issued", "overdue"),
    "invoice.due": ("issued",),
    **{name: (name.partition(".")[2],) for name in ("invoice.paid", "invoice.overdue", "payment.failed")},
    **{f"estimate.{status}": (status,) for status in ("sent", "approved", "declined", "expired")},
    **{f"job.{status}": (status,) for status in ("scheduled", "on_my_way", "started", "completed", "canceled")},
}


def complete(around: Surroundings, fields: Fields, changes: Fields) -> None:
    if not (fields.get("contactId") or fields.get("accountId")):
        raise Invalid("it needs a customer: give 'contactId', 'email', 'phone' or 'accountId'")


def standing(event_name: str, fields: Fields) -> str | None:
    statuses = _STANDING.get(event_name)
    return (
        f"it is {fields['status']}, not {' or '.join(statuses)}"
        if statuses and fields["status"] not in statuses
        else None
    )


def payload(around: Surroundings, event_name: str, fields: Fields) -> Fields:
    """The declared fields that the record has."""
    own, *others = (field.name for field in around.tx.catalog.events[event_name].payload)
    return {own: fields["id"], **present(fields | {"locationId": around.location(fields)}, *others)}


def happening(
    around: Surroundings, event_name: str, fields: Fields, *dates: str, by: tuple[str, ...] = (), key: str | None = None
) -> Happening:
    return Happening(event_name, payload(around, event_name, fields), around.dated(fields, *dates, by=by), key)


def lead_changes(around: Surroundings, before: Fields | None, lead: Fields) -> Iterator[Happening]:
    if before is None:
        yield happening(around, "lead.created", lead, "createdAt", key=lead["id"])


def job_changes(around: Surroundings, before: Fields | None, job: Fields) -> Iterator[Happening]:
    if before is None:
        yield happening(around, "job.created", job, "createdAt", by=_WORKED, key=job["id"])
    status = job["status"]
    has_moved = before is not None and status == "scheduled" and _time(around, before) != _time(around, job)
    if status != "unscheduled" and (before is None or before["status"] != status or has_moved):
        dates = ("createdAt",) if status in ("scheduled", "canceled") else (*_WORKED, "createdAt")
        yield happening(around, f"job.{status}", job, *dates, by=_WORKED)


def _time(around: Surroundings, job: Fields) -> int | None:
    return around.instant(job, "scheduledAt")
