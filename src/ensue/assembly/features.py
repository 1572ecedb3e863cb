"""The features of this build, in order. Importing this loads declarations only: no server, database or connector."""

from ensue.catalog.declarations import Catalog, resolve

_DECLARING = (
    "automations",
    "features.data",
    "features.inbound",
    "features.audience",
    "features.messaging",
    "features.messaging.deliverability",
    "features.messaging.slack",
    "features.billing",
    "features.billing.providers",
    "features.crm",
    "features.crm.sync",
    "features.fieldwork",
    "features.fieldwork.texting",
    "features.fieldwork.office",
    "features.alerts",
    "assistant",
)
_ROUTING = (
    "features.data",
    "features.inbound",
    "features.audience.transfer",
    "features.audience",
    "features.messaging",
    "features.messaging.deliverability",
    "features.billing",
    "features.billing.providers",
    "features.crm",
    "features.crm.sync",
    "features.fieldwork.texting",
    "features.fieldwork.office",
    "features.fieldwork.record_import",
    "features.alerts",
    "resend",
    "assistant",
)

CATALOG = Catalog.of(resolve(f"ensue.{package}.declarations:FEATURE") for package in _DECLARING)
ROUTERS = tuple(f"ensue.{package}.routes:router" for package in _ROUTING)
