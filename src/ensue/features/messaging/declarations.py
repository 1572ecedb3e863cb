"""What messaging adds to the catalog."""

from typing import Any

from ensue.catalog.declarations import EVEN_IF_SETTLED, Action, ConnectionKind, Event, Feature, Gate
from ensue.catalog.fields import Field
from ensue.catalog.outcomes import Fault
from ensue.features.messaging.windows import parse_window
from ensue.outbound.mailboxes import parse_mailbox
from ensue.outbound.smtp_url import parse_smtp_url


def check_mailbox(text: str) -> None:
    try:
        if "{{{" not in text:  # merge tags are filled in later
            parse_mailbox(text)
    except Fault as fault:
        raise ValueError(fault.message) from fault


def _check_link(link: dict[str, Any]) -> None:
    label, url = link.get("label") or link.get("text"), link.get("url")
    if not isinstance(label, str) or not isinstance(url, str) or not url.startswith(("https://", "http://")):
        raise ValueError("it needs a 'label', and a 'url' that begins with https:// or http://")


SEND_EMAIL = Action(
    "send_email",
    "Send one email. With no mail connection it lands in the test inbox, and is not delivered.",
    "once",
    handler="ensue.features.messaging.email:prepare",
    sender="ensue.features.messaging.sending:send",
    recorder="ensue.features.messaging.messages:record",
    ready="ensue.features.messaging.readiness:ready",
    parameters=(
        Field(
            "to", description="One address. Left out, the contact or the account's billing contact.", escape="header"
        ),
        Field("accountId", "any", "Send to this account's billing contact."),
        Field("template_id", description="A published template, by id or alias, in place of a body."),
        Field("from", description="Overrides the template's.", escape="header", merge_tags=True, check=check_mailbox),
        Field("reply_to", description="Overrides the template's.", escape="header", check=check_mailbox),
        Field("subject", description="Overrides the template's.", escape="header", merge_tags=True),
        Field("html", escape="html", merge_tags=True),
        Field("text", merge_tags=True),
        Field("body", description="Plain text or HTML, in place of `html` and `text`.", escape="html", merge_tags=True),
        Field("cta", "object", "`{label, url}`: a link at the end of the mail.", check=_check_link),
        Field("variables", "object", "Values for merge tags, ahead of the payload and the contact's properties."),
        Field("transactional", "boolean", "Passes a marketing opt-out. True by default only with `accountId`."),
        Field("topic_id", description="A topic, by id or name. Only those who take it get the mail."),
        Field("window", "object", "`{days, from, to}`: when it may go, in the recipient's zone.", check=parse_window),
        Field("track", "boolean", "Track opens and clicks. Left out: as the domain says, else unless transactional."),
        Field(
            "connection",
            description="An `smtp` connection. Left out, the oldest one, or else ENSUE_SMTP_URL.",
            connection="smtp",
        ),
        EVEN_IF_SETTLED,
    ),
    outputs=(Field("id"), Field("to"), Field("delivered", "boolean", "False for the test inbox.")),
    one_of=(("html", "text", "body", "template_id"), ("from", "template_id"), ("subject", "template_id")),
    tags=frozenset({"message", "mail"}),
    by_location=True,
)

SMTP = ConnectionKind(
    "smtp",
    "A mail server.",
    (Field("url", required=True, description="smtp://user:password@host:587 or smtps://…", check=parse_smtp_url),),
    check="ensue.features.messaging.sending:check",
)

_MAIL = (
    Field("contactId", description="Null where the recipient is no contact."),
    Field("emailId", description="The `id` output of the step that sent it."),
    Field("runId"),
    Field("step"),
    Field("to"),
    Field("subject"),
)
EVENTS = (
    Event("email.sent", "The mail server, or the test inbox, took a mail.", _MAIL),
    Event("email.delivered", "A provider reported a mail as delivered, or it was opened.", _MAIL),
    Event("email.opened", "A mail was opened for the first time.", _MAIL),
    Event("email.clicked", "A link in a mail was followed for the first time.", (*_MAIL, Field("link"))),
    Event("email.bounced", "A mail was refused for its address.", (*_MAIL, Field("reason"))),
    Event("email.complained", "The reader marked a mail as spam.", _MAIL),
    Event("email.failed", "A mail could not be sent, and will not be tried again.", _MAIL),
    Event("email.suppressed", "A mail was skipped for lack of consent.", (*_MAIL, Field("reason"))),
)

FEATURE = Feature(
    actions=(SEND_EMAIL,),
    events=EVENTS,
    gates=(
        Gate("consent", "ensue.features.messaging.gates:consent", 10, ("mail",)),
        Gate("sender", "ensue.features.messaging.gates:sender", 30, ("mail",)),
        Gate("window", "ensue.features.messaging.gates:window", 40, ("mail",), gives_way=True),
        Gate("cap", "ensue.features.messaging.frequency:gate", 50, ("mail",), gives_way=True),
    ),
    connections=(SMTP,),
    sweepers=("ensue.features.messaging.messages:sweep", "ensue.features.messaging.frequency:sweep"),
    erasers=("ensue.features.messaging.messages:erase",),
    scenario_items={
        "template": "ensue.features.messaging.templates:scenario_item",
        "engagement": "ensue.features.messaging.engagement:scenario_item",
        "frequency_cap": "ensue.features.messaging.frequency:scenario_item",
    },
    timelines=("ensue.features.messaging.timeline:threads",),
    engagement="ensue.features.messaging.engagement:read",
)
