"""The routes of alerts."""

from ensue.core.access import Permission
from ensue.features.alerts import managing
from ensue.features.alerts.managing import AlertStatus, AlertView, Mailing, MailingChange
from ensue.routing.caller import Door, Paged
from ensue.routing.router import Router
from ensue.store.paging import Page

router = Router("alerts")


@router.get("/alerts", Permission.READ)
async def list_alerts(caller: Door, paging: Paged, status: AlertStatus | None = None) -> Page[AlertView]:
    """Newest first."""
    return await caller.read(managing.listed, paging, status)


@router.post("/alerts/{alert_id}/dismiss", Permission.MANAGE_AUTOMATIONS)
async def dismiss_alert(caller: Door, alert_id: str) -> AlertView:
    return await caller.write(managing.dismiss, alert_id)


@router.get("/alerts/settings", Permission.ADMINISTER)
async def get_alert_settings(caller: Door) -> Mailing:
    return await caller.read(managing.mailing)


@router.patch("/alerts/settings", Permission.ADMINISTER, body=MailingChange)
async def change_alert_settings(caller: Door) -> Mailing:
    """An empty `to` means the owners."""
    return await caller.write(managing.change_mailing, await caller.body(MailingChange))
