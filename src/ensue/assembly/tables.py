"""Every table of this build."""

import ensue.automations.alert_tables
import ensue.automations.backtest_rows
import ensue.automations.brakes.tables
import ensue.automations.editing_tables
import ensue.core.identity_tables
import ensue.core.tables
import ensue.features.alerts.tables
import ensue.features.audience.tables
import ensue.features.billing.providers.tables
import ensue.features.billing.tables
import ensue.features.crm.sync.tables
import ensue.features.crm.tables
import ensue.features.data.tables
import ensue.features.fieldwork.texting.tables
import ensue.features.inbound.tables
import ensue.features.messaging.deliverability.tables
import ensue.features.messaging.tables
import ensue.resend.tables
import ensue.store.tables  # noqa: F401
from ensue.store.schema import metadata

__all__ = ["metadata"]
