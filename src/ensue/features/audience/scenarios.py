"""What a scenario can say about the audience."""

from typing import Any

from ensue.catalog.fields import Field, problems
from ensue.core.access import Actor
from ensue.core.errors import Invalid
from ensue.core.identifiers import email_address
from ensue.engine.services import Services
from ensue.features.audience import segments, suppressions, topics
from ensue.features.audience.declarations import SUBSCRIPTION
from ensue.store.transaction import Transaction

_NAME, _EMAIL = Field("name", required=True), Field("email", required=True)


def segment(tx: Transaction, actor: Actor, services: Services, given: dict[str, Any]) -> None:
    _check(given, _NAME)
    segments.create(tx, actor, given["name"])


def topic(tx: Transaction, actor: Actor, services: Services, given: dict[str, Any]) -> None:
    _check(given, _NAME, Field("default_subscription", choices=SUBSCRIPTION.choices))
    topics.create(
        tx, actor, given["name"], None, by_default=given.get("default_subscription") != "opt_out", is_public=True
    )


def choice(tx: Transaction, actor: Actor, services: Services, given: dict[str, Any]) -> None:
    _check(given, _EMAIL, Field("topic", required=True), SUBSCRIPTION)
    chosen, subscribed = topics.find(tx, actor, given["topic"]), given["subscription"] == "opt_in"
    topics.choose(tx, actor, services.keyring, chosen, email_address(given["email"]), subscribed)


def suppression(tx: Transaction, actor: Actor, services: Services, given: dict[str, Any]) -> None:
    _check(given, _EMAIL, Field("origin", choices=("bounce", "complaint", "manual")))
    suppressions.add(tx, actor, services.keyring, given["email"], given.get("origin") or "manual")


def _check(given: dict[str, Any], *fields: Field) -> None:
    if found := problems(fields, given, closed=True):
        raise Invalid("; ".join(found))
