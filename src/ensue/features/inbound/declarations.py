"""What the inbound area adds to the catalog."""

from ensue.catalog.declarations import ConnectionKind, Feature, TriggerKind
from ensue.catalog.fields import Field
from ensue.catalog.forms import check_form_fields
from ensue.features.inbound import checks

WEBHOOK_SECRET = ConnectionKind(
    "webhook_secret",
    "The secret with which a sender signs its webhooks.",
    (Field("secret", required=True, description="For Standard Webhooks, `whsec_…`.", check=checks.not_blank),),
)

_EMAIL = Field("email", description="The path of an address that names the contact.", check=checks.dot_path)
_TIMEOUT = Field("timeout", "duration", "How long to wait for the run; at most 5 minutes.", default="30 seconds")
_TITLE = Field("title", required=True)
_DESCRIPTION = Field("description", description="Plain text under the title.")
_INTAKE = (
    Field(
        "connection",
        description="A `webhook_secret` connection. With it, only signed requests are taken.",
        connection=WEBHOOK_SECRET.name,
    ),
    Field(
        "signature_header",
        description="Holds an HMAC-SHA256 of the body. Left out, the signature is a Standard Webhooks one.",
        check=checks.header_name,
    ),
    Field("signature_encoding", description="Hex if left out.", choices=("hex", "base64")),
    Field("signature_prefix", description="Text ahead of the signature, such as `sha256=`."),
    Field("id_header", description="A header whose value is the same in a repeat.", check=checks.header_name),
    Field("id_path", description="The path of a value that is the same in a repeat.", check=checks.dot_path),
    _EMAIL,
)

WEBHOOK = TriggerKind(
    "webhook",
    "A POST to a secret URL starts a run. Deliveries are kept while the automation is off.",
    _INTAKE,
    keeps=True,
    check=checks.intake,
    arm="ensue.features.inbound.addresses:note_change",
)

WEB_SERVICE = TriggerKind(
    "web_service",
    "A POST to a secret URL starts a run, and is answered with the run's `outputs`.",
    (*_INTAKE, _TIMEOUT),
    answers=True,
    check=checks.web_service,
)

TOOL = TriggerKind(
    "tool",
    "An MCP client calls it as a tool, and is answered with the run's `outputs`.",
    (
        Field("description", description="Tells a model what it does, and when to call it.", required=True),
        Field("inputs", "object", "`{name: type}`, or `{name: {type, default, description}}`.", check=checks.inputs),
        _EMAIL,
        _TIMEOUT,
    ),
    payload_setting="inputs",
    answers=True,
    check=checks.timeout,
)

FORM = TriggerKind(
    "form",
    "A hosted form. Each submission starts a run, whose payload holds the fields.",
    (
        _TITLE,
        _DESCRIPTION,
        Field("fields", "array", "Each is `{name, label, type, required, options}`.", True, check=check_form_fields),
        Field("button", default="Send"),
        Field("thanks", description="Shown once it is sent.", default="Thank you. We have received your answers."),
    ),
)

CHAT = TriggerKind(
    "chat",
    "A hosted chat page. Each message starts a run, whose `reply` output is shown.",
    (_TITLE, _DESCRIPTION, _TIMEOUT),
    payload=(
        Field("message", required=True),
        Field("conversationId", required=True),
        Field("history", "array", "Up to 20 earlier `{role, text}`, oldest first; `role` is user or assistant.", True),
    ),
    outputs=("reply",),
    answers=True,
    check=checks.timeout,
)

POLL = TriggerKind(
    "poll",
    "Ask a JSON API at an interval, and start a run for each new or changed record. The first poll is a baseline.",
    (
        Field("url", required=True, check=checks.http_url),
        Field("connection", description="An `http` connection, for its credentials.", connection="http"),
        Field("headers", "object", check=checks.headers),
        Field("every", "duration", "At least 10 seconds.", default="15 minutes", check=checks.interval),
        Field("items", description="The path of the records. Left out, the answer is the list.", check=checks.dot_path),
        Field("id", description="The path of a record's id.", default="id", check=checks.dot_path),
        Field("detect", description="`changed` takes new records too.", default="new", choices=("new", "changed")),
        _EMAIL,
        Field("paging", "object", "`{type, path, parameter, first, more}`.", check=checks.paging),
        Field("max_pages", "integer", "A poll with more pages is stopped.", default=1000, minimum=1, maximum=10_000),
        Field("cursor", "object", "`{parameter, from_record, from_response, start}`.", check=checks.cursor),
    ),
    arm="ensue.features.inbound.polling.json_api:arm",
)

FEATURE = Feature(triggers=(WEBHOOK, WEB_SERVICE, TOOL, FORM, CHAT, POLL), connections=(WEBHOOK_SECRET,))
