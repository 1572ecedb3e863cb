"""What messaging adds to the catalog."""

from typing import Any

from ensue.catalog.declarations import Action, ConnectionKind, Feature, Gate
from ensue.catalog.fields import Field
from ensue.catalog.outcomes import Fault
from ensue.outbound.mailboxes import parse_mailbox
from ensue.outbound.smtp_url import parse_smtp_url


def _check_mailbox(text: str) -> None:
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
    sender="ensue.features.messaging.email:send",
    recorder="ensue.features.messaging.messages:record",
    parameters=(
        Field(
            "to", description="One address. Left out, the contact or the account's billing contact.", escape="header"
        ),
        Field("accountId", "any", "Send to this account's billing contact."),
        Field("from", required=True, escape="header", merge_tags=True, check=_check_mailbox),
        Field("reply_to", escape="header", check=_check_mailbox),
        Field("subject", required=True, escape="header", merge_tags=True),
        Field("html", escape="html", merge_tags=True),
        Field("text", merge_tags=True),
        Field("body", description="Plain text or HTML, in place of `html` and `text`.", escape="html", merge_tags=True),
        Field("cta", "object", "`{label, url}`: a link at the end of the mail.", check=_check_link),
        Field("variables", "object", "Values for merge tags, ahead of the payload and the contact's properties."),
        Field("transactional", "boolean", "Passes a marketing opt-out. True by default only with `accountId`."),
        Field(
            "connection",
            description="An `smtp` connection. Left out, the oldest one, or else ENSUE_SMTP_URL.",
            connection="smtp",
        ),
    ),
    outputs=(Field("id"), Field("to"), Field("delivered", "boolean", "False for the test inbox.")),
    one_of=(("html", "text", "body"),),
    tags=frozenset({"message"}),
)

SMTP = ConnectionKind(
    "smtp",
    "A mail server.",
    (Field("url", required=True, description="smtp://user:password@host:587 or smtps://…", check=parse_smtp_url),),
)

FEATURE = Feature(
    actions=(SEND_EMAIL,),
    gates=(Gate("consent", "ensue.features.messaging.consent:check", tag="message"),),
    connections=(SMTP,),
    sweepers=("ensue.features.messaging.messages:sweep",),
)
