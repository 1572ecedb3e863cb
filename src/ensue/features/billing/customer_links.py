"""Signed, expiring links to the customers' pages."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from ensue.core import links
from ensue.core.errors import NotFound
from ensue.core.happenings import Fields
from ensue.engine.services import Services
from ensue.features.billing import settings
from ensue.store.tables import RunRow
from ensue.store.transaction import Transaction

PORTAL, PAY, DETAILS, QUOTE = "/portal/", "/pay/", "/billing-details/", "/quote/"
_DAY_MS = 86_400_000


class Signer:
    def __init__(self, tx: Transaction, services: Services, workspace_id: int, expires: int | None = None) -> None:
        """A link that a page shows `expires` with the link to that page, or reloading would renew it for ever."""
        self._tx, self._services, self._workspace_id, self._given = tx, services, workspace_id, expires

    @cached_property
    def _expires(self) -> int:
        return self._given or self._tx.now + settings.of(self._tx, self._workspace_id).link_days * _DAY_MS

    def path(self, page: str, *parts: str) -> str:
        return page + links.sign(self._services.keyring, page, self._workspace_id, self._expires, *parts)

    def url(self, page: str, *parts: str) -> str:
        return links.url(self._services.settings, self.path(page, *parts))

    def pay_url(self, invoice: Fields) -> str:
        return invoice["payUrl"] or self.url(PAY, invoice["id"])


def read(services: Services, page: str, token: str) -> list[Any]:
    """The workspace, when the link expires, and the parts."""
    parts = links.read(services.keyring, page, token)
    if parts[1] <= services.clock.now():
        raise NotFound("This link has expired. Ask the sender for a new one.")
    return parts


def with_pay_link(tx: Transaction, services: Services, run: RunRow, named: Callable[[], Fields]) -> Fields:
    invoice = named()
    return invoice | {"payUrl": Signer(tx, services, run.workspace_id).pay_url(invoice)}
