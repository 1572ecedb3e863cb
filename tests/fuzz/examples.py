"""Data to be asked about, and valid requests for the operations whose schemas do not say enough to make one."""

import re

from ensue.core import links
from ensue.features.messaging import preferences
from tests.api.isolation import victim
from tests.api.isolation.requests import Request
from tests.api.isolation.victim import EMAIL, PHONE
from tests.support.fake_hubspot import FakeHubSpot
from tests.support.fake_salesforce import FakeSalesforce
from tests.support.steps import delay, mail, schedule, step, trigger, wait

_FAR_OFF = 4_000_000_000_000
_PASSWORD = "a long enough password"
_FIELDS = [{"name": kind, "type": kind} for kind in ("text", "email", "number", "date")]
_DOORS = [
    step("hook", "trigger", {"webhook": {"email": "email", "id_path": "id"}, "once_per": "id"}),
    step("service", "trigger", {"web_service": {"timeout": "1 second"}}),
    step("form", "trigger", {"form": {"title": "Ask", "fields": _FIELDS}}),
]
_DOCUMENT = {
    "name": "sent",
    "description": "Sent",
    "steps": [trigger(once_per="id"), schedule({"calendar": {"hour": 9}}, "tick"), mail("tell"), wait("ask", "answer")],
}
_CONTACT = {"id": "new", "email": "new@example.com", "first_name": "New", "tags": ["a"], "properties": {"a": 1}}
_MAIL = {"from": "a@example.com", "subject": "Hello", "html": "Hello"}
_RESEND_FLOW = {
    "name": "theirs",
    "steps": [trigger("declared"), delay("rest", "1 day")],
    "connections": [{"from": "start", "to": "rest"}],
}


class Form(dict):
    """A body that a browser would send."""


async def fill(world):
    """Gives the ids by kind, and the paths of signed links."""
    with FakeHubSpot(world.clock) as hub, FakeSalesforce(world.clock) as force:
        ids = await victim.fill(world, hub, force)
    await world.apply(*_DOORS, step("end", "stop"), name="doors")
    said = step("said", "trigger", {"chat": {"title": "Help"}})
    await world.apply(said, step("end", "stop"), name="chat", outputs={"reply": "Hi"})
    await world.api("PUT", "/records/quote/north-quote", {"signers": [EMAIL]})
    ids["automations"].reverse()
    ids["recipes"] = ["dunning"]
    ids["automations"].append((await world.api("POST", "http://ensue/resend/automations", _RESEND_FLOW))["id"])
    answers = [await world.api("GET", f"/automations/{name}/triggers") for name in ("doors", "chat")]
    answers.append(await world.api("POST", "/people", {"email": "invited@example.com", "role": "viewer"}))
    answers.append(await world.api("GET", "/connections/their-number/twilio"))
    answers.append(await world.api("GET", f"/runs/{(await world.listed('/runs', automation='their-flow'))[0]['id']}"))
    paths = re.findall(r"https://ensue\.example(/[^']+)", str(answers)) + _signed(world.engine.services.keyring, ids)
    await world.engine.close(grace=0)
    return ids, paths


def _signed(keyring, ids):
    parts = {
        "/portal/": (_FAR_OFF, "north-account"),
        "/billing-details/": (_FAR_OFF, "north-account", ""),
        "/quote/": (_FAR_OFF, "north-quote", EMAIL),
        "/pay/": (_FAR_OFF, "north-invoice"),
        "/review/": ("north-review_request",),
        "/open/": (ids["messages"][0],),
        "/click/": (ids["messages"][0], "https://example.com"),
    }
    reader = preferences.Reader(1, EMAIL, "north-contact", ids["topics"][0])
    unsubscribe = preferences.PATH + preferences.token_for(keyring, reader)
    return [unsubscribe, *(page + links.sign(keyring, page, 1, *own) for page, own in parts.items())]


def requests(method, path, catalog, ids, signed):
    if "{token}" in path:
        start = path.partition("{token}")[0]
        urls = [link for link in signed if link.startswith(start)]
        return [Request(method, url, {}, _FORMS.get(start, {}) if method == "POST" else None) for url in urls]
    short = path.removeprefix("/api/v1")
    if method != "GET" and short in ("/records/{kind}/{record_id}", "/records/{kind}/import"):
        kinds = catalog.records.values() if method == "PUT" else [catalog.records["invoice"]]
        tried = set()
        return [_record(method, path, kind, tried) for kind in kinds]
    names = {"template": ids["templates"][0], "sync": "their-sync", "enrol": "their-flow"}
    name = next((name for word, name in names.items() if word in path), "doors")
    url = re.sub(r"\{(name|template)\}", name, path).replace("{kind}", "contacts")
    query = {"step": "tell"} if short in ("/drafts/email", "/drafts/references") else {}
    return [Request(method, url, query, body) for body in _BODIES.get(f"{method} {short}", ())]


def _record(method, path, kind, tried):
    """With the optional fields that no earlier kind had."""
    known = {"accountId": "north-account", "contactId": "north-contact", "currency": "USD", "rating": 5}
    fields = {f.name: victim.sample(f, known) for f in kind.fields if f.required or f.name == "accountId"}
    fields = dict.fromkeys(field.name for field in kind.fields if field.name not in tried) | fields
    tried.update(fields)
    body = fields if method == "PUT" else [fields | {"id": "imported"}]
    return Request(method, path.format(kind=kind.name, record_id="new"), {}, body)


_FORMS = {
    "/hooks/": {"id": "1", "email": EMAIL, "accountId": "north-account"},
    "/forms/": Form(text="a", email=EMAIL, number="1", date="2027-01-01"),
    "/chat/": Form(message="Hello", state=""),
    "/answer/": Form(decision="approve", comment="a"),
    "/unsubscribe/": Form(action="save", topic="a"),
    "/review/": Form(rating="5", comment="a"),
    "/billing-details/": Form(name="Acme", email=EMAIL, address="a", country="US", tax_id="a"),
    "/quote/": Form(decision="accept", name="Ann"),
    "/join/": Form(name="Olga", password=_PASSWORD, again=_PASSWORD),
}
_BODIES = {
    **{f"POST {path}": [_DOCUMENT] for path in ("/automations", "/validate")},
    **{f"POST /drafts/{question}": [_DOCUMENT] for question in ("check", "references", "sample", "email")},
    "POST /drafts/schedule": [{"schedule": {"calendar": {"hour": 9}}}, {"schedule": {"interval": {"every": "1 day"}}}],
    "POST /events": [
        {"name": "theirs", "email": EMAIL, "payload": {"ticket": "a", "accountId": "a", "invoiceId": "a"}}
    ],
    "POST /contacts": [_CONTACT],
    "POST /contacts/bulk": [[_CONTACT | {"segments": ["a"]}]],
    "POST /contacts/import": ["email,first_name\nnew@example.com,New\n"],
    "POST /templates": [_MAIL | {"name": "new", "variables": [{"key": "A", "type": "string", "fallback_value": "a"}]}],
    "POST /templates/preview": [_MAIL],
    "POST /domains": [{"name": "new.example.com"}],
    "POST /people": [{"email": "new@example.com", "role": "viewer"}],
    "POST /suppressions": [{"email": "gone@example.com"}, {"phone": PHONE}],
    "POST /login": [{"email": "new@example.com", "password": _PASSWORD}],
    "PUT /syncs/{name}": [{"left": "their-hub", "right": "their-force"}],
    "POST /backtests": [{"automation": "doors"}],
    "POST /moving/resend/{kind}": [[_CONTACT]],
    "PUT /frequency-cap": [{"limit": 3, "per": "1 day"}],
    "PUT /connections/{name}": [{"kind": "http", "settings": {"base_url": "https://example.com", "token": "a"}}],
    "PATCH /billing/settings": [{"sender": "a@example.com", "link_days": 3}],
    "POST /automations/{name}/enrol": [{"contact": EMAIL}],
    "POST /resend/automations": [_RESEND_FLOW],
    "POST /resend/events/send": [{"event": "declared", "email": EMAIL, "payload": {"a": 1}}],
    "POST /resend/contacts": [{"email": "resend@example.com", "properties": {"plan": "a"}}],
    "POST /resend/domains": [{"name": "resend.example.com"}],
    "POST /resend/templates": [_MAIL | {"name": "resend"}],
    "POST /resend/emails": [_MAIL | {"to": EMAIL, "tags": [{"name": "a", "value": "b"}]}],
    "POST /resend/emails/batch": [[_MAIL | {"to": EMAIL}]],
}
