"""The routes of sender domains and of providers' reports."""

from msgspec import Struct
from msgspec.structs import asdict

from ensue.core.access import Permission
from ensue.features.messaging.deliverability import domains, hooks
from ensue.features.messaging.deliverability.declarations import RESEND_REPORTS, SES_REPORTS
from ensue.features.messaging.deliverability.dns_records import DnsRecord, records_of
from ensue.features.messaging.deliverability.hooks import ReportUrls
from ensue.features.messaging.deliverability.tables import Domain
from ensue.language.instants import format_instant
from ensue.routing.caller import Caller, Door, Paged
from ensue.routing.router import Router
from ensue.store.paging import Page

router = Router("deliverability")

for kind, take in ((SES_REPORTS, hooks.receive_ses_report), (RESEND_REPORTS, hooks.receive_resend_report)):
    router.signed.post(hooks.PATHS[kind.name] + "{token}", operation_id=take.__name__)(take)


class NewDomain(Struct, forbid_unknown_fields=True, rename={"is_trusted": "trusted"}):
    name: str
    is_trusted: bool = False
    open_tracking: bool | None = None
    click_tracking: bool | None = None


class DomainChange(Struct, forbid_unknown_fields=True, rename={"is_trusted": "trusted"}):
    is_trusted: bool | None = None
    open_tracking: bool | None = None
    click_tracking: bool | None = None


class VerifyRequest(Struct, forbid_unknown_fields=True):
    nameserver: str | None = None


class DomainView(Struct):
    id: str
    name: str
    status: str
    trusted: bool
    may_send: bool
    open_tracking: bool | None
    click_tracking: bool | None
    records: list[DnsRecord]
    checked_at: str | None
    created_at: str


def _view(caller: Caller, row: Domain) -> DomainView:
    standing = row.status, row.is_trusted, domains.may_send(caller.services.settings, row)
    times = None if row.checked_at is None else format_instant(row.checked_at), format_instant(row.created_at)
    return DomainView(row.id, row.name, *standing, row.open_tracking, row.click_tracking, records_of(row), *times)


@router.post("/domains", Permission.ADMINISTER, status=201, body=NewDomain)
async def add_domain(caller: Door) -> DomainView:
    """Makes a DKIM key. The answer lists the DNS records to publish."""
    return _view(caller, await domains.create(caller.engine, caller.actor, **asdict(await caller.body(NewDomain))))


@router.get("/domains", Permission.READ)
async def list_domains(caller: Door, paging: Paged) -> Page[DomainView]:
    return (await caller.read(domains.listed, paging)).map(lambda row: _view(caller, row))


@router.get("/domains/{name}", Permission.READ)
async def get_domain(caller: Door, name: str) -> DomainView:
    return _view(caller, await caller.read(domains.find, name))


@router.patch("/domains/{name}", Permission.ADMINISTER, body=DomainChange)
async def update_domain(caller: Door, name: str) -> DomainView:
    """`trusted` says that the mail relay signs for this domain, so it may send without a DNS check."""
    return _view(caller, await caller.write(domains.update, name, **asdict(await caller.body(DomainChange))))


@router.post("/domains/{name}/verify", Permission.ADMINISTER, body=VerifyRequest)
async def verify_domain(caller: Door, name: str) -> DomainView:
    """Look the records up now. A question that gets no answer never unverifies the domain."""
    wanted = await caller.body(VerifyRequest)
    return _view(caller, await domains.verify(caller.engine, caller.actor, name, wanted.nameserver))


@router.delete("/domains/{name}", Permission.ADMINISTER)
async def remove_domain(caller: Door, name: str) -> DomainView:
    return _view(caller, await caller.write(domains.remove, name))


@router.get("/report-urls", Permission.ADMINISTER)
async def list_report_urls(caller: Door) -> ReportUrls:
    """The secret URL of each `ses_reports` and `resend_reports` connection."""
    return await caller.read(hooks.urls, caller.services)
