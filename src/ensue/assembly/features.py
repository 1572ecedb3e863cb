"""The features of this build, in order. Importing this loads declarations only: no server, database or connector."""

from ensue.automations import declarations as automations
from ensue.catalog.declarations import Catalog
from ensue.features.audience import declarations as audience
from ensue.features.data import declarations as data
from ensue.features.inbound import declarations as inbound
from ensue.features.messaging import declarations as messaging
from ensue.features.messaging.deliverability import declarations as deliverability

CATALOG = Catalog.of(
    [automations.FEATURE, data.FEATURE, inbound.FEATURE, audience.FEATURE, messaging.FEATURE, deliverability.FEATURE]
)
ROUTERS = (
    "ensue.features.data.routes:router",
    "ensue.features.inbound.routes:router",
    "ensue.features.audience.transfer.routes:router",
    "ensue.features.audience.routes:router",
    "ensue.features.messaging.routes:router",
    "ensue.features.messaging.deliverability.routes:router",
    "ensue.resend.routes:router",
)
