"""The billing-details form."""

from functools import partial
from typing import Any

from fastapi import Request, Response

from ensue.catalog.forms import read_form
from ensue.core import records, subjects
from ensue.core.access import Actor
from ensue.core.errors import Invalid
from ensue.core.events import NewEvent, emit
from ensue.core.happenings import Fields
from ensue.core.identifiers import email_address
from ensue.core.tables import Record
from ensue.features.billing import customer_links
from ensue.features.inbound.pages import render
from ensue.features.inbound.pages.posts import posted, typed
from ensue.routing.caller import RunningEngine
from ensue.routing.pages import notice, page
from ensue.store.transaction import Transaction

_TITLE = "Billing details"
_FIELDS: list[dict[str, Any]] = [
    {"name": "name", "label": "Name on invoices", "required": True},
    {"name": "email", "label": "Email for invoices", "type": "email", "required": True},
    {"name": "address", "label": "Address", "type": "textarea", "required": True},
    {"name": "country", "label": "Country", "required": True},
    {"name": "tax_id", "label": "Tax or VAT number"},
    {"name": "purchase_order", "label": "Purchase order number"},
]


@page
async def show_details(engine: RunningEngine, token: str) -> Response:
    workspace_id, _, account_id, _ = customer_links.read(engine.services, customer_links.DETAILS, token)
    return _form(await engine.read(partial(_known, workspace_id, account_id)), {})


@page
async def submit_details(request: Request, engine: RunningEngine, token: str) -> Response:
    workspace_id, expires, account_id, session = customer_links.read(engine.services, customer_links.DETAILS, token)
    given = await posted(request)
    values, errors = read_form(_FIELDS, given)
    try:
        values["email"] = email_address(values.get("email"))
    except Invalid:
        errors.setdefault("email", "Give an email address.")
    if errors:
        return _form(typed(given), errors)
    session_id = "flow_" + engine.services.keyring.digest("flow session", f"{account_id} {session or expires}")
    await engine.write(partial(_save, Actor(workspace_id, "customer"), account_id, session_id, values))
    return notice(_TITLE, "Thank you. Your billing details are saved.")


def _known(workspace_id: int, account_id: str, tx: Transaction) -> Fields:
    account, contact = (
        tx.get(Record, workspace_id, "account", account_id),
        subjects.billing_contact(tx, workspace_id, account_id),
    )
    fields = records.fields_of(account) if account else {}
    email = records.fields_of(contact).get("email") if contact else None
    return typed({"name": fields.get("name"), **fields.get("billing_details", {}), "email": email})


def _save(actor: Actor, account_id: str, session_id: str, values: Fields, tx: Transaction) -> None:
    """Sending it again corrects the details, and completes no second session."""
    details = {name: value for name, value in values.items() if name != "email"}
    subjects.upsert_account(tx, actor, account_id, {"billing_email": values["email"], "billing_details": details})
    payload = {"flowSessionId": session_id, "hostedFlowId": "billing_details", "accountId": account_id}
    name = "flow_session_completed"
    emit(tx, NewEvent(actor.workspace_id, name, f"{name}:{session_id}", payload, account_id=account_id))


def _form(given: Fields, errors: dict[str, str]) -> Response:
    values = {"fields": _FIELDS, "button": "Save", "given": given, "errors": errors, "page_id": None}
    return render("form.html", _TITLE, None, 422 if errors else 200, **values)
