"""What the office adds to the catalog."""

from typing import Any

from ensue.catalog.declarations import EVEN_IF_SETTLED, Action, Feature, RecordKind
from ensue.catalog.fields import Field, describe
from ensue.catalog.record_fields import CUSTOMER, PROPERTIES, moment
from ensue.features.data.urls import check_url
from ensue.features.messaging.declarations import SEND_EMAIL, check_mailbox

_HERE = "ensue.features.fieldwork.office"
_ROLES = ("owner", "manager", "viewer")
_MAX_ADDRESSES = 50
ABOUT = ("leadId", "estimateId", "jobId", "invoiceId", "reviewId")

_MAIL = {field.name: field for field in SEND_EMAIL.parameters}
_FROM = Field("from", description="Left out, the billing settings' sender.", escape="header", check=check_mailbox)
_ORIGIN = (*CUSTOMER, *map(Field, ABOUT), Field("runId", description="The run that made it."), moment("createdAt"))

KINDS = (
    RecordKind(
        "task",
        "Something for the staff to do.",
        (
            Field("title", required=True),
            Field("description"),
            Field("status", choices=("open", "done", "canceled"), default="open"),
            Field("assignee"),
            moment("dueAt"),
            *_ORIGIN,
            PROPERTIES,
        ),
    ),
    RecordKind("note", "A remark for the staff.", (Field("text", required=True), *_ORIGIN, PROPERTIES)),
    RecordKind(
        "review_request",
        "What a link of `request_review` opens. The review that answers it has the same id.",
        (
            Field("url", description="The business's public review page.", check=check_url),
            moment("expiresAt", required=True),
            *_ORIGIN,
        ),
    ),
)


def _check_roles(roles: list[Any]) -> None:
    for role in roles or [None]:
        if role not in _ROLES:
            raise ValueError(f"a role is one of {', '.join(_ROLES)}, not {describe(role)}")


def _check_addresses(given: Any) -> None:
    addresses = given if isinstance(given, list) else [given]
    if not 0 < len(addresses) <= _MAX_ADDRESSES or not all(isinstance(each, str) for each in addresses):
        raise ValueError(f"it must be an address, or a list of 1 to {_MAX_ADDRESSES} of them")
    for address in addresses:
        check_mailbox(address)


def _tagging(name: str, description: str) -> Action:
    target = Field(
        "record",
        description="The run's contact, or a record that its trigger names.",
        choices=("contact", "lead", "estimate", "job"),
        default="contact",
    )
    return Action(
        name,
        description,
        "local",
        f"{_HERE}.tagging:{name}",
        parameters=(Field("tag", required=True), target),
        outputs=(Field("id"), Field("tags", "array"), Field("changed", "boolean")),
        by_location=True,
    )


ACTIONS = (
    _tagging("add_tag", "Add a tag to the run's contact, lead, estimate or job."),
    _tagging("remove_tag", "Remove a tag from the run's contact, lead, estimate or job."),
    Action(
        "create_task",
        "Store a task about the run's customer and record.",
        "local",
        f"{_HERE}.jottings:create_task",
        parameters=(
            Field("title", required=True),
            Field("description"),
            Field("assignee"),
            Field("due_in", "duration", "From now, such as `2 days`."),
        ),
        outputs=(Field("id"), Field("dueAt")),
        by_location=True,
    ),
    Action(
        "add_note",
        "Store a note about the run's customer and record.",
        "local",
        f"{_HERE}.jottings:add_note",
        parameters=(Field("text", required=True),),
        outputs=(Field("id"),),
        by_location=True,
    ),
    Action(
        "notify_staff",
        "Email the people at the run's location, each as a step of its own. It never writes to the customer.",
        "pure",
        f"{_HERE}.staff:notify",
        parameters=(
            Field("subject", required=True, escape="header"),
            Field("body", description="Plain text.", required=True),
            Field("roles", "array", "Left out, owners and managers, unless `to` is given.", check=_check_roles),
            Field("to", "any", "An address, or a list of them.", check=_check_addresses),
            _FROM,
            EVEN_IF_SETTLED,
        ),
        outputs=tuple(Field(name, "array") for name in ("sent", "failed", "skipped", "unknown")),
        is_task=False,
        is_harmless=True,
        ready=f"{_HERE}.mailing:ready",
        each=Action(
            "send_staff_notice",
            "",
            "once",
            f"{_HERE}.staff:prepare",
            SEND_EMAIL.sender,
            SEND_EMAIL.recorder,
            outputs=SEND_EMAIL.outputs,
            tags=SEND_EMAIL.tags,
        ),
        by_location=True,
    ),
    Action(
        "request_review",
        "Ask the customer for a review, with a link to a page that takes it.",
        "once",
        f"{_HERE}.review_requests:prepare",
        parameters=(
            Field("url", description="Your public review page, offered after every rating.", check=check_url),
            Field(
                "channel",
                description="Left out, a text where the contact has a phone, or else an email.",
                choices=("sms", "email"),
            ),
            Field("body", description="Plain text, which the link follows.", default="How did we do?"),
            Field("subject", description="Of an email.", default="How did we do?", escape="header"),
            _FROM,
            Field("valid_for", "duration", "How long the link works.", default="30 days"),
            _MAIL["window"],
            EVEN_IF_SETTLED,
        ),
        outputs=(Field("id"), Field("to"), Field("delivered", "boolean", "False for the test inbox.")),
        ready=f"{_HERE}.review_requests:ready",
        tags=frozenset({"message"}),  # each effect goes as a text or as a mail, through the gates of that
        by_location=True,
    ),
)

FEATURE = Feature(actions=ACTIONS, records=KINDS)
