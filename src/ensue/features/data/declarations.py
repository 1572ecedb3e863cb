"""What the data area adds to the catalog."""

from typing import Any

from ensue.catalog.declarations import Action, ConnectionKind, Feature
from ensue.catalog.fields import Field
from ensue.features.data.redaction import hide_headers, hide_url
from ensue.outbound.signing import check_secret


def _check_url(url: str) -> None:
    if not url.lower().startswith(("http://", "https://")):
        raise ValueError("a URL begins with https:// or http://")


def _check_headers(headers: dict[str, Any]) -> None:
    for name, value in headers.items():
        if isinstance(value, dict | list):
            raise ValueError(f"the header '{name}' must be text")


def _hide_secrets(inputs: dict[str, Any]) -> dict[str, Any]:
    hidden = dict(inputs)
    if isinstance(inputs.get("headers"), dict):
        hidden["headers"] = hide_headers(inputs["headers"])
    if isinstance(inputs.get("url"), str):
        hidden["url"] = hide_url(inputs["url"])
    return hidden


SEND_WEBHOOK = Action(
    "send_webhook",
    "Call a URL with a JSON body, signed as a Standard Webhook. Every attempt carries the same webhook-id.",
    "repeatable",
    handler="ensue.features.data.webhooks:prepare",
    sender="ensue.features.data.webhooks:send",
    parameters=(
        Field("url", required=True, escape="url", check=_check_url),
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
)

SEND_EVENT = Action(
    "send_event",
    "Send an event to Ensue itself. It is about the run's subject unless it names another.",
    "local",
    handler="ensue.features.data.events:send_event",
    parameters=(Field("name", required=True), Field("payload", "object"), Field("email")),
    outputs=(Field("id"),),
)

HTTP = ConnectionKind(
    "http",
    "Credentials for an HTTP service. They are sent only to URLs under `base_url`.",
    (
        Field("base_url", required=True, check=_check_url),
        Field("token", description="Sent as a bearer token."),
        Field("username", description="With `password`, for basic authentication."),
        Field("password"),
        Field("headers", "object", "Secret headers, such as an API key.", check=_check_headers),
        Field("signing_secret", description="Signs webhooks in place of the workspace's secret.", check=check_secret),
    ),
    shown=("base_url",),
)

FEATURE = Feature(actions=(SEND_WEBHOOK, SEND_EVENT), connections=(HTTP,))
