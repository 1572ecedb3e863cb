"""How a CRM's poll is doing, and the links between accounts and its companies."""

from typing import Any

from msgspec import Struct

from ensue.catalog.outcomes import Fault
from ensue.core import connections
from ensue.core.access import Actor, Permission
from ensue.core.errors import Invalid, NotFound, WrongState
from ensue.core.identifiers import identifier
from ensue.core.tables import Connection
from ensue.features.crm import companies
from ensue.features.crm.clients import VENDORS
from ensue.features.crm.tables import CompanyLink, CrmPoll
from ensue.language.instants import format_instant
from ensue.routing.caller import Door, Paged
from ensue.routing.router import Router
from ensue.store.paging import Page, Paging, page
from ensue.store.transaction import Transaction

router = Router("crm")


class CrmPollView(Struct):
    has_baseline: bool
    polled_at: str | None
    next_at: str | None
    failures: int
    error: str | None


class LinkRequest(Struct, forbid_unknown_fields=True):
    company_id: str | int


class LinkView(Struct):
    account_id: str
    company_id: str


@router.get("/connections/{name}/crm/poll", Permission.READ)
async def get_crm_poll(caller: Door, name: str) -> CrmPollView:
    return await caller.read(_poll, name)


@router.get("/connections/{name}/crm/accounts", Permission.READ)
async def list_company_links(caller: Door, name: str, paging: Paged) -> Page[LinkView]:
    return await caller.read(_links, name, paging)


@router.put("/connections/{name}/crm/accounts/{account_id:path}", Permission.EDIT_RECORDS, body=LinkRequest)
async def link_company(caller: Door, name: str, account_id: str) -> LinkView:
    """Say which of the CRM's companies an account is, whatever their domains."""
    return await caller.write(_link, name, account_id, (await caller.body(LinkRequest)).company_id)


@router.delete("/connections/{name}/crm/accounts/{account_id:path}", Permission.EDIT_RECORDS)
async def unlink_company(caller: Door, name: str, account_id: str) -> LinkView:
    return await caller.write(_unlink, name, account_id)


def _crm(tx: Transaction, actor: Actor, name: str) -> Connection:
    connection = connections.find(tx, actor.workspace_id, name)
    if connection.kind not in VENDORS:
        raise NotFound(f"The connection '{name}' is of the kind '{connection.kind}', which is not a CRM.")
    return connection


def _poll(tx: Transaction, actor: Actor, name: str) -> CrmPollView:
    poll = tx.get(CrmPoll, actor.workspace_id, _crm(tx, actor, name).name) or CrmPoll(actor.workspace_id, name)
    polled_at, next_at = (format_instant(at) if at else None for at in (poll.since, poll.next_at))
    return CrmPollView(poll.news_from is not None, polled_at, next_at, poll.failures, poll.error)


def _links(tx: Transaction, actor: Actor, name: str, paging: Paging) -> Page[LinkView]:
    ours: dict[str, Any] = {"workspace_id": actor.workspace_id, "connection": _crm(tx, actor, name).name}
    rows = page(tx, CompanyLink, ("account_id",), paging, ascending=True, **ours)
    return rows.map(lambda row: LinkView(row.account_id, row.company_id))


def _link(tx: Transaction, actor: Actor, name: str, account_id: str, given: str | int) -> LinkView:
    connection, account_id = _crm(tx, actor, name), identifier(account_id, "account_id")
    try:
        company_id = VENDORS[connection.kind].full_id(str(given))
    except Fault as fault:
        raise Invalid(f"{fault.message}.") from None
    tx.delete(CompanyLink, [(actor.workspace_id, name, account_id)])
    if not companies.link(tx, connection, account_id, company_id):
        other = companies.accounts_of(tx, connection, [company_id]).get(company_id)
        raise WrongState(f"The company '{company_id}' is linked to the account '{other}'. Remove that link first.")
    return LinkView(account_id, company_id)


def _unlink(tx: Transaction, actor: Actor, name: str, account_id: str) -> LinkView:
    if (company_id := companies.company_of(tx, _crm(tx, actor, name), account_id)) is None:
        raise NotFound(f"The account '{account_id}' is linked to no company in '{name}'.")
    tx.delete(CompanyLink, [(actor.workspace_id, name, account_id)])
    return LinkView(account_id, company_id)
