"""What this adds to the catalog."""

from ensue.catalog.declarations import Feature
from ensue.features.crm.connection_kinds import HUBSPOT, SALESFORCE

FEATURE = Feature(connections=(HUBSPOT, SALESFORCE))
