"""What is copied, and in which order: all that says "do not mail" comes before anything that could."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ensue.resend.moving.account import Account, AccountError

Json = dict[str, Any]
Deliver = Callable[[str, list[Json]], Json]  # hands one batch of a kind to the server, and gives its outcome


@dataclass
class Report:
    copied: dict[str, int] = field(default_factory=dict)
    unchanged: dict[str, int] = field(default_factory=dict)
    problems: list[Json] = field(default_factory=list)


class Copy:
    def __init__(self, account: Account, deliver: Deliver, on_progress: Callable[[str, int], None]) -> None:
        self.report = Report()
        self._account, self._deliver, self._on_progress = account, deliver, on_progress

    def run(self) -> None:
        account = self._account
        self._copy("suppressions", account.pages("suppressions"))
        opt_outs = ([each for each in page if each.get("unsubscribed")] for page in account.pages("contacts"))
        self._copy("opt-outs", opt_outs)
        topics, properties = account.every("topics"), account.every("contact-properties")
        self._copy("topics", _singly(topics))
        self._copy("properties", _singly(properties))
        self._copy("contacts", self._contacts(has_topics=bool(topics), has_properties=bool(properties)))
        segments = account.every("segments")
        self._copy("segments", _singly(segments))
        self._copy("members", self._members(segments))
        self._copy("events", _singly(self._listed("events")))
        for kind in ("templates", "automations"):
            self._copy(kind, self._in_full(kind))

    def _copy(self, kind: str, batches: Iterable[list[Json]]) -> None:
        report, done = self.report, 0
        report.copied[kind] = report.unchanged[kind] = 0
        for batch in filter(None, batches):
            outcome = self._deliver(kind, batch)
            report.copied[kind] += outcome["copied"]
            report.unchanged[kind] += outcome["unchanged"]
            report.problems += ({"kind": kind, **problem} for problem in outcome["problems"])
            done += len(batch)
            self._on_progress(kind, done)

    def _contacts(self, *, has_topics: bool, has_properties: bool) -> Iterator[list[Json]]:
        """A list leaves out properties and topics, so each costs a request for each contact."""
        for page in self._account.pages("contacts"):
            batch = []
            for contact in page:
                try:
                    fields = self._account.item("contacts", contact["id"]) if has_properties else {}
                    topics = self._account.every("contacts", contact["id"], "topics") if has_topics else []
                except AccountError as error:
                    self._pass_over("contacts", contact.get("email"), error)
                    continue
                batch.append(contact | fields | {"topics": topics})
            yield batch

    def _members(self, segments: list[Json]) -> Iterator[list[Json]]:
        for segment in segments:
            try:
                for page in self._account.pages("segments", segment["id"], "contacts"):
                    yield [contact | {"segment_id": segment["id"]} for contact in page]
            except AccountError as error:
                self._pass_over("members", segment.get("name"), error)

    def _listed(self, kind: str) -> list[Json]:
        try:
            return self._account.every(kind)
        except AccountError as error:
            self._pass_over(kind, "all", error)
            return []

    def _in_full(self, kind: str) -> Iterator[list[Json]]:
        for item in reversed(self._listed(kind)):
            try:
                yield [self._account.item(kind, item["id"])]
            except AccountError as error:
                self._pass_over(kind, item.get("name"), error)

    def _pass_over(self, kind: str, name: str | None, error: AccountError) -> None:
        """What has gone since it was listed does not stop the rest. Any other failure would only repeat."""
        if error.status != 404:
            raise error
        self.report.problems.append({"kind": kind, "name": name, "message": str(error)})


def _singly(items: list[Json]) -> Iterator[list[Json]]:
    """Oldest first, so that lists keep their order and the first of two namesakes keeps its name."""
    return ([item] for item in reversed(items))
