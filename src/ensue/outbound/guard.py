"""Decides which addresses a call from a definition may reach."""

import re
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from ensue.catalog.outcomes import Fault
from ensue.outbound.hosts import Address, canonical_host, host_and_port, unmapped

Network = IPv4Network | IPv6Network

# Listed here because `is_private` and `is_global` have gaps, which differ between Python releases.
_RANGES_BY_KIND = {
    "unspecified": "0.0.0.0/32 ::/128",
    "loopback": "127.0.0.0/8 ::1/128",
    "private": "10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 fc00::/7 fec0::/10",
    "link-local": "169.254.0.0/16 fe80::/10",
    "carrier-grade NAT": "100.64.0.0/10",
    "multicast": "224.0.0.0/4 ff00::/8",
    "reserved": (
        "0.0.0.0/8 192.0.0.0/24 192.0.2.0/24 192.88.99.0/24 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4 "
        "2001::/23 2001:db8::/32 3fff::/20 "
        "::/3 4000::/2 8000::/1"  # all of IPv6 outside global unicast
    ),
}
_INTERNAL = [(ip_network(cidr), kind) for kind, ranges in _RANGES_BY_KIND.items() for cidr in ranges.split()]
_NAT64 = IPv6Network("64:ff9b::/96")

# A bare IPv6 address matches none of these: its last group is not a port.
_WITH_PORT = re.compile(r"(\[.+\]|[^:]+|.+/[0-9]+):([0-9]{1,5})")


class AddressGuard:
    """Refuses internal addresses, except for the entries of ENSUE_ALLOW_HOSTS."""

    def __init__(self, allowed: Iterable[str] = ()) -> None:
        self._names: set[tuple[str, int | None]] = set()
        self._networks: list[tuple[Network, int | None]] = []
        for entry in filter(None, map(str.strip, allowed)):
            try:
                self._allow(entry)
            except ValueError:
                raise ValueError(
                    f"ENSUE_ALLOW_HOSTS: {entry!r} is not a host name, IP address or CIDR range with an optional :port"
                ) from None

    def check(self, host: str, address: str, port: int) -> None:
        """Raise a permanent `Fault` unless a request to `host` may dial `address`, which it resolved to."""
        dialled = unmapped(ip_address(address))
        kind = internal_kind(dialled)
        if kind is None or self._allows(host, dialled, port):
            return
        what = "it is" if host == str(dialled) else f"it leads to {dialled}, which is"
        raise Fault(
            f"Refused to call {host_and_port(host, port)}: {what} not a public address ({kind}). "
            f"To allow it, add {host} to ENSUE_ALLOW_HOSTS"
        )

    def _allows(self, host: str, address: Address, port: int) -> bool:
        name = host.lower().rstrip(".")
        if (name, None) in self._names or (name, port) in self._names:
            return True
        return any(address in network and only_port in (None, port) for network, only_port in self._networks)

    def _allow(self, entry: str) -> None:
        place, port = _split_port(entry)
        if "/" in place:
            self._networks.append((ip_network(place), port))
            return
        host = canonical_host(place)
        try:
            ip_address(host)
        except ValueError:
            self._names.add((host.rstrip("."), port))
        else:
            # Parsed as typed: in a setting, 10.0.0 is more likely a slip than a short form.
            self._networks.append((ip_network(unmapped(ip_address(place))), port))


def internal_kind(address: Address) -> str | None:
    """Say what keeps an address off the public internet, or give None if it is public."""
    address = _unwrapped(address)
    return next((kind for network, kind in _INTERNAL if address in network), None)


def _unwrapped(address: Address) -> Address:
    if not isinstance(address, IPv6Address):
        return address
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


def _split_port(entry: str) -> tuple[str, int | None]:
    place, port = entry, None
    if match := _WITH_PORT.fullmatch(entry):
        place, port = match[1], int(match[2])
        if not 0 < port < 65536:
            raise ValueError("not a port")
    return (place[1:-1] if place.startswith("[") and place.endswith("]") else place), port
