"""The filters that the lists of runs, events and decisions share."""

from typing import Any

from msgspec import Struct

from ensue.automations import lifecycle
from ensue.core import subjects
from ensue.core.access import Actor
from ensue.store.transaction import Transaction


class Filters(Struct, frozen=True):
    automation: str | None = None  # name or id
    contact: str | None = None  # id, email or phone
    account: str | None = None

    def columns(self, tx: Transaction, actor: Actor) -> dict[str, Any]:
        columns: dict[str, Any] = {"workspace_id": actor.workspace_id, "account_id": self.account}
        if self.automation:
            columns["automation_id"] = lifecycle.find(tx, actor, self.automation).id
        if self.contact:
            columns["contact_id"] = subjects.named_contact(tx, actor.workspace_id, self.contact).id
        return columns

    @property
    def is_automation_alone(self) -> bool:
        """Then an automation's index serves the list, and otherwise a customer's does."""
        return bool(self.automation) and not (self.contact or self.account)
