"""What texting adds to the catalog."""

from ensue.catalog.declarations import (
    EVEN_IF_SETTLED,
    Action,
    ConnectionKind,
    Event,
    Feature,
    Gate,
    RecordKind,
    Watcher,
)
from ensue.catalog.fields import Field, like
from ensue.catalog.record_fields import PROPERTIES, moment
from ensue.features.messaging.windows import parse_window

_HERE = "ensue.features.fieldwork.texting"
MAX_CHARACTERS = 1600


SEND_SMS = Action(
    "send_sms",
    "Send one text message. With no twilio connection it lands in the test inbox, and is not delivered.",
    "once",
    handler=f"{_HERE}.sms:prepare",
    sender=f"{_HERE}.sms:send",
    recorder=f"{_HERE}.sms:record",
    parameters=(
        Field("body", description=f"At most {MAX_CHARACTERS:,} characters.", required=True),
        Field("to", description="A phone number. Left out, the contact or the account's billing contact."),
        Field("transactional", "boolean", "Passes a marketing opt-out, but never a STOP."),
        Field(
            "window",
            "object",
            "`{days, from, to}` in the recipient's zone. Left out, 09:00 to 20:00, or at once for a prompt reply.",
            check=parse_window,
        ),
        Field("connection", description="Left out, the location's, or else the oldest.", connection="twilio"),
        EVEN_IF_SETTLED,
    ),
    outputs=(
        Field("id"),
        Field("to"),
        Field("sid", description="Twilio's id of it."),
        Field("delivered", "boolean", "Twilio took it. False for the test inbox."),
    ),
    tags=frozenset({"message", "sms"}),
    by_location=True,
)

TWILIO = ConnectionKind(
    "twilio",
    "A Twilio number or messaging service.",
    (
        Field("account_sid", required=True, check=like(r"AC[0-9A-Za-z]+", "the account's SID, which begins with AC")),
        Field("auth_token", description="It also verifies webhooks.", required=True, check=like("[!-~]+", "one word")),
        Field(
            "from",
            description="Your number, short code or sender name.",
            check=like(r"\+[0-9]{7,15}|[0-9]{5,6}|[A-Za-z][A-Za-z0-9 ]{0,10}", "a sender such as +14155550100"),
        ),
        Field("messaging_service_sid", check=like(r"MG[0-9A-Za-z]+", "a SID that begins with MG")),
        Field("location", description="The location whose number it is.", check=like(r"[^\0]+", "a location's id")),
        Field(
            "base_url",
            description="https://api.twilio.com by default.",
            check=like(r"https?://\S+", "a URL that begins with https:// or http://"),
        ),
    ),
    shown=("account_sid", "from", "messaging_service_sid", "location", "base_url"),
    check=f"{_HERE}.numbers:check",
    simulated="ensue.connectors.twilio:simulated",
    validate=f"{_HERE}.numbers:validate",
)

_PARTIES = (
    Field("direction", choices=("inbound", "outbound"), default="inbound"),
    Field("from"),
    Field("to"),
    Field("verified", "boolean", "The provider vouches for the sender. Without that it is rejected.", default=False),
    Field("doubt", description="Why it is not verified."),
    Field("contactId", description="Left out, found by the address or number. Given, it must have that."),
    Field("locationId", description="Whose number or mailbox it reached."),
    moment("createdAt"),
    PROPERTIES,
)
_KEYWORDS = ("stop", "start", "help")
_VERDICT = (
    Field("status", choices=("received", "sent", "rejected", *_KEYWORDS)),
    Field("reason", description="Why it has no contact."),
    Field("accountId"),
    Field("isNewCustomer", "boolean", "It made a lead."),
)
KINDS = (
    RecordKind(
        "message",
        "A text or an email from a customer.",
        (
            Field("channel", required=True, choices=("sms", "email")),
            Field("subject"),
            Field("body"),
            Field("keyword", description="Where the provider took the text for one.", choices=_KEYWORDS),
            *_PARTIES,
        ),
        _VERDICT,
        f"{_HERE}.identity:complete",
        f"{_HERE}.identity:view",
    ),
    RecordKind(
        "call",
        "A phone call from a customer.",
        (Field("missed", "boolean", default=False), *_PARTIES),
        _VERDICT,
        f"{_HERE}.identity:complete",
        f"{_HERE}.identity:view",
    ),
)


def _event(name: str, description: str, kind: str, *more: str) -> Event:
    return Event(
        name,
        description,
        tuple(map(Field, (f"{kind}Id", "contactId", "accountId", "locationId", "from", "to", *more))),
        record=kind,
        standing=f"{_HERE}.inbound:standing",
        instead=f"Store the {kind} with PUT /api/v1/records/{kind}/ID, or as a `{kind}` item of a scenario.",
    )


EVENTS = (
    _event("sms.received", "A contact sent a text, other than STOP, START or HELP.", "message", "body"),
    _event("email.received", "A contact sent an email.", "message", "subject", "body"),
    _event("call.received", "A contact called.", "call"),
    _event("call.missed", "A contact called, and nobody answered.", "call"),
)

FEATURE = Feature(
    events=EVENTS,
    records=KINDS,
    watchers=tuple(Watcher(kind.name, changes=f"{_HERE}.inbound:changes") for kind in KINDS),
    record_hooks=(f"{_HERE}.inbound:heed_keyword",),
    erasers=(f"{_HERE}.inbound:erase",),
    sweepers=(f"{_HERE}.inbound:sweep",),
    scenario_items={"texting_setting": f"{_HERE}.settings:scenario_item"},
    actions=(SEND_SMS,),
    gates=(
        Gate("text consent", f"{_HERE}.gates:consent", 10, ("sms",)),
        Gate("quiet hours", f"{_HERE}.gates:quiet_hours", 40, ("sms",), gives_way=True),
    ),
    connections=(TWILIO,),
)
