"""Reads an HTTP URL without changing what it means. Messages never quote the URL, which may hold a secret."""

import re
from base64 import b64encode
from functools import lru_cache
from urllib.parse import quote, unquote_to_bytes

from msgspec import Struct
from yarl import URL

from ensue.catalog.outcomes import Fault
from ensue.outbound.hosts import canonical_host, host_and_port

_DEFAULT_PORTS = {"http": 80, "https": 443}
_PARTS = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*)://([^/?#]*)([^#]*)")
_AUTHORITY = re.compile(r"(?:([^\\]*)@)?(?:\[([^\]]*:[^\]]*)\]|([^:]+))(?::([0-9]{0,5}))?")
_FORBIDDEN = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")
_NEEDS_ENCODING = re.compile(r"[^A-Za-z0-9._~!$&'()*+,;=:@/?\[\]%-]+|%(?![0-9A-Fa-f]{2})")


class Origin(Struct, frozen=True):
    scheme: str
    host: str
    address: str  # host:port
    authorization: str | None  # from credentials in the URL


@lru_cache(maxsize=1024)
def parse_http_url(url: str) -> tuple[Origin, URL]:
    """Give where to connect and the URL to send, which has no credentials. Raise a permanent `Fault` if it is bad."""
    url = url.strip()
    if _FORBIDDEN.search(url):
        raise Fault("The URL holds a line break or another character that cannot be sent")
    parts = _PARTS.match(url)
    if not parts or parts[1].lower() not in _DEFAULT_PORTS:
        raise Fault("The URL must start with http:// or https://")
    origin = _origin(parts[1].lower(), parts[2])
    path_and_query = _NEEDS_ENCODING.sub(lambda match: quote(match[0]), parts[3])
    # Without `encoded`, yarl would decode %2E%2E and then step out of the path.
    return origin, URL(f"{origin.scheme}://{origin.address}{path_and_query}", encoded=True)


@lru_cache(maxsize=1024)
def _origin(scheme: str, authority: str) -> Origin:
    parts = _AUTHORITY.fullmatch(authority)
    if not parts:
        raise Fault("The URL has no valid host and port")
    credentials, ipv6, name, typed_port = parts.groups()
    try:
        host = canonical_host(ipv6 or name)
    except ValueError:
        raise Fault("The URL has no valid host") from None
    port = int(typed_port or _DEFAULT_PORTS[scheme])
    if not 0 < port < 65536:
        raise Fault("The URL's port must be between 1 and 65535")
    return Origin(scheme, host, host_and_port(host, port), _basic_authorization(credentials) if credentials else None)


def _basic_authorization(credentials: str) -> str:
    user, _, password = credentials.partition(":")
    return "Basic " + b64encode(unquote_to_bytes(f"{user}:{password}")).decode()
