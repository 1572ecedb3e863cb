"""What the data area adds to the catalog."""

from typing import Any, Literal, get_args

from ensue.catalog.declarations import Action, ConnectionKind, Feature
from ensue.catalog.fields import Field
from ensue.features.data.redaction import hide_headers, hide_url
from ensue.features.data.script_syntax import check_code
from ensue.features.data.text_operations import OPERATIONS, compile_pattern
from ensue.features.data.urls import check_url
from ensue.outbound.signing import check_secret

Scope = Literal["automation", "contact", "account", "workspace"]
SCOPES: tuple[str, ...] = get_args(Scope)


def _check_url_or_path(url: str) -> None:
    if "://" in url.partition("?")[0]:
        check_url(url)


def _check_output_names(outputs: dict[str, Any]) -> None:
    if "error" in outputs:
        raise ValueError("the name 'error' is taken by the step's own error")


def _check_headers(headers: dict[str, Any]) -> None:
    for name, value in headers.items():
        if isinstance(value, dict | list):
            raise ValueError(f"the header '{name}' must be text")


def _hide_secrets(inputs: dict[str, Any]) -> dict[str, Any]:
    hidden = dict(inputs)
    for name in ("headers", "query"):
        if isinstance(inputs.get(name), dict):
            hidden[name] = hide_headers(inputs[name])
    if isinstance(inputs.get("url"), str):
        hidden["url"] = hide_url(inputs["url"])
    return hidden


SEND_WEBHOOK = Action(
    "send_webhook",
    "Call a URL with a JSON body, signed as a Standard Webhook. Every attempt carries the same webhook-id.",
    "repeatable",
    handler="ensue.features.data.http:prepare",
    sender="ensue.features.data.webhooks:send",
    parameters=(
        Field("url", required=True, escape="url", check=check_url),
        Field("method", default="POST", choices=("POST", "PUT", "PATCH", "DELETE", "GET")),
        Field("headers", "object", escape="header", check=_check_headers),
        Field("body", "any", "Sent as JSON. Text is sent as it is where `headers` gives a Content-Type."),
        Field(
            "connection",
            description="An `http` connection, for its credentials and its own signing secret.",
            connection="http",
        ),
    ),
    outputs=(Field("status", "integer"), Field("body", "any", "Parsed, where the answer is JSON.")),
    redact=_hide_secrets,
    by_location=True,
)

SEND_EVENT = Action(
    "send_event",
    "Send an event to Ensue itself. It is about the run's subject unless it names another.",
    "local",
    handler="ensue.features.data.events:send_event",
    parameters=(Field("name", required=True), Field("payload", "object"), Field("email")),
    outputs=(Field("id"),),
    by_location=True,
)

HTTP_REQUEST = Action(
    "http_request",
    "Call any HTTP API. An unanswered POST or PATCH is never sent again, unless it has an `idempotency_header`.",
    "once",
    handler="ensue.features.data.http:prepare_request",
    sender="ensue.features.data.http:send_request",
    parameters=(
        Field(
            "url",
            description="A URL, or a path below the connection's `base_url`.",
            required=True,
            escape="url",
            check=_check_url_or_path,
        ),
        Field("method", default="GET", choices=("GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE")),
        Field("query", "object", "Added to the URL. A list repeats its name, and null is left out."),
        Field("headers", "object", escape="header", check=_check_headers),
        Field("body", "any", "Sent as JSON."),
        Field("form", "object", "Sent as a URL-encoded form, in place of `body`."),
        Field("text", description="Sent as it is, in place of `body`."),
        Field(
            "idempotency_header", description="The name of a header to carry a key that is the same on each attempt."
        ),
        Field("connection", description="An `http` connection, for its credentials.", connection="http"),
    ),
    outputs=(
        Field("status", "integer"),
        Field("headers", "object", "Names are in lower case."),
        Field("body", "any", "Parsed, where the answer is JSON."),
        Field("cut", "boolean", "The body was over 256 KB, and this is its start, as text."),
    ),
    redact=_hide_secrets,
    by_location=True,
)

TRANSFORM = Action(
    "transform",
    "Build outputs from templates.",
    "pure",
    handler="ensue.features.data.transforms:transform",
    parameters=(Field("outputs", "object", "Each field becomes an output.", required=True, check=_check_output_names),),
    open_outputs=True,
    is_task=False,
    is_harmless=True,
    by_location=True,
)

TRANSFORM_TEXT = Action(
    "transform_text",
    "Change, split, search, encode or hash a text.",
    "pure",
    handler="ensue.features.data.transforms:transform_text",
    parameters=(
        Field("operation", required=True, choices=tuple(OPERATIONS)),
        Field("text", "any", "Any other value is read as it would be inside a template.", required=True),
        Field("find", description="For replace."),
        Field("pattern", description="RE2 syntax, for regex_extract and regex_replace.", check=compile_pattern),
        Field("replacement", description="For replace and regex_replace, where `$1` or `${name}` is a group."),
        Field("separator", description="For split (white space by default) and slugify (`-`)."),
        Field("length", "integer", "For truncate, pad_start and pad_end.", minimum=0),
        Field("ending", description="For truncate: marks a cut, within `length`."),
        Field("fill", description="One character, for pad_start and pad_end (a space by default)."),
        Field("algorithm", description="For hash (sha256 by default).", choices=("sha256", "sha512", "sha1", "md5")),
    ),
    outputs=(
        Field("result", "any", "Text, or a list from split. Null where regex_extract finds nothing."),
        Field("matches", "array", "From regex_extract: the result for every match."),
        Field("groups", "object", "From regex_extract: the groups of the first match, by number and by name."),
    ),
    is_harmless=True,
    by_location=True,
)

_ENTRY = (
    Field("table", required=True),
    Field("key", "any", "Text or a whole number.", required=True),
    Field("scope", description="Whose entry it is.", default="automation", choices=SCOPES),
)
_EXPIRES_IN = Field("expires_in", "duration", "How long the entry is kept. For ever by default.")
_CONCEALED = Field("concealed", "boolean", "The value is encrypted, so this step's record is too.")

LOOKUP_GET = Action(
    "lookup_get",
    "Read an entry of a lookup table.",
    "local",
    handler="ensue.features.data.lookup_steps:get",
    parameters=(*_ENTRY, Field("default", "any", "The value where there is no entry.")),
    outputs=(Field("found", "boolean"), Field("value", "any"), _CONCEALED),
    is_harmless=True,
)

LOOKUP_SET = Action(
    "lookup_set",
    "Write an entry of a lookup table.",
    "local",
    handler="ensue.features.data.lookup_steps:put",
    parameters=(
        *_ENTRY,
        _EXPIRES_IN,
        Field("encrypted", "boolean", "Encrypt the value, and the records of the steps that set and get it."),
        Field("if_absent", "boolean", "Leave an existing entry as it is."),
        # Last, so that a step that fails on another input has not yet put the value in its record.
        Field("value", "any", required=True),
    ),
    outputs=(Field("created", "boolean", "There was no entry before."),),
    conceals=lambda inputs: bool(inputs.get("encrypted")),
)

LOOKUP_INCREMENT = Action(
    "lookup_increment",
    "Add to a number in a lookup table, atomically. A new entry starts from 0; an existing one keeps its expiry.",
    "local",
    handler="ensue.features.data.lookup_steps:increment",
    parameters=(*_ENTRY, Field("by", "decimal", default=1), _EXPIRES_IN),
    outputs=(Field("value", "number"), _CONCEALED),
)

LOOKUP_DELETE = Action(
    "lookup_delete",
    "Remove an entry of a lookup table.",
    "local",
    handler="ensue.features.data.lookup_steps:delete",
    parameters=_ENTRY,
    outputs=(Field("deleted", "boolean"),),
)

COLLECTOR_ADD = Action(
    "collector_add",
    "Append an item to a bucket that all automations share.",
    "local",
    handler="ensue.features.data.collectors:add",
    parameters=(Field("bucket", required=True), Field("item", "any", required=True)),
    outputs=(Field("count", "integer", "How many the bucket now holds."),),
)

COLLECTOR_TAKE = Action(
    "collector_take",
    "Remove the oldest items from a bucket, up to 1 MB of them, and give them in order.",
    "local",
    handler="ensue.features.data.collectors:take",
    parameters=(Field("bucket", required=True), Field("limit", "integer", default=1000, minimum=1, maximum=10_000)),
    outputs=(Field("items", "array"), Field("count", "integer"), Field("remaining", "integer")),
)

APPLY_MAPPING = Action(
    "apply_mapping",
    "Rename the fields of a record by an imported mapping.",
    "local",
    handler="ensue.features.data.mappings:apply",
    parameters=(
        Field("mapping", required=True),
        Field("record", "object", required=True),
        Field("keep_unmapped", "boolean", "Pass on the fields that the mapping does not name."),
    ),
    outputs=(Field("record", "object"), Field("missing", "array", "The source fields that the record lacks.")),
    is_task=False,
    is_harmless=True,
    ready="ensue.features.data.mappings:ready",
)

SCRIPT = Action(
    "script",
    "Run Python in a sandbox with no files or network. It reads the dict `inputs` and fills the dict `outputs`.",
    "repeatable",
    handler="ensue.features.data.scripts:prepare",
    sender="ensue.features.data.scripts:run",
    parameters=(
        Field("code", description="Fixed text, never a template.", required=True, literal=True, check=check_code),
        Field("inputs", "object"),
        Field("max_seconds", "integer", "Of processor time.", default=2, minimum=1, maximum=10),
    ),
    open_outputs=True,
    is_task=False,
    is_harmless=True,
    by_location=True,
)

HTTP = ConnectionKind(
    "http",
    "Credentials for an HTTP service. They are sent only to URLs under `base_url`.",
    (
        Field("base_url", required=True, check=check_url),
        Field("token", description="Sent as a bearer token."),
        Field("username", description="With `password`, for basic authentication."),
        Field("password"),
        Field("token_url", description="For OAuth 2: where access tokens are fetched.", check=check_url),
        Field("client_id"),
        Field("client_secret"),
        Field("client_auth", description="How the client is identified (basic by default).", choices=("basic", "body")),
        Field("refresh_token", description="Without it, the grant is client credentials."),
        Field("scope"),
        Field("audience"),
        Field("headers", "object", "Secret headers, such as an API key.", check=_check_headers),
        Field("signing_secret", description="Signs webhooks in place of the workspace's secret.", check=check_secret),
        Field("check_path", description="What a check fetches: a path below `base_url` that needs the credentials."),
    ),
    shown=("base_url",),
    check="ensue.features.data.credentials:check",
)

FEATURE = Feature(
    actions=(
        SEND_WEBHOOK,
        SEND_EVENT,
        HTTP_REQUEST,
        TRANSFORM,
        TRANSFORM_TEXT,
        LOOKUP_GET,
        LOOKUP_SET,
        LOOKUP_INCREMENT,
        LOOKUP_DELETE,
        COLLECTOR_ADD,
        COLLECTOR_TAKE,
        APPLY_MAPPING,
        SCRIPT,
    ),
    connections=(HTTP,),
    erasers=("ensue.features.data.lookups:erase",),
    sweepers=("ensue.features.data.lookups:sweep", "ensue.features.data.oauth:sweep"),
)
