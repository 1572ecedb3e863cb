"""Looks up TXT records, and keeps "there is none" apart from "no answer"."""

import re
from ipaddress import ip_address

import dns.asyncresolver
import dns.exception
import dns.name
import dns.resolver

from ensue.catalog.outcomes import Fault
from ensue.outbound.guard import AddressGuard

TIMEOUT_S = 6.0
_UDP_BYTES = 1232
_WITH_PORT = re.compile(r"(?:\[(.+)\]|([^:]+))(?::([0-9]{1,5}))?")


class TxtResolver:
    """Asks the system's nameservers, or the one given, which must pass the guard. Raises a permanent `Fault` if not."""

    def __init__(self, guard: AddressGuard, nameserver: str | None = None) -> None:
        self._server = None if nameserver is None else _address_and_port(nameserver)
        if self._server:
            address, port = self._server
            guard.check(address, address, port)

    async def texts(self, name: str) -> list[str]:
        """Each record with its chunks joined. Raises a passing `Fault` where DNS did not say."""
        try:
            answer = await self._resolver().resolve(dns.name.from_text(name), "TXT", lifetime=TIMEOUT_S)
        except (dns.resolver.NXDOMAIN, dns.resolver.NoAnswer):
            return []
        except dns.exception.Timeout:
            raise Fault("The nameserver did not answer in time.", "passing") from None
        except dns.resolver.NoResolverConfiguration:
            raise Fault("This system has no nameserver set up. Name one to ask.", "passing") from None
        except (dns.exception.DNSException, OSError):
            raise Fault("The nameserver failed, or refused the question.", "passing") from None
        return [b"".join(record.strings).decode(errors="replace") for record in answer]

    def _resolver(self) -> dns.asyncresolver.Resolver:
        resolver = dns.asyncresolver.Resolver(configure=self._server is None)
        if self._server:
            address, resolver.port = self._server
            resolver.nameservers = [address]
        resolver.use_edns(0, 0, _UDP_BYTES)
        return resolver


def _address_and_port(nameserver: str) -> tuple[str, int]:
    """Never a name, so that the address which was checked is the one that is asked."""
    host, port = nameserver.strip(), 53
    if match := _WITH_PORT.fullmatch(host):
        host, port = match[1] or match[2], int(match[3] or port)
    try:
        if 0 < port < 65536 and "%" not in host:
            return str(ip_address(host)), port
    except ValueError:
        pass
    raise Fault(f"The nameserver must be an IP address with an optional :port, not {nameserver[:60]!r}.")
