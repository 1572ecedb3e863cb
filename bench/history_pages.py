"""What bench/history.py reads, and a check that no paged list or filter of the API is missing from that."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qs

# People set these up one by one, so they do not grow with use.
_SET_UP = (
    *("mappings", "segments", "topics", "templates", "domains", "connections", "workspaces", "keys", "people"),
    *("locations", "automations", "automations/{name}/versions", "contact-properties"),
    *("contacts/{contact}/segments", "contacts/{contact}/topics"),
)
_NOT_FILTERS = {"limit", "cursor", "after", "before"}


def _with(path: str, *queries: str) -> Iterator[str]:
    return (f"/api/v1/{path}?{query}".rstrip("?") for query in queries or [""])


_WHOSE = "contact=rare", "account=rare-account", "contact=regular"
_WHICH = "automation=rare", "automation=welcome"
PAGES = (
    *_with("runs", "", *_WHOSE, *_WHICH, "status=error", "status=success", "needs=failure"),
    *_with("runs", "automation=welcome&status=error", "automation=rare&status=success", "contact=rare&status=success"),
    *_with("runs", "automation=welcome&status=snoozed", "automation=later&status=success"),
    *_with("runs", "automation=welcome&contact=rare", "automation=welcome&needs=failure"),
    *_with("runs/{run}"),
    *_with("runs/{run}/path"),
    *_with("runs/{run}/steps", "", "key=mail", "status=error"),
    *_with("events", "", *_WHOSE, "name=rare", "name=welcome&contact=rare"),
    *_with("decisions", "", *_WHOSE, *_WHICH, "outcome=condition_not_met", "outcome=started", "outcome=loop_guard"),
    *_with("decisions", "automation=welcome&outcome=condition_not_met", "automation=picky&outcome=started"),
    *_with("decisions", "automation=welcome&contact=rare"),
    *_with("why", *(f"customer={each}" for each in ("rare", "regular", "rare-account", "regular&automation=rare"))),
    *_with("upcoming", "", *_WHOSE[:2], *_WHICH, "automation=later", "kind=charges", "days=1"),
    *_with("attention"),
    *_with("questions", "", "run={run}"),
    *_with("brakes"),
    *_with("brakes/held", "", "kind=charges"),
    *_with("dashboard", "", "search=rare", "archived=true"),
    *_with("usage"),
    *_with("automations/welcome/summary"),
    *(page for name in ("welcome", "later", "rare") for page in _with(f"automations/{name}/step-counts")),
    *_with("automations/welcome/comments", "", "status=open"),
    *_with("messages", "", "status=test_inbox", "status=failed"),
    *_with("contacts", "", "account=rare-account", "search=p", "search=rare", "search=p&account=rare-account"),
    *(page for path in ("", "/records", "/segments", "/topics") for page in _with(f"contacts/rare{path}")),
    *_with("contacts/regular/revisions"),
    *_with("accounts"),
    *(page for path in ("", "/records", "/revisions") for page in _with(f"accounts/rare-account{path}")),
    *_with("customer-names", "contact=rare&account=rare-account"),
    *_with("records/invoice", "", *_WHOSE[:2], "status=void", "status=paid&account=rare-account"),
    *_with("records/invoice/a/revisions"),
    *_with("segments"),
    *_with("segments/all/contacts"),
    *_with("suppressions"),
    *_with("lookups", "", "table=rare", "automation=rare", *_WHOSE[:2], "table=plans&contact=rare"),
    *_with("collectors"),
    *_with("alerts", "", "status=dismissed"),
    *_with("audit", "", "operation=login", "actor=rare", "actor=bench", "target=rare", "target=invoice"),
    *_with("audit", "since=2021-01-01T00:00:00Z", "until=2020-01-01T00:00:00Z", "target=rare&actor=bench"),
    *_with("connections/crm/crm/accounts"),
    *_with("syncs"),
    *_with("syncs/busy/pairs", "", "search=rare"),
    *_with("syncs/busy/conflicts"),
    *_with("syncs/quiet/conflicts"),
    *_with("syncs/busy/problems"),
    *(f"/resend/automations/welcome/runs{each}" for each in ("", "?status=failed", "?status=skipped")),
    *("/resend/contacts", "/resend/contacts?segment_id=seg_all", "/resend/segments/seg_all/contacts"),
    *("/resend/audiences/seg_all/contacts", "/resend/suppressions", "/resend/suppressions?origin=complaint"),
    "/resend/emails",
)
# These are also read with a key for two locations that have next to nothing.
BY_LOCATION = tuple(f"/api/v1/{path}" for path in ("runs", "events", "decisions", "messages", "contacts", "dashboard"))
COMMANDS = (
    *(("runs", "--automation", "rare"), ("why", "rare"), ("upcoming",), ("inbox",), ("alerts",)),
    *(("audit", "--target", "rare"), ("records", "list", "invoice"), ("lookups", "list", "--contact", "rare")),
)
TOOLS = (("read_runs", {}), ("read_runs", {"automation": "rare"}), ("explain", {"customer": "rare"}))


def left_out(openapi: dict[str, Any]) -> Iterator[str]:
    for path, operations in openapi["paths"].items():
        names = {each["name"] for each in operations.get("get", {}).get("parameters", ()) if each["in"] == "query"}
        if "limit" not in names or re.sub("^/(api/v1|resend)/", "", path) in _SET_UP or path == "/resend/events":
            continue
        shape = re.compile(re.sub(r"{\w+}", "[^/]+", path))
        queries = [query for own, _, query in (page.partition("?") for page in PAGES) if shape.fullmatch(own)]
        used = {name for query in queries for name in parse_qs(query)}
        yield from (f"{path}?{name}" for name in names - used - _NOT_FILTERS) if queries else [path]
