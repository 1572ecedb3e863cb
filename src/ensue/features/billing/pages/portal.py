"""A customer's billing page, and the page of one invoice."""

from functools import partial
from typing import Any

from fastapi import Response
from fastapi.responses import RedirectResponse

from ensue.catalog.outcomes import Fault
from ensue.core import connections, ledger, links
from ensue.core.access import Actor
from ensue.core.happenings import Fields, Surroundings
from ensue.core.tables import Connection
from ensue.engine.services import Services
from ensue.features.billing import customer_links, invoices, settings, systems
from ensue.features.billing.customer_links import DETAILS, PAY, PORTAL, Signer
from ensue.features.billing.pages import render
from ensue.features.billing.wording import amount_text, day_text
from ensue.routing.caller import RunningEngine
from ensue.routing.pages import PRIVATE, notice, page
from ensue.store.transaction import Transaction

_INVOICES_SHOWN = 50
_LIVE_IN_A_SYSTEM = ("payment_method", "subscription", "invoice", "payment")
_STATES = {"issued": "Open", "overdue": "Overdue", "processing": "Payment under way", "paid": "Paid"}


@page
async def show_portal(engine: RunningEngine, token: str) -> Response:
    parts = customer_links.read(engine.services, PORTAL, token)
    shown = await engine.read(partial(_portal, engine.services, *parts))
    return render("portal.html", token=token, **shown)


@page
async def open_payment_page(engine: RunningEngine, token: str) -> Response:
    """The billing system's own page lasts only minutes, so it is asked for when it is wanted."""
    services = engine.services
    workspace_id, _, account_id = customer_links.read(services, PORTAL, token)
    connection, url = await engine.read(partial(_live_connection, workspace_id, account_id)), None
    try:
        if connection:
            secrets, back = connections.settings_of(services.keyring, connection), PORTAL + token
            url = await systems.provider(connection).payment_page(
                services, secrets, account_id, links.url(services.settings, back)
            )
    except Fault:
        return notice("Not available just now", "The payment page could not be opened. Try again in a moment.", 503)
    if url is None:
        return notice("Change your payment method", "Reply to our email, and we will arrange it with you.")
    return RedirectResponse(url, 303, PRIVATE)


@page
async def show_invoice(engine: RunningEngine, token: str) -> Response:
    workspace_id, _, invoice_id = customer_links.read(engine.services, PAY, token)

    def read(tx: Transaction) -> tuple[Fields, Any]:
        invoice = ledger.find(tx, workspace_id, "invoice", invoice_id)
        return _invoice(_around(tx, workspace_id), invoice), settings.of(tx, workspace_id)

    invoice, ours = await engine.read(read)
    title = f"Invoice {invoice['number']}"
    return render("invoice.html", title, ours.business_name, invoice=invoice, instructions=ours.payment_instructions)


def _portal(services: Services, workspace_id: int, expires: int, account_id: str, tx: Transaction) -> Fields:
    around, signer = _around(tx, workspace_id), Signer(tx, services, workspace_id, expires)
    ours = partial(ledger.of_account, tx, workspace_id, account_id=account_id)
    issued = [invoice for invoice in ours("invoice") if invoice["status"] in _STATES]
    issued.sort(key=lambda each: (not invoices.is_settled(each), around.instant(each, "issueDate") or 0), reverse=True)
    business = settings.of(tx, workspace_id).business_name
    return {
        "title": f"Your billing with {business}" if business else "Your billing",
        "description": around.account({"accountId": account_id}).get("name"),
        "invoices": [
            _invoice(around, each) | {"page": signer.url(PAY, each["id"])} for each in issued[:_INVOICES_SHOWN]
        ],
        "subscriptions": [_subscription(around, each) for each in ours("subscription") if each["status"] == "active"],
        "cards": [method for method in ours("payment_method") if method["status"] == "active"],
        "can_change_card": _live_connection(workspace_id, account_id, tx) is not None,
        "details": signer.url(DETAILS, account_id, ""),
    }


def _invoice(around: Surroundings, invoice: Fields) -> Fields:
    is_owed = invoice["status"] in invoices.OWED and not invoices.is_settled(invoice)
    status = "covered" if invoice["status"] in invoices.OWED and not is_owed else invoice["status"]
    return {
        "number": invoice["number"] or invoice["id"],
        "state": _STATES.get(status, "Nothing to pay"),
        "is_owed": is_owed,
        "amount": amount_text(invoice["amountDue" if is_owed else "amount"], invoice["currency"]),
        "due": day_text(around, invoice, "dueDate"),
        "pay_url": invoice["payUrl"],
    }


def _subscription(around: Surroundings, subscription: Fields) -> Fields:
    verb = "Renews" if subscription["autoRenew"] and not subscription["cancelAt"] else "Ends"
    day = day_text(around, subscription, "cancelAt", "contractEndDate", "currentPeriodEnd")
    return {"name": subscription["name"] or "Subscription", "next": f"{verb} on {day}" if day else "Active"}


def _live_connection(workspace_id: int, account_id: str, tx: Transaction) -> Connection | None:
    """In any other system than the customer's own, their id may be somebody else's."""
    theirs = (ledger.of_account(tx, workspace_id, kind, account_id) for kind in _LIVE_IN_A_SYSTEM)
    record = next((each for records in theirs for each in records if each["connection"]), None)
    try:
        connection = systems.connection_of(tx, workspace_id, record)
    except Fault:
        return None
    return connection if connection and connection.kind in systems.LIVE else None


def _around(tx: Transaction, workspace_id: int) -> Surroundings:
    return Surroundings(tx, Actor(workspace_id, "customer"), ())
