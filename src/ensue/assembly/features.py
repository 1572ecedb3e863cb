"""The features of this build, in order. Importing this loads declarations only: no server, database or connector."""

from ensue.automations import declarations as automations
from ensue.catalog.declarations import Catalog
from ensue.features.data import declarations as data
from ensue.features.inbound import declarations as inbound
from ensue.features.messaging import declarations as messaging

CATALOG = Catalog.of([automations.FEATURE, data.FEATURE, inbound.FEATURE, messaging.FEATURE])
ROUTERS = (
    "ensue.features.data.routes:router",
    "ensue.features.inbound.routes:router",
    "ensue.features.messaging.routes:router",
)
