"""What this adds to the catalog."""

from ensue.catalog.declarations import Feature

FEATURE = Feature()
