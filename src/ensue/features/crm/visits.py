"""One use of a CRM, by a poll or by a step. Whatever it reads of an opportunity goes through the snapshots."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Sequence
from functools import partial
from typing import Any, Self, TypeVar

from ensue.catalog.outcomes import Fault
from ensue.connectors.crm import CrmRecord, Stage, bare_domain, unless_refused
from ensue.core import connections
from ensue.core.errors import Refused
from ensue.core.tables import Connection
from ensue.engine.context import Call
from ensue.engine.services import Services
from ensue.features.crm import companies, snapshots
from ensue.features.crm.clients import client_for
from ensue.features.crm.tables import CrmPoll
from ensue.store.transaction import Transaction

T = TypeVar("T")
Write = Callable[[Callable[[Transaction], Any]], Awaitable[Any]]

_FORBIDDEN = 403  # a connection that may not read companies still serves for opportunities


class Visit:
    def __init__(self, services: Services, write: Write, connection: Connection) -> None:
        self.services, self.connection, self._write = services, connection, write
        self.workspace_id = connection.workspace_id
        self.settings = connections.settings_of(services.keyring, connection)
        self.crm = client_for(services, connection)
        self.currency: str | None = (self.settings.get("currency") or "").upper() or None
        words = self.crm.words
        usual = words.name, words.stage, words.pipeline, words.amount, words.currency, words.close_date, words.owner
        self.watched = list(dict.fromkeys(filter(None, (*usual, words.type, *(self.settings.get("fields") or ())))))
        self.asked = [*self.watched, self.crm.key_holder]
        self._stages: list[Stage] | None = None
        self._searched: set[str] = set()

    @classmethod
    def of(cls, call: Call) -> Self:
        assert call.connection is not None
        call.request = call.effect.request
        return cls(call.services, call.write, call.connection)

    async def write(self, function: Callable[[Transaction], T]) -> T:
        try:
            answer: T = await self._write(function)
        except Refused as refusal:
            raise Fault(str(refusal)) from None
        return answer

    async def read(self, function: Callable[[Transaction], T]) -> T:
        def reading() -> T:
            with self.services.database.read() as tx:
                return function(tx)

        return await asyncio.to_thread(reading)

    async def stages(self) -> list[Stage]:
        if self._stages is None:
            self._stages = await self.crm.stages()
        return self._stages

    async def tick(self) -> int:
        poll = await self.read(lambda tx: tx.get(CrmPoll, self.workspace_id, self.connection.name))
        return poll.tick if poll else 0

    async def reading(self, tick: int, records: Sequence[CrmRecord]) -> snapshots.Reading:
        stages = await self.stages()
        return snapshots.Reading(self.connection, self.crm, self.watched, stages, self.currency, tick, records)

    async def look(self, record_id: str, more: Collection[str] = ()) -> CrmRecord:
        """Read an opportunity as it stands. A change that no poll has seen yet gets its event now."""
        tick = await self.tick()
        record = await self.crm.get("opportunity", record_id, [*self.asked, *more])
        if record is None:
            raise Fault(f"{self.crm.title} has no opportunity '{record_id}', or does not share it", status=404)
        await self.link_companies([record])
        await self.write(partial(snapshots.take, reading=await self.reading(tick, [record])))
        return record

    async def link_companies(self, records: Sequence[CrmRecord]) -> None:
        """Look for the accounts of those of these opportunities' companies that have none."""
        wanted = {record.company_id for record in records if record.company_id} - self._searched
        if not wanted:
            return
        self._searched |= wanted
        linked = await self.read(lambda tx: companies.accounts_of(tx, self.connection, wanted))
        field, domains = self.crm.words.domain, {}
        for company_id in sorted(wanted - linked.keys()):
            company = await unless_refused(self.crm.get("company", company_id, [field]), _FORBIDDEN)
            if company and (domain := bare_domain(company.fields[field])):
                domains[domain] = company_id
        accounts = await self.read(lambda tx: companies.sole_accounts(tx, self.workspace_id, domains))
        for domain, account_id in accounts.items():
            if all(other.id == domains[domain] for other in await self.crm.companies_at(domain)):
                await self._link(account_id, domains[domain])

    async def company_for(self, account_id: str) -> tuple[str | None, bool]:
        """The account's company, and whether it has none only because Ensue would have had to guess."""
        if linked := await self.read(lambda tx: companies.company_of(tx, self.connection, account_id)):
            return linked, False
        domain = await self.read(lambda tx: companies.domain_of(tx, self.workspace_id, account_id))
        found = await unless_refused(self.crm.companies_at(domain), _FORBIDDEN) if domain else None
        if not domain or not found:
            return None, False
        sole = await self.read(lambda tx: companies.sole_accounts(tx, self.workspace_id, [domain]))
        is_sole = len(found) == 1 and sole.get(domain) == account_id
        return (found[0].id, False) if is_sole and await self._link(account_id, found[0].id) else (None, True)

    async def _link(self, account_id: str, company_id: str) -> bool:
        return await self.write(lambda tx: companies.link(tx, self.connection, account_id, company_id))
