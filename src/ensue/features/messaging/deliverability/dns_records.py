"""The DNS records that a sender domain needs, and what a look at them finds."""

import asyncio
import re
from collections.abc import Awaitable
from typing import Literal

import msgspec
from msgspec import Struct

from ensue.catalog.outcomes import Fault
from ensue.features.messaging.deliverability.tables import Domain
from ensue.outbound.dns import TxtResolver

Status = Literal["not_started", "verified", "missing", "wrong", "unknown"]

_SPF = re.compile(r"v=spf1( |$)", re.IGNORECASE)
_DMARC = re.compile(r"[vV]\s*=\s*DMARC1\s*(;|$)")
_MOST_DMARC_PARENTS = 7


class Finding(Struct, frozen=True):
    status: Status
    detail: str


class DnsRecord(Struct):
    record: str
    type: str
    name: str
    value: str
    required: bool
    status: Status
    detail: str


def records_of(domain: Domain) -> list[DnsRecord]:
    findings = msgspec.json.decode(domain.findings, type=dict[str, Finding])
    wanted = (
        ("DKIM", _key_name(domain), f"v=DKIM1; k=rsa; p={domain.public_key}", "Proves that the domain is yours."),
        ("SPF", domain.name, "v=spf1 include:<your relay's SPF domain> ~all", "Add to an existing record, if any."),
        ("DMARC", f"_dmarc.{domain.name}", "v=DMARC1; p=none", "Keep an existing record, if any."),
    )
    records = []
    for record, name, value, purpose in wanted:
        found = findings.get(record, Finding("not_started", purpose))
        records.append(DnsRecord(record, "TXT", name, value, record == "DKIM", found.status, found.detail))
    return records


async def look_up(resolver: TxtResolver, domain: Domain) -> dict[str, Finding]:
    checks = {"DKIM": _dkim(resolver, domain), "SPF": _spf(resolver, domain), "DMARC": _dmarc(resolver, domain)}
    return dict(zip(checks, await asyncio.gather(*map(_or_unknown, checks.values())), strict=True))


async def _or_unknown(check: Awaitable[Finding]) -> Finding:
    try:
        return await check
    except Fault as fault:
        return Finding("unknown", fault.message)


async def _dkim(resolver: TxtResolver, domain: Domain) -> Finding:
    texts = await resolver.texts(_key_name(domain))
    if not texts:
        return Finding("missing", "There is no TXT record of this name. A new one can take some hours to show.")
    if len(texts) > 1:
        return Finding("wrong", "There are several TXT records of this name. The whole value must be in one.")
    tags = _tags(texts[0])
    if tags.get("p") != domain.public_key:
        return Finding("wrong", "The record does not hold this domain's key. Check that all of it was copied.")
    if tags.get("v", "DKIM1") != "DKIM1" or tags.get("k", "rsa") != "rsa":
        return Finding("wrong", "The record must begin with 'v=DKIM1; k=rsa;'.")
    return Finding("verified", "The key is published.")


async def _spf(resolver: TxtResolver, domain: Domain) -> Finding:
    records = list(filter(_SPF.match, await resolver.texts(domain.name)))
    if not records:
        return Finding("missing", "There is no SPF record. Your relay's documentation says what it should include.")
    if len(records) > 1:
        return Finding("wrong", "There are several SPF records, so receivers use none. Merge them.")
    terms = set(records[0].lower().split())
    if terms & {"all", "+all"}:
        return Finding("wrong", "The record lets anyone send as this domain. End it with ~all or -all.")
    if any(term.startswith("include:<") for term in terms):
        return Finding("wrong", "Replace the part in angle brackets with your relay's SPF domain.")
    return Finding("verified", "There is one SPF record. Check that it covers your relay.")


async def _dmarc(resolver: TxtResolver, domain: Domain) -> Finding:
    """A domain with no policy of its own has its nearest parent's."""
    labels = domain.name.split(".")
    parents = [".".join(labels[start:]) for start in range(1, len(labels) - 1)]
    for name in (domain.name, *parents[-_MOST_DMARC_PARENTS:]):
        records = list(filter(_DMARC.match, await resolver.texts(f"_dmarc.{name}")))
        if len(records) > 1:
            return Finding("wrong", f"There are several DMARC records for {name}, so receivers use none.")
        if records:
            policy = _tags(records[0]).get("p", "").lower()
            if policy not in ("none", "quarantine", "reject"):
                return Finding("wrong", f"The record for {name} needs p=none, p=quarantine or p=reject.")
            return Finding("verified", f"The record for {name} has p={policy}.")
    return Finding("missing", "There is no DMARC record. Large mailbox providers require one of bulk senders.")


def _key_name(domain: Domain) -> str:
    return f"{domain.selector}._domainkey.{domain.name}"


def _tags(text: str) -> dict[str, str]:
    pairs = (tag.partition("=") for tag in "".join(text.split()).split(";"))
    return {name: value for name, _, value in pairs}
