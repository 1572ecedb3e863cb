"""Billing's settings, and the customers' pages."""

from typing import Any

from ensue.core.access import Permission
from ensue.features.billing import customer_links, settings
from ensue.features.billing.pages import details, portal, quote
from ensue.routing.caller import Door
from ensue.routing.router import Router

router = Router("billing")

router.page(customer_links.PORTAL + "{token}", portal.show_portal)
router.page(customer_links.PORTAL + "{token}/payment-method", portal.open_payment_page)
router.page(customer_links.PAY + "{token}", portal.show_invoice)
router.page(customer_links.DETAILS + "{token}", details.show_details, details.submit_details)
router.page(customer_links.QUOTE + "{token}", quote.show_quote, quote.answer_quote)


@router.get("/billing/settings", Permission.READ)
async def get_billing_settings(caller: Door) -> dict[str, Any]:
    return await caller.read(settings.shown)


@router.patch("/billing/settings", Permission.ADMINISTER, body=dict[str, Any])
async def change_billing_settings(caller: Door) -> dict[str, Any]:
    """Settings that are left out stay. Null puts one back to its default."""
    return await caller.write(settings.change, await caller.json())
