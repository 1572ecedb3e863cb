"""The settings of a HubSpot or a Salesforce connection."""

from typing import Any

from ensue.catalog.declarations import ConnectionKind
from ensue.catalog.fields import Field, like
from ensue.catalog.record_fields import currency
from ensue.features.inbound import checks

_check_url = like(r"https?://[^\s/?#@]+/?", "like https://example.com, with no path")
_check_name = like(r"[A-Za-z]\w{0,99}", "a field's API name, such as next_step or NextStep")


def check_names(names: Any) -> None:
    for name in names:
        _check_name(name if isinstance(name, str) else "")


POLL_EVERY = "1 minute"
_SHARED = (
    Field("every", "any", "How often opportunities are polled.", default=POLL_EVERY, check=checks.interval),
    Field("fields", "array", "More opportunity fields to watch, by their API names.", check=check_names),
    Field("stages_inbound_only", "boolean", "Only the CRM moves an opportunity to another stage."),
    Field(
        "key_field",
        description="A unique text field on opportunities and companies, for Ensue's reference.",
        check=_check_name,
    ),
    Field("currency", description="Of an opportunity that names none.", check=currency().check),
)


def _kind(name: str, description: str, secret: Field, *own: Field) -> ConnectionKind:
    shown = (*own, *_SHARED)
    names = tuple(field.name for field in shown)
    check, arm = "ensue.features.crm.polling:check", "ensue.features.crm.polling:arm"
    return ConnectionKind(name, description, (secret, *shown), names, check, arm, f"ensue.connectors.{name}:simulated")


HUBSPOT = _kind(
    "hubspot",
    "A HubSpot account, whose deals are polled and written.",
    Field("token", description="A service key, or a private app's token.", required=True),
    Field("portal_id", "any", "The account's number, for links to deals.", check=like(r"\d+", "like 1234567")),
    Field("base_url", default="https://api.hubapi.com", check=_check_url),
    Field("api_version", default="2026-09", check=like(r"\d{4}-\d\d", "like 2026-09")),
)
SALESFORCE = _kind(
    "salesforce",
    "A Salesforce org, whose opportunities are polled and written.",
    Field("client_secret", required=True),
    Field("client_id", description="Of an External Client App with the client credentials flow.", required=True),
    Field("base_url", description="The org's My Domain URL.", required=True, check=_check_url),
    Field("multi_currency", "boolean", "The org has several currencies, so opportunities have `CurrencyIsoCode`."),
    Field("api_version", default="66.0", check=like(r"\d+\.0", 'like "66.0"')),
)
