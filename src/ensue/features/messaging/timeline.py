"""For `why`: the messages that reached a customer from runs about something else, such as a sweep."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from ensue.automations.why import customers, wording
from ensue.automations.why.entries import Reading, Thread, Timed
from ensue.features.messaging.tables import Message
from ensue.language.jsoncodec import loads_stored
from ensue.store.tables import RunRow


def threads(reading: Reading, before: str | None, count: int) -> list[Thread]:
    tx, customer = reading.tx, reading.customer
    keys = [("contact_id", contact.id) for contact in customer.contacts] + [("address", a) for a in customer.addresses]
    rows = customers.newest(tx, Message, "id", "at run_id", customer.workspace_id, keys, count, before)
    runs = {run.id: run for run in tx.fetch(RunRow, {(customer.workspace_id, row.run_id) for row in rows})}
    return [
        Thread(row.at, row.id, [run.automation_id] if run else (), partial(_tell, reading, row, run))
        for row in rows
        for run in [runs.get(row.run_id)]
    ]


def _tell(reading: Reading, row: Any, run: RunRow | None) -> Iterator[Timed]:
    [message] = reading.tx.fetch(Message, [(reading.actor.workspace_id, row.id)])
    marks, noun = loads_stored(message.marks), "text" if message.channel == "sms" else "mail"
    place: dict[str, Any] = {"run_id": run.id, "step": message.step} if run else {}
    order = (run.event_seq or 0, run.id, 2**62) if run else (0, "", 0)
    automation_id, place["order"] = run.automation_id if run else None, order
    if run is None or not reading.is_about(run):
        subject = loads_stored(message.content or "{}").get("subject")
        words = wording.message(noun, message.address, subject, message.status, message.reason)
        yield reading.entry(message.at, "skipped" if message.reason else "message", words, automation_id, **place)
    if "bounced" in marks:
        yield reading.entry(marks["bounced"], "failed", f"the {noun} bounced", automation_id, **place)
