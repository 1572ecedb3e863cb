"""What two-way sync adds to the catalog."""

from ensue.catalog.declarations import Feature

FEATURE = Feature(
    sweepers=("ensue.features.crm.sync.purging:sweep",),
    erasers=("ensue.features.crm.sync.purging:erase",),
)
