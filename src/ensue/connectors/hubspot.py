"""HubSpot's CRM API, on its dated paths."""

from collections.abc import Callable, Collection, Mapping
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
    field_names,
    unless_refused,
)
from ensue.language.values import to_text
from ensue.outbound.transports import Http, HttpResponse

_OBJECTS = {"opportunity": "deals", "company": "companies", "contact": "contacts"}
_TYPE_IDS = {"opportunity": "0-3", "company": "0-2", "contact": "0-1"}
_PRIMARY_COMPANY = {"opportunity": 5, "contact": 1}  # association type ids
_PAUSES_MS = {423: 2000, 429: 10_000, 477: 3_600_000}
_DAILY_PAUSE_MS = 3_600_000


class _Association(Struct):
    id: str
    type: str = ""


class _Associations(Struct):
    results: list[_Association] = []


class _Created(Struct):
    id: str


class _Object(Struct, rename="camel"):
    id: str
    properties: dict[str, Any]
    updated_at: str
    url: str | None = None
    associations: dict[str, _Associations] | None = None


class _Found(Struct):
    results: list[_Object]
    paging: dict[str, Any] | None = None


class _Stage(Struct, rename="camel"):
    id: str
    label: str
    display_order: int = 0


class _Pipeline(Struct):
    id: str
    stages: list[_Stage]


class _Pipelines(Struct):
    results: list[_Pipeline]


class _Owner(Struct, rename="camel"):
    first_name: str | None = None
    last_name: str | None = None
    email: str | None = None


class HubSpot(Crm):
    provider = "hubspot"
    title = "HubSpot"
    lag_ms = OVERLAP_MS
    lists_are_current = False
    words = Vocabulary(
        name="dealname",
        stage="dealstage",
        pipeline="pipeline",
        amount="amount",
        currency="deal_currency_code",
        close_date="closedate",
        owner="hubspot_owner_id",
        type="dealtype",
        description="description",
        company_name="name",
        domain="domain",
        email="email",
        last_name="lastname",
    )

    def __init__(self, http: Http, now: Callable[[], int], settings: Mapping[str, Any]) -> None:
        super().__init__(http, now, settings)
        self._base, self._version = _address(settings)
        self._portal = settings.get("portal_id")
        self._token = settings["token"]

    @classmethod
    def full_id(cls, record_id: str) -> str:
        if not (record_id.isascii() and record_id.isdigit()):
            raise Fault(f"{record_id[:60]!r} is not a HubSpot id, which is all digits")
        return record_id

    async def get(self, kind: ObjectType, record_id: str, fields: Collection[str]) -> CrmRecord | None:
        query = {"properties": ",".join(field_names([*fields, "hs_object_id"]))}
        if kind != "company":
            query["associations"] = "companies"
        found = await self._lookup(kind, self.full_id(record_id), query)
        return self._record(kind, found, fields) if found else None

    async def changed_since(
        self, kind: ObjectType, since: int | None, fields: Collection[str], position: str | None = None
    ) -> Changes:
        filters = [_filter("hs_object_id", "GT", position or "0")]
        if since is not None:
            modified = "lastmodifieddate" if kind == "contact" else "hs_lastmodifieddate"
            filters.append(_filter(modified, "GTE", str(since - OVERLAP_MS)))
        found = await self._search(kind, filters, fields)
        records = [self._record(kind, each, fields) for each in found.results]
        return self._page(records, bool(found.paging and found.paging.get("next")), position)

    async def find(self, kind: ObjectType, field: str, value: str, fields: Collection[str]) -> list[CrmRecord]:
        if (kind, field) == ("contact", "email"):  # unique, so it can be read without the search's lag
            query = {"properties": ",".join(field_names([*fields, "hs_object_id"])), "idProperty": "email"}
            contact = await self._lookup(kind, value, query)
            return [self._record(kind, contact, fields)] if contact else []
        found = await self._search(kind, [_filter(field, "EQ", value)], fields)
        return [self._record(kind, each, fields) for each in found.results]

    async def companies_at(self, domain: str) -> list[CrmRecord]:
        return await self.find("company", "domain", domain, ["domain"])

    async def update(self, kind: ObjectType, record_id: str, values: Mapping[str, Any]) -> None:
        await self._call("PATCH", f"{self._path(kind)}/{self.full_id(record_id)}", {"properties": _as_text(values)})

    async def stages(self) -> list[Stage]:
        found = await self._fetch(f"/crm/pipelines/{self._version}/deals", _Pipelines)
        return [
            Stage(stage.id, stage.label, pipeline.id)
            for pipeline in sorted(found.results, key=lambda pipeline: pipeline.id != "default")
            for stage in sorted(pipeline.stages, key=lambda stage: stage.display_order)
        ]

    async def owner_name(self, owner_id: str) -> str | None:
        path = f"/crm/owners/{self._version}/{self.full_id(owner_id)}"
        owner = await unless_refused(self._fetch(path, _Owner), 403, 404)  # reading owners takes a scope of its own
        return (" ".join(filter(None, (owner.first_name, owner.last_name))) or owner.email) if owner else None

    async def _insert(self, kind: ObjectType, values: Mapping[str, Any], company_id: str | None) -> str:
        body: dict[str, Any] = {"properties": _as_text(values)}
        if company_id:
            primary = {"associationCategory": "HUBSPOT_DEFINED", "associationTypeId": _PRIMARY_COMPANY[kind]}
            body["associations"] = [{"to": {"id": company_id}, "types": [primary]}]
        return self._read(await self._call("POST", self._path(kind), body), _Created).id

    async def _by_key(self, kind: ObjectType, field: str, key: str) -> str | None:
        found = await self._lookup(kind, key, {"idProperty": field})
        return found.id if found else None

    async def _lookup(self, kind: ObjectType, name: str, query: Mapping[str, str]) -> _Object | None:
        path = f"{self._path(kind)}/{quote(name, safe='')}?{urlencode(query)}"
        return await unless_refused(self._fetch(path, _Object), 404)

    async def _search(self, kind: ObjectType, filters: list[dict[str, str]], fields: Collection[str]) -> _Found:
        search = {
            "filterGroups": [{"filters": filters}],
            "sorts": [{"propertyName": "hs_object_id", "direction": "ASCENDING"}],
            "properties": field_names([*fields, "hs_object_id"]),
            "limit": PAGE_SIZE,
        }
        return self._read(await self._call("POST", f"{self._path(kind)}/search", search), _Found)

    async def _call(self, method: str, path: str, body: Any = None) -> Any:
        return await self._send_json(method, self._base + path, self._token, body)

    def _path(self, kind: ObjectType) -> str:
        return f"/crm/objects/{self._version}/{_OBJECTS[kind]}"

    def _record(self, kind: ObjectType, found: _Object, fields: Collection[str]) -> CrmRecord:
        values = {name: None if (value := found.properties.get(name)) == "" else value for name in fields}
        url = found.url
        if not url and self._portal:
            url = f"https://app.hubspot.com/contacts/{self._portal}/record/{_TYPE_IDS[kind]}/{found.id}"
        linked = (found.associations or {}).get("companies", _Associations()).results
        companies = {each.id for each in linked if each.type.endswith("_to_company")} or {each.id for each in linked}
        company_id = companies.pop() if len(companies) == 1 else None
        return CrmRecord(found.id, values, self._instant(found.updated_at), url, company_id)

    def _fault(self, response: HttpResponse, body: Any, general: Fault) -> Fault:
        said = body if isinstance(body, dict) else {}
        message = general.message.replace("The server", "HubSpot")
        if said.get("message"):
            message += f": {said['message']}"
        if response.status not in _PAUSES_MS:
            return Fault(message, general.kind, retry_after=general.retry_after)
        pause = _DAILY_PAUSE_MS if said.get("policyName") == "DAILY" else _PAUSES_MS[response.status]
        return Fault(message, "passing", retry_after=general.retry_after or pause)


def simulated(settings: Mapping[str, Any]) -> dict[str, Any]:
    """An account with no records, and the stock pipeline."""
    base, version = _address(settings)
    labels = ("Appointment Scheduled", "Qualified To Buy", "Contract Sent", "Closed Won", "Closed Lost")
    stages = [{"id": label.lower().replace(" ", ""), "label": label} for label in labels]
    bodies: dict[str, Any] = {
        f"{base}/crm/pipelines/{version}/deals": {"results": [{"id": "default", "stages": stages}]}
    }
    for name in _OBJECTS.values():
        path = f"{base}/crm/objects/{version}/{name}"
        bodies |= {path: {"id": "1"}, f"{path}/search": {"results": []}}
    return bodies


def _address(settings: Mapping[str, Any]) -> tuple[str, str]:
    return (settings.get("base_url") or "https://api.hubapi.com").rstrip("/"), settings.get("api_version") or "2026-09"


def _filter(name: str, operator: str, value: str) -> dict[str, str]:
    return {"propertyName": name, "operator": operator, "value": value}


def _as_text(values: Mapping[str, Any]) -> dict[str, str]:
    return {name: "" if values[name] is None else to_text(values[name]) for name in field_names(values)}
