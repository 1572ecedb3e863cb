"""What alerts add to the catalog."""

from ensue.catalog.declarations import Event, Feature
from ensue.catalog.fields import Field

RAISED = Event(
    "alert.raised",
    "The owners have a new alert.",
    (
        Field("alertId", required=True),
        Field("kind", description="Such as runs_failed or connection_broken.", required=True),
        Field("text", required=True),
    ),
    instead="Ensue raises alerts by itself.",
)

FEATURE = Feature(
    events=(RAISED,), sweepers=("ensue.features.alerts.managing:sweep",), duties=("ensue.features.alerts.watch:look",)
)
