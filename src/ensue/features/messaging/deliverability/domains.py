"""Sender domains: which may send real mail, and with what key and tracking."""

import asyncio
from collections.abc import Callable
from functools import partial

import msgspec

from ensue.catalog.fields import describe
from ensue.catalog.outcomes import Fault
from ensue.core.access import Actor
from ensue.core.errors import Invalid, NotFound, WrongState
from ensue.core.keyring import Keyring
from ensue.core.workspaces import settings_for
from ensue.engine.engine import Engine
from ensue.engine.services import Services
from ensue.features.messaging.deliverability import dkim_keys, dns_records
from ensue.features.messaging.deliverability.dkim_keys import DkimKey
from ensue.features.messaging.deliverability.dns_records import Finding
from ensue.features.messaging.deliverability.tables import Domain
from ensue.language.errors import suggest
from ensue.outbound.dns import TxtResolver
from ensue.outbound.guard import AddressGuard
from ensue.outbound.hosts import canonical_host
from ensue.outbound.mailboxes import parse_mailbox
from ensue.settings import Settings
from ensue.store.dialect import RowLock
from ensue.store.ids import new_id
from ensue.store.paging import Page, Paging, page
from ensue.store.transaction import Transaction

_LONGEST_NAME = 230  # the DKIM record's name must fit in 253


def sender_problem(tx: Transaction, services: Services, workspace_id: int, address: str) -> str | None:
    """Why this sender may not send real mail."""
    try:
        name = _domain_of(address)
    except Fault as fault:
        return fault.message
    if is_relayed(services.settings, workspace_id, name):
        return None
    domain = _named(tx, workspace_id, name)
    if domain is not None and may_send(services.settings, domain):
        return None
    fix = f"run `ensue domains add {name}`" if domain is None else f"run `ensue domains verify {name}`"
    return (
        f"the sender's domain {name} is not verified: {fix}, "
        f"or `ensue domains trust {name}` if your mail relay signs for it"
    )


def may_send(settings: Settings, domain: Domain) -> bool:
    return (
        domain.status == "verified" or bool(domain.is_trusted) or is_relayed(settings, domain.workspace_id, domain.name)
    )


def is_relayed(settings: Settings, workspace_id: int, name: str) -> bool:
    return any(
        entry == "*" or _ascii_name(entry) == name for entry in settings_for(settings, workspace_id).relay_domains
    )


def tracking_of(tx: Transaction, workspace_id: int, address: str) -> tuple[bool, bool] | None:
    """Whether opens and clicks are tracked, if the owner has set that for the sender's domain."""
    domain = _named(tx, workspace_id, _domain_of(address))
    if domain is None or domain.open_tracking is None:
        return None
    return domain.open_tracking, bool(domain.click_tracking)


def signer(tx: Transaction, services: Services, workspace_id: int, address: str) -> Callable[[bytes], bytes] | None:
    """Gives the final CRLF bytes back, signed; it blocks. None until the key is in DNS, where receivers look for it."""
    domain = _named(tx, workspace_id, _domain_of(address))
    if domain is None or domain.status != "verified":
        return None
    private = services.keyring.open(domain.sealed_key, _place(workspace_id, domain.name))
    return partial(dkim_keys.sign, DkimKey(domain.selector, domain.public_key, private), domain.name)


async def create(
    engine: Engine,
    actor: Actor,
    name: str,
    *,
    is_trusted: bool = False,
    open_tracking: bool | None = None,
    click_tracking: bool | None = None,
) -> Domain:
    """The key is made before the transaction, which would otherwise hold up every other write."""
    name = domain_name(name)
    key = await asyncio.to_thread(dkim_keys.new_key)
    keyring, switches = engine.services.keyring, (is_trusted, open_tracking, click_tracking)
    return await engine.write(lambda tx: _insert(tx, actor, keyring, name, key, switches))


def find(tx: Transaction, actor: Actor, name: str, lock: RowLock = None) -> Domain:
    """By id or name."""
    spelling = _ascii_name(name) or ""
    found = _named(tx, actor.workspace_id, spelling, lock) or tx.get(Domain, actor.workspace_id, spelling, lock=lock)
    if found is None:
        names = [row.name for row in tx.fetch(Domain, [(actor.workspace_id,)])]
        raise NotFound(f"There is no domain {describe(name)}.{suggest(name[:255], names)}")
    return _with_booleans(found)


def listed(tx: Transaction, actor: Actor, paging: Paging) -> Page[Domain]:
    return page(tx, Domain, ("id",), paging, workspace_id=actor.workspace_id).map(_with_booleans)


def update(
    tx: Transaction,
    actor: Actor,
    name: str,
    *,
    is_trusted: bool | None = None,
    open_tracking: bool | None = None,
    click_tracking: bool | None = None,
) -> Domain:
    domain = find(tx, actor, name, lock="wait")
    domain.is_trusted = domain.is_trusted if is_trusted is None else is_trusted
    domain.open_tracking = domain.open_tracking if open_tracking is None else open_tracking
    domain.click_tracking = domain.click_tracking if click_tracking is None else click_tracking
    tx.upsert([_with_booleans(domain)])
    return domain


def remove(tx: Transaction, actor: Actor, name: str) -> Domain:
    domain = find(tx, actor, name)
    tx.delete(Domain, [(domain.workspace_id, domain.id)])
    return domain


async def verify(engine: Engine, actor: Actor, name: str, nameserver: str | None = None) -> Domain:
    """Look the records up, and store what was found."""
    domain = await engine.read(lambda tx: find(tx, actor, name))
    if engine.services.settings.is_offline:
        raise Invalid("The demo reaches nothing outside this machine, so it cannot look up DNS records.")
    try:
        resolver = TxtResolver(AddressGuard(engine.services.settings.allow_hosts), nameserver)
    except Fault as fault:
        raise Invalid(fault.message) from fault
    findings = await dns_records.look_up(resolver, domain)
    return await engine.write(lambda tx: _note_findings(tx, actor, domain.id, findings))


def domain_name(text: str) -> str:
    name = _ascii_name(text) or ""
    labels = name.split(".")
    if len(labels) < 2 or labels[-1].isdigit() or ":" in name or "_" in name or "-." in name or ".-" in f".{name}":
        raise Invalid(f"'name' must be a domain such as example.com, not {describe(text)}.")
    if len(name) > _LONGEST_NAME:
        raise Invalid(f"'name' is longer than the limit of {_LONGEST_NAME} characters.")
    return name


def _insert(
    tx: Transaction,
    actor: Actor,
    keyring: Keyring,
    name: str,
    key: DkimKey,
    switches: tuple[bool, bool | None, bool | None],
) -> Domain:
    keys = key.selector, key.public, keyring.seal(key.private, _place(actor.workspace_id, name))
    domain = Domain(actor.workspace_id, new_id("dom"), name, *keys, "not_started", *switches, "{}", None, tx.now)
    if not tx.insert_new([_with_booleans(domain)]):
        raise WrongState(f"The domain {name} has been added already.")
    return domain


def _note_findings(tx: Transaction, actor: Actor, domain_id: str, findings: dict[str, Finding]) -> Domain:
    domain = find(tx, actor, domain_id, lock="wait")
    ownership = findings["DKIM"].status
    if ownership != "unknown":
        domain.status = "verified" if ownership == "verified" else "failed"
    elif domain.status == "not_started":
        domain.status = "pending"
    domain.findings, domain.checked_at = msgspec.json.encode(findings).decode(), tx.now
    tx.upsert([domain])
    return domain


def _named(tx: Transaction, workspace_id: int, name: str, lock: RowLock = None) -> Domain | None:
    found = tx.fetch(Domain, [(workspace_id, name)], by=("workspace_id", "name"), lock=lock)
    return _with_booleans(found[0]) if found else None


def _with_booleans(domain: Domain) -> Domain:
    """SQLite gives 0 and 1. Once one kind of tracking is set, the other is off unless it is set too."""
    domain.is_trusted = bool(domain.is_trusted)
    if (domain.open_tracking, domain.click_tracking) != (None, None):
        domain.open_tracking, domain.click_tracking = bool(domain.open_tracking), bool(domain.click_tracking)
    return domain


def _domain_of(address: str) -> str:
    return parse_mailbox(address).address.rpartition("@")[2]


def _ascii_name(text: str) -> str | None:
    try:
        return canonical_host(text.strip()).rstrip(".")
    except ValueError:
        return None


def _place(workspace_id: int, name: str) -> str:
    return f"dkim {workspace_id} {name}"
