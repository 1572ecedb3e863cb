"""What the watch remembers, and who is mailed."""

from ensue.store.schema import Row, stored_as


@stored_as("alert_watches", "workspace_id")
class Watch(Row):
    workspace_id: int
    looked_to: int = 0  # failures up to this instant are counted
    counted_seq: int = 0  # so are the decisions on events up to this one
    judged_hour: int = 0
    told_at: int = 0


@stored_as("alert_settings", "workspace_id")
class AlertSettings(Row):
    workspace_id: int
    mail: bool = True
    recipients: str = "[]"  # none means the owners
    sender: str | None = None


@stored_as("trigger_hours", "workspace_id trigger_key hour")
class TriggerHour(Row):
    workspace_id: int
    trigger_key: str  # the automation's id and the event's name
    hour: int  # since the epoch
    events: int
