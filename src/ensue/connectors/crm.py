"""What Ensue asks of a CRM. Fields go by the vendor's own names, and every method raises only `Fault`."""

import re
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, TypeVar

import msgspec
from msgspec import Struct

from ensue.catalog.outcomes import Fault
from ensue.language.instants import parse_instant
from ensue.language.jsoncodec import JsonError, dumps, loads
from ensue.outbound.transports import Http, HttpRequest, HttpResponse, raise_for_status

T = TypeVar("T")
ObjectType = Literal["opportunity", "company", "contact"]

# A change can show up late, and two clocks differ, so every look back starts this much earlier.
OVERLAP_MS = 10 * 60_000
PAGE_SIZE = 200
_MAX_ANSWER_BYTES = 16 * 1024 * 1024
_FIELD_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,99}")
_MARKER = re.compile(r"Ensue reference: ([\w-]+)\.")
_HOST = re.compile(r"(?:[a-z]+://)?(?:www\.)?([^\s/:?#@]+\.[^\s/:?#@.]+)\.?(?:[/:?#].*)?")


class CrmRecord(Struct):
    id: str
    fields: dict[str, Any]  # each that was asked for; None where it is empty
    modified_at: int  # by the CRM's clock
    url: str | None = None
    company_id: str | None = None  # of an opportunity or a contact. Only `get` is sure to give it


class Changes(Struct):
    records: list[CrmRecord]
    following: str | None  # the position of the next page, which may be stored; None on the last


class Stage(Struct):
    id: str
    label: str
    pipeline: str | None = None


@dataclass(frozen=True, slots=True)
class Vocabulary:
    """The vendor's names for the fields that Ensue itself reads and writes."""

    name: str
    stage: str
    pipeline: str | None
    amount: str
    currency: str | None
    close_date: str
    owner: str
    type: str
    description: str
    company_name: str
    domain: str
    email: str
    last_name: str


class Crm(ABC):
    provider: ClassVar[str]
    title: ClassVar[str]
    words: Vocabulary
    lag_ms: ClassVar[int]  # how long a new record may be missing from `changed_since` and `find`
    lists_are_current: ClassVar[bool]  # `changed_since` gives each record just as `get` would

    def __init__(self, http: Http, now: Callable[[], int], settings: Mapping[str, Any]) -> None:
        self._http = http
        self._now = now
        self._key_field: str | None = settings.get("key_field")
        self._secrets = [settings[name] for name in ("token", "client_secret") if settings.get(name)]

    @abstractmethod
    async def get(self, kind: ObjectType, record_id: str, fields: Collection[str]) -> CrmRecord | None:
        """The record as it stands now, with no lag."""

    @abstractmethod
    async def changed_since(
        self, kind: ObjectType, since: int | None, fields: Collection[str], position: str | None = None
    ) -> Changes:
        """One page of the records changed from `OVERLAP_MS` before `since`, or of all where that is None.

        Pages go by id, so that an edit between two of them hides no record and no cap on results is met.
        The next round's `since` is the time at which this round began. A record may be given as it was a while ago.
        """

    @abstractmethod
    async def find(self, kind: ObjectType, field: str, value: str, fields: Collection[str]) -> list[CrmRecord]:
        """Up to a page of the records whose field has this text, whatever its case."""

    @abstractmethod
    async def companies_at(self, domain: str) -> list[CrmRecord]: ...

    @abstractmethod
    async def update(self, kind: ObjectType, record_id: str, values: Mapping[str, Any]) -> None:
        """None clears a field. A record that is gone gives a `Fault` with the status 404."""

    @abstractmethod
    async def stages(self) -> list[Stage]:
        """In the CRM's own order, those of the default pipeline first."""

    @abstractmethod
    async def owner_name(self, owner_id: str) -> str | None: ...

    @classmethod
    @abstractmethod
    def full_id(cls, record_id: str) -> str:
        """An id in the form that the CRM itself gives."""

    @abstractmethod
    async def _insert(self, kind: ObjectType, values: Mapping[str, Any], company_id: str | None) -> str: ...

    @abstractmethod
    async def _by_key(self, kind: ObjectType, field: str, key: str) -> str | None: ...

    @abstractmethod
    async def _call(self, method: str, path: str, body: Any = None) -> Any: ...

    @abstractmethod
    def _fault(self, response: HttpResponse, body: Any, general: Fault) -> Fault:
        """What a refusal means, given what its status alone would mean."""

    async def create(self, kind: ObjectType, values: Mapping[str, Any], key: str, company_id: str | None = None) -> str:
        """Make one attempt, and give the new id. Neither vendor takes an idempotency key, so the record carries `key`.

        Store the time before calling this. While such a time is stored, ask `find_created` first.
        """
        marked = dict(values)
        if kind != "contact" and self._key_field:
            marked[self._key_field] = key
        elif kind != "contact":
            described = values.get(self.words.description) or ""
            marked[self.words.description] = f"{described}\n\n{_marker(key)}".lstrip()
        return await self._insert(kind, marked, company_id)

    async def find_created(self, kind: ObjectType, values: Mapping[str, Any], key: str, tried_at: int) -> str | None:
        """The id that the attempt made at `tried_at` created, if any. A passing `Fault` while it is too soon to say."""
        if kind == "contact":
            name = self.words.email if values.get(self.words.email) else self.words.last_name
            alike = await self.find(kind, name, str(values.get(name)), ())
            found = next((record.id for record in alike if record.modified_at >= tried_at - OVERLAP_MS), None)
        elif self._key_field:
            return await self._by_key(kind, self._key_field, key)  # and the CRM refuses a second with the same key
        else:
            found = await self._by_marker(kind, key, tried_at)
        if found is None and (wait := tried_at + self.lag_ms - self._now()) > 0:
            message = f"{self.title} does not yet show whether the last attempt created the record"
            raise Fault(message, "passing", retry_after=wait)
        return found

    @property
    def key_holder(self) -> str:
        """The field in which an opportunity or a company that Ensue created has its key."""
        return self._key_field or self.words.description

    def key_of(self, record: CrmRecord) -> str | None:
        held = record.fields.get(self.key_holder)
        if not isinstance(held, str) or self._key_field:
            return held if isinstance(held, str) and held.isprintable() else None
        return found[-1] if (found := _MARKER.findall(held)) else None

    async def _by_marker(self, kind: ObjectType, key: str, since: int) -> str | None:
        description, position = self.words.description, None
        while True:
            page = await self.changed_since(kind, since, [description], position)
            for record in page.records:
                if _marker(key) in str(record.fields[description]):
                    return record.id
            if (position := page.following) is None:
                return None

    async def _send_json(self, method: str, url: str, token: str | None, body: Any) -> Any:
        headers = {"authorization": f"Bearer {token}", "content-type": "application/json"}
        return await self._exchange(HttpRequest(method, url, headers, None if body is None else dumps(body).encode()))

    async def _fetch(self, path: str, shape: type[T]) -> T:
        return self._read(await self._call("GET", path), shape)

    async def _exchange(self, request: HttpRequest) -> Any:
        request.max_bytes = _MAX_ANSWER_BYTES
        response = await self._http.request(request)
        try:
            body = loads(response.body)
        except JsonError:
            body = None
        try:
            raise_for_status(response, self._now())
        except Fault as general:
            fault = self._fault(response, body, general)
            message = fault.message
            for secret in self._secrets:
                message = message.replace(secret, "[hidden]")
            message = " ".join(message.replace("\0", "").split())[:500]
            raise Fault(message, fault.kind, status=response.status, retry_after=fault.retry_after) from None
        return body

    def _read(self, body: Any, shape: type[T]) -> T:
        try:
            return msgspec.convert(body, shape)
        except msgspec.ValidationError as error:
            raise self._odd(str(error)) from None

    def _instant(self, text: Any) -> int:
        try:
            return parse_instant(text)
        except ValueError:
            raise self._odd("a record has no valid time of change") from None

    def _odd(self, why: str) -> Fault:
        return Fault(f"The answer from {self.title} is not what its API gives: {why}", "passing")

    def _page(self, records: list[CrmRecord], has_more: bool, position: str | None) -> Changes:
        if has_more and (not records or position in {record.id for record in records}):
            raise self._odd("its paging does not move on")
        return Changes(records, records[-1].id if has_more else None)


async def unless_refused(asking: Awaitable[T], *statuses: int) -> T | None:
    """None where the CRM refuses for good with one of these statuses."""
    try:
        return await asking
    except Fault as fault:
        if fault.kind == "permanent" and fault.status in statuses:
            return None
        raise


def check_field_name(name: Any) -> None:
    """A name cannot be escaped in a query, so only plain ones are taken."""
    if not isinstance(name, str) or not _FIELD_NAME.fullmatch(name):
        raise ValueError(f"{str(name)[:60]!r} is not the API name of a CRM field, such as next_step or NextStep")


def field_names(names: Collection[str]) -> list[str]:
    try:
        for name in names:
            check_field_name(name)
    except ValueError as error:
        raise Fault(str(error)) from None
    return list(dict.fromkeys(names))


def bare_domain(website: Any) -> str | None:
    """`https://www.Example.com/about` gives `example.com`."""
    found = _HOST.fullmatch(website.strip().lower()) if isinstance(website, str) else None
    return found[1] if found else None


def _marker(key: str) -> str:
    return f"Ensue reference: {key}."
