"""The two kinds of billing connection."""

from ensue.catalog.declarations import ConnectionKind, Feature
from ensue.catalog.fields import Field
from ensue.features.data.urls import check_url
from ensue.outbound.signing import check_secret

_HERE = "ensue.features.billing.providers"


def _check_base_url(url: str) -> None:
    check_url(url)
    if any(mark in url for mark in "?#@"):
        raise ValueError("it is shown, and paths are added to it, so it can have no credentials, query or fragment")


def _check_api_key(key: str) -> None:
    if not key.startswith(("sk_", "rk_")) or not all("!" <= character <= "~" for character in key):
        raise ValueError("Stripe's secret and restricted keys begin with sk_ or rk_, and have no spaces")


def _check_webhook_secret(secret: str) -> None:
    if not secret.startswith("whsec_") or secret == "whsec_":
        raise ValueError("Stripe's signing secrets begin with whsec_")


STRIPE = ConnectionKind(
    "stripe",
    "A Stripe account. Saving it starts a first sync, which sends nothing; then its events are polled every minute.",
    (
        Field("api_key", required=True, description="A secret or restricted key.", check=_check_api_key),
        Field("webhook_secret", description="Lets a webhook bring the next poll forward.", check=_check_webhook_secret),
        Field("base_url", description="For a stand-in of Stripe's API.", check=_check_base_url),
    ),
    shown=("base_url",),
    check=f"{_HERE}.stripe.connection:check",
    arm=f"{_HERE}.stripe.connection:arm",
)

BILLING_HTTP = ConnectionKind(
    "billing_http",
    "Any billing system that serves Ensue's billing contract.",
    (
        Field("base_url", required=True, description="The contract's paths are below it.", check=_check_base_url),
        Field("secret", required=True, description="`whsec_…`, which signs each request.", check=check_secret),
    ),
    shown=("base_url",),
    check=f"{_HERE}.billing_http:check",
)

FEATURE = Feature(connections=(STRIPE, BILLING_HTTP))
