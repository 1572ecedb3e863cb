"""The URL of a call, and whether it lies under a connection's base URL."""

from urllib.parse import SplitResult, unquote, urlsplit

from ensue.catalog.outcomes import Fault


def split(url: str) -> SplitResult:
    try:
        parts = urlsplit(url)
    except ValueError as error:
        raise Fault(f"the URL is not valid: {error}") from error
    if not parts.hostname or not parts.netloc.isprintable() or len(parts.netloc) > 1000:
        raise Fault("the URL has no valid host")
    return parts


def is_absolute(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))


def check_url(url: str) -> None:
    if not is_absolute(url):
        raise ValueError("a URL begins with https:// or http://")


def under(base_url: str, url: str) -> str:
    """The whole URL, given it or a path below the base. Any other is refused, as credentials go with it."""
    if not is_absolute(url):
        url = base_url + url if url[:1] in ("", "?") else f"{base_url.rstrip('/')}/{url.lstrip('/')}"
    parts, base = split(url), split(base_url)
    same_origin = (parts.scheme, parts.netloc.lower()) == (base.scheme, base.netloc.lower())
    climbs = ".." in unquote(parts.path).split("/")
    if not same_origin or climbs or not f"{parts.path}/".startswith(base.path.rstrip("/") + "/"):
        raise Fault(f"the URL is not under the connection's base_url, {base_url}, so it was not called")
    return url
