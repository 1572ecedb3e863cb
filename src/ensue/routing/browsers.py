"""What a browser needs and a key does not: cookies, and proof that a request came from Ensue's own pages."""

from ipaddress import IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

from fastapi import Request, Response

from ensue.core import links, sign_ins
from ensue.core.errors import Forbidden, NotFound
from ensue.engine.services import Services
from ensue.settings import Settings

SESSION = "ensue_session"
_REGULAR = "ensue_browser"
_REGULAR_S = 365 * 86_400


def session_of(request: Request, settings: Settings) -> str | None:
    return request.cookies.get(_name(SESSION, request, settings))


def regular_of(request: Request, services: Services) -> str | None:
    """The id of the person who last signed in from this browser. It lets nobody in."""
    token = request.cookies.get(_name(_REGULAR, request, services.settings), "")
    try:
        return str(links.read(services.keyring, "browser", token)[0])
    except NotFound:
        return None


def remember(request: Request, response: Response, services: Services, admitted: sign_ins.Admitted) -> Response:
    regular = links.sign(services.keyring, "browser", admitted.person.id)
    _set(request, response, services.settings, SESSION, admitted.token, sign_ins.LASTS_S)
    _set(request, response, services.settings, _REGULAR, regular, _REGULAR_S)
    return response


def forget(request: Request, response: Response, settings: Settings) -> Response:
    _set(request, response, settings, SESSION, "", 0)
    return response


def refuse_other_sites(request: Request, settings: Settings, *, needs_proof: bool) -> None:
    """No page can set these two headers. SameSite alone would trust a neighbouring subdomain or port."""
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    if site is not None:
        is_ours = site == "same-origin"
    elif origin is not None and origin != "null":  # the hosted pages send no referrer, and so a null origin
        public = urlsplit(settings.base_url)
        scheme = "https" if _is_secure(request, settings) else "http"
        is_ours = origin in (f"{public.scheme}://{public.netloc}", f"{scheme}://{request.headers.get('host')}")
    else:
        is_ours = not needs_proof
    if not is_ours:
        raise Forbidden("This request must come from Ensue's own pages, as its Origin header shows. Or use an API key.")


def client_of(request: Request, settings: Settings) -> str:
    """The nearest address that is not one of our proxies. An IPv6 client counts by its /64, all of which it holds."""
    forwarded = ",".join(request.headers.getlist("x-forwarded-for")).split(",")
    proxies, client = [ip_network(proxy, strict=False) for proxy in settings.proxies], "unknown"
    for hop in (request.client.host if request.client else "", *reversed(forwarded)):
        try:
            address = ip_address(hop.strip())
        except ValueError:
            break
        if isinstance(address, IPv6Address):
            address = address.ipv4_mapped or address
        client = str(ip_network((int(address), 64), strict=False) if int(address) >> 32 else address)
        if not any(address in proxy for proxy in proxies):
            break
    return client


def _is_secure(request: Request, settings: Settings) -> bool:
    return settings.base_url.startswith("https:") or request.headers.get("x-forwarded-proto") == "https"


def _name(cookie: str, request: Request, settings: Settings) -> str:
    return f"__Host-{cookie}" if _is_secure(request, settings) else cookie  # which no other subdomain can set


def _set(request: Request, response: Response, settings: Settings, cookie: str, value: str, seconds: int) -> None:
    name, secure = _name(cookie, request, settings), _is_secure(request, settings)
    response.set_cookie(name, value, max_age=seconds, secure=secure, httponly=True, samesite="lax")
    response.headers["Cache-Control"] = "no-store"
