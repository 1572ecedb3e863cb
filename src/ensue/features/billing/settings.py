"""A workspace's billing settings."""

from collections.abc import Mapping
from typing import Any

from ensue.catalog.fields import Field, describe, problems
from ensue.core.access import Actor
from ensue.core.errors import Invalid
from ensue.engine import deadlines
from ensue.engine.services import Services
from ensue.features.billing.tables import BillingSettings
from ensue.features.messaging.declarations import check_mailbox
from ensue.store.transaction import Transaction


def _check_text(text: str) -> None:
    if len(text) > 2000 or "\0" in text:
        raise ValueError("it must be text of at most 2,000 characters")


FIELDS = (
    Field("sender", description="Whom the billing notices come from.", check=check_mailbox),
    Field("reply_to", check=check_mailbox),
    Field("business_name", description="Shown in notices and on the customers' pages.", check=_check_text),
    Field("payment_instructions", description="Shown with an invoice that has no `payUrl`.", check=_check_text),
    Field("renewal_window_days", "integer", minimum=1, maximum=3650),
    Field("link_days", "integer", "How long a link to a customer's page works.", minimum=1, maximum=365),
)


def of(tx: Transaction, workspace_id: int) -> BillingSettings:
    return tx.get(BillingSettings, workspace_id) or BillingSettings(workspace_id)


def shown(tx: Transaction, actor: Actor) -> dict[str, Any]:
    row = of(tx, actor.workspace_id)
    return {field.name: getattr(row, field.name) for field in FIELDS}


def change(tx: Transaction, actor: Actor, given: Any) -> dict[str, Any]:
    """Null puts a setting back to its default."""
    if not isinstance(given, Mapping):
        raise Invalid(f"The billing settings must be an object, not {describe(given)}.")
    if found := problems(FIELDS, given, closed=True):
        raise Invalid(f"The billing settings are not valid: {'; '.join(found)}")
    before = shown(tx, actor)
    row = BillingSettings(actor.workspace_id, **{n: v for n, v in (before | dict(given)).items() if v is not None})
    tx.upsert([row])
    if row.renewal_window_days != before["renewal_window_days"]:
        deadlines.reset(tx, actor.workspace_id, "subscription")
    return shown(tx, actor)


def scenario_item(tx: Transaction, actor: Actor, services: Services, given: Mapping[str, Any]) -> None:
    change(tx, actor, given)
