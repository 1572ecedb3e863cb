"""One spelling for each host, so that what is checked is what is dialled."""

import re
import socket
from ipaddress import IPv4Address, IPv6Address, ip_address

import idna

Address = IPv4Address | IPv6Address

_NAME = re.compile(r"[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*\.?")
_ENDS_IN_NUMBER = re.compile(r"(.*\.)?([0-9]+|0x[0-9a-f]*)\.?")


def canonical_host(host: str) -> str:
    """Give a name in lower-case ASCII, or an address in its usual form. Raise `ValueError` if it is neither."""
    if ":" in host:
        return str(IPv6Address(host))
    host = host.lower() if host.isascii() else idna.encode(host, uts46=True).decode()
    if len(host) > 254 or not _NAME.fullmatch(host):
        raise ValueError("not a host name")
    if not _ENDS_IN_NUMBER.fullmatch(host):
        return host
    try:
        # Resolvers read 127.1, 0x7f.0.0.1 and 2130706433 as addresses too.
        return str(IPv4Address(socket.inet_aton(host.rstrip("."))))
    except OSError:
        raise ValueError("not an IPv4 address") from None


def is_loopback(host: str) -> bool:
    try:
        return unmapped(ip_address(host)).is_loopback
    except ValueError:
        return host.rstrip(".") == "localhost"


def unmapped(address: Address) -> Address:
    """An IPv4-mapped address is dialled as the IPv4 address inside it."""
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address


def host_and_port(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
