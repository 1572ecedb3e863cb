"""Sender domains."""

from typing import Literal

from msgspec import Struct

from ensue.core.access import Permission
from ensue.core.errors import Invalid
from ensue.features.messaging.deliverability import dns_records, domains
from ensue.features.messaging.deliverability.tables import Domain
from ensue.resend import PREFIX
from ensue.resend.wire import Json, WholeByDefault, deleted, ref, time
from ensue.routing.caller import Caller, Door
from ensue.routing.router import Router

router = Router("resend", PREFIX)

_CAPABILITIES = {"sending": "enabled", "receiving": "disabled"}
_RECORD_STATUSES = {"missing": "failed", "wrong": "failed", "unknown": "pending"}


class DomainOptions(Struct, forbid_unknown_fields=True, kw_only=True):
    id: str | None = None  # clients repeat it
    open_tracking: bool | None = None
    click_tracking: bool | None = None
    tls: Literal["opportunistic", "enforced"] | None = None
    tracking_subdomain: str | None = None
    custom_return_path: str | None = None
    capabilities: dict[str, str] | None = None

    def check(self) -> None:
        if self.tls == "enforced":
            raise Invalid("Ensue cannot enforce TLS to the recipient's server. That is a setting of your mail relay.")
        if self.tracking_subdomain is not None:
            raise Invalid("Ensue has no 'tracking_subdomain'. Tracked links go to ENSUE_URL.")
        if self.custom_return_path is not None:
            raise Invalid("Ensue has no 'custom_return_path'. That is a setting of your mail relay.")
        if (self.capabilities or {}).items() - _CAPABILITIES.items():
            raise Invalid("In Ensue a domain's 'capabilities' are fixed: it sends, and does not receive.")


class NewResendDomain(DomainOptions, forbid_unknown_fields=True, kw_only=True):
    name: str
    region: str | None = None  # it means nothing on your own server


@router.post("/domains", Permission.ADMINISTER, status=201, body=NewResendDomain)
async def create_domain(caller: Door) -> Json:
    new = await caller.body(NewResendDomain)
    new.check()
    tracking = {"open_tracking": bool(new.open_tracking), "click_tracking": bool(new.click_tracking)}
    return _detail(caller, await domains.create(caller.engine, caller.actor, new.name, **tracking))


@router.get("/domains", Permission.READ)
async def list_domains(caller: Door, window: WholeByDefault) -> Json:
    return await window.read(caller, Domain, lambda domain: _summary(caller, domain))


@router.get("/domains/{domain}", Permission.READ)
async def get_domain(caller: Door, domain: str) -> Json:
    return _detail(caller, await caller.read(domains.find, domain))


@router.patch("/domains/{domain}", Permission.ADMINISTER, body=DomainOptions)
async def update_domain(caller: Door, domain: str) -> Json:
    changes = await caller.body(DomainOptions)
    changes.check()
    tracking = {"open_tracking": changes.open_tracking, "click_tracking": changes.click_tracking}
    return ref("domain", (await caller.write(domains.update, domain, **tracking)).id)


@router.delete("/domains/{domain}", Permission.ADMINISTER)
async def delete_domain(caller: Door, domain: str) -> Json:
    return deleted("domain", (await caller.write(domains.remove, domain)).id)


@router.post("/domains/{domain}/verify", Permission.ADMINISTER)
async def verify_domain(caller: Door, domain: str) -> Json:
    return ref("domain", (await domains.verify(caller.engine, caller.actor, domain)).id)


def _summary(caller: Caller, domain: Domain) -> Json:
    return ref("domain", domain.id) | {
        "name": domain.name,
        "status": "verified" if domains.may_send(caller.services.settings, domain) else domain.status,
        "region": "self-hosted",
        "open_tracking": bool(domain.open_tracking),
        "click_tracking": bool(domain.click_tracking),
        "capabilities": _CAPABILITIES,
        "created_at": time(domain.created_at),
    }


def _detail(caller: Caller, domain: Domain) -> Json:
    records = [
        {"record": each.record, "name": each.name, "type": each.type, "value": each.value, "ttl": "Auto"}
        | {"status": _RECORD_STATUSES.get(each.status, each.status)}
        for each in dns_records.records_of(domain)
        if each.required  # the others are the relay's to word, and code may publish these as they are
    ]
    return _summary(caller, domain) | {"records": records}
