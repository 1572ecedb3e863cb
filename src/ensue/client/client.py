"""A method for each common call. `request` and `each` reach the rest of the API."""

import uuid
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ensue.client.connection import Connection

Json = dict[str, Any]
Document = Mapping[str, Any] | Path | str
_RECORDS_PER_BATCH = 1000


class Client(Connection):
    def send(
        self,
        name: str,
        payload: Mapping[str, Any] | None = None,
        *,
        id: str | None = None,
        email: str | None = None,
        phone: str | None = None,
        contact_id: str | None = None,
    ) -> Json:
        """Send an event. It gets an id here if it has none, so that a retry cannot count twice."""
        event = {"name": name, "id": id, "email": email, "phone": phone, "contact_id": contact_id, "payload": payload}
        return self._call("POST", "/events", _with_id(event), retry=True)

    def send_batch(self, events: Iterable[Mapping[str, Any]]) -> list[Json]:
        """Send up to 1,000 events, which are accepted or refused whole."""
        return list(self._call("POST", "/events/batch", list(map(_with_id, events)), retry=True)["data"])

    def event(self, event_id: str) -> Json:
        """An event, with what each automation decided about it."""
        return self._call("GET", f"/events/{segment(event_id)}")

    def apply(
        self,
        document: Document,
        *,
        on: bool = False,
        draft: bool = False,
        description: str | None = None,
    ) -> Json:
        """Apply a document: a mapping, the path of a file, or JSON or YAML text."""
        content, file = _document(document)
        return self._call("POST", "/automations", content, on=on, draft=draft, description=description, file=file)

    def validate(self, document: Document, *, draft: bool = False) -> None:
        """Raise `ClientError` with every problem, as `apply` would, but store nothing."""
        content, file = _document(document)
        self._call("POST", "/validate", content, file=file, draft=draft)

    def automations(self) -> Iterator[Json]:
        return self.each("/automations")

    def turn_on(self, automation: str) -> Json:
        return self._call("POST", f"/automations/{segment(automation)}/on")

    def turn_off(self, automation: str) -> Json:
        return self._call("POST", f"/automations/{segment(automation)}/off")

    def move_runs(self, automation: str, *, preview: bool = True) -> Json:
        """Move live runs to the active version, or only say how many could."""
        return self._call("GET" if preview else "POST", f"/automations/{segment(automation)}/move")

    def runs(
        self,
        *,
        status: str | None = None,
        automation: str | None = None,
        contact: str | None = None,
        account: str | None = None,
    ) -> Iterator[Json]:
        """Runs, newest first."""
        return self.each("/runs", status=status, automation=automation, contact=contact, account=account, limit=200)

    def run(self, run_id: str) -> Json:
        """A run with all its steps."""
        run = self._call("GET", f"/runs/{segment(run_id)}")
        if cursor := run.pop("steps_next"):
            run["steps"] += self.each(f"/runs/{segment(run_id)}/steps", cursor=cursor, limit=1000)
        return run

    def act(self, action: str, run_id: str) -> Json:
        """Wake, time_out, halt, cancel or retry a run."""
        return self._call("POST", f"/runs/{segment(run_id)}/{segment(action)}")

    def act_on_many(self, action: str, **choice: Any) -> Json:
        """The same for `ids`, or for all runs with a `status`, `automation`, `contact` or `account`."""
        return self._call("POST", "/runs/bulk", {"action": action, **choice})

    def answer(self, run_id: str, step: str, values: Mapping[str, Any], *, iteration: str = "") -> Json:
        body = {"step": step, "iteration": iteration, "values": values}
        return self._call("POST", f"/runs/{segment(run_id)}/answer", body)

    def restart(self, run_id: str, step: str, *, iteration: str = "", test: bool = False) -> Json:
        body = {"step": step, "iteration": iteration, "test": test}
        return self._call("POST", f"/runs/{segment(run_id)}/restart", body)

    def run_now(self, automation: str, payload: Mapping[str, Any] | None = None, **options: Any) -> Json:
        body = _with_id({"payload": payload or {}, **options})
        return self._call("POST", f"/automations/{segment(automation)}/run", body, retry=True)

    def enrol(self, automation: str, **subject: Any) -> Json:
        """Start it for one `contact`, `account` or `record`. Gives the `run_id`, and whether that `is_new`."""
        return self._call("POST", f"/automations/{segment(automation)}/enrol", subject, retry=True)

    def test_run(self, automation: str, payload: Mapping[str, Any] | None = None, **options: Any) -> Json:
        return self._call("POST", f"/automations/{segment(automation)}/test", {"payload": payload or {}, **options})

    def replay(self, event_id: str, automation: str | None = None) -> Json:
        return self._call("POST", f"/events/{segment(event_id)}/replay", automation=automation)

    def upsert_contact(self, **fields: Any) -> Json:
        return self._call("POST", "/contacts", fields)

    def upsert_account(self, account_id: str, **fields: Any) -> Json:
        return self._call("PUT", f"/accounts/{segment(account_id)}", fields)

    def put_record(self, kind: str, record: Mapping[str, Any], *, baseline: bool = False) -> Json:
        path = f"/records/{segment(kind)}/{segment(str(record['id']))}"
        return self._call("PUT", path, record, baseline=baseline, retry=True)

    def put_records(self, kind: str, records: Iterable[Mapping[str, Any]], *, baseline: bool = False) -> Json:
        """Any number, a batch at a time. Gives how many were created, changed, unchanged and stale."""
        totals, rest = Counter[str](), iter(records)
        while (batch := list(islice(rest, _RECORDS_PER_BATCH))) or not totals:
            totals.update(self._call("POST", f"/records/{segment(kind)}", batch, baseline=baseline, retry=True))
        return dict(totals)

    def record(self, kind: str, record_id: str) -> Json:
        return self._call("GET", f"/records/{segment(kind)}/{segment(record_id)}")

    def backlog(self, automation: str, *, enrol: bool = False) -> int:
        """Count, or enrol, the records that were already overdue or inside their window when it was turned on."""
        return int(self._call("POST" if enrol else "GET", f"/automations/{segment(automation)}/backlog")["count"])

    def save_connection(self, name: str, kind: str, **settings: Any) -> Json:
        return self._call("PUT", f"/connections/{segment(name)}", {"kind": kind, "settings": settings})

    def _call(self, method: str, path: str, body: Any = None, **options: Any) -> Json:
        answer: Json = self.request(method, path, body, **options)
        return answer


def segment(text: str) -> str:
    """Text as one segment of a path. Dots are encoded too, so that ".." names something."""
    return quote(text, safe="", errors="replace").replace(".", "%2E")


def _with_id(event: Any) -> Any:
    lacks_id = isinstance(event, Mapping) and event.get("id") is None
    return {**event, "id": f"evt_{uuid.uuid4().hex}"} if lacks_id else event


def _document(document: Document) -> tuple[Any, str | None]:
    if isinstance(document, str) and "\n" not in document and "{" not in document:
        document = Path(document)
    if isinstance(document, Path):
        return document.read_bytes(), str(document)
    return document.encode() if isinstance(document, str) else document, None
