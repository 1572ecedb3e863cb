"""Salesforce's REST API, reached with the client credentials flow."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import quote, urlencode

from msgspec import Struct

from ensue.catalog.outcomes import Fault
from ensue.connectors.crm import (
    OVERLAP_MS,
    PAGE_SIZE,
    Changes,
    Crm,
    CrmRecord,
    ObjectType,
    Stage,
    Vocabulary,
    bare_domain,
    field_names,
    unless_refused,
)
from ensue.language.instants import format_instant
from ensue.outbound.transports import Http, HttpRequest, HttpResponse

_OBJECTS = {"opportunity": "Opportunity", "company": "Account", "contact": "Contact"}
_ID = re.compile(r"[A-Za-z0-9]{15}([A-Za-z0-5]{3})?")
_SUFFIX_LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ012345"
_ESCAPES = str.maketrans(
    {"\\": r"\\", "'": r"\'", '"': r"\"", "\n": r"\n", "\r": r"\r", "\t": r"\t", "\b": r"\b", "\f": r"\f"}
)
_STAGES = "SELECT ApiName,MasterLabel FROM OpportunityStage WHERE IsActive = true ORDER BY SortOrder"
_TOKEN_PATH = "/services/oauth2/token"
_PASSING_CODES = {"REQUEST_LIMIT_EXCEEDED": 3_600_000, "UNABLE_TO_LOCK_ROW": None}  # with the pause that each needs
_WORDS = Vocabulary(
    name="Name",
    stage="StageName",
    pipeline=None,
    amount="Amount",
    currency=None,
    close_date="CloseDate",
    owner="OwnerId",
    type="Type",
    description="Description",
    company_name="Name",
    domain="Website",
    email="Email",
    last_name="LastName",
)


@dataclass
class Session:
    """Kept between clients, so that not every call asks for a token."""

    token: str | None = field(default=None, repr=False)
    instance_url: str = ""


class _Grant(Struct):
    access_token: str
    instance_url: str


class _Identified(Struct):
    id: str


class _Rows(Struct, rename="camel"):
    records: list[dict[str, Any]]
    done: bool = True


class _Stage(Struct, rename="pascal"):
    api_name: str
    master_label: str


class Salesforce(Crm):
    provider = "salesforce"
    title = "Salesforce"
    lag_ms = 2 * 60_000  # queries do not lag, but a request that we gave up on may still commit
    lists_are_current = True

    def __init__(self, http: Http, now: Callable[[], int], settings: Mapping[str, Any], session: Session) -> None:
        super().__init__(http, now, settings)
        self._settings = settings
        self._session = session
        self._root = _root(settings)
        # The field exists only in an org with several currencies, and asking for it elsewhere is an error.
        self.words = replace(_WORDS, currency="CurrencyIsoCode") if settings.get("multi_currency") else _WORDS

    @classmethod
    def full_id(cls, record_id: str) -> str:
        if not _ID.fullmatch(record_id):
            raise Fault(f"{record_id[:60]!r} is not a Salesforce id, which has 15 or 18 letters and digits")
        blocks = (record_id[start : start + 5] for start in (0, 5, 10))
        cases = (sum(letter.isupper() << place for place, letter in enumerate(block)) for block in blocks)
        return record_id if len(record_id) == 18 else record_id + "".join(_SUFFIX_LETTERS[each] for each in cases)

    async def get(self, kind: ObjectType, record_id: str, fields: Collection[str]) -> CrmRecord | None:
        path = f"/sobjects/{_OBJECTS[kind]}/{self.full_id(record_id)}?fields={','.join(_columns(kind, fields))}"
        row = await self._row(path)
        return None if row is None else self._record(kind, row, fields)

    async def changed_since(
        self, kind: ObjectType, since: int | None, fields: Collection[str], position: str | None = None
    ) -> Changes:
        conditions = [f"Id > {_literal(position)}"] if position else []
        if since is not None:
            conditions.append(f"SystemModstamp >= {format_instant((since - OVERLAP_MS) // 1000 * 1000)}")
        return await self._select(kind, fields, conditions, position)

    async def find(self, kind: ObjectType, field: str, value: str, fields: Collection[str]) -> list[CrmRecord]:
        return (await self._select(kind, fields, [f"{field_names([field])[0]} = {_literal(value)}"])).records

    async def companies_at(self, domain: str) -> list[CrmRecord]:
        like = "Website LIKE '%" + re.sub("[%_]", r"\\\g<0>", domain.translate(_ESCAPES)) + "%'"
        found: list[CrmRecord] = []
        after: str | None = None
        while True:
            conditions = [like, f"Id > {_literal(after)}"] if after else [like]
            page = await self._select("company", ["Website"], conditions, after)
            found += [record for record in page.records if bare_domain(record.fields["Website"]) == domain]
            if (after := page.following) is None:
                return found

    async def update(self, kind: ObjectType, record_id: str, values: Mapping[str, Any]) -> None:
        await self._call("PATCH", f"/sobjects/{_OBJECTS[kind]}/{self.full_id(record_id)}", dict(values))

    async def stages(self) -> list[Stage]:
        rows = await self._query(_STAGES)
        return [Stage(stage.api_name, stage.master_label) for stage in self._read(rows.records, list[_Stage])]

    async def owner_name(self, owner_id: str) -> str | None:
        name = (await self._row(f"/sobjects/User/{self.full_id(owner_id)}?fields=Name") or {}).get("Name")
        return name if isinstance(name, str) else None

    async def _insert(self, kind: ObjectType, values: Mapping[str, Any], company_id: str | None) -> str:
        body = {**values, "AccountId": company_id} if company_id else dict(values)
        if self._key_field and self._key_field in body:
            path = f"/sobjects/{_OBJECTS[kind]}/{self._key_field}/{quote(body.pop(self._key_field), safe='')}"
            return self._read(await self._call("PATCH", path, body), _Identified).id
        return self._read(await self._call("POST", f"/sobjects/{_OBJECTS[kind]}", body), _Identified).id

    async def _by_key(self, kind: ObjectType, field: str, key: str) -> str | None:
        return next((record.id for record in await self.find(kind, field, key, ())), None)

    async def _select(
        self, kind: ObjectType, fields: Collection[str], conditions: list[str], position: str | None = None
    ) -> Changes:
        where = f" WHERE {' AND '.join(conditions)}" if conditions else ""
        columns = ",".join(_columns(kind, fields))
        rows = await self._query(f"SELECT {columns} FROM {_OBJECTS[kind]}{where} ORDER BY Id LIMIT {PAGE_SIZE}")
        records = [self._record(kind, row, fields) for row in rows.records]
        return self._page(records, not rows.done or len(records) >= PAGE_SIZE, position)

    async def _query(self, soql: str) -> _Rows:
        return await self._fetch(f"/query?q={quote(soql, safe='')}", _Rows)

    async def _row(self, path: str) -> dict[str, Any] | None:
        return await unless_refused(self._fetch(path, dict[str, Any]), 404)

    async def _call(self, method: str, path: str, body: Any = None) -> Any:
        if self._session.token:
            try:
                return await self._send(method, path, body)
            except Fault as fault:
                if fault.status != 401:  # a token says nothing of when it expires
                    raise
        await self._sign_in()
        return await self._send(method, path, body)

    async def _send(self, method: str, path: str, body: Any) -> Any:
        session = self._session
        if session.token not in self._secrets:
            self._secrets.append(session.token)
        return await self._send_json(method, session.instance_url + self._root + path, session.token, body)

    async def _sign_in(self) -> None:
        form = {"grant_type": "client_credentials", **{n: self._settings[n] for n in ("client_id", "client_secret")}}
        url = self._settings["base_url"].rstrip("/") + _TOKEN_PATH
        headers = {"content-type": "application/x-www-form-urlencoded"}
        try:
            grant = self._read(
                await self._exchange(HttpRequest("POST", url, headers, urlencode(form).encode())), _Grant
            )
        except Fault as fault:
            if fault.kind == "permanent" and fault.status:  # and its 404 must not pass for a missing record
                raise Fault(f"No access token: {fault.message}", "unauthorized") from None
            raise
        self._session.token, self._session.instance_url = grant.access_token, grant.instance_url.rstrip("/")

    def _record(self, kind: ObjectType, row: Mapping[str, Any], fields: Collection[str]) -> CrmRecord:
        record_id = self._read({"id": row.get("Id")}, _Identified).id
        spelled = {name.lower(): value for name, value in row.items()}  # it answers in its own case
        url = f"{self._session.instance_url}/lightning/r/{_OBJECTS[kind]}/{record_id}/view"
        values = {name: spelled.get(name.lower()) for name in fields}
        return CrmRecord(record_id, values, self._instant(row.get("SystemModstamp")), url, row.get("AccountId"))

    def _fault(self, response: HttpResponse, body: Any, general: Fault) -> Fault:
        first = body[0] if isinstance(body, list) and body else body
        said = first if isinstance(first, dict) else {}
        code = str(said.get("errorCode") or said.get("error") or "")
        parts = (
            general.message.replace("The server", "Salesforce"),
            code,
            said.get("message") or said.get("error_description"),
        )
        message = ": ".join(str(part) for part in parts if part)
        if code in _PASSING_CODES:
            return Fault(message, "passing", retry_after=_PASSING_CODES[code])
        return Fault(message, general.kind, retry_after=general.retry_after)


def simulated(settings: Mapping[str, Any]) -> dict[str, Any]:
    """An org with no records, and some of the stock stages."""
    base = settings["base_url"].rstrip("/")
    root, labels = base + _root(settings), ("Prospecting", "Qualification", "Closed Won", "Closed Lost")
    return {
        base + _TOKEN_PATH: {"access_token": "simulated", "instance_url": base},
        f"{root}/query": {"records": []},
        f"{root}/query?q={quote(_STAGES, safe='')}": {"records": [{"ApiName": n, "MasterLabel": n} for n in labels]},
        f"{root}/sobjects/Opportunity": {"id": "006000000000001AAA"},
        f"{root}/sobjects/Account": {"id": "001000000000001AAA"},
    }


def _root(settings: Mapping[str, Any]) -> str:
    return f"/services/data/v{settings.get('api_version') or '66.0'}"


def _columns(kind: ObjectType, fields: Collection[str]) -> list[str]:
    """A query may not name a field twice, in any case."""
    names = field_names([*fields, "Id", "SystemModstamp", *(() if kind == "company" else ("AccountId",))])
    return list({name.lower(): name for name in names}.values())


def _literal(text: str) -> str:
    return f"'{text.translate(_ESCAPES)}'"
