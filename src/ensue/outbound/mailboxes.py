"""Reads `Name <address>` as people type it."""

import re
from email.utils import unquote

from msgspec import Struct

from ensue.catalog.outcomes import Fault
from ensue.outbound.hosts import canonical_host

_NAMED = re.compile(r"(.*)<([^<>]*)>", re.DOTALL)
_ATOM = r"[A-Za-z0-9!#$%&'*+/=?^_`{|}~\x80-\U0010ffff-]+"
_LOCAL_PART = re.compile(rf'{_ATOM}(\.{_ATOM})*|"[ !#-;=?-\[\]-~]+"')
_MAX_ADDRESS_BYTES = 254


class Mailbox(Struct, frozen=True):
    name: str
    address: str


def parse_mailbox(text: str) -> Mailbox:
    """Read exactly one mailbox, or raise a permanent `Fault`.

    The stdlib's parsers split `Doe, Jo <a@b.c>` in two. Here all before the last `<` is the name, so no name can
    add a recipient.
    """
    name, address = "", text.strip()
    if named := _NAMED.fullmatch(address):
        name, address = named[1].strip(), named[2].strip()
    local_part, _, domain = address.rpartition("@")
    try:
        # In ASCII, an international domain also passes through servers without SMTPUTF8.
        address = f"{local_part}@{canonical_host(domain).rstrip('.')}"
    except ValueError:
        raise _not_an_address(text) from None
    if ":" in domain or not local_part.isprintable() or not _LOCAL_PART.fullmatch(local_part):
        raise _not_an_address(text)
    if len(address.encode()) > _MAX_ADDRESS_BYTES:
        raise _not_an_address(text)
    return Mailbox(unquote(name) if name.startswith('"') else name, address)


def _not_an_address(text: str) -> Fault:
    return Fault(f"{text[:200]!r} is not an email address")
