"""Which account is which of a CRM's companies: by a stored link, else by a domain that only one of each has."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from sqlalchemy import ColumnElement, or_, select

from ensue.connectors.crm import bare_domain
from ensue.core import records, subjects
from ensue.core.employers import company_domain
from ensue.core.tables import Connection, Record
from ensue.features.crm.tables import CompanyLink
from ensue.store.transaction import Transaction

_TERMS_A_QUERY = 100
_BY_COMPANY = ("workspace_id", "connection", "company_id")


def company_of(tx: Transaction, connection: Connection, account_id: str) -> str | None:
    found = tx.get(CompanyLink, connection.workspace_id, connection.name, account_id)
    return found.company_id if found else None


def accounts_of(tx: Transaction, connection: Connection, company_ids: Collection[str]) -> dict[str, str]:
    keys = [(connection.workspace_id, connection.name, company_id) for company_id in company_ids]
    return {row.company_id: row.account_id for row in tx.fetch(CompanyLink, keys, by=_BY_COMPANY)}


def link(tx: Transaction, connection: Connection, account_id: str, company_id: str) -> bool:
    """Say whether the two are now linked. They are not where either has another link."""
    tx.insert_new([CompanyLink(connection.workspace_id, connection.name, account_id, company_id)])
    return company_of(tx, connection, account_id) == company_id


def own_domain(tx: Transaction, workspace_id: int, account_id: str) -> str | None:
    account = tx.get(Record, workspace_id, "account", account_id)
    return bare_domain(records.fields_of(account).get("domain")) if account else None


def domain_of(tx: Transaction, workspace_id: int, account_id: str) -> str | None:
    if own := own_domain(tx, workspace_id, account_id):
        return own
    contact = subjects.billing_contact(tx, workspace_id, account_id)
    return company_domain(contact.handle or "") if contact else None


def sole_accounts(tx: Transaction, workspace_id: int, domains: Collection[str]) -> dict[str, str]:
    return {domain: ids[0] for domain, ids in accounts_at(tx, workspace_id, domains).items() if len(ids) == 1}


def accounts_at(tx: Transaction, workspace_id: int, domains: Collection[str]) -> dict[str, list[str]]:
    """No index serves this, so ask for many domains at once, and not in the writer's transaction."""
    columns = Record.table.c
    addressed = [columns.handle.endswith(f"@{domain}", autoescape=True) for domain in domains]
    contacts = list(_matching(tx, workspace_id, "contact", addressed))
    mentions = [*domains, *(f'"{contact_id}"' for contact_id, _ in contacts)]
    mentioning = [columns.data.icontains(text, autoescape=True) for text in mentions]
    candidates = {account_id for account_id, _ in _matching(tx, workspace_id, "account", mentioning)}
    owners = defaultdict(list)
    for account_id in candidates | {account_id for _, account_id in contacts if account_id}:
        owners[domain_of(tx, workspace_id, account_id)].append(account_id)
    return {domain: owners[domain] for domain in domains}


def _matching(
    tx: Transaction, workspace_id: int, kind: str, terms: Sequence[ColumnElement[bool]]
) -> Iterator[tuple[str, str | None]]:
    ours = select(Record.table.c.id, Record.table.c.account_id).filter_by(workspace_id=workspace_id, kind=kind)
    for start in range(0, len(terms), _TERMS_A_QUERY):
        yield from ((row[0], row[1]) for row in tx.execute(ours.where(or_(*terms[start : start + _TERMS_A_QUERY]))))
