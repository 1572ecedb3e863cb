"""Open and click tracking. A link's signature covers its destination, so it cannot be made to lead elsewhere."""

import html
import re

from ensue.core import links
from ensue.engine.services import Services
from ensue.features.messaging import preferences
from ensue.features.messaging.composing import at_end
from ensue.features.messaging.deliverability import domains
from ensue.store.transaction import Transaction

OPEN_PATH, CLICK_PATH = "/open/", "/click/"

_UNTRACKED_PATHS = (preferences.PATH, "/answer/")
_LONGEST_URL = 2000  # with its signature, a longer one could be more than a proxy takes
# Only the href is touched: parsing and writing the whole mail again would undo its author's workarounds.
_ANCHOR = re.compile(r"""<(?:a|area)\s(?:"[^"]*+"|'[^']*+'|[^'"<>])*+>""", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""([^\s=<>"']++)(?:\s*=\s*("[^"]*"|'[^']*'|[^\s>]+))?""")
_ENTITY = re.compile(r"&#?\w+;")  # in an attribute, the "&copy" of "?a=1&copy=2" is none
_LINE_BREAKS = re.compile(r"[\t\r\n]")


def wanted(
    tx: Transaction, workspace_id: int, sender: str | None, track: bool | None, *, transactional: bool
) -> tuple[bool, bool]:
    """Whether opens and clicks are tracked: as the step says, else the domain, else unless it is transactional."""
    if track is not None:
        return track, track
    of_domain = domains.tracking_of(tx, workspace_id, sender) if sender else None
    return of_domain or (not transactional, not transactional)


def tracked(services: Services, workspace_id: int, message_id: str, markup: str, opens: bool, clicks: bool) -> str:
    untracked = tuple(links.url(services.settings, path) for path in _UNTRACKED_PATHS)

    def link(path: str, *destination: str) -> str:
        token = links.sign(services.keyring, path, workspace_id, message_id, *destination)
        return html.escape(links.url(services.settings, path + token))

    def rewritten(attribute: re.Match[str]) -> str:
        url = _url_in(attribute[2]) if attribute[1].lower() == "href" and attribute[2] else ""
        is_web = url.lower().startswith(("https://", "http://")) and len(url) <= _LONGEST_URL
        return f'href="{link(CLICK_PATH, url)}"' if is_web and not url.startswith(untracked) else attribute[0]

    if clicks:
        markup = _ANCHOR.sub(lambda anchor: _ATTRIBUTE.sub(rewritten, anchor[0]), markup)
    if opens:
        markup = at_end(markup, f'<img src="{link(OPEN_PATH)}" width="1" height="1" alt="" style="border:0">')
    return markup


def _url_in(value: str) -> str:
    bare = value[1:-1] if value[0] in "\"'" else value
    return _LINE_BREAKS.sub("", _ENTITY.sub(lambda entity: html.unescape(entity[0]), bare)).strip()
